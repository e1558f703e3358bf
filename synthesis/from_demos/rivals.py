"""Plans that differ from a given one in one place, and may fit the demos just as well.

The search keeps one term for each value that the demos show. Here the terms are enumerated over
the states of some probes too, which parts those that only the demos make equal.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from . import plans as p
from . import terms as t
from .bank import Bank, Entry
from .destinations import rows_of_moves
from .rows import Row, Rows
from .sources import order_bits
from .traces import Episode, Episodes, Trace

MAX_TERM_COST = 13
MAX_EACH = 30  # rivals for one place in a plan

Part = TypeVar("Part")
Edits = Iterator[tuple[float, Part]]  # with the bits that each adds


class _Slot(NamedTuple):
    """The states in which a part of a plan is evaluated: the demos' first, then the probes'."""

    bank: Bank
    shown: int  # flags the demos' rows


class Rivals:
    """`probes` are runs of the plan in other scenes. No rival adds more than `margin` bits."""

    def __init__(self, probes: Sequence[Trace], margin: float) -> None:
        self._probes, self._margin = probes, margin

    def of(self, body: p.Body) -> Edits[p.Body]:
        for index, statement in enumerate(body):
            for bits, other in self._statements(statement):
                yield bits, (*body[:index], other, *body[index + 1 :])

    def guards(self, start: Episodes) -> Iterator[tuple[float, t.Condition, bool]]:
        """Conditions that have one value in every demo, so that the other case was never shown."""
        bank, shown = self._scene_slot(start)
        for cost, flags, condition in bank.conditions(int(self._margin - p.IF_COST)):
            if flags & shown in (0, shown):
                yield cost + p.IF_COST, condition, bool(flags & shown)

    def _statements(self, statement: p.Statement) -> Edits[p.Statement]:
        match statement:
            case p.MoveEach() | p.MoveOne():
                yield from self._sources(statement)
            case p.ForEach(source, body):
                for bits, term in self._synonyms(self._scene_slot(statement.moment), source):
                    yield from [(bits, replace(statement, source=term))] * t.is_list(term)
                yield from ((bits, replace(statement, body=x)) for bits, x in self.of(body))
            case p.Branch(condition, then, otherwise):
                slot = self._scene_slot(statement.moment)
                for bits, other, same in self._conditions(slot, condition, slot.shown):
                    yes, no = (then, otherwise) if same else (otherwise, then)
                    yield bits, replace(statement, condition=other, then=yes, otherwise=no)
                yield from ((bits, replace(statement, then=x)) for bits, x in self.of(then))
                yield from ((n, replace(statement, otherwise=x)) for n, x in self.of(otherwise))
        if isinstance(statement, p.MoveEach | p.MoveOne | p.MoveWhile):
            rules = self._rules(statement.rule, statement.moment, statement.moves)
            yield from ((bits, replace(statement, rule=rule)) for bits, rule in rules)

    def _sources(self, statement: p.MoveEach | p.MoveOne) -> Edits[p.Statement]:
        slot, rule = self._scene_slot(statement.moment), statement.rule
        key = statement.key if isinstance(statement, p.MoveEach) else None
        counts = [moves.bit_count() for moves in statement.moves]
        for bits, term in self._synonyms(slot, statement.source):
            if t.is_list(term):
                yield bits, p.MoveEach(term, key, rule, moment=statement.moment)
            elif max(counts) == 1:
                yield bits, p.MoveOne(term, 0 in counts, rule, moment=statement.moment)
        if isinstance(statement, p.MoveEach):
            keys = (p.Key("size", descending) for descending in (True, False))
            if key:
                unordered = sum(map(order_bits, statement.moment, statement.moves))
                yield max(0, unordered - p.KEY_COST[key.attribute]), replace(statement, key=None)
            for other in (other for other in keys if other != key):
                yield p.KEY_COST["size"] * (not key), replace(statement, key=other)

    def _synonyms(self, slot: _Slot, term: t.Term) -> Edits[t.Term]:
        rows = slot.bank.rows
        own, cells = rows.value(term), rows.spread(slot.shown)
        yield from self._near(slot.bank, lambda entry: not (entry.value ^ own) & cells)
        if isinstance(term, t.Where) and term.tests:
            for cost, value, other in slot.bank.up_to(min(MAX_TERM_COST, self._margin + 1)):
                if isinstance(other, t.Where) and own & ~value and not own & ~value & cells:
                    yield cost - 1, t.Where(term.kind, term.tests + other.tests)

    def _near(self, bank: Bank, fits: Callable[[Entry], bool]) -> Edits[t.Term]:
        """The terms that fit, if they cost little more than the cheapest that does."""
        least, count = None, 0
        for cost in range(1, MAX_TERM_COST + 1):
            if least and (cost > least + self._margin or count > MAX_EACH):
                return
            for entry in filter(fits, bank.between(cost - 1, cost)):
                least, count = least or cost, count + 1
                yield cost - least, entry.term

    def _conditions(
        self, slot: _Slot, condition: t.Condition, asked: int
    ) -> Iterator[tuple[float, t.Condition, bool]]:
        """Those that part the rows `asked` alike, and whether each holds where `condition` does."""
        own, least = slot.bank.rows.holds(condition) & asked, None
        for cost, flags, other in slot.bank.conditions(MAX_TERM_COST - 3):
            if flags & asked in (own, asked & ~own):
                if cost > (least := least or cost) + self._margin:
                    return
                yield cost - least, other, flags & asked == own

    def _rules(self, rule: p.Rule, episodes: Episodes, moves: tuple[int, ...]) -> Edits[p.Rule]:
        made = rows_of_moves(episodes, moves)
        probes = self._like(episodes)
        others = rows_of_moves(probes, [probe.todo for probe in probes])
        slot = _slot([row for row, _ in made], [row for row, _ in others])
        rows, left = slot.bank.rows, slot.shown
        wrong = ~rows.join(rows.mask(targets) for _, targets in made)
        for index, arm in enumerate(rule):
            before, after = rule[:index], rule[index + 1 :]
            mine = left & rows.holds(arm.condition) if arm.condition else left

            def fits(entry: Entry, mine: int = mine) -> bool:
                return not (
                    mine & ~rows.any(entry.value) or entry.value & wrong & rows.spread(mine)
                )

            for bits, term in self._near(slot.bank, fits):
                yield bits, (*before, replace(arm, target=term), *after)
            for bits, other, same in (
                self._conditions(slot, arm.condition, left) if arm.condition else ()
            ):
                if same:
                    yield bits, (*before, replace(arm, condition=other), *after)
                elif len(after) == 1:
                    swapped = replace(after[0], condition=other), replace(arm, condition=None)
                    yield bits, (*before, *swapped)
            left &= ~mine

    def _scene_slot(self, episodes: Episodes) -> _Slot:
        """A statement that comes later meets the probes part of the way through."""
        late = any(episode.done for episode in episodes)
        probes = [
            probe.after((1 << late * (1 + n % len(probe.trace.moves))) - 1)
            for n, probe in enumerate(self._like(episodes))
        ]
        return _slot([*map(Row, episodes)], [*map(Row, probes)])

    def _like(self, episodes: Episodes) -> Episodes:
        """The probes, each with an object for the enclosing loop if `episodes` are in one."""
        trace, _, _, outer = episodes[0]
        if outer is None:
            return tuple(Episode(probe, 0, probe.all_moves) for probe in self._probes)
        kind = trace.scene.objects[outer].kind
        return tuple(
            Episode(probe, 0, probe.all_moves, kinds.index(kind))
            for probe in self._probes
            if kind in (kinds := [thing.kind for thing in probe.scene.objects])
        )


def _slot(shown: list[Row], probed: list[Row]) -> _Slot:
    rows = Rows(shown + probed)
    return _Slot(Bank(rows, ()), rows.join([1] * len(shown)))
