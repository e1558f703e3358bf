"""Random edits of a syntax tree, of the kinds that people make. The checker may refuse one."""

from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, get_args

from numpy.random import Generator

from ...dsl import syntax as s
from ...dsl.grammar import Grammar, grammar_for
from ...dsl.pieces import Variables
from ...dsl.productions import MAX_COUNT, MAX_LOOPS
from ...dsl.sites import Site, bodies, negation
from ...dsl.types import an_object
from ...dsl.vocabulary import Action, Constant, Perception, Superlative
from .cleanup import shortenings

T = TypeVar("T")

_MEAN_ROOM = 5  # tokens of a new part
_OPERATORS = [operator for operator in get_args(s.Operator) if "in" not in operator]


class Editor:
    def __init__(self, grammar: Grammar, draft: s.Module) -> None:
        self.grammar = grammar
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
        grammar = self._grammar_within(site.loops)
        if rng.random() < 0.2 and (shorter := list(shortenings(site.part))):
            return site.put(_any(shorter, rng))
        if isinstance(site.part, tuple):
            return site.put(self._block(site.part, grammar, rng))
        return site.put(self._expression(site.part, grammar, rng))

    def _block(self, block: s.Block, grammar: Grammar, rng: Generator) -> s.Block:
        first, stop = sorted(rng.integers(len(block) + 1, size=2).tolist())
        before, run, after = block[:first], block[first:stop], block[stop:]
        new, kind = _part(grammar, 0, rng)[0], rng.random()
        if run and bodies(new) and kind < 0.7:
            if isinstance(new, s.If):
                wrapper = s.If((replace(new.branches[0], body=run), *new.branches[1:]))
            else:
                wrapper = replace(new, body=run)
            return (*before, wrapper, *after)
        if kind > 0.8 and run and isinstance(run[0], s.Do):
            return (
                *before,
                replace(run[0], call=self._renamed(run[0].call, rng)),
                *run[1:],
                *after,
            )
        if kind < 0.15 and run:
            return (*before, *run[1:], run[0], *after)
        if kind < 0.25 and self._statements:
            new = _any(self._statements, rng)
        at = int(rng.integers(len(block) + 1))
        return (*block[:at], new, *block[at + (kind > 0.7) :])

    def _expression(self, old: Any, grammar: Grammar, rng: Generator) -> s.Expression:
        kind = rng.random()
        if kind < 0.5:
            match old:
                case s.Name() | s.Call():
                    return self._renamed(old, rng)
                case s.Number():
                    return s.Number(Decimal(int(rng.integers(MAX_COUNT + 1))))
                case s.Binary():
                    return replace(old, operator=_any(_OPERATORS, rng))
        if kind < 0.6:
            return negation(old)
        selection = old if isinstance(old, s.Selection) else s.Selection(old)
        if kind < 0.7 and self._orders:
            key, descending = _any(self._orders, rng)
            return replace(selection, key=key, descending=descending)
        symbol, looks_at_object = _any(_expression_symbols(grammar), rng)
        new = _part(grammar, symbol, rng)
        if looks_at_object and kind < 0.9:
            both = s.Binary(selection.condition, "and", new) if selection.condition else new
            return replace(selection, condition=both)
        return new

    def _renamed(self, old: Any, rng: Generator) -> Any:
        if isinstance(old, s.Call):
            return replace(old, function=self._renamed(old.function, rng))
        return s.Name(_any(self._alternatives(old.text), rng))

    def _alternatives(self, name: str) -> list[str]:
        """The words that are of the same sort as `name`."""
        words = self.grammar.vocabulary.words
        if name not in words:
            return self._own_names or [name]
        return [other for other, word in words.items() if _sort(word) == _sort(words[name])]

    def _grammar_within(self, loops: tuple[s.For, ...]) -> Grammar:
        variables: Variables = tuple(
            (loop.variable.text, an_object(*self._kinds(loop))) for loop in loops[-MAX_LOOPS:]
        )
        dialect = replace(self.grammar.dialect, variables=variables)
        return grammar_for(self.grammar.vocabulary, dialect)

    def _kinds(self, loop: s.For) -> frozenset[str]:
        source = loop.source.source if isinstance(loop.source, s.Selection) else loop.source
        word = self.grammar.vocabulary.words.get(getattr(source, "text", ""))
        return word.result.kinds if isinstance(word, Perception) else frozenset()


def _any(options: list[T], rng: Generator) -> T:
    return options[int(rng.random() * len(options))]


def _places(part: Any) -> int:
    return 2 * len(part) + 1 if isinstance(part, tuple) else 2


def _part(grammar: Grammar, symbol: int, rng: Generator) -> Any:
    tokens = grammar.sample(1, rng, 1 + int(rng.exponential(_MEAN_ROOM)), symbol)
    return grammar.syntax(tokens[0], symbol)


@cache
def _expression_symbols(grammar: Grammar) -> list[tuple[int, bool]]:
    """Those with the variables of the grammar's root, and whether each is a `where`'s condition."""
    return [
        (number, symbol.selections == 1 and symbol.role == "condition")
        for symbol, number in grammar.symbols.items()
        if symbol.role in ("condition", "list", "value")
        and symbol.variables == grammar.dialect.variables
        and symbol.selections <= (symbol.role == "condition")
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
