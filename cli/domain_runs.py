"""What `armlet run` prints and writes for a program in a user's own domain."""

from pathlib import Path

import numpy as np

from ..dsl.program import Program
from ..envs.custom.interpreter import Interpreter
from ..envs.custom.run import DomainRun, run_domain
from ..envs.custom.world_files import write_worlds
from ..errors import InputError
from ..executors.recording import record_paths
from ..workers import Workers
from .app import print_json, say
from .outputs import Outputs

STARTS = 100


def run_in_domain(
    program: Program,
    scenes: list[Path],
    task: str | None,
    size: int | None,
    seed: int,
    out: Outputs,
    workers: Workers = 1,
) -> int:
    """With no scenes, it draws starts and prints only the worst run. Gives the exit status."""
    if out.video:
        raise InputError(f"--video cannot draw {program.vocabulary.name}; --view prints its worlds")
    domain, keep = Interpreter(program.vocabulary).domain, bool(out.record or out.view)
    if out.record:
        domain.world_type()  # refuses now what it would refuse after the runs
    starts = scenes or STARTS
    runs = run_domain(program, starts, task=task, size=size, seed=seed, keep=keep, workers=workers)
    if out.record:
        paths = record_paths(out.record, [run.source for run in runs])
        for run, path in zip(runs, paths, strict=True):
            write_worlds(domain, run.worlds, path.with_suffix(".jsonl"))
    worst = min(runs, key=lambda run: (run.status == "done", run.solved, run.episode_return or 0))
    for run in runs if scenes or out.json else [worst]:
        _print(run, out)
    done = sum(run.status == "done" for run in runs)
    if len(runs) > 1:
        summary = f"{done} of {len(runs)} {'scenes' if scenes else 'starts'} done"
        if task:
            mean = np.mean([run.episode_return or 0 for run in runs])
            summary += f"; mean return {mean:.4f}; solved {sum(run.solved for run in runs)}"
        (say if scenes or out.json else print)(summary)
    return int(done < len(runs))


def _print(run: DomainRun, out: Outputs) -> None:
    if out.json:
        print_json(run.to_json())
    else:
        outcome = "failed" if run.failure else "solved" if run.solved else "ended"
        earned = "" if run.episode_return is None else f", return {run.episode_return:.4g}"
        print(f"{run.source}: {outcome} after {len(run.actions)} actions{earned}", flush=True)
    if out.view:
        for action, world in zip(("start", *run.actions), run.worlds, strict=True):
            say(f"{action}: {world}")
    if run.failure:
        say(run.failure.message)
