"""Enumerate the grammar's terms from the cheapest up, keeping one for each distinct value."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ...dsl.vocabulary import Perception
from ...envs.tabletop.scene import COLORS
from ...envs.tabletop.vocabulary import TABLETOP
from . import own_words
from . import terms as t
from .rows import Rows

MAX_THRESHOLDS = 12
MAX_INTERSECTED = 200
MAX_BYTES = 20_000_000  # no dearer terms are made once the bank takes this much memory
TERM_BYTES = 400  # besides its value


class Entry(NamedTuple):
    cost: int
    value: int
    term: t.Term


Kinds = tuple[str, ...]
Seed = tuple[int, t.Term | t.Test]  # a ready-made term or test, with its cost


class Bank:
    """`entries` holds the lists and the objects, by rising cost."""

    def __init__(self, rows: Rows, seeds: Iterable[Seed]) -> None:
        self.rows, self.limit = rows, 0
        self.entries: list[Entry] = []
        self._kinds = {kind: value for kind, value in rows.kinds.items() if value}
        self._all_kinds, self._own_roles = tuple(self._kinds), own_words.roles(rows.vocabulary)
        self._lists: defaultdict[int, list[Entry]] = defaultdict(list)
        self._anchors: defaultdict[int, list[Entry]] = defaultdict(list)  # surely one object
        self._wheres: defaultdict[tuple[str, int], list[tuple[int, t.Where]]] = defaultdict(list)
        self._tests: defaultdict[int, list[tuple[int, Kinds, t.Test]]] = defaultdict(list)
        self._clauses: defaultdict[tuple[str, int], list[tuple[int, t.Test]]] = defaultdict(list)
        self._seen_lists, self._seen_objects, self._seen_clauses = {0}, {0}, {0}
        self._seeds: defaultdict[int, list[t.Term | t.Test]] = defaultdict(list)
        for cost, node in (*self._atoms(), *seeds):
            # Only the previous statement can have spoken of the block being moved.
            if (
                cost > t.REUSE_COST
                or rows.rows[0].block is not None
                or t.BLOCK not in t.parts(node)
            ):
                self._seeds[cost].append(node)

    @property
    def bytes(self) -> int:
        """About how much memory it takes."""
        count = len(self.entries) + len(self._seen_clauses)
        return count * (TERM_BYTES + self.rows.every_row.bit_length() // 8)

    def up_to(self, limit: float) -> Iterator[Entry]:
        while self.limit + 1 <= limit and self.bytes < MAX_BYTES:
            self.limit += 1
            self._grow(self.limit)
        return itertools.takewhile(lambda entry: entry.cost <= limit, self.entries)

    def between(self, low: float, high: float) -> Iterator[Entry]:
        """The entries that cost more than `low`, and at most `high`."""
        self.up_to(high)
        first, after = (bisect.bisect(self.entries, x, key=lambda e: e.cost) for x in (low, high))
        return iter(self.entries[first:after])

    def intersections(self, target: int, limit: int) -> Iterator[Entry]:
        """Lists equal to `target` that join the tests of two entries, and so reach past `limit`."""
        wider = (e for e in self.up_to(limit) if not target & ~e.value and e.value != target)
        wheres = [(e.cost, e.value, e.term) for e in wider if isinstance(e.term, t.Where)]
        pairs = itertools.combinations(wheres[:MAX_INTERSECTED], 2)
        joined = [
            Entry(
                cost + more - t.KIND_COST[one.kind],
                target,
                t.Where(one.kind, one.tests + other.tests),
            )
            for (cost, value, one), (more, mask, other) in pairs
            if value & mask == target
        ]
        return iter(sorted(joined, key=lambda entry: entry.cost)[:1])

    def conditions(self, limit: int) -> list[tuple[int, int, t.Condition]]:
        """The cheapest condition for each way to split the rows: (cost, flags, condition)."""
        rows, found = self.rows, {}
        for cost in range(1, limit + 1):
            self.up_to(cost + t.CLAUSE_COST)
            for _, value, term in self._lists[cost]:
                found.setdefault(rows.any(value), (cost, t.Exists(term)))
            for subject_cost in range(1, cost):
                for _, subject, term in self._anchors[subject_cost]:
                    kind = t.kind_of(term)
                    tests_cost = cost - subject_cost + t.KIND_COST.get(kind, 0)
                    tests_cost += t.CLAUSE_COST * isinstance(term, t.Given)
                    for value, where in self._wheres[kind, tests_cost]:
                        if (flags := rows.any(value & subject)) not in found:
                            found[flags] = cost, t.Passes(term, where.tests)
        trivial = (0, rows.every_row)
        return [
            (cost, flags, test) for flags, (cost, test) in found.items() if flags not in trivial
        ]

    def _atoms(self) -> Iterator[Seed]:
        yield from ((t.KIND_COST[kind], t.Where(kind)) for kind in self._kinds)
        yield t.GIVEN_COST["table"], t.TABLE_TERM
        episode, block = self.rows.rows[0]
        if block is not None:
            yield t.GIVEN_COST["block"], t.BLOCK
        if episode.outer is not None:
            kind = episode.trace.scene.objects[episode.outer].kind
            yield t.GIVEN_COST["outer"], t.Given("outer", f"{kind}s")
        traces = dict.fromkeys(row.episode.trace for row in self.rows.rows)
        things = [thing for trace in traces for thing in trace.scene.objects]
        # Of two colors that fit equally, the one that people name first is the better guess.
        colors = {thing.color for thing in things}
        for color in (*(c for c in COLORS if c in colors), *sorted(colors - {*COLORS})):
            yield t.COLOR_COST, t.Has("color", "==", color)
        yield t.CLEAR_COST, t.Is("clear")
        yield t.LOOSE_COST, t.LOOSE
        yield t.STACKED_COST, t.STACKED
        sizes = sorted({thing.size for thing in things if thing.kind == "block"})
        widest = sorted(itertools.pairwise(sizes), key=lambda gap: gap[0] - gap[1])
        for below, above in widest[:MAX_THRESHOLDS]:
            for sign in ("<", ">"):
                yield t.THRESHOLD_COST, t.Has("size", sign, round((below + above) / 2, 6))
        for word in own_words.own_perceptions(self.rows.vocabulary, 1):
            if word.result.name not in ("object", "list"):
                yield from own_words.tests(
                    self.rows.vocabulary, word, self.rows.answers(word.name).astype(np.int64)
                )

    def _grow(self, cost: int) -> None:
        for node in self._seeds[cost]:
            if isinstance(node, t.Term):
                self._add(cost, self.rows.value(node), node)
        # A test is first needed in a list that costs a kind and a clause more than it does.
        self._grow_tests(cost - t.CLAUSE_COST - min(t.KIND_COST.values()))
        self._grow_lists(cost)
        self._grow_objects(cost)

    def _add(self, cost: int, value: int, term: t.Term) -> None:
        listed = t.is_list(term)
        seen = self._seen_lists if listed else self._seen_objects
        if value in seen:
            return
        seen.add(value)
        entry = Entry(cost, value, term)
        self.entries.append(entry)
        if listed:
            self._lists[cost].append(entry)
        if isinstance(term, t.Where):
            self._wheres[term.kind, cost].append((value, term))
        elif not listed and self.rows.is_one_object(value):
            self._anchors[cost].append(entry)

    def _grow_lists(self, cost: int) -> None:
        seen = self._seen_lists
        for kind, own_cost in itertools.product(self._kinds, range(1, cost)):
            clauses = self._clauses[kind, cost - own_cost - t.CLAUSE_COST]
            for value, where in self._wheres[kind, own_cost]:
                for passing, test in clauses:
                    if value & passing not in seen:
                        self._add(cost, value & passing, t.Where(kind, (*where.tests, test)))

    def _grow_objects(self, cost: int) -> None:
        rows = self.rows
        for word, own_cost in t.CHOICE_COST.items():
            for _, value, term in self._lists[cost - own_cost]:
                if rows.is_one_object(value) if word == "first" else t.kind_of(term) == "blocks":
                    self._add(cost, rows.choose(word, value), t.Choice(word, term))
        for word, own_cost in t.END_COST.items():
            for _, value, term in self._anchors[cost - own_cost]:
                if t.kind_of(term) in ("blocks", "pads"):
                    self._add(cost, rows.choose(word, value), t.Choice(word, term))

    def _grow_tests(self, cost: int) -> None:
        for value, kinds, build, arguments in self._new_tests(cost):
            test = None
            for kind in kinds:
                if (part := value & self._kinds[kind]) not in self._seen_clauses:
                    test = test or build(*arguments)
                    self._seen_clauses.add(part)
                    self._clauses[kind, cost].append((part, test))
            if test:
                self._tests[cost].append((value, kinds, test))

    def _new_tests(self, cost: int) -> Iterator[tuple[int, Kinds, Callable[..., t.Test], tuple]]:
        """Values, the kinds that they can be asked of, and how to build the few that are new."""
        rows = self.rows
        for node in self._seeds[cost]:
            if isinstance(node, t.Test):
                yield rows.value(node), self._askable(node), lambda seed: seed, (node,)
        for role, own_cost in (t.ROLE_COST | t.PAIRED_ROLE_COST).items():
            for _, value, other in self._others(role, cost - own_cost):
                if kinds := _kinds_related(role, t.kind_of(other), self._all_kinds):
                    yield rows.related(role, value), kinds, t.Related, (role, other)
        for role, own_cost in self._own_roles.items():
            for _, value, other in self._others(role, cost - own_cost):
                yield rows.related(role, value), self._all_kinds, t.Related, (role, other)
        for value, kinds, test in self._tests[cost - t.NOT_COST]:
            if not isinstance(test, t.Negated | t.Either):
                yield ~value, kinds, t.Negated, (test,)
        for one_cost in range(1, (cost - t.OR_COST) // 2 + 1):
            others = self._tests[cost - t.OR_COST - one_cost]
            for one, one_kinds, one_test in self._tests[one_cost]:
                for other, other_kinds, other_test in others:
                    yield (
                        one | other,
                        _common(one_kinds, other_kinds),
                        t.Either,
                        (one_test, other_test),
                    )

    def _others(self, role: t.Role, cost: int) -> list[Entry]:
        """What a test may relate an object to by `role`, in the order that reads best."""
        first, *more = role
        lists = self._lists[cost - t.ANY_COST]
        if more:
            return [e for e in lists if isinstance(e.term, t.Where) and not e.term.tests]
        if isinstance(first, t.Relate) and not first.flipped:
            return self._lists[cost] + self._anchors[cost]  # `on(pads)` needs no `any`
        if role == t.IDENTITY:
            lists = [entry for entry in lists if isinstance(entry.term, t.Saved)]
        plain = [entry for entry in lists if not getattr(entry.term, "tests", ())]
        selected = self._lists[cost - t.ANY_SELECTED_COST] if role != t.IDENTITY else []
        return self._anchors[cost] + plain + [x for x in selected if getattr(x.term, "tests", ())]

    def _askable(self, test: t.Test) -> Kinds:
        kinds = self._all_kinds
        match test:
            case t.Related(role, other):
                return _kinds_related(role, t.kind_of(other), kinds)
            case t.Negated(inner):
                return self._askable(inner)
            case t.Either(one, other) | t.Both(one, other):
                return _common(self._askable(one), self._askable(other))
        return kinds


@cache
def _common(one: Kinds, other: Kinds) -> Kinds:
    return tuple(kind for kind in one if kind in other)


@cache
def _kinds_related(role: t.Role, other: str, kinds: Kinds) -> Kinds:
    """Those of `kinds` that can have `role` to an object of the kind `other`."""
    return tuple(kind for kind in kinds if all(_may_hold(part, kind, other) for part in role))


def _may_hold(part: t.Compare | t.Relate, x: str, y: str) -> bool:
    word = TABLETOP.words.get((part.word if isinstance(part, t.Relate) else part.attribute) or "")
    if not isinstance(word, Perception):
        return x == y
    if isinstance(part, t.Compare) and part.attribute != "color" and x != y:
        return False  # nobody means a block to be compared in size with a bin
    if isinstance(part, t.Relate) and part.flipped:
        x, y = y, x
    first, last = word.parameters[0].kinds, word.parameters[-1].kinds
    return x.removesuffix("s") in first and y.removesuffix("s") in last
