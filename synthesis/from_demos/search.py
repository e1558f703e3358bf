"""Search for the cheapest plan: try the most promising first statements, then solve the rest."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import plans as p
from . import terms as t
from .plans import Budget, Plan
from .situation import Reused, Situation, Step
from .traces import Episodes

KEPT_MOVES, MIN_KEPT = 3000, 3  # bound the situations kept, which grow with the demos' moves
USUAL_OBJECTS = 100  # in all the demos together
LEAST_NESTED_COST = p.NESTING_COST + p.MIN_STEP_COST

Confirm = Callable[[Plan], Plan | None]  # has the last word on a whole plan, and on its cost


@dataclass(frozen=True)
class Effort:
    size: float  # of the largest plan, in bits
    term_cost: int  # the dearest term that is enumerated
    beam: int  # first statements that are followed up
    compound: bool  # whether to try outer loops, branches and open choices
    statements: int = 6  # in a row
    inner: int = 3  # statements in a row, within a loop or a branch
    visits: int = 120  # situations that are looked into


class Search:
    """What it has enumerated serves every later call. Past `deadline`, nothing new is tried."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.openings: list[Plan] = []  # good first statements, whether they led on or not
        self._situations: dict[tuple[Episodes, Reused, Episodes], Situation] = {}

    def best(self, start: Episodes, effort: Effort, cost: float, confirm: Confirm) -> Plan | None:
        """The cheapest plan found that costs less than `cost`."""
        return _Pass(self, start, effort, confirm).solve(
            start, (), Budget(effort.size, cost), effort.statements, effort.compound
        )

    def situation(self, episodes: Episodes, reused: Reused, start: Episodes) -> Situation:
        key = episodes, reused, start
        if not (situation := self._situations.pop(key, None)):
            first = None if (episodes, reused) == (start, ()) else self.situation(start, (), start)
            situation = Situation(episodes, reused, first)
        self._situations[key] = situation  # last in line to be forgotten
        moves = sum(episode.trace.all_moves.bit_count() for episode in start)
        if len(self._situations) > max(MIN_KEPT, KEPT_MOVES // (moves + 1)):
            del self._situations[next(iter(self._situations))]
        return situation


class _Pass:
    def __init__(self, search: Search, start: Episodes, effort: Effort, confirm: Confirm) -> None:
        self._search, self._start, self._effort, self._confirm = search, start, effort, confirm
        # A visit takes longer the more objects there are, and shows more.
        objects = sum(len(episode.trace.scene.objects) for episode in start)
        self._visits_left = max(
            effort.statements, effort.visits * USUAL_OBJECTS**2 // max(USUAL_OBJECTS, objects) ** 2
        )

    def solve(
        self, episodes: Episodes, reused: Reused, budget: Budget, room: int, compound: bool
    ) -> Plan | None:
        """The best plan for `episodes` within `budget`, of at most `room` statements."""
        if not any(episode.todo for episode in episodes):
            return Plan() if budget.bits >= 0 else None
        if not room or budget.bits < p.MIN_STEP_COST or time.monotonic() > self._search.deadline:
            return None
        if not self._visits_left:
            return None
        self._visits_left -= 1
        here, best = self._search.situation(episodes, reused, self._start), None
        is_start = (episodes, reused) == (self._start, ())

        def steps() -> Iterator[Step]:
            # Each reads `budget` when its turn comes, and so gains from what was found before.
            yield from here.moving(budget, self._effort.term_cost, self._effort.beam, room == 1)
            if compound:
                yield from self._nested(here, reused, lambda: budget)
                yield from self._branching(here, reused, lambda: budget)
            if compound and is_start:
                yield from here.open_choices()

        for step in steps():
            self._search.openings += [step.plan] * is_start
            left = budget.minus(step.plan.size, step.plan.open_bits)
            rest = self.solve(step.remaining, _reusable(step.plan.body), left, room - 1, compound)
            whole = rest and step.plan.then(rest)
            whole = whole and self._confirm(whole) if is_start else whole
            if whole and whole.cost <= budget.cost:
                best, budget = whole, budget.below(whole.cost)
        return best

    def _inner(self, episodes: Episodes, reused: Reused, budget: Budget) -> Plan | None:
        return self.solve(episodes, reused, budget, self._effort.inner, compound=False)

    def _nested(
        self, here: Situation, reused: Reused, budget: Callable[[], Budget]
    ) -> Iterator[Step]:
        loops = here.outer_loops(budget().bits - LEAST_NESTED_COST)
        for (cost, _, term), split in loops[: 2 * self._effort.beam]:
            own = Plan((), p.NESTING_COST + cost, split.open_bits)
            left = budget().minus(own.size + here.reserve(split.moves), own.open_bits)
            if inner := self._inner(split.rounds, reused, left):
                loop = p.ForEach(term, inner.body, moment=here.episodes)
                yield Step(own.then(inner)._replace(body=(loop,)), here.after(split.moves))

    def _branching(
        self, here: Situation, reused: Reused, budget: Callable[[], Budget]
    ) -> Iterator[Step]:
        finished = here.after(tuple(episode.todo for episode in here.episodes))
        limit = min(self._effort.term_cost - 2, budget().bits - p.GUARD_COST - p.MIN_STEP_COST)
        for cost, condition, yes, no in here.branches(int(limit)):
            one_sided = not all(any(episode.todo for episode in side) for side in (yes, no))
            late = p.LATE_IF_COST * any(episode.done for episode in here.episodes)
            own = Plan((), cost + late + (p.GUARD_COST if one_sided else p.IF_COST))
            reserve = p.MIN_STEP_COST * any(episode.todo for episode in no)
            if (then := self._inner(yes, reused, budget().minus(own.size + reserve))) is None:
                continue
            shared = tuple(x for x in _reusable(then.body) if not t.mentions(x, t.Saved))
            left = budget().minus(own.size + then.size, then.open_bits)
            otherwise = self._inner(no, shared, left)
            if otherwise is not None and otherwise.body != then.body:
                if _shape(then.body) == _shape(otherwise.body):
                    otherwise = otherwise._replace(size=p.MIRROR_COST)
                branch = p.Branch(condition, then.body, otherwise.body, moment=here.episodes)
                yield Step(own.then(then).then(otherwise)._replace(body=(branch,)), finished)


def _shape(body: p.Body) -> list[object]:
    """What stays of some statements when the values that they test for are left out."""
    return [(type(x), getattr(x, "role", None), getattr(x, "word", None)) for x in t.parts(body)]


def _reusable(body: p.Body) -> Reused:
    """The tests and the objects of some statements, which the next one may repeat cheaply."""
    if t.mentions(body, p.ForEach):
        return ()
    found = []
    for part in t.parts(body):
        if isinstance(part, t.Test | t.Choice | t.Saved):
            found.append(part)
        elif isinstance(part, p.Arm) and not isinstance(part.target, t.Given):
            found.append(part.target)
    return tuple(dict.fromkeys([*found, *filter(t.is_fixed, _the_rest(body))]))


def _the_rest(body: p.Body) -> Iterator[t.Term]:
    """The blocks that a statement left alone, if one test tells them."""
    match body:
        case (p.MoveEach(t.Where(kind, (test,))) | p.MoveOne(t.Where(kind, (test,))),):
            yield t.Where(kind, (test.test if isinstance(test, t.Negated) else t.Negated(test),))
        case (p.MoveOne(t.Choice(_, t.Where(kind)) as one),):
            yield t.Where(kind, (t.Negated(t.Related(t.IDENTITY, one)),))
