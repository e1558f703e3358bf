"""A search in a domain of plain Python, examples/worlds/lift.py: its results and its speed."""

import time
from collections.abc import Iterator

import numpy as np

from ..envs.custom.run import run_domain
from ..synthesis.search.choices import task_named
from ..synthesis.search.loop import Budget, search
from ..synthesis.search.task import Task, play_all
from . import Figure, Settings
from ._worlds import WORLDS

SEARCHES, STARTS, PANEL, LARGE = 10, 100, 16, 50


def run(settings: Settings) -> Iterator[Figure]:
    task = task_named("lift/serve", use=[WORLDS / "lift.py"])
    search(task, Budget(evaluations=64))  # loads the compiled code
    seconds, solved = [], []
    for seed in range(settings.seed, settings.seed + (1 if settings.quick else SEARCHES)):
        began = time.process_time()
        program = search(task, Budget(seconds=60), seed=seed).program
        seconds.append(time.process_time() - began)
        runs = run_domain(program, STARTS, task=task.name, size=LARGE, seed=1000 + seed)
        solved += [run.solved for run in runs]
    spread = f"{min(seconds):.2f} to {max(seconds):.2f} over {len(seconds)} searches"
    yield Figure("seconds", float(np.median(seconds)), f"CPU seconds of a search; {spread}")
    yield Figure("solved", float(np.mean(solved)), f"of {len(solved)} starts with {LARGE} floors")
    yield _speed(task, settings)


def _speed(task: Task, settings: Settings) -> Figure:
    rng = np.random.default_rng(settings.seed)
    tokens = task.grammar.sample(1000 if settings.quick else 100_000, rng)
    arena, began = task.arena(rng), time.process_time()
    for chunk in np.array_split(tokens, 100):
        play_all(arena, task.grammar.compile(chunk), np.arange(PANEL))
    rate = len(tokens) * PANEL / (time.process_time() - began)
    return Figure("episodes", rate, f"per CPU second, {len(tokens):,} random programs")
