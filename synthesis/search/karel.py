"""Karel's tasks, as a search sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ...dsl.batch import Batch
from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.program import Program
from ...envs.karel import driver
from ...envs.karel.rules import MAX_CALLS
from ...envs.karel.state import State
from ...envs.karel.tasks import KarelTask
from ...envs.karel.vocabulary import KAREL, KAREL_EMPHASIS
from ...envs.karel.worlds import Worlds
from .task import Indices, Returns

STARTS = 1024
SIDES = range(7, 21)  # of the other grids, where a task scales
CALLS_PER_CELL = 7  # on those. Large grids allow 10, and a program must keep some in hand.
SPARE_CALLS = 200


@dataclass(frozen=True)
class KarelSearchTask:
    """With no `side`, a task that scales is searched on grids of many sizes, and without counts."""

    task: KarelTask
    side: int | None = None

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def scaled(self) -> bool:
        return self.task.scales and self.side is None

    @property
    def grammar(self) -> Grammar:
        # A count that suits every grid that the search sees would still fail on a larger one.
        barred = (("repeat", 0.0),) if self.scaled else ()
        return grammar_for(KAREL, Dialect(emphasis=KAREL_EMPHASIS + barred))

    def arena(self, rng: Generator) -> "KarelArena":
        if not self.scaled:
            return KarelArena(self.task, self.task.starts(rng, self.side, STARTS))
        sides = np.where(rng.random(STARTS) < 0.5, self.task.side, rng.choice(SIDES, STARTS))
        arena = KarelArena(self.task, [self.task.start(rng, side) for side in sides.tolist()])
        arena.packed.worlds[:, MAX_CALLS] = SPARE_CALLS + CALLS_PER_CELL * (sides - 2) ** 2
        return arena

    def check(self, program: Program) -> None:
        """Any return is a result."""


class KarelArena:
    def __init__(self, task: KarelTask, starts: list[State]) -> None:
        self.packed = Worlds.of(starts, task)
        self.best = np.array([task.best_return(start) for start in starts])

    @cached_property
    def _table(self) -> Indices:
        return driver.snapshot_table(self.packed.worlds)

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        worlds, cells = self.packed.worlds, self.packed.cells
        return driver.play(*batch, worlds, cells, starts, floors, self._table)
