from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...pictures import check_picture
from ..app import Json, Seed, app, print_json
from ..options import Cluster, Processes, chosen_workers


@app.command()
def compare(
    tasks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK]...", help="Such as karel/maze; by default, eight of them."),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Only these: program, q-learning, ppo, cloning...")
    ] = None,
    seconds: Annotated[float, typer.Option(help="CPU seconds that each may learn for.")] = 5.0,
    seeds: Annotated[int, typer.Option(min=1, help="How many times each one learns.")] = 3,
    episodes: Annotated[int, typer.Option(min=1, help="Tests for each seed and size.")] = 50,
    seed: Seed = 0,
    plot: Annotated[Path | None, typer.Option(help="Draw the results into this picture.")] = None,
    processes: Processes = 1,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Set programs against plain learned policies, at the training size and at a larger one."""
    from ...benchmarks._comparing import display, results

    if plot:
        check_picture(plot)
    found = []
    for result in results.compare(
        tasks or results.USUAL_TASKS,
        methods=method or (),
        seconds=seconds,
        seeds=range(seed, seed + seeds),
        episodes=episodes,
        workers=chosen_workers(processes, cluster),
    ):
        found.append(result)
        if json:
            print_json(asdict(result))
    if not json:
        print(display.table(found))
    if plot:
        display.plot(plot, found)
