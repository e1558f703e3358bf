"""The one search loop: budget, workers, progress, Ctrl-C, validation and the last clean-up.

A search is a series of independent attempts. Each follows from the seed and its own number, so
with a budget of evaluations the result does not depend on who runs which.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import NoReturn, Protocol

import numpy as np
from numpy.random import Generator

from ...dsl.program import Program
from ...errors import InputError
from ...progress import progress
from ...workers import Pool, Workers, interruption, open_pool, should_stop
from .annealing import Annealing
from .cleanup import without_dead_code
from .judge import AttemptOver, Finding, Judge
from .task import NEGLIGIBLE, Arena, Task, batch_of, play_all

_CLEANUP_SHARE, _CLEANUP_S = 0.1, 1.0  # the less of the two is for cleaning up, and to exit
_REPORT_PERIOD_S = 0.2


class Method(Protocol):
    @property
    def attempt_size(self) -> int:
        """Evaluations before a restart."""
        ...

    @property
    def patience(self) -> int:
        """Evaluations worth spending to make a perfect program smaller."""
        ...

    @property
    def keeps_dead_code(self) -> bool: ...

    def search(self, task: Task, judge: Judge, rng: Generator) -> NoReturn:
        """Hand candidates to `judge.score`, until it raises."""
        ...


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Evaluations are all spent. Seconds are a limit: a perfect program ends the search."""

    seconds: float | None = None
    evaluations: int | None = None
    clock: Callable[[], float] = time.time
    began: float | None = None  # by that clock; None is when the search is called

    def __post_init__(self) -> None:
        if (self.seconds is None) == (self.evaluations is None):
            raise InputError("give a budget of seconds or of evaluations, and not both")
        if not 0 < (self.seconds or self.evaluations or 0) < math.inf:
            raise InputError("the budget must be a number above 0")


@dataclass(frozen=True)
class Found:
    program: Program
    score: float  # the mean return on starts that the search never saw
    best_score: float  # that any program could have had on them
    starts: int
    evaluations: int
    seconds: float
    interrupted: bool

    @property
    def solved(self) -> bool:
        return self.score > self.best_score - NEGLIGIBLE

    def __str__(self) -> str:
        effort = f"{self.evaluations:,} programs in {self.seconds:.1f} s"
        return (
            f"{'interrupted after' if self.interrupted else 'tried'} {effort}; mean return "
            f"{self.score:.4f} of a possible {self.best_score:.4f}, on {self.starts} fresh starts"
        )


def search(
    task: Task,
    budget: Budget,
    method: Method | None = None,
    seed: int = 0,
    workers: Workers = 1,
) -> Found:
    """The best program that the budget finds. Ctrl-C gives the best so far."""
    began, method = budget.began or budget.clock(), method or Annealing()
    arena, fresh = (task.arena(np.random.default_rng([seed, use])) for use in range(2))
    end = began + (budget.seconds or math.inf)
    reserve = min(_CLEANUP_S, _CLEANUP_SHARE * (budget.seconds or 0))
    tally = _Tally(_Job(task, method, arena, seed, budget), began, end - reserve)
    with interruption() as pressed:
        with open_pool(workers) as pool:
            tally.run(pool, pressed)
        program = tally.best.program
        if not method.keeps_dead_code:
            program = without_dead_code(
                program, task, arena, lambda: budget.clock() > end - reserve / 2
            )
        returns = play_all(fresh, batch_of(task, [program]))
    return Found(
        program,
        float(returns.mean()),
        float(fresh.best.mean()),
        len(fresh.best),
        tally.spent,
        budget.clock() - began,
        pressed.is_set(),
    )


@dataclass(frozen=True)
class _Job:
    task: Task
    method: Method
    arena: Arena
    seed: int
    budget: Budget

    def attempt_sizes(self) -> Iterator[int]:
        size, total = self.method.attempt_size, self.budget.evaluations
        if total is None:
            return itertools.repeat(size)
        # A budget that takes a second or more has work for a second worker.
        count = max(math.ceil(total / size), 2 if total >= size / 3 else 1)
        return ((total + index) // count for index in range(count))

    def attempt(self, number: int, evaluations: int, seconds: float) -> tuple[Finding, int]:
        """Its best, and the evaluations that it spent."""
        clock = self.budget.clock
        deadline = clock() + seconds  # another machine's clock may be set differently
        rng = np.random.default_rng([self.seed, 2 + number])
        patience = self.method.patience if self.budget.seconds else None
        judge = Judge(
            self.arena, rng, evaluations, patience, lambda: should_stop() or clock() > deadline
        )
        with suppress(AttemptOver):
            self.method.search(self.task, judge, rng)
        return judge.finding(), judge.spent


class _Tally:
    """Hands out the attempts, and gathers what they find."""

    def __init__(self, job: _Job, began: float, deadline: float) -> None:
        self.job, self.began, self.deadline = job, began, deadline
        self.findings: dict[int, Finding] = {}
        self.spent = 0
        self._running: dict[Future[tuple[Finding, int]], int] = {}

    @property
    def best(self) -> Finding:
        return min(self.findings.items(), key=lambda x: (-x[1].score, x[1].size, x[0]))[1]

    def run(self, pool: Pool, pressed: Event) -> None:
        budget, plan = self.job.budget, enumerate(self.job.attempt_sizes())
        title = f"searching {self.job.task.name}"
        total = budget.seconds or budget.evaluations or 1
        with progress(title, total) as report:
            while self._turn(pool, plan, pressed.is_set()):
                done = budget.clock() - self.began if budget.seconds else self.spent
                report(done, f"best return {self.best.score:.3f}" if self.findings else "")
        pool.stop.clear()  # it may be the caller's, with more to do

    def _turn(self, pool: Pool, plan: Iterator[tuple[int, int]], interrupted: bool) -> bool:
        """Keep the workers busy, and wait a moment. Gives whether there was any work."""
        left = self.deadline - self.job.budget.clock()
        if (self.findings or self._running) and (interrupted or left < 0 or self._has_enough()):
            pool.stop.set()
        else:
            for number, size in itertools.islice(plan, max(0, pool.size - len(self._running))):
                self._running[pool.executor.submit(self.job.attempt, number, size, left)] = number
        if not self._running:
            return False
        moment = left if 0 < left < _REPORT_PERIOD_S else _REPORT_PERIOD_S
        for future in wait(self._running, moment, FIRST_COMPLETED).done:
            self.findings[self._running.pop(future)], spent = future.result()
            self.spent += spent
        return True

    def _has_enough(self) -> bool:
        if self.job.budget.seconds is None or not self.findings:
            return False
        return self.best.score > self.job.arena.best.mean() - NEGLIGIBLE
