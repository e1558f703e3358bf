"""The statements that could come next, where some episodes stand."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from . import plans as p
from . import terms as t
from .bank import Bank, Entry, Seed
from .destinations import Destinations
from .nesting import Split, split_by_member
from .rows import Row, Rows
from .sources import Picks, Source, rows_along, stacks, weigh_order, while_loops
from .traces import Episodes, members

MOVE_CREDIT = 3.0  # bits that a statement is thought to save for each move that it explains
MAX_SAVED_COST = 9
MAX_OUTER_COST = 8

Reused = tuple[t.Term | t.Test, ...]  # what the previous statement said, and is cheap to say again


class Step(NamedTuple):
    plan: p.Plan
    remaining: Episodes


class Situation:
    """`start` is the situation in which the program starts, unless this is it."""

    def __init__(self, episodes: Episodes, reused: Reused, start: "Situation | None") -> None:
        self.episodes, self._todo = episodes, tuple(episode.todo for episode in episodes)
        self._start = start if any(episode.done for episode in episodes) else None
        self._seeds = [(t.REUSE_COST, node) for node in reused]
        self._seeds += self._start._saved if self._start else []
        self.bank = Bank(Rows([Row(episode) for episode in episodes]), self._seeds)
        self._picks = Picks(episodes, self.bank.rows)

    def after(self, moves: tuple[int, ...]) -> Episodes:
        return tuple(e.after(mask) for e, mask in zip(self.episodes, moves, strict=True))

    def reserve(self, moves: tuple[int, ...]) -> int:
        """The least that the statements after these moves will cost."""
        return 0 if moves == self._todo else p.MIN_STEP_COST

    def moving(self, budget: p.Budget, term_cost: int, beam: int, last: bool) -> list[Step]:
        """The `beam` most promising statements that move blocks, after any that finish the job."""
        limit = int(min(term_cost, budget.bits - p.MIN_STEP_COST + 1))
        cheapest: dict[tuple[int, ...], list[Source]] = {}
        for source in self._sources(limit):
            left = budget.minus(source.size + self.reserve(source.moves), source.open_bits)
            if left.bits >= 1 and (source.moves == self._todo or not last):
                cheapest.setdefault(source.moves, []).append(source)
        # A second way to finish is kept, since the VM may turn the first down.
        sources = [
            source
            for moves, options in cheapest.items()
            for source in sorted(options, key=lambda s: s.cost)[: 1 + (moves == self._todo)]
        ]
        sources.sort(key=lambda source: self._promise(source.moves, source.cost))
        steps = []
        for source in sources[: 2 + 3 * beam]:
            left = budget.minus(source.size + self.reserve(source.moves), source.open_bits)
            if found := self._destinations.rule(source.moves, left, min(term_cost, int(left.bits))):
                statement = source.build(found.rule, moment=self.episodes)
                plan = p.Plan(
                    (statement,), source.size + found.size, source.open_bits + found.open_bits
                )
                steps.append(
                    (self._promise(source.moves, plan.cost), Step(plan, self.after(source.moves)))
                )
        steps.sort(key=lambda step: step[0])
        finishing = sum(not partial for (partial, _), _ in steps)
        return [step for _, step in steps[: finishing + beam]]

    def outer_loops(self, limit: float) -> list[tuple[Entry, Split]]:
        """Lists to loop over, with the moves of each round; the most promising first."""
        found: dict[Episodes, tuple[Entry, Split]] = {}
        for entry in self.bank.up_to(min(MAX_OUTER_COST, limit)):
            if isinstance(entry.term, t.Where):
                for split in split_by_member(self.episodes, self.bank.rows.split(entry.value)):
                    found.setdefault(split.rounds, (entry, split))
        return sorted(
            found.values(), key=lambda x: self._promise(x[1].moves, x[0].cost + x[1].open_bits)
        )

    def branches(self, limit: int) -> Iterator[tuple[int, t.Condition, Episodes, Episodes]]:
        """For each way to part the episodes in two, the cheapest condition, by rising cost."""
        rows, tried = self.bank.rows, set[int]()
        for cost, flags, condition in self.bank.conditions(
            min(limit, p.scene_condition_limit(self.episodes))
        ):
            if flags not in tried:
                tried |= {flags, rows.every_row & ~flags}
                pairs = [*zip(self.episodes, rows.split(flags), strict=True)]
                yes, no = (tuple(e for e, holds in pairs if holds == side) for side in (1, 0))
                yield cost, condition, yes, no

    def open_choices(self) -> Iterator[Step]:
        """Statements that settle on any one block, bin or pad."""
        for cost, value, term in self.bank.up_to(max(t.KIND_COST.values())):
            counts = [mask.bit_count() for mask in self.bank.rows.split(value)]
            if min(counts) > 0 and max(counts) > 1:
                chosen = t.Saved(t.Choice("first", term), self.episodes)
                bits = p.CHOICE_WEIGHT * sum(map(math.log2, counts))
                statement = p.Choose(chosen, moment=self.episodes)
                yield Step(p.Plan((statement,), cost + t.OPEN_CHOICE_COST, bits), self.episodes)

    @cached_property
    def _saved(self) -> list[Seed]:
        """Variables that keep what a term gives now, where later moves may change it."""
        return [
            (cost + t.SAVED_COST, t.Saved(term, self.episodes))
            for cost, value, term in self.bank.up_to(MAX_SAVED_COST)
            if t.is_list(term) or self.bank.rows.is_one_object(value)
            if not t.is_fixed(term) and not t.mentions(term, t.Saved)
        ]

    @cached_property
    def _destinations(self) -> Destinations:
        return Destinations(self.episodes, self._seeds + self._saved)

    @cached_property
    def _along(self) -> Bank:
        return Bank(rows_along(self.episodes), self._seeds + self._saved)

    def _sources(self, limit: int) -> Iterator[Source]:
        for entry in self.bank.up_to(limit):
            if isinstance(entry.term, t.Where):
                yield from self._picks.loops(entry)
            yield from self._picks.single(entry)
        for entry in self.bank.intersections(self._picks.to_move, limit):
            yield from self._picks.loops(entry)
        if self._start and self.episodes[0].outer is None:
            then = self.bank.rows.at(self._start.episodes)
            for cost, _, term in self._start.bank.up_to(
                min(limit - t.SAVED_COST, MAX_SAVED_COST + 3)
            ):
                if isinstance(term, t.Where) and term.kind == "blocks":
                    saved = t.Saved(term, self._start.episodes)
                    yield from self._picks.loops(
                        Entry(cost + t.SAVED_COST, then.value(term), saved), then
                    )
        if (limit := limit + p.STEP_COST - p.WHILE_COST) > t.CLAUSE_COST + t.CLEAR_COST:
            yield from while_loops(self.episodes, self._along, limit)

    def _promise(self, moves: tuple[int, ...], cost: float) -> tuple[bool, float]:
        """Sorts first what finishes, then what saves most on making its moves in any order."""
        for episode, mask in zip(self.episodes, moves, strict=True):
            for index in members(mask):
                bits = episode.trace.ties[index]
                cost -= MOVE_CREDIT + weigh_order(
                    bits, bits * stacks(episode, 1 << index, episode.todo)
                )
        return moves != self._todo, cost
