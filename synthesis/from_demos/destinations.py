"""Find the cheapest rule that says where each of some moves puts its block."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from . import terms as t
from .bank import Bank, Entry, Seed
from .moves import Way
from .plans import CHOICE_WEIGHT, IF_COST, MAX_CHOSEN_COST, Arm, Budget, Rule, scene_condition_limit
from .rows import Row, Rows
from .traces import Episodes, members

MAX_ARMS = 4
MAX_CHAINED_COST = 7  # of a condition that is followed by an `elif`
OWN_EXISTENCE_COST = 1  # "on the pad of its color, if there is one"


class Found(NamedTuple):
    rule: Rule
    size: float
    open_bits: float

    @property
    def cost(self) -> float:
        return self.size + self.open_bits


class _Target(NamedTuple):
    entry: Entry
    right: int  # flags the moves that it gets right
    lucky: int  # flags those that it gets right only by an open choice


def rows_of_moves(episodes: Episodes, moves: Sequence[int]) -> list[tuple[Row, list[int]]]:
    """For each move, the state before its block is picked, and all that `place` could name."""
    return [
        (
            Row(e.after(mask & ((1 << index) - 1)), e.trace.moves[index].block),
            e.trace.targets[index],
        )
        for e, mask in zip(episodes, moves, strict=True)
        for index in members(mask)
    ]


class Destinations:
    """Has a row for each move still to be made, in the state before the block is picked."""

    def __init__(self, episodes: Episodes, seeds: Iterable[Seed]) -> None:
        moves = [
            (n, index) for n, episode in enumerate(episodes) for index in members(episode.todo)
        ]
        made = rows_of_moves(episodes, [episode.todo for episode in episodes])
        self._rows = rows = Rows([row for row, _ in made])
        self._accepted = rows.join(rows.mask(targets) for _, targets in made)
        self._flag = {move: 1 << row * rows.width for row, move in enumerate(moves)}
        self._ways = dict.fromkeys(get_args(Way), 0)
        for (n, index), flag in self._flag.items():
            self._ways[episodes[n].trace.moves[index].way] |= flag
        self._bank = Bank(rows, seeds)
        self._limit, self._scene_limit = 0, scene_condition_limit(episodes)
        self._targets: list[_Target] = []
        self._conditions: list[tuple[int, int, t.Condition]] | None = None
        self._singles: dict[int, Found | None] = {}
        self._failed: dict[int, tuple[float, float, int]] = {}

    def rule(self, moves: Iterable[int], budget: Budget, limit: int) -> Found | None:
        """`moves` holds a mask for each episode. Terms cost up to `limit`, or an earlier one."""
        flags = sum(self._flag[n, index] for n, mask in enumerate(moves) for index in members(mask))
        bits, cost, tried = self._failed.get(flags, (0.0, 0.0, 0))
        if budget.bits <= bits and budget.cost <= cost and limit <= tried:
            return None
        if not (found := self._cheapest(flags, budget, limit)):
            self._failed[flags] = budget.bits, budget.cost, limit
        return found and found._replace(rule=tuple(map(_for_any_number, found.rule)))

    def _cheapest(self, flags: int, budget: Budget, limit: int) -> Found | None:
        # Most rules are one cheap term, which spares enumerating the dear ones.
        for reach in (*range(4, limit, 2), limit):
            self._extend_targets(reach)
            if (best := self._rule(flags, 1, budget)) and best.cost <= reach:
                return best
        best = self._rule(flags, 1, budget)
        for arms in range(2, 3 if best else MAX_ARMS + 1):
            best = self._rule(flags, arms, budget.below(best.cost) if best else budget) or best
        return best

    def _extend_targets(self, limit: int) -> None:
        """Add the terms that no cheaper one does as well as."""
        if limit <= self._limit:
            return
        rows, known, self._limit = self._rows, self._limit, limit
        self._singles.clear()
        self._conditions = None
        for entry in self._bank.between(known, limit):
            if right := rows.any(rows.lowest(entry.value) & self._accepted):
                lucky = right & rows.any(entry.value & ~self._accepted)
                if entry.cost > MAX_CHOSEN_COST and 4 * lucky.bit_count() > right.bit_count():
                    continue
                if not any(
                    not right & ~other.right
                    and (not other.lucky & right or _narrower(other, entry))
                    for other in self._targets
                ):
                    self._targets.append(_Target(entry, right, lucky))

    def _rule(self, flags: int, arms: int, budget: Budget) -> Found | None:
        """The best rule of exactly `arms` arms within `budget`."""
        if arms == 1:
            found = self._single(flags)
            return found if found and budget.minus(found.size, found.open_bits).bits >= 0 else None
        best, tried = None, set[int]()
        least = (arms - 1) * (IF_COST + 2)
        for cost, holds, condition, tied in self._splits(arms) if budget.bits > least else ():
            if cost + least > budget.bits:
                break
            if (mine := holds & flags) in (0, flags) or (mine in tried and not tied):
                continue
            tried.add(mine)
            if first := self._found(tied, mine) if tied else self._single(mine):
                spent = IF_COST + cost + first.size
                if rest := self._rule(
                    flags & ~mine, arms - 1, budget.minus(spent, first.open_bits)
                ):
                    rule = (replace(first.rule[0], condition=condition), *rest.rule)
                    best = Found(rule, spent + rest.size, first.open_bits + rest.open_bits)
                    budget = budget.below(best.cost)
        return best

    def _splits(self, arms: int) -> Iterator[tuple[int, int, t.Condition, _Target | None]]:
        """Conditions by rising cost, some tied to a target. More arms allow only cheaper ones."""
        limit = self._limit if arms == 2 else min(self._limit, MAX_CHAINED_COST)
        for target in self._targets:
            cost, value, term = target.entry
            if cost <= limit and t.is_list(term):
                yield OWN_EXISTENCE_COST, self._rows.any(value), t.Exists(term), target
        if self._conditions is None:
            self._conditions = [
                (cost, holds, condition)
                for cost, holds, condition in self._bank.conditions(self._limit - t.CLAUSE_COST)
                if cost <= self._scene_limit or t.BLOCK in t.parts(condition)
            ]
        for cost, holds, condition in self._conditions:
            if cost > limit:
                return
            yield cost, holds, condition, None

    def _single(self, flags: int) -> Found | None:
        if flags not in self._singles:
            best = None
            for target in self._targets:
                if best and target.entry.cost >= best.cost:
                    break
                if not flags & ~target.right:
                    found = self._found(target, flags)
                    best = found if found and (not best or found.cost < best.cost) else best
            self._singles[flags] = best
        return self._singles[flags]

    def _found(self, target: _Target, flags: int) -> Found | None:
        way = next((way for way, all_of in self._ways.items() if not flags & ~all_of), None)
        if way is None or flags & ~target.right:
            return None
        cost, value, term = target.entry
        bits, row = 0.0, (1 << self._rows.cells) - 1
        for shift in members(target.lucky & flags):
            allowed, accepted = value >> shift & row, self._accepted >> shift & row
            bits += math.log2(allowed.bit_count() / (allowed & accepted).bit_count())
        size = cost + (t.OPEN_CHOICE_COST if bits else 0)
        return Found((Arm(None, term, way),), size, CHOICE_WEIGHT * bits)


def _for_any_number(arm: Arm) -> Arm:
    """Reword "on the pad, if it has the pad's color" so that it also serves for several pads."""
    like = t.Related((t.Compare("color", "=="),), t.Choice("first", arm.target))
    if arm.condition != t.Passes(t.BLOCK, (like,)) or not isinstance(arm.target, t.Where):
        return arm
    own = t.Where(arm.target.kind, (*arm.target.tests, replace(like, other=t.BLOCK)))
    return Arm(t.Exists(own), own, arm.way)


def _narrower(target: _Target, entry: Entry) -> bool:
    """Whether `target` leaves no more choices open than `entry` does."""
    return not target.entry.value & ~entry.value
