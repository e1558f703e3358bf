from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..app import Json, Seed, Use, app, say
from ..options import Cluster, Processes, ReportFile, Retries, Scenes, chosen_workers
from ..outputs import Outputs


@app.command()
def run(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM", show_default=False)],
    scenes: Scenes = None,
    task: Annotated[
        str | None,
        typer.Option(
            help="A task of Karel's or of your domain, to score the runs. "
            "With no scene, it draws starts."
        ),
    ] = None,
    size: Annotated[int | None, typer.Option(help="The size of the starts that it draws.")] = None,
    seed: Seed = 0,
    use: Use = None,
    retries: Retries = 2,
    dry: Annotated[
        bool, typer.Option("--dry", help="List the moves in the symbolic twin, with no physics.")
    ] = False,
    step: Annotated[
        bool, typer.Option("--step", help="Walk one run, statement by statement, at a prompt.")
    ] = False,
    breakpoints: Annotated[
        list[str] | None,
        typer.Option("--break", metavar="[FILE:]LINE", help="As --step, but run to this line."),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write each run's record, DIR/<scene>.record, and its demo, DIR/<scene>.csv.",
        ),
    ] = None,
    report: ReportFile = None,
    video: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Film the runs (.mp4), or Karel's worst run (.gif)."),
    ] = None,
    view: Annotated[
        bool, typer.Option("--view", help="Play each run in a window, or draw Karel's as text.")
    ] = False,
    processes: Processes = 1,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Run a program on scenes, and say what happened."""
    from ...envs.domains import domain_of, load_program, module_choices
    from ...envs.karel.vocabulary import KAREL

    scenes, use, workers = scenes or [], use or [], chosen_workers(processes, cluster)
    loaded, outputs = load_program(program, use), Outputs(record, video, view, json, report)
    own_domain, karel = domain_of(loaded.vocabulary), loaded.vocabulary == KAREL
    kept = {"--record": record, "--report": report, "--video": video, "--view": view}
    if not (scenes or task or own_domain):
        raise InputError("give a --scene to run the program on, or a Karel --task")
    if size is not None and scenes:
        raise InputError("--size is for the starts that a --task draws when there is no --scene")
    if own_domain or karel or task:
        _refuse(
            "--task" if task else f"the domain {loaded.vocabulary.name}",
            {"--dry": dry, "--report": report},
        )
        if module_choices(use):
            raise InputError("--use NAME=WHAT swaps the arm's modules, and this run has no arm")
    if step or breakpoints:
        _refuse("--step", kept | {"--json": json, "a second --scene": scenes[1:]})
        from ...executors.stepping import stage_for
        from ..stepping import Prompt

        scene = scenes[0] if scenes else None
        stage = stage_for(
            loaded, scene, task=task, size=size, dry=dry, seed=seed, use=use, retries=retries
        )
        raise typer.Exit(int(not Prompt(loaded, stage, breakpoints or ()).run()))
    if own_domain:
        from ..domain_runs import run_in_domain

        raise typer.Exit(run_in_domain(loaded, scenes, task, size, seed, outputs, workers))
    if task or karel:
        from ..karel_runs import run_on_random_starts, run_on_scenes

        if task and not scenes:
            raise typer.Exit(int(run_on_random_starts(loaded, task, size, seed, outputs) > 0))
        done = run_on_scenes(loaded, scenes, task, outputs)
    elif dry:
        _refuse("--dry", kept)
        from ..dry_runs import run_in_twin

        done = run_in_twin(loaded, scenes, json)
    else:
        from ..tabletop_runs import run_on_tabletop

        done = run_on_tabletop(loaded, scenes, seed, use, retries, outputs, workers)
    if len(scenes) > 1:
        say(f"{done} of {len(scenes)} scenes done")
    raise typer.Exit(int(done < len(scenes)))


def _refuse(mode: str, options: dict[str, object]) -> None:
    if given := next((name for name, value in options.items() if value), None):
        raise InputError(f"{given} does not go with {mode}")
