"""Evaluate a term in many states of the twin at once.

A set of objects in every state is one Python integer, with a row of bits for each state: a bit
for each object, one for the table, and a spare one that catches carries. Set algebra on all the
states is then a single integer operation. "Flags" hold one bit a row, at the row's lowest bit.
"""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...dsl.types import NUMBER, symbol_code, to_cell
from ...dsl.vocabulary import Superlative
from ...envs.tabletop import twin_rules
from ...envs.tabletop.scene import KINDS
from ...envs.tabletop.support import NOTHING
from ...envs.tabletop.vocabulary import TABLE, TABLETOP
from . import own_words
from . import terms as t
from .traces import Episode, Episodes

_OPERATORS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}


class Row(NamedTuple):
    episode: Episode  # its `done` gives the state
    block: int | None = None  # the block being moved


class Rows:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.vocabulary = rows, rows[0].episode.trace.shown.vocabulary
        states = [row.episode.trace.state(row.episode.done) for row in rows]
        self.cells = max(map(len, states))
        self.width = self.cells + 1
        self._states = np.tile(np.array([-1, 0, 0, NOTHING]), (len(rows), self.cells, 1))
        for padded, state in zip(self._states, states, strict=True):
            padded[: len(state) - 1], padded[TABLE] = state[:-1], state[TABLE]
        self.every_row = self.join([1] * len(rows))
        self._all_cells = self.spread(self.every_row)
        kinds = self._states[:, :, twin_rules.KIND]
        self.kinds = {f"{kind}s": self._pack(kinds == index) for index, kind in enumerate(KINDS)}
        self._answers: dict[str, NDArray[np.integer]] = {}
        self._columns: dict[t.Role | str, list[tuple[int, int]]] = {}
        self._moments: dict[Episodes, Rows] = {}

    def join(self, masks: Iterable[int]) -> int:
        return sum(mask << index * self.width for index, mask in enumerate(masks))

    def split(self, value: int) -> list[int]:
        row = (1 << self.cells) - 1
        return [value >> shift & row for shift in range(0, len(self.rows) * self.width, self.width)]

    def mask(self, objects: Iterable[int | None]) -> int:
        """One row's bits for `objects`."""
        return sum(1 << index % self.cells for index in objects if index is not None)

    def any(self, value: int) -> int:
        """Flags the rows that are not empty."""
        return (value + self._all_cells) >> self.cells & self.every_row

    def spread(self, flags: int) -> int:
        return (flags << self.cells) - flags

    def lowest(self, value: int) -> int:
        return value & ~((value | self.every_row << self.cells) - self.every_row)

    def is_one_object(self, value: int) -> bool:
        return self.any(value) == self.every_row and value.bit_count() == len(self.rows)

    def related(self, role: t.Role | str, value: int) -> int:
        """The objects that have `role` to a member of `value`, or are its `top` or `bottom`."""
        if role not in self._columns:
            columns = self._pack_each(self._matrix(role).transpose(2, 0, 1))
            self._columns[role] = [(y, column) for y, column in enumerate(columns) if column]
        found, cells, every_row = 0, self.cells, self.every_row
        for y, column in self._columns[role]:
            if flags := value >> y & every_row:
                found |= column & (flags << cells) - flags
        return found

    def choose(self, word: str, value: int) -> int:
        """All the objects that `word` might give; more than one in a row where it leaves a tie."""
        if isinstance(best := TABLETOP.words.get(word), Superlative):
            beaten = (t.Compare(best.attribute, "<" if best.descending else ">"),)
            return value & ~self.related(beaten, value)
        return value if word == "first" else self.related(word, value)

    def value(self, node: t.Term | t.Test) -> int:
        match node:
            case t.Where(kind, tests):
                return reduce(operator.and_, map(self.value, tests), self.kinds[kind])
            case t.Choice(word, of):
                return self.choose(word, self.value(of))
            case t.Given(role):
                given = (
                    {"table": TABLE, "block": r.block, "outer": r.episode.outer} for r in self.rows
                )
                return self.join(self.mask([objects[role]]) for objects in given)
            case t.Saved(term, moment):
                value = self.at(moment).value(term)
                return value if t.is_list(term) else self.lowest(value)
            case t.Has(attribute, sign, constant):
                cell = (
                    symbol_code(constant)
                    if isinstance(constant, str)
                    else to_cell(constant, NUMBER)
                )
                return self._pack(_OPERATORS[sign](self.answers(attribute)[:, :, 0], cell))
            case t.Is(word):
                return self._pack(self.answers(word)[:, :, 0] != 0)
            case t.Related(role, other):
                return self.related(role, self.value(other))
            case t.Negated(test):
                return self._all_cells & ~self.value(test)
            case t.Either(one, other):
                return self.value(one) | self.value(other)
            case t.Both(one, other):
                return self.value(one) & self.value(other)

    def holds(self, condition: t.Condition) -> int:
        if isinstance(condition, t.Exists):
            return self.any(self.value(condition.term))
        values = map(self.value, (condition.subject, *condition.tests))
        return self.any(reduce(operator.and_, values))

    def answers(self, word: str) -> NDArray[np.integer]:
        """The twin's answers to a perception: (rows, x, y)."""
        if word not in self._answers and word not in TABLETOP.words:
            states = ((row.episode.trace, row.episode.done) for row in self.rows)
            self._answers[word] = np.array(
                [own_words.answers(*x, word, self.cells) for x in states]
            )
        if word not in self._answers:
            cells = twin_rules.tabulate(self._states, TABLETOP.index[word])
            self._answers[word] = cells.astype(np.int8) if cells.shape[2] > 1 else cells
        return self._answers[word]

    def at(self, moment: Episodes) -> "Rows":
        """The same rows, each in the state that its episode had at an earlier `moment`."""
        if moment not in self._moments:
            then = {(episode.trace, episode.outer): episode for episode in moment}
            now = [row.episode for row in self.rows]
            earlier = [then.get((e.trace, e.outer)) or then.get((e.trace, None), e) for e in now]
            self._moments[moment] = Rows([Row(episode) for episode in earlier])
        return self._moments[moment]

    def _matrix(self, role: t.Role | str) -> NDArray[np.bool_]:
        indices = np.arange(self.cells)
        if isinstance(role, str):
            return self.answers(role).transpose(0, 2, 1) == indices[:, None]
        holds = np.ones((len(self.rows), self.cells, self.cells), bool)
        for part in role:
            if isinstance(part, t.Relate):
                answers = self.answers(part.word) != 0
                holds &= answers.transpose(0, 2, 1) if part.flipped else answers
            else:
                x = self.answers(part.attribute) if part.attribute else indices[None, :, None]
                holds &= _OPERATORS[part.operator](x, x.transpose(0, 2, 1))
                holds[:, :, TABLE] = False
        return holds

    def _pack(self, bits: NDArray[np.bool_]) -> int:
        return self._pack_each(bits[None])[0]

    def _pack_each(self, bits: NDArray[np.bool_]) -> list[int]:
        """A value for each (rows, cells) slice of `bits`."""
        padded = np.zeros((len(bits), len(self.rows), self.width), bool)
        padded[:, :, :-1] = bits
        packed = np.packbits(padded.reshape(len(bits), -1), axis=1, bitorder="little")
        return [int.from_bytes(one, "little") for one in packed]
