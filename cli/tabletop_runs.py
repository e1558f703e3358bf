"""`armlet run` on the tabletop."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from ctypes.util import find_library
from pathlib import Path
from typing import TYPE_CHECKING

from ..dsl.program import Program
from ..errors import InputError
from ..progress import progress
from ..workers import Workers
from .app import print_json, say
from .outputs import Outputs

if TYPE_CHECKING:
    from ..executors.batches import Job
    from ..executors.results import Run


def run_on_tabletop(
    program: Program,
    scenes: list[Path],
    seed: int,
    use: list[str],
    retries: int,
    out: Outputs,
    workers: Workers = 1,
) -> int:
    """Returns how many runs were done."""
    prepare_graphics(out)
    from ..executors.recording import recorded_runs
    from ..executors.spreading import play_on
    from ..executors.tabletop import jobs_for

    jobs = jobs_for(program, scenes, seed=seed, use=use, retries=retries)
    if out.record:
        return show_runs(jobs, recorded_runs(jobs, out.record, workers), out)
    trace = bool(out.video or out.view or out.report)
    return show_runs(jobs, play_on(workers, jobs, trace=trace), out)


def show_runs(
    jobs: Sequence["Job"], runs: Iterable["Run"], out: Outputs, more: Mapping[str, object] = {}
) -> int:
    """Returns how many runs were done. `more` goes into each line of JSON."""
    from ..executors.watching import video_writer, view

    report, done = None, 0
    if out.report:
        from ..diagnosis.report.page import Report

        report = Report(out.report)
    with ExitStack() as stack:
        film = stack.enter_context(video_writer(out.video)) if out.video else None
        advance = stack.enter_context(progress("running", len(jobs)))
        for index, (job, result) in enumerate(zip(jobs, runs, strict=True)):
            _print(result, out.json, more)
            if film:
                film(result)
            if out.view:
                view(result)
            if report:
                report.add_run(job, result)
            done += result.status == "done"
            advance(index + 1)
    if report:
        report.write()
    return done


def prepare_graphics(out: Outputs) -> None:
    """MuJoCo chooses how it draws when it is imported."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        if out.view:
            raise InputError("--view needs a display, and there is none; --video works without")
        if out.video and find_library("EGL"):
            os.environ.setdefault("MUJOCO_GL", "egl")


def _print(result: "Run", json: bool, more: Mapping[str, object]) -> None:
    if json:
        print_json({**result.summary(), **more})
    else:
        outcome = "failed after" if result.failure else "done in"
        retried = f", retries: {result.retries}" if result.retries else ""
        print(f"{result.scene.source}: {outcome} {result.sim_seconds:.1f} simulated s{retried}")
    if result.failure:
        sys.stdout.flush()
        say(f"{result.scene.source}: " * json + result.failure.message)
