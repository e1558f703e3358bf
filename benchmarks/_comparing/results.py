"""Run the contests, and give each method's mean with an interval."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch

from ...envs.corridor.rules import CASES
from ...envs.karel.tasks import TASKS
from ...errors import InputError, import_extra, suggest
from ...progress import progress
from ...workers import Workers, spread
from .contest import TEST_SEED, Contest
from .symbolic import corridor_contest, karel_contest
from .tabletop import rules, tabletop_contest

USUAL_TASKS = (
    "corridor/case3",
    *(f"karel/{name}" for name in ("stairclimber", "maze", "harvester", "snake")),
    *(f"tabletop/{name}" for name in ("tower-for-each-pad", "larger-than-yellow", "nearer-bin")),
)
RESAMPLES = 2000


@dataclass(frozen=True)
class Result:
    task: str
    measure: str
    size: int
    unit: str
    larger: bool  # than in training
    method: str
    mean: float
    low: float  # of a 95% bootstrap interval, over both seeds and episodes
    high: float


def contests() -> dict[str, Callable[[], Contest]]:
    return {
        **{f"corridor/case{case}": partial(corridor_contest, case) for case in CASES},
        **{name: partial(karel_contest, task) for name, task in TASKS.items()},
        **{f"tabletop/{name}": partial(tabletop_contest, rule) for name, rule in rules().items()},
    }


def compare(
    tasks: Sequence[str] = USUAL_TASKS,
    *,
    methods: Sequence[str] = (),
    seconds: float = 5.0,
    seeds: range = range(3),
    episodes: int = 50,
    workers: Workers = 1,
) -> Iterator[Result]:
    """Each method learns once for each seed, and all are tested from the same unseen starts."""
    if not 0 < seconds < math.inf or not seeds or episodes < 1:
        raise InputError("the seconds, the seeds and the episodes must each be above 0")
    entries = _entries(tasks, methods)
    plan = [(task, method, seconds, seed, episodes) for task, method in entries for seed in seeds]
    trials = spread(workers, _trial, *zip(*plan, strict=True))
    with progress("comparing", len(entries)) as report:
        for done, (task, method) in enumerate(entries):
            report(done, f"{task}: {method}")
            contest, scores = contests()[task](), list(islice(trials, len(seeds)))
            for size, each in zip(contest.sizes, zip(*scores, strict=True), strict=True):
                if None not in each:
                    where = task, contest.measure, size, contest.unit, size > contest.sizes[0]
                    yield Result(*where, method, *_with_interval(np.array(each)))


def _entries(tasks: Sequence[str], methods: Sequence[str]) -> list[tuple[str, str]]:
    known = contests()
    for task in tasks:
        if task not in known:
            raise InputError(f"unknown task {task!r}; {suggest(task, known)}")
    entries = [(task, method) for task in dict.fromkeys(tasks) for method in known[task]().methods]
    for method in methods:
        if method not in (offered := {method for _, method in entries}):
            raise InputError(f"these tasks have no method {method!r}; {suggest(method, offered)}")
    entries = [(task, method) for task, method in entries if method in methods or not methods]
    if any(method == "ppo" for _, method in entries):
        import_extra("stable_baselines3", "baselines")
    return entries


def _trial(
    task: str, method: str, seconds: float, seed: int, episodes: int
) -> list[list[float] | None]:
    torch.set_num_threads(1)  # idle threads would spend a method's CPU seconds
    contest, first = contests()[task](), TEST_SEED + seed * episodes
    score = contest.methods[method](seconds, seed)
    return [score(size, range(first, first + episodes)) for size in contest.sizes]


def _with_interval(scores: np.ndarray) -> tuple[float, float, float]:
    """`scores` is (seeds, episodes)."""
    rng, (seeds, episodes) = np.random.default_rng(0), scores.shape
    means = [
        scores[
            rng.integers(seeds, size=(seeds, 1)), rng.integers(episodes, size=scores.shape)
        ].mean()
        for _ in range(RESAMPLES)
    ]
    return float(scores.mean()), *np.quantile(means, [0.025, 0.975]).tolist()
