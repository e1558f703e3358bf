"""What `armlet run` prints and writes for a Karel program."""

from pathlib import Path

import numpy as np

from ..dsl.program import Program
from ..envs.karel.picture import save_gif, text_of_run
from ..envs.karel.run import KarelRun, run_karel
from ..envs.karel.state import load_state, write_states
from ..envs.karel.tasks import find_task
from ..errors import InputError
from ..executors.recording import record_paths
from .app import print_json, say
from .outputs import Outputs


def run_on_scenes(program: Program, scenes: list[Path], task: str | None, out: Outputs) -> int:
    """Returns how many runs were done."""
    starts, rules = [load_state(path) for path in scenes], find_task(task) if task else None
    runs = [run_karel(program, start, rules) for start in starts]
    _save(runs, out)
    for run in runs:
        _print(run, out)
    return sum(run.failure is None for run in runs)


def run_on_random_starts(
    program: Program, task: str, size: int | None, seed: int, out: Outputs
) -> int:
    """Prints the mean return, and the worst run. Returns how many runs failed."""
    if out.record:
        raise InputError("--record needs scenes, after which it names its files")
    rules = find_task(task)
    starts = rules.starts(np.random.default_rng(seed), size, most=100)
    runs = [run_karel(program, start, rules) for start in starts]
    _save(runs, out)
    for run in runs if out.json else [_worst(runs)]:
        _print(run, out)
    mean, solved = np.mean([run.episode_return for run in runs]), sum(run.solved for run in runs)
    (say if out.json else print)(f"mean return {mean:.4f}; solved {solved} of {len(runs)} starts")
    return sum(run.failure is not None for run in runs)


def _worst(runs: list[KarelRun]) -> KarelRun:
    return min(runs, key=lambda run: run.episode_return)


def _save(runs: list[KarelRun], out: Outputs) -> None:
    if out.video:
        save_gif(_worst(runs), out.video)
    if out.record:
        paths = record_paths(out.record, [run.start.source for run in runs])
        for run, path in zip(runs, paths, strict=True):
            write_states(run.states(), path.with_suffix(".jsonl"))


def _print(run: KarelRun, out: Outputs) -> None:
    if out.json:
        print_json(run.to_json())
    else:
        outcome = "failed" if run.failure else "solved" if run.solved else "ended"
        earned = f", return {run.episode_return:.4g}" if run.task else ""
        print(f"{run.start.source}: {outcome} after {len(run.actions)} actions{earned}", flush=True)
    if out.view:
        say(text_of_run(run))
    if run.failure:
        say(run.failure)
