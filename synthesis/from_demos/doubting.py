"""Search with rising effort for a program of all the demos, or of all but a wrong one."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from . import terms as t
from .fitting import Fit, fit
from .readings import Readings
from .search import Effort, Search

PATCH_COST = 4  # bits added for one demo's sake, before that demo is doubted
REWRITE_COST = 12  # the same, if the program for all the demos is of another shape altogether
AMPLE_MOVES = 100
ORDER_SIZE = 12  # bits that may be spent to state an order which one demo breaks


class Rung(NamedTuple):
    floor: float  # the rungs before it would have found a plan that is smaller than this
    effort: Effort
    doubts: tuple[int, ...] = ()  # the rungs to climb next, with each demo left out in turn


RUNGS = (
    Rung(0, Effort(size=20, term_cost=10, beam=3, compound=False)),
    Rung(9, Effort(size=40, term_cost=12, beam=3, compound=True, statements=1, inner=1)),
    Rung(9, Effort(size=28, term_cost=12, beam=3, compound=True, inner=2, visits=60), (0,)),
    Rung(16, Effort(size=26, term_cost=18, beam=3, compound=False)),
    Rung(24, Effort(size=42, term_cost=13, beam=4, compound=False), (1, 2, 3)),
    Rung(24, Effort(size=44, term_cost=13, beam=3, compound=True), (4,)),
    Rung(26, Effort(size=46, term_cost=19, beam=4, compound=False, visits=60)),
    Rung(42, Effort(size=64, term_cost=15, beam=4, compound=False, visits=60)),
)
QUICK_RUNGS = 3  # most tasks need no more
UNAIDED_RUNGS = 2

Propose = Callable[[Sequence[Readings]], Fit | None]


class Climb:
    """`may_doubt` says whether a demo may be left out. `propose` is asked before the dear rungs."""

    def __init__(
        self, search: Search, demos: Sequence[Readings], may_doubt: bool, propose: Propose | None
    ) -> None:
        self._search, self._demos, self._may_doubt = search, demos, may_doubt
        self._whole: Fit | None = None
        self._fewer: Fit | None = None
        self._propose, self._climbed = propose, 0

    def best(self, rungs: int = len(RUNGS)) -> Fit | None:
        """The best fit once so many rungs are climbed. A later call goes on from there."""
        while self._climbed < rungs:
            if self._climbed == UNAIDED_RUNGS and self._take_proposal():
                break
            floor, effort, doubts = RUNGS[self._climbed]
            whole, fewer, self._climbed = self._whole, self._fewer, self._climbed + 1
            worth = min(
                whole.worth if whole else math.inf,
                fewer.plan.size + fewer.reading_cost + REWRITE_COST if fewer else math.inf,
            )
            if worth > floor and not self._is_settled(fewer or whole):
                visits = effort.visits // (2 if whole or fewer else 1)
                effort = replace(effort, size=min(effort.size, worth), visits=visits)
                cost = whole.cost - 0.01 if whole else math.inf
                self._whole = fit(self._search, self._demos, effort, cost) or whole
            for rung in doubts if self._may_doubt else ():
                if rung and self._is_settled(self._fewer or self._whole):
                    break
                self._doubt(RUNGS[rung])
        whole, fewer = self._whole, self._fewer
        return fewer if fewer and (not whole or is_outlier(whole, fewer)) else whole

    def _is_settled(self, found: Fit | None) -> bool:
        """So many moves fit no program by chance, and to look for a better one takes long."""
        moves = sum(len(demo.traces[0].moves) for demo in self._demos)
        return bool(found and moves > AMPLE_MOVES)

    def _take_proposal(self) -> bool:
        """Only if the search has nothing yet: its costs know better what people mean. Few demos
        would confirm too many proposals."""
        time_left = time.monotonic() < self._search.deadline
        if self._whole or not (self._propose and self._may_doubt and time_left):
            return False
        if found := self._propose(self._demos):
            self._whole, self._fewer, self._climbed = found, None, len(RUNGS)
        return bool(found)

    def _doubt(self, rung: Rung) -> None:
        if (fewer := self._fewer) and rung.floor >= fewer.plan.size:
            doubted = [demo for demo in self._demos if demo not in fewer.demos]
            self._fewer = self._fit_without(doubted, rung) or fewer
            return
        # If nothing fits without a pair of demos, nothing fits without either one.
        for first in range(0, len(self._demos), 2):
            pair = self._demos[first : first + 2]
            for doubted in pair if len(pair) == 1 or self._fit_without(pair, rung) else ():
                found = self._fit_without([doubted], rung)
                if (
                    found
                    and not doubted.explained_by(found.program, found.reading)
                    and (not self._whole or is_outlier(self._whole, found))
                ):
                    self._fewer = found

    def _fit_without(self, doubted: Sequence[Readings], rung: Rung) -> Fit | None:
        others = [demo for demo in self._demos if demo not in doubted]
        size, cost = rung.effort.size, math.inf
        if whole := self._whole:
            more = ORDER_SIZE if whole.is_open and rung is RUNGS[0] else -PATCH_COST
            size, cost = min(size, whole.plan.size + more), _cost_for(whole, others) - PATCH_COST
        if fewer := self._fewer:
            size, cost = min(size, fewer.worth), min(cost, fewer.cost - 0.01)
        effort = replace(rung.effort, size=size, visits=rung.effort.visits // 2)
        return fit(self._search, others, effort, cost) if size > rung.floor else None


def _cost_for(whole: Fit, some: Sequence[Readings]) -> float:
    """About what a fit costs for only some of its demos."""
    part, every = (sum(sum(demo.traces[0].ties) for demo in x) for x in (some, whole.demos))
    return whole.plan.size + (whole.cost - whole.plan.size) * (part / every if every else 1.0)


def is_outlier(whole: Fit, fewer: Fit) -> bool:
    """Whether explaining one more demo, as `whole` does, costs too much to be believed."""
    saved = _cost_for(whole, fewer.demos) - fewer.cost
    before, after = (
        {x for x in t.parts(one.plan.body) if isinstance(x, t.Test | t.Condition | t.Choice)}
        for one in (fewer, whole)
    )
    if whole.plan.size <= fewer.plan.size:
        return saved >= 2 * PATCH_COST
    # That the block which moves is red in every demo is no accident of one.
    narrowed = all(isinstance(x, t.Has | t.Choice) for x in after - before) and after - before
    patched = {x for x in before if not isinstance(x, t.Choice)} <= after
    patched |= any(map(_is_exception, after - before))
    return saved >= (PATCH_COST if patched and not narrowed else REWRITE_COST)


def _is_exception(test: object) -> bool:
    return isinstance(test, t.Either) or (
        isinstance(test, t.Negated) and isinstance(test.test, t.Has)
    )
