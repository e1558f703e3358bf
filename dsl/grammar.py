"""A vocabulary's productions, numbered: what the sampler, the mutator and the decoder share.

grammar = grammar_for(vocabulary)
programs = grammar.sample(1000, rng)  # rows of tokens
batch = grammar.compile(programs)  # bytecode, for a compiled driver
print(grammar.program(programs[0]))  # checked, readable text
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator

from ..errors import InputError
from . import derivations
from . import syntax as s
from .batch import Batch
from .derivations import NEVER, PAD, ROOT, Cells, Tables, Tokens
from .pieces import Piece, Symbol
from .productions import END, Dialect, Production, Productions
from .program import Program
from .vocabulary import Vocabulary

MAX_TOKENS = 48
DEFAULT_DOMAIN = "tabletop"  # whose programs need no `domain` line
PLAIN = Dialect()

Spelling = tuple[int, ...]  # a program's tokens, without padding


@lru_cache(maxsize=32)
def grammar_for(vocabulary: Vocabulary, dialect: Dialect = PLAIN) -> "Grammar":
    return Grammar(vocabulary, dialect)


class Grammar:
    def __init__(self, vocabulary: Vocabulary, dialect: Dialect = PLAIN) -> None:
        self.vocabulary, self.dialect = vocabulary, dialect
        productions = Productions(vocabulary, dialect)
        self.symbols = {Symbol("block", variables=dialect.variables): ROOT}
        self.tokens = {END: 0}
        self._productions: dict[tuple[int, int], Production] = {}
        pending = list(self.symbols)
        for symbol in pending:
            for production in productions.of(symbol):
                token = self.tokens.setdefault(production.token, len(self.tokens))
                self._productions[self.symbols[symbol], token] = production
                for hole in production.piece.holes:
                    if hole not in self.symbols:
                        self.symbols[hole] = len(self.symbols)
                        pending.append(hole)
        rows = {token: len(x.piece.rows) for (_, token), x in self._productions.items()}
        self._most_rows = max(rows.values(), default=0)
        self._sizes = np.zeros(len(self.tokens) + 1)  # the last is for PAD
        self._sizes[list(rows)] = 1 + np.array(list(rows.values())) / 128
        self.tables = self._tabulate()
        if self.tables.least[ROOT] > MAX_TOKENS:
            raise InputError(f"the vocabulary {vocabulary.name!r} has no action that can be called")

    def __reduce__(self) -> tuple[Any, ...]:
        return grammar_for, (self.vocabulary, self.dialect)  # cheaper to derive than to send

    def sample(
        self, count: int, rng: Generator, room: int | Cells = MAX_TOKENS, symbol: int = ROOT
    ) -> Tokens:
        """Random programs, or parts that fill `symbol`, of at most `room` tokens each."""
        rooms = np.full(count, np.minimum(room, MAX_TOKENS), np.int64)
        return derivations.sample(self.tables, symbol, rooms, MAX_TOKENS, rng)

    def compile(self, programs: Tokens) -> Batch:
        return Batch(*derivations.compile_programs(self.tables, programs, self._most_rows))

    def sizes(self, programs: Tokens) -> np.ndarray:
        """Their numbers of tokens, and a little more for those that say more, such as `largest`."""
        return self._sizes[programs].sum(axis=1)

    def syntax(self, tokens: Tokens, symbol: int = ROOT) -> Any:
        """A block of statements, or for the symbol of an expression, that expression."""
        return self._build(symbol, iter(tokens[tokens != PAD].tolist()))

    def program(self, tokens: Tokens) -> Program:
        name = self.vocabulary.name
        domain = None if name == DEFAULT_DOMAIN else s.Name(name)
        return Program.from_syntax(s.Module(self.syntax(tokens), domain), self.vocabulary)

    def pieces(self, symbol: int) -> Iterator[tuple[int, Piece]]:
        """The tokens that can fill a hole, each with its fragment of a program."""
        tokens = np.flatnonzero(self.tables.odds[symbol]).tolist()
        return ((token, self._productions[symbol, token].piece) for token in tokens)

    def _build(self, symbol: int, tokens: Iterator[int]) -> Any:
        piece = self._productions[symbol, next(tokens)].piece
        return piece.build(self._build(self.symbols[hole], tokens) for hole in piece.holes)

    def _tabulate(self) -> Tables:
        shape = len(self.symbols), len(self.tokens)
        widest = max(len(x.piece.holes) for x in self._productions.values())
        odds, holes = np.zeros(shape), np.full((*shape, widest), PAD)
        arity, is_statement = np.zeros(shape[1], np.int64), np.zeros(shape[1], np.bool_)
        row_bounds, rows = np.zeros((*shape, 2), np.int64), []
        for (symbol, token), (_, piece, chance) in self._productions.items():
            odds[symbol, token], arity[token] = chance, len(piece.holes)
            holes[symbol, token, : len(piece.holes)] = [self.symbols[x] for x in piece.holes]
            is_statement[token] = bool(piece.holes) and piece.holes[-1].role == "rest"
            row_bounds[symbol, token] = len(rows), len(rows) + len(piece.rows)
            rows += piece.rows
        shortest = _shortest(odds > 0, holes)
        odds[shortest == NEVER] = 0
        least, rows = shortest.min(axis=1), np.array(rows, np.int64)
        return Tables(
            odds, shortest, least, holes, arity, is_statement, row_bounds, rows, self.tokens[END]
        )


def padded(programs: Sequence[Sequence[int]]) -> Tokens:
    """Lists of tokens as the rows of one array."""
    rows = np.full((len(programs), max([MAX_TOKENS, *map(len, programs)])), PAD)
    for row, tokens in zip(rows, programs, strict=True):
        row[: len(tokens)] = tokens
    return rows


def spelling_of(tokens: Tokens) -> Spelling:
    return tuple(tokens[tokens != PAD].tolist())


def _shortest(allowed: np.ndarray, holes: Cells) -> Cells:
    shortest = np.full(allowed.shape, NEVER)
    while True:
        least = np.append(shortest.min(axis=1), 0)  # the last is for PAD
        found = np.where(allowed, np.minimum(1 + least[holes].sum(axis=2), NEVER), NEVER)
        if np.array_equal(found, shortest):
            return shortest
        shortest = found
