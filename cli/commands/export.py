from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..app import Json, Seed, Use, app, print_json, say
from ..options import Cluster, Processes, chosen_workers


@app.command()
def export(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM", show_default=False)],
    dataset: Annotated[str, typer.Argument(help="The dataset's id, such as mine/stack-v0.")],
    env: Annotated[
        str | None, typer.Option(metavar="ID", help="A Gymnasium id; by default, the domain's own.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1)] = 100,
    size: Annotated[int | None, typer.Option(help="Of the domain's own environment.")] = None,
    root: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder of datasets; by default, Minari's."),
    ] = None,
    seed: Seed = 0,
    use: Use = None,
    processes: Processes = 1,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Run a program in a Gymnasium environment, and write its episodes as a Minari dataset."""
    from ...envs.domains import load_program
    from ...executors.datasets import export_minari

    written = export_minari(
        load_program(program, use or ()),
        dataset,
        env,
        episodes=episodes,
        seed=seed,
        size=size,
        use=use or (),
        root=root,
        workers=chosen_workers(processes, cluster),
    )
    if written.failures:
        say(written.failures[0])
    if json:
        print_json(asdict(written) | {"path": str(written.path)})
    else:
        print(written)
    raise typer.Exit(int(len(written.failures) == episodes))
