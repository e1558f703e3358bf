import os
import sys
from contextlib import ExitStack
from ctypes.util import find_library
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ...progress import progress
from ..app import Json, Seed, app, print_json, say
from ..outputs import Outputs

if TYPE_CHECKING:
    from ...dsl.program import Program
    from ...executors.results import Run

Use = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=WHAT",
        help="Swap a module or a group for scripted, none, a weights file or module:object.",
    ),
]


@app.command()
def run(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM", show_default=False)],
    scene: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A scene to run it on. Repeat for more."),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(help="A Karel task that scores the runs. With no scene, it draws starts."),
    ] = None,
    size: Annotated[int | None, typer.Option(help="The grid of the starts that it draws.")] = None,
    seed: Seed = 0,
    use: Use = None,
    retries: Annotated[
        int, typer.Option(min=0, help="How often to try again after a miss or a drop.")
    ] = 2,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each run as a demo, DIR/<scene>.csv.")
    ] = None,
    video: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Film the runs (.mp4), or Karel's worst run (.gif)."),
    ] = None,
    view: Annotated[
        bool, typer.Option("--view", help="Play each run in a window, or draw Karel's as text.")
    ] = False,
    json: Json = False,
) -> None:
    """Run a program on scenes, and say what happened."""
    from ...envs.domains import load_program
    from ...envs.karel.vocabulary import KAREL

    loaded, outputs = load_program(program), Outputs(record, video, view, json)
    scene = scene or []
    if not (scene or task):
        raise InputError("give a --scene to run the program on, or a Karel --task")
    if size is not None and scene:
        raise InputError("--size is for the starts that a --task draws when there is no --scene")
    if task or loaded.vocabulary == KAREL:
        if use:
            raise InputError("--use swaps the arm's modules, and Karel has none")
        from ..karel_runs import run_on_random_starts, run_on_scenes

        if task and not scene:
            raise typer.Exit(int(run_on_random_starts(loaded, task, size, seed, outputs) > 0))
        done = run_on_scenes(loaded, scene, task, outputs)
    else:
        done = _run_tabletop(loaded, scene, seed, use or [], retries, outputs)
    if len(scene) > 1:
        say(f"{done} of {len(scene)} scenes done")
    raise typer.Exit(int(done < len(scene)))


def _run_tabletop(
    program: "Program", scenes: list[Path], seed: int, use: list[str], retries: int, out: Outputs
) -> int:
    """Returns how many runs were done."""
    _prepare_graphics(out)
    from ...envs.tabletop.demo_file import write_demo
    from ...executors.recording import record_paths
    from ...executors.tabletop import run_scenes
    from ...executors.watching import video_writer, view

    trace = bool(out.record or out.video or out.view)
    runs = run_scenes(program, scenes, seed=seed, use=use, retries=retries, trace=trace)
    demos = record_paths(out.record, scenes) if out.record else []
    done = 0
    with ExitStack() as stack:
        film = stack.enter_context(video_writer(out.video)) if out.video else None
        report = stack.enter_context(progress("running", len(scenes)))
        for index, result in enumerate(runs):
            if demos:
                write_demo(result.demo(), demos[index])
            _print(result, out.json)
            if film:
                film(result)
            if out.view:
                view(result)
            done += result.status == "done"
            report(index + 1)
    return done


def _prepare_graphics(out: Outputs) -> None:
    """MuJoCo chooses how it draws when it is imported."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        if out.view:
            raise InputError("--view needs a display, and there is none; --video works without")
        if out.video and find_library("EGL"):
            os.environ.setdefault("MUJOCO_GL", "egl")


def _print(result: "Run", json: bool) -> None:
    if json:
        print_json(result.summary())
    else:
        outcome = "failed after" if result.failure else "done in"
        retried = f", retries: {result.retries}" if result.retries else ""
        print(f"{result.scene.source}: {outcome} {result.sim_seconds:.1f} simulated s{retried}")
    if result.failure:
        sys.stdout.flush()
        say(f"{result.scene.source}: " * json + result.failure.message)
