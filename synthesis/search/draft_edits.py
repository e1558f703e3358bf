"""Random edits of a syntax tree, of the kinds that people make. The checker may refuse one."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, get_args

from numpy.random import Generator

from ...dsl import syntax as s
from ...dsl.derivations import ROOT
from ...dsl.grammar import Grammar, grammar_for
from ...dsl.pieces import Variables
from ...dsl.productions import MAX_COUNT, MAX_LOOPS
from ...dsl.sites import Site, bodies, negation
from ...dsl.types import an_object
from ...dsl.vocabulary import Action, Constant, Perception, Superlative, Vocabulary
from .cleanup import shortenings

T = TypeVar("T")

_SHORTEN = 0.2  # the chance of taking something out, where that can be done
_MEAN_ROOM = 5  # tokens of a new part
_OPERATORS = [operator for operator in get_args(s.Operator) if "in" not in operator]


class Editor:
    def __init__(self, grammar: Grammar, draft: s.Module) -> None:
        self.grammar = grammar
        self._grammars: dict[Variables, Grammar] = {}
        words, nodes = grammar.vocabulary.words, list(draft.walk())
        self._statements = [x for x in nodes if isinstance(x, s.Do | s.For | s.While | s.If)]
        self._own_names = sorted({x.text for x in nodes if isinstance(x, s.Name)} - words.keys())
        self._orders = [
            (s.Name(x.attribute), x.descending) for x in grammar.vocabulary.superlatives
        ]

    def edit(self, sites: list[Site], rng: Generator) -> s.Module:
        """The module that `sites` are in, with one of them changed."""
        # A block offers a place at each of its statements.
        site = _any([x for x in sites for _ in range(_places(x.part))], rng)
        if rng.random() < _SHORTEN and (shorter := list(shortenings(site.part))):
            return site.put(_any(shorter, rng))
        grammar = self._grammar_within(site.loops)
        if isinstance(site.part, tuple):
            return site.put(_any(list(self._blocks(site.part, grammar, rng)), rng))
        return site.put(_any(list(self._expressions(site.part, grammar, rng)), rng))

    def _blocks(self, block: s.Block, grammar: Grammar, rng: Generator) -> Iterator[s.Block]:
        """One edit of each kind that applies at a random place."""
        at = int(rng.integers(len(block) + 1))
        before, rest, new = block[:at], block[at:], _part(grammar, ROOT, rng)[0]
        yield (*before, new, *rest)
        if self._statements:
            yield (*before, _any(self._statements, rng), *rest)
        if not rest:
            return
        yield (*before, new, *rest[1:])
        if isinstance(rest[0], s.Do):
            yield (*before, replace(rest[0], call=self._renamed(rest[0].call, rng)), *rest[1:])
        stop = 1 + int(rng.integers(len(rest)))
        run, after = rest[:stop], rest[stop:]
        if run[1:]:
            yield (*before, *run[1:], run[0], *after)
        if isinstance(new, s.If):
            yield (*before, s.If((replace(new.branches[0], body=run), *new.branches[1:])), *after)
        elif bodies(new):
            yield (*before, replace(new, body=run), *after)

    def _expressions(self, old: Any, grammar: Grammar, rng: Generator) -> Iterator[s.Expression]:
        """One edit of each kind that may apply."""
        match old:
            case s.Number():
                yield s.Number(Decimal(int(rng.integers(MAX_COUNT + 1))))
            case s.Binary():
                yield replace(old, operator=_any(_OPERATORS, rng))
            case s.Name() | s.Call():
                yield self._renamed(old, rng)
        yield negation(old)
        selection = old if isinstance(old, s.Selection) else s.Selection(old)
        if self._orders:
            key, descending = _any(self._orders, rng)
            yield replace(selection, key=key, descending=descending)
        anywhere, in_where = _expression_symbols(grammar, 0), _expression_symbols(grammar, 1)
        if symbols := anywhere + in_where:
            yield _part(grammar, _any(symbols, rng), rng)
        if in_where:
            test = _part(grammar, _any(in_where, rng), rng)
            both = s.Binary(selection.condition, "and", test) if selection.condition else test
            yield replace(selection, condition=both)

    def _renamed(self, old: Any, rng: Generator) -> Any:
        if isinstance(old, s.Call):
            return replace(old, function=self._renamed(old.function, rng))
        return s.Name(_any(self._alternatives(old.text), rng))

    def _alternatives(self, name: str) -> list[str]:
        return alternatives(self.grammar.vocabulary, name) or self._own_names or [name]

    def _grammar_within(self, loops: tuple[s.For, ...]) -> Grammar:
        variables: Variables = tuple(
            (loop.variable.text, an_object(*self._kinds(loop))) for loop in loops[-MAX_LOOPS:]
        )
        if variables not in self._grammars:
            dialect = replace(self.grammar.dialect, variables=variables)
            self._grammars[variables] = grammar_for(self.grammar.vocabulary, dialect)
        return self._grammars[variables]

    def _kinds(self, loop: s.For) -> frozenset[str]:
        source = loop.source.source if isinstance(loop.source, s.Selection) else loop.source
        word = self.grammar.vocabulary.words.get(getattr(source, "text", ""))
        return word.result.kinds if isinstance(word, Perception) else frozenset()


def alternatives(vocabulary: Vocabulary, name: str) -> list[str]:
    """The words that are of the same sort as `name`, if that is a word."""
    words = vocabulary.words
    return [x for x, word in words.items() if name in words and _sort(word) == _sort(words[name])]


def _any(options: list[T], rng: Generator) -> T:
    return options[int(rng.random() * len(options))]


def _places(part: Any) -> int:
    return 2 * len(part) + 1 if isinstance(part, tuple) else 2


def _part(grammar: Grammar, symbol: int, rng: Generator) -> Any:
    tokens = grammar.sample(1, rng, 1 + int(rng.exponential(_MEAN_ROOM)), symbol)
    return grammar.syntax(tokens[0], symbol)


@cache
def _expression_symbols(grammar: Grammar, selections: int) -> list[int]:
    """Those that have the variables of the grammar's root, and lie within so many `where`s."""
    roles = ("condition",) if selections else ("condition", "list", "value")
    return [
        number
        for symbol, number in grammar.symbols.items()
        if symbol.role in roles
        and (symbol.variables, symbol.selections) == (grammar.dialect.variables, selections)
        and grammar.tables.odds[number].any()
    ]


def _sort(word: Action | Perception | Constant | Superlative) -> object:
    match word:
        case Action():
            return len(word.parameters)
        case Perception():
            return len(word.parameters), word.result.name
        case Constant():
            return word.type
    return Superlative
