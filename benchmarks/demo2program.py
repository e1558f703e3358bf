"""Karel programs from ten demos, scored on five more (Sun, Noh, Somasundaram and Lim, 2018)."""

import math
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..dsl.derivations import Tokens
from ..envs.karel.generator import SEEN, benchmark_programs, distinct_programs
from ..envs.karel.vocabulary import KAREL
from ..errors import JobError
from ..synthesis.from_steps.karel import synthesize_karel
from ..synthesis.neural.config import Readings
from ..synthesis.neural.methods import Method
from ..workers import spread
from . import Figure, Settings
from ._karel_demos import Problem, problems

METHODS: dict[str, Method] = {"default": "both", "search": "search", "network": "network"}
PROGRAMS = 2000  # of the test split
DEEPER_PROGRAMS, DEEPER_LEVELS = 500, 6
LOT = 100  # programs that a worker takes at once
SECONDS = 10.0


class _Score(NamedTuple):
    execution: bool
    program: bool = False
    sequence: bool = False
    fits: bool = False  # all the seen demos
    seconds: float = 0.0


def run(settings: Settings) -> Iterator[Figure]:
    rng = np.random.default_rng([settings.seed, 1])
    if settings.quick:  # drawing the splits takes longer than all the rest
        programs = next(distinct_programs(rng))[:10]
    else:
        programs = rng.permutation(benchmark_programs()["test"])[:PROGRAMS]
    tasks = [*problems(programs, rng)]
    branches = np.array([task.branches for task in tasks])
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "karel.safetensors") if settings.retrain else None
        imitated = _imitated(tasks, settings, weights)
        for name, method in METHODS.items():
            yield from _figures(name, _scores(tasks, method, weights, settings), branches)
        copied = [(task.actions[SEEN:] == task.actions[0]).all() for task in tasks]
        for name, rights in (("imitator", imitated), ("copy", copied)):
            yield _share(f"{name}/execution", rights)
            yield _share(f"{name}/branching/execution", np.array(rights)[branches])
        if not settings.quick:
            tasks = [*problems(_deeper(rng), rng)]
            scores = _scores(tasks, "both", weights, settings)
            yield _share("default/deeper/execution", [score.execution for score in scores])


def _deeper(rng: np.random.Generator) -> Tokens:
    """Programs grown in trees of more levels than the benchmark's, and than any trained on."""
    source = distinct_programs(rng, DEEPER_LEVELS)
    return rng.permutation(np.concatenate([next(source), next(source)]))[:DEEPER_PROGRAMS]


def _imitated(tasks: list[Problem], settings: Settings, retrained: Path | None) -> list[bool]:
    """If asked to, it first trains the imitator, and the network into `retrained`."""
    from ..synthesis.neural.karel_lessons import karel_lessons
    from ..synthesis.neural.training import train_network
    from ._imitator import Imitator, train_imitator

    if retrained:
        quick_steps = 5 if settings.quick else None
        lessons = karel_lessons(np.random.default_rng(settings.seed), quick_steps)
        steps = quick_steps or lessons.steps
        train_network(lessons, steps, settings.seed, retrained)
        imitator = train_imitator(lessons, steps, settings.seed)
    else:
        imitator = Imitator.load()
    rights = []
    for lot in _lots(tasks):
        actions, answers = np.array([x.actions for x in lot]), np.array([x.answers for x in lot])
        rights += imitator.repeats(
            Readings.of_steps(actions, len(KAREL.actions), answers), SEEN
        ).tolist()
    return rights


def _lots(tasks: list[Problem]) -> list[list[Problem]]:
    return [tasks[start : start + LOT] for start in range(0, len(tasks), LOT)]


def _scores(
    tasks: list[Problem], method: Method, weights: Path | None, settings: Settings
) -> list[_Score]:
    lots = spread(settings.workers, partial(_solve, method, weights), _lots(tasks))
    return [score for lot in lots for score in lot]


def _solve(method: Method, weights: Path | None, tasks: list[Problem]) -> list[_Score]:
    scores = []
    for task in tasks:
        started = time.process_time()
        try:
            found = synthesize_karel(task.seen, SECONDS, method=method, weights=weights)
        except JobError:
            scores.append(_Score(False, seconds=time.process_time() - started))
            continue
        seconds, program = time.process_time() - started, found.program
        alike = task.has_execution_of(program), task.has_program_of(program)
        scores.append(_Score(*alike, task.has_sequence_of(program), not found.set_aside, seconds))
    return scores


def _figures(name: str, scores: list[_Score], branches: np.ndarray) -> Iterator[Figure]:
    execution, program, sequence, fits, seconds = map(np.array, zip(*scores, strict=True))
    yield _share(f"{name}/execution", execution)
    yield _share(f"{name}/branching/execution", execution[branches])
    yield _share(f"{name}/program", program)
    yield _share(f"{name}/sequence", sequence)
    yield _share(f"{name}/fit", fits)
    misses = f"of {(~execution).sum()} misses fit all {SEEN} seen demos"
    yield Figure(f"{name}/misses-that-fit", int((fits & ~execution).sum()), misses)
    spread_note = f"CPU; 99% within {np.quantile(seconds, 0.99):.2f}"
    yield Figure(f"{name}/seconds/median", statistics.median(seconds.tolist()), spread_note)


def _share(name: str, rights: Sequence[bool] | np.ndarray) -> Figure:
    count, total = int(np.sum(rights)), max(len(rights), 1)
    error = math.sqrt(count * (total - count) / total**3)
    return Figure(name, count / total, f"{count} of {len(rights)} programs; ± {error:.3f}")
