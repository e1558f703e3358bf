"""Scores one attempt's candidates, counts them, and keeps the best.

Candidates are scored on a small panel of starts. One that looks like a record is validated on the
whole arena, and if it turns out to have fitted the panel, its worst start joins the panel.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...dsl.program import Program
from .spaces import Population, Space
from .task import NEGLIGIBLE, ROUNDING, Arena, Returns, play_all

PANEL = 16
OVERFIT = 0.02  # by how much the panel may flatter a program

Rank = tuple[float, float]  # a score, and minus a size


class AttemptOver(Exception):
    """Raised through a method, which otherwise goes on for ever."""


@dataclass(frozen=True)
class Finding:
    program: Program
    score: float  # the mean return over the whole arena
    size: float


class Judge:
    """With a `patience`, the attempt ends that many evaluations after its last perfect record."""

    def __init__(
        self,
        arena: Arena,
        rng: Generator,
        evaluations: int,
        patience: int | None,
        out_of_time: Callable[[], bool],
    ) -> None:
        self.arena, self.perfect = arena, float(arena.best.mean())
        self.panel = rng.permutation(len(arena.best))[:PANEL]
        self.panel_changes = 0
        self.spent, self._allowed, self._limit = 0, evaluations, evaluations
        self._patience, self._out_of_time = patience, out_of_time
        self.champion: Population | None = None  # a population of one
        self._space: Space | None = None
        self._record: Rank = -np.inf, 0  # on the arena
        self._bar: Rank = -np.inf, 0  # to beat on the panel

    @property
    def solved(self) -> bool:
        return self._record[0] > self.perfect - NEGLIGIBLE

    def finding(self) -> Finding:
        assert self._space and self.champion is not None, "no candidate was scored"
        return Finding(self._space.program(self.champion[0]), self._record[0], -self._record[1])

    def score(self, space: Space, population: Population, floors: Returns | None = None) -> Returns:
        """Evaluate new candidates: their returns on the panel. Raises `AttemptOver`."""
        population = population[: self._limit - self.spent]
        if floors is None:
            floors = np.full((len(population), len(self.panel)), -np.inf)
        returns = self.arena.play(space.compile(population), self.panel, floors[: len(population)])
        self.spent += len(population)
        scores, sizes = _rounded(returns.mean(axis=1)), space.sizes(population)
        leader = int(np.lexsort((sizes, -scores))[0])
        if self._is_promising(claim := (scores[leader], -sizes[leader])):
            self._validate(space, population[[leader]], claim)
        if self.spent >= self._limit or self._out_of_time():
            raise AttemptOver
        return returns

    def rescore(self, space: Space, population: Population) -> Returns:
        """The returns of candidates that were already counted, on the panel as it is now."""
        return play_all(self.arena, space.compile(population), self.panel)

    def _is_promising(self, claim: Rank) -> bool:
        if self.solved:
            return claim > self._bar
        return claim[0] > self._bar[0] or self._looks_perfect(claim)

    def _looks_perfect(self, claim: Rank) -> bool:
        return claim[0] > self.arena.best[self.panel].mean() - NEGLIGIBLE

    def _validate(self, space: Space, candidate: Population, claim: Rank) -> None:
        returns = self._validation_returns(space, candidate)
        result = float(_rounded(returns.mean())), claim[1]
        if result > self._record or self.champion is None:
            self._record, self.champion, self._space = result, candidate, space
            if self.solved and self._patience is not None:
                self._limit = min(self._allowed, self.spent + self._patience)
        self._bar = claim
        if claim[0] - result[0] > (NEGLIGIBLE if self._looks_perfect(claim) else OVERFIT):
            worst = np.argmin(np.where(np.isfinite(returns), returns - self.arena.best, np.inf))
            self.panel = np.append(worst, self.panel[:-1])
            self.panel_changes += 1
            on_new_panel = _rounded(self.rescore(space, self.champion).mean(axis=1))[0]
            self._bar = on_new_panel, self._record[1]

    def _validation_returns(self, space: Space, candidate: Population) -> Returns:
        """Cut short once the candidate has lost more than the champion lost in all."""
        best = self.arena.best
        floors = best.cumsum() - (self.perfect - self._record[0] + ROUNDING) * len(best)
        return self.arena.play(space.compile(candidate), np.arange(len(best)), floors[None])[0]


def _rounded(scores: Returns) -> Returns:
    """So that sums which differ only by their order tie."""
    return np.round(scores, 10)
