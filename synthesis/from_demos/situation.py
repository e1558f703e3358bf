"""The statements that could come next, where some episodes stand."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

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
MAX_WHILE_COST = 13

Reused = tuple[t.Term | t.Test, ...]  # what the previous statement said, and is cheap to say again


class Step(NamedTuple):
    plan: p.Plan
    remaining: Episodes


class _Option(NamedTuple):
    moves: tuple[int, ...]
    cost: float
    plan: p.Plan

    def covers(self, other: "_Option") -> bool:
        """Whether this makes `other`'s moves and more, by the same rule, and for no more bits."""
        pairs = zip(self.moves, other.moves, strict=True)
        return (
            self.cost <= other.cost
            and self.moves != other.moves
            and not any(theirs & ~mine for mine, theirs in pairs)
            and vars(self.plan.body[0])["rule"] == vars(other.plan.body[0])["rule"]
        )


Costed = TypeVar("Costed", Source, _Option)


class Situation:
    """`start` is the situation in which the program starts, unless this is it."""

    def __init__(self, episodes: Episodes, reused: Reused, start: "Situation | None") -> None:
        self.episodes, self._todo = episodes, tuple(episode.todo for episode in episodes)
        self._start = start if any(episode.done for episode in episodes) else None
        self._seeds = [(t.REUSE_COST, node) for node in reused]
        self._seeds += self._start._saved if self._start else []
        self.bank = Bank(Rows([Row(episode) for episode in episodes]), self._seeds)
        self._picks = Picks(episodes, self.bank.rows)
        self._limit = 0  # up to which terms have been matched with moves
        self._sources: dict[tuple[int, ...], list[Source]] = {}  # for each set of moves
        self._credits: dict[tuple[int, int], float] = {}

    def after(self, moves: tuple[int, ...]) -> Episodes:
        return tuple(e.after(mask) for e, mask in zip(self.episodes, moves, strict=True))

    def reserve(self, moves: tuple[int, ...]) -> int:
        """The least that the statements after these moves will cost."""
        return 0 if moves == self._todo else p.MIN_STEP_COST

    def moving(self, budget: p.Budget, term_cost: int, beam: int, last: bool) -> list[Step]:
        """The `beam` most promising statements that move blocks, after any that finish the job."""
        limit = int(min(term_cost, budget.bits - p.MIN_STEP_COST + 1))
        self._extend_sources(limit)

        def left(source: Source) -> p.Budget:
            return budget.minus(source.size + self.reserve(source.moves), source.open_bits)

        sources = []
        for moves in [self._todo] if last else self._sources:
            affordable = [x for x in self._sources.get(moves, ()) if left(x).bits >= 1]
            # A second way to finish is kept, since the VM may turn the first down.
            sources += sorted(affordable, key=lambda x: x.cost)[: 1 + (moves == self._todo)]
        options: list[_Option] = []
        for source in self._shortlist(sources, 2 * beam, beam):
            room = left(source)
            if found := self._destinations.rule(source.moves, room, min(term_cost, int(room.bits))):
                statement = source.build(found.rule, moment=self.episodes, moves=source.moves)
                size, bits = source.size + found.size, source.open_bits + found.open_bits
                options.append(_Option(source.moves, size + bits, p.Plan((statement,), size, bits)))
        options = [one for one in options if not any(other.covers(one) for other in options)]
        chosen = self._shortlist(options, beam - 1, 2)
        return [Step(option.plan, self.after(option.moves)) for option in chosen]

    def outer_loops(self, limit: float) -> list[tuple[Entry, Split]]:
        """Lists to loop over, with the moves of each round; the most promising first."""
        found: dict[Episodes, tuple[Entry, Split]] = {}
        for entry in self.bank.up_to(min(MAX_OUTER_COST, limit)):
            if isinstance(entry.term, t.Where):
                for split in split_by_member(self.episodes, self.bank.rows.split(entry.value)):
                    found.setdefault(split.rounds, (entry, split))

        def promise(loop: tuple[Entry, Split]) -> tuple[bool, float]:
            entry, (_, moves, open_bits) = loop
            return moves != self._todo, entry.cost + open_bits - self._credit(moves)

        return sorted(found.values(), key=promise)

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

    def _extend_sources(self, limit: int) -> None:
        if limit <= self._limit:
            return
        for source in self._new_sources(self._limit, limit):
            known = self._sources.setdefault(source.moves, [])
            better = sum(x.size <= source.size and x.cost <= source.cost for x in known)
            if better <= (source.moves == self._todo):
                known.append(source)
        self._limit = limit

    def _new_sources(self, low: int, high: int) -> Iterator[Source]:
        for entry in self.bank.between(low, high):
            if isinstance(entry.term, t.Where):
                yield from self._picks.loops(entry)
            yield from self._picks.single(entry)
        for entry in self.bank.intersections(self._picks.to_move, high):
            yield from self._picks.loops(entry)
        if self._start and self.episodes[0].outer is None:
            then = self.bank.rows.at(self._start.episodes)
            limits = (min(limit - t.SAVED_COST, MAX_SAVED_COST + 3) for limit in (low, high))
            for cost, _, term in self._start.bank.between(*limits):
                if isinstance(term, t.Where) and term.kind == "blocks":
                    saved = t.Saved(term, self._start.episodes)
                    yield from self._picks.loops(
                        Entry(cost + t.SAVED_COST, then.value(term), saved), then
                    )
        low, high = (min(x + p.STEP_COST - p.WHILE_COST, MAX_WHILE_COST) for x in (low, high))
        if high > max(low, t.CLAUSE_COST + t.CLEAR_COST):
            entries = self._along.between(low * (low > t.CLAUSE_COST + t.CLEAR_COST), high)
            yield from while_loops(self.episodes, self._along.rows, entries)

    def _shortlist(self, options: list[Costed], greedy: int, thrifty: int) -> list[Costed]:
        """Those that finish, those that save most, and those that save most for their cost."""
        finishing = sorted((x for x in options if x.moves == self._todo), key=lambda x: x.cost)
        others = [(x.cost, self._credit(x.moves), x) for x in options if x.moves != self._todo]
        others.sort(key=lambda other: other[0] - other[1])
        rest = sorted(others[greedy:], key=lambda other: other[0] / (other[1] or 0.01))
        return finishing + [option for *_, option in others[:greedy] + rest[:thrifty]]

    def _credit(self, moves: tuple[int, ...]) -> float:
        """What it would cost to make `moves` with no rule, in any order."""
        total = 0.0
        for key in enumerate(moves):
            if key not in self._credits:
                episode = self.episodes[key[0]]
                self._credits[key] = sum(
                    MOVE_CREDIT
                    + weigh_order(bits, bits * stacks(episode, 1 << index, episode.todo))
                    for index in members(key[1])
                    for bits in [episode.trace.ties[index]]
                )
            total += self._credits[key]
        return total
