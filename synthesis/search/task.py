"""What a search needs to know of a task, and of a method. Both must survive pickling."""

from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...dsl.batch import Batch
from ...dsl.grammar import Grammar
from ...dsl.program import Program

Indices = NDArray[np.int64]
Returns = NDArray[np.float64]

ROUNDING = 1e-9  # returns that differ by less are equal
NEGLIGIBLE = 1e-6  # a return this near the best is perfect, so smaller costs only break ties


class Arena(Protocol):
    """Numbered start states of a task, in random order."""

    @property
    def best(self) -> Returns:
        """The highest possible return from each start."""
        ...

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        """Each program's return from each of `starts`, in the shape of `floors`.

        A program may be dropped once the running sum of its returns is below its floor at that
        start. Its remaining returns are then -inf.
        """
        ...


class Task(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def grammar(self) -> Grammar: ...

    def arena(self, rng: Generator) -> Arena:
        """Fresh starts, enough to tell a program that always works from one that nearly does."""
        ...

    def check(self, program: Program) -> None:
        """Raise `JobError` if the task is all or nothing, and `program` does not do it."""


def unit_of(best: Returns) -> float:
    """The size of a task's returns: 1, unless its best ones are far from it."""
    return max(1.0, float(np.abs(best).mean()))


def play_all(arena: Arena, batch: Batch, starts: Indices | None = None) -> Returns:
    starts = np.arange(len(arena.best)) if starts is None else starts
    return arena.play(batch, starts, np.full((batch.size, len(starts)), -np.inf))


def batch_of(task: Task, programs: list[Program]) -> Batch:
    return Batch.of(programs, task.grammar.dialect.names)
