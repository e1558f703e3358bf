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
from ..synthesis.neural.karel_lessons import karel_lessons
from ..synthesis.neural.methods import Method
from ..synthesis.neural.training import train_network
from ..workers import spread
from . import Figure, Settings
from ._imitator import Imitator, train_imitator
from ._karel_demos import Problem, problems

METHODS: dict[str, Method] = {"default": "both", "search": "search", "network": "network"}
SEARCHED_PROGRAMS = 1000  # of the test split, for the search alone; the others take them all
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
    # Drawing the splits takes longer than all the rest of a quick run.
    programs = next(distinct_programs(rng))[:10] if settings.quick else benchmark_programs()["test"]
    tasks = [*problems(programs, rng)]
    branches = np.array([task.branches for task in tasks])
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "karel.safetensors") if settings.retrain else None
        imitator = _retrain(settings, weights) if weights else None
        for name, method in METHODS.items():
            some = tasks[:SEARCHED_PROGRAMS] if method == "search" else tasks
            yield from _figures(name, _scores(some, method, weights, settings), branches)
        if not settings.quick:
            scores = _scores([*problems(_deeper(rng), rng)], "both", weights, settings)
            yield _share("default/deeper/execution", [score.execution for score in scores])
    copied = [(task.actions[SEEN:] == task.actions[0]).all() for task in tasks]
    yield from _executions("copy", np.array(copied), branches)
    yield from _executions("imitator", _imitated(tasks, imitator or Imitator.load()), branches)


def _deeper(rng: np.random.Generator) -> Tokens:
    """Programs grown in trees of more levels than the benchmark's, and than any trained on."""
    source = distinct_programs(rng, DEEPER_LEVELS)
    return rng.permutation(np.concatenate([next(source), next(source)]))[:DEEPER_PROGRAMS]


def _retrain(settings: Settings, output: Path) -> Imitator:
    """The network goes to `output`."""
    quick_steps = 5 if settings.quick else None
    lessons = karel_lessons(np.random.default_rng(settings.seed), quick_steps)
    train_network(lessons, quick_steps or lessons.steps, settings.seed, output)
    return train_imitator(lessons, quick_steps or lessons.steps, settings.seed)


def _imitated(tasks: list[Problem], imitator: Imitator) -> np.ndarray:
    rights = []
    for lot in _lots(tasks):
        actions, answers = np.array([x.actions for x in lot]), np.array([x.answers for x in lot])
        rights.append(
            imitator.repeats(Readings.of_steps(actions, len(KAREL.actions), answers), SEEN)
        )
    return np.concatenate(rights)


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
    yield from _executions(name, execution, branches[: len(scores)])
    yield _share(f"{name}/program", program)
    yield _share(f"{name}/sequence", sequence)
    yield _share(f"{name}/fit", fits)
    misses = f"of {(~execution).sum()} misses fit all {SEEN} seen demos"
    yield Figure(f"{name}/misses-that-fit", int((fits & ~execution).sum()), misses)
    spread_note = f"CPU; 99% within {np.quantile(seconds, 0.99):.2f}"
    yield Figure(f"{name}/seconds/median", statistics.median(seconds.tolist()), spread_note)


def _executions(name: str, rights: np.ndarray, branches: np.ndarray) -> Iterator[Figure]:
    yield _share(f"{name}/execution", rights)
    yield _share(f"{name}/branching/execution", rights[branches])


def _share(name: str, rights: Sequence[bool] | np.ndarray) -> Figure:
    count, total = int(np.sum(rights)), max(len(rights), 1)
    error = math.sqrt(count * (total - count) / total**3)
    return Figure(name, count / total, f"{count} of {len(rights)} programs; ± {error:.3f}")
