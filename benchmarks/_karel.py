"""What the Karel benchmarks share: a search on a CPU clock, and a score that it never saw."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..dsl.batch import Batch
from ..dsl.program import Program
from ..envs.karel.tasks import PREFIX, TASKS, KarelTask
from ..synthesis.search.karel import KarelArena, KarelSearchTask
from ..synthesis.search.loop import Budget, Method, search
from ..synthesis.search.task import play_all
from ..workers import Workers, spread
from . import Figure

TEST_STARTS = 1000
_TEST_STREAM = 1 << 40  # far from any search's streams


@dataclass(frozen=True)
class Trial:
    program: Program
    score: float
    seconds: float


def trial(task: KarelTask, method: Method, seconds: float, seed: int) -> Trial:
    budget = Budget(seconds=seconds, clock=time.process_time)
    found = search(KarelSearchTask(task), budget, method, seed)
    return Trial(found.program, held_out_score(found.program, task, seed), found.seconds)


def trials_by_task(
    method: Method, seconds: float, seeds: range, workers: Workers
) -> Iterator[tuple[KarelTask, list[Trial]]]:
    plan = [(task, method, seconds, seed) for task in TASKS.values() for seed in seeds]
    trials = spread(workers, trial, *zip(*plan, strict=True))
    for task in TASKS.values():
        yield task, list(islice(trials, len(seeds)))


def held_out_score(
    program: Program, task: KarelTask, seed: int, side: int | None = None, count: int = TEST_STARTS
) -> float:
    rng = np.random.default_rng([seed, _TEST_STREAM])
    arena = KarelArena(task, [task.start(rng, side) for _ in range(count)])
    return float(play_all(arena, Batch.of([program])).mean())


def short_name(task: KarelTask) -> str:
    return task.name.removeprefix(PREFIX)


def summary(name: str, trials: list[Trial]) -> Figure:
    scores = [one.score for one in trials]
    lines = np.median([len(str(one.program).splitlines()) - 1 for one in trials])
    seconds = np.median([one.seconds for one in trials])
    spread = f"{min(scores):.3f} to {max(scores):.3f} over {len(trials)} seeds"
    return Figure(
        name, float(np.mean(scores)), f"{spread}; median {seconds:.1f} s, {lines:g} lines"
    )
