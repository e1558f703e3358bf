"""Programs searched for on MiniGrid's 6 by 6 DoorKey, and run at 16 by 16."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..envs.custom.run import run_domain
from ..errors import import_extra
from ..synthesis.search.choices import task_named
from ..synthesis.search.loop import Budget, search
from ..workers import spread
from . import Figure, Settings
from ._worlds import WORLDS

SEARCHES, EVALUATIONS, EPISODES = 10, 900_000, 100


def run(settings: Settings) -> Iterator[Figure]:
    import_extra("minigrid", "worlds")
    seeds = range(settings.seed, settings.seed + (1 if settings.quick else SEARCHES))
    trial = partial(_trial, *((200, 2) if settings.quick else (EVALUATIONS, EPISODES)))
    results = []
    for seed, result in zip(seeds, spread(settings.workers, trial, seeds), strict=True):
        results.append(result)
        yield Figure(f"seed-{seed}/16x16", result[1], f"solved, by a program of {result[3]} lines")
    small, large, seconds, _ = np.array(results).T
    for name, rates in (("6x6", small), ("16x16", large)):
        note = f"solved, over {len(seeds)} searches; {rates.min():.2f} to {rates.max():.2f}"
        yield Figure(name, float(rates.mean()), note)
    yield Figure("seconds", float(np.median(seconds)), "CPU seconds of a search, median")


def _trial(evaluations: int, episodes: int, seed: int) -> tuple[float, float, float, int]:
    task, began = task_named("doorkey/escape", use=[WORLDS / "doorkey.py"]), time.process_time()
    program = search(task, Budget(evaluations=evaluations), seed=seed).program
    seconds = time.process_time() - began
    small, large = (
        run_domain(program, episodes, task="escape", size=size, seed=1000 + seed)
        for size in (6, 16)
    )
    rates = [sum(run.solved for run in runs) / episodes for runs in (small, large)]
    return rates[0], rates[1], seconds, str(program).count("\n") - 1
