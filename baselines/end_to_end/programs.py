"""Random programs of moves, branches and loops, of a chosen length and depth.

`Grammar.sample` has no say over depth and asks no questions of named objects, so it is not used.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from numpy.random import Generator

from ...dsl import syntax as s
from .scenes import BIN, BLOCKS, PADS

T = TypeVar("T")

MEMBER, TABLE = s.Name("block"), s.Name("table")
_BLOCKS, _PADS = ([s.Quoted(name) for name in names] for names in (BLOCKS, PADS))
_BIN = s.Quoted(BIN)


@dataclass(frozen=True)
class Shape:
    """How long and how deep a program is, and how much it does in its scene."""

    lines: range
    depth: range  # how many branches and loops are around its deepest move
    moves: range  # that a run makes


SHORT = Shape(lines=range(3, 10), depth=range(1, 3), moves=range(1, 6))
LONG = Shape(lines=range(14, 31), depth=range(3, 5), moves=range(4, 13))


def random_program(shape: Shape, rng: Generator) -> s.Module:
    while True:
        written = rng.integers(shape.lines.start // 3, shape.lines.stop // 3 + 1)
        body = _Writer(rng).block(int(written), shape.depth[-1], None)
        if lines_of(body) in shape.lines and depth_of(body) in shape.depth:
            return s.Module(body)


def lines_of(body: s.Block) -> int:
    return sum(sum(1 + lines_of(inner) for inner in _bodies(statement)) or 1 for statement in body)


def depth_of(body: s.Block) -> int:
    return max((1 + depth_of(inner) for each in body for inner in _bodies(each)), default=0)


def choose(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.random() * len(options))]


def _bodies(statement: s.Statement) -> list[s.Block]:
    match statement:
        case s.If(branches):
            return [branch.body for branch in branches]
        case s.For(body=body) | s.While(body=body):
            return [body]
    return []


@dataclass(frozen=True)
class _Writer:
    """Its methods write `moves` moves, at most `depth` deep. `member` is a `for` loop's block."""

    rng: Generator

    def block(self, moves: int, depth: int, member: s.Name | None) -> s.Block:
        if not moves:
            return ()
        if not depth or self.rng.random() < 0.35:
            return (*self._move(self._subject(member)), *self.block(moves - 1, depth, member))
        inside = int(self.rng.integers(1, moves + 1))
        kinds = [self._if, self._if, self._while, self._if if member else self._for]
        statement = choose(self.rng, kinds)(inside, depth - 1, member)
        return (statement, *self.block(moves - inside, depth, member))

    def _if(self, moves: int, depth: int, member: s.Name | None) -> s.Statement:
        first = int(self.rng.integers(1, moves + 1))
        branch = s.Branch(self._test(self._subject(member)), self.block(first, depth, member))
        match self.block(moves - first, depth, member):
            case ():
                return s.If((branch,))
            case otherwise:
                return s.If((branch, s.Branch(None, otherwise)))

    def _while(self, moves: int, depth: int, member: s.Name | None) -> s.Statement:
        buried = self._subject(member)
        dig = self._move(_call("top", buried))
        covered = s.Not(_call("clear", buried, dotted=True))
        return s.While(covered, (*dig, *self.block(moves - 1, depth, member)))

    def _for(self, moves: int, depth: int, _: s.Name | None) -> s.Statement:
        chosen = s.Selection(s.Name("blocks"), condition=self._test(MEMBER))
        return s.For(MEMBER, chosen, self.block(moves, depth, MEMBER))

    def _move(self, block: s.Expression) -> s.Block:
        targets = [TABLE, TABLE, _BIN, _BIN, *_PADS, *_PADS, *_BLOCKS]
        return s.Do(_call("pick", block)), s.Do(_call("place", choose(self.rng, targets)))

    def _subject(self, member: s.Name | None) -> s.Expression:
        return member if member and self.rng.random() < 0.8 else choose(self.rng, _BLOCKS)

    def _test(self, block: s.Expression) -> s.Expression:
        support = choose(self.rng, [other for other in (*_BLOCKS, *_PADS) if other != block])
        questions = [("clear",), ("on", TABLE)] * 2 + [("on", support), ("inside", _BIN)]
        word, *others = choose(self.rng, questions)
        test = _call(word, block, *others, dotted=True)
        return s.Not(test) if self.rng.random() < 0.3 else test


def _call(word: str, *arguments: s.Expression, dotted: bool = False) -> s.Call:
    return s.Call(s.Name(word), arguments, dotted)
