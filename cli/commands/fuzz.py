import re
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..app import Json, Seed, Use, app, print_json, say
from ..options import Cluster, Processes, Retries, chosen_workers

_PHYSICS_RUNS, _DRY_RUNS = 100, 1000
_IF_NAMED = "if the program speaks of them"


@app.command()
def fuzz(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM", show_default=False)],
    runs: Annotated[
        int | None,
        typer.Option(min=1, help="How many scenes.", show_default="100, or 1000 with --dry"),
    ] = None,
    goal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="`expect` lines to hold after each run.")
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option("--scene", metavar="FILE", help="Keep its arm and all but its blocks."),
    ] = None,
    blocks: Annotated[str, typer.Option(metavar="N[-N]")] = "1-6",
    pads: Annotated[str, typer.Option(metavar="N[-N]", show_default=f"1-3 {_IF_NAMED}")] = "",
    bins: Annotated[str, typer.Option(metavar="N[-N]", show_default=f"1-2 {_IF_NAMED}")] = "",
    stack: Annotated[int, typer.Option(min=1, help="The most blocks that start as a stack.")] = 3,
    dry: Annotated[
        bool, typer.Option("--dry", help="Use the symbolic twin, with no physics.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the smallest failing scene here.")
    ] = None,
    seed: Seed = 0,
    use: Use = None,
    retries: Retries = 2,
    processes: Processes = 1,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Run a program on many random scenes, and shrink a failure to the smallest scene."""
    from ...envs.domains import load_program
    from ...envs.tabletop.drawing import describe
    from ...envs.tabletop.scene_file import read_scene, write_scene
    from ...executors import fuzzing

    if output and (
        output.suffix.lower() != ".toml" or (like and output.resolve() == like.resolve())
    ):
        raise InputError(f"{output}: give a .toml file for the scene, other than the --scene")
    loaded, wanted = load_program(program, use or ()), goal and load_program(goal, use or ())
    scenes = fuzzing.scenes_for(
        loaded,
        *filter(None, [wanted]),
        like=like and read_scene(like),
        blocks=_range("--blocks", blocks) or (1, 6),
        pads=_range("--pads", pads),
        bins=_range("--bins", bins),
        stack=stack,
    )
    count, workers = (
        runs or (_DRY_RUNS if dry else _PHYSICS_RUNS),
        chosen_workers(processes, cluster),
    )
    found = fuzzing.fuzz(
        loaded,
        count,
        scenes,
        goal=wanted,
        dry=dry,
        seed=seed,
        use=use or (),
        retries=retries,
        workers=workers,
    )
    if json:
        print_json(found.summary())
    else:
        print(
            f"{count - found.failures.total()} of {count} random scenes done{' in the twin' * dry}"
        )
        for (line, module), times in found.failures.most_common():
            where = f"at line {line}" if line else "before any action"
            whose = " of the goal" if module == fuzzing.GOAL else f", in {module or 'the program'}"
            print(f"{times} failed {where}{whose}")
    if not (smallest := found.smallest):
        return
    if not json:
        print("the smallest scene that shows a failure:")
        print(
            *(f"    {x}: {text}" for x, text in describe(smallest.scene).items()),
            sep="\n",
            flush=True,
        )
    say(smallest.failure.message)
    if output:
        write_scene(smallest.scene, output)
        say(f"wrote {output}")
    raise typer.Exit(1)


def _range(option: str, text: str) -> tuple[int, int] | None:
    if not text:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,4})\s*(?:-\s*(\d{1,4})\s*)?", text)):
        raise InputError(f"{option} {text}: expected a number, or a range such as 2-5")
    return (int(found[1]), int(found[2] or found[1]))
