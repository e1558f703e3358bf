"""Fragments of a program with holes in them, each as tree rows and as syntax at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from . import syntax as s
from .tree import Form, Operation, Reduction
from .types import NUMBER, UNKNOWN, Type, to_cell
from .vocabulary import Action, Perception, Vocabulary

HOLE = -1  # in place of a row's form: the rows of the next child go here

Role = Literal["block", "rest", "count", "condition", "test", "list", "value"]
Variables = tuple[tuple[str, Type], ...]


class Symbol(NamedTuple):
    """A kind of hole. A "block" has a statement, and the "rest" of one may be empty.

    A "test" is a condition without `not`, `and` or `or`. For both, `type` is that of the object
    which the enclosing `where` looks at. A "block" with a `type` is the action of that name.
    """

    role: Role
    type: Type = UNKNOWN
    variables: Variables = ()  # of the enclosing `for` loops, each in the slot of its index
    selections: int = 0  # how many `where`s enclose it


@dataclass(frozen=True)
class Piece:
    rows: tuple[tuple[int, int, int], ...]
    holes: tuple[Symbol, ...]
    build: Callable[[Iterator[Any]], Any]  # takes each hole's syntax from the iterator


def hole(symbol: Symbol) -> Piece:
    return Piece(((HOLE, 0, 0),), (symbol,), next)


def node(form: Form, argument: int, make: Callable[..., Any], *parts: Piece) -> Piece:
    """A node whose syntax is `make` of its parts' syntax."""
    return Piece(
        ((form, argument, len(parts)), *(row for part in parts for row in part.rows)),
        tuple(symbol for part in parts for symbol in part.holes),
        lambda filled: make(*[part.build(filled) for part in parts]),
    )


def leaf(form: Form, argument: int, syntax: s.Expression | None) -> Piece:
    """With no syntax, it is the object that a `where` or a `by` looks at, which goes unsaid."""
    return node(form, argument, lambda: syntax)


def number(value: Decimal) -> Piece:
    return leaf(Form.CONSTANT, to_cell(float(value), NUMBER), s.Number(value))


def act(vocabulary: Vocabulary, action: Action, *arguments: Piece) -> Piece:
    def make(*given: s.Expression) -> s.Do:
        return s.Do(s.Call(s.Name(action.name), given))

    return node(Form.ACT, vocabulary.index[action.name], make, *arguments)


def ask(vocabulary: Vocabulary, word: Perception, *arguments: Piece) -> Piece:
    form = Form.ASK_LIST if word.result.name == "list" else Form.ASK
    return node(form, vocabulary.index[word.name], lambda *given: _asked(word, *given), *arguments)


def ask_of_any(
    vocabulary: Vocabulary, relation: Perception, subject: Piece, items: Piece, slot: int
) -> Piece:
    """`block.on(pads)`. The subject has no holes."""
    test = ask(vocabulary, relation, subject, leaf(Form.LOAD, slot, None))

    def make(others: s.Expression, _: object) -> s.Expression:
        return _asked(relation, subject.build(iter(())), others)

    related = node(Form.WHERE, slot, make, items, test)
    return node(Form.REDUCE, Reduction.ANY, lambda call: call, related)


def where_named(items: Piece, test: Piece, name: str, slot: int) -> Piece:
    """The list of a `for` loop, with a test of its variable, which goes unsaid where it may."""

    def unsaid(test: s.Expression) -> s.Expression:
        match test:
            case s.Binary(left, "and" | "or", right):
                return replace(test, left=unsaid(left), right=unsaid(right))
            case s.Binary(left):
                return replace(test, left=unsaid(left))
            case s.Not(operand):
                return s.Not(unsaid(operand))
            case s.Call(function, (s.Name(subject), *others), dotted=True) if subject == name:
                return s.Call(function, tuple(others)) if others else function
        return test

    def make(source: s.Expression, condition: s.Expression) -> s.Selection:
        return s.Selection(source, condition=unsaid(condition))

    return node(Form.WHERE, slot, make, items, test)


def reduced(reduction: Reduction, items: Piece) -> Piece:
    name = s.Name(reduction.name.lower())
    return node(Form.REDUCE, reduction, lambda source: s.Call(name, (source,)), items)


def ordered(
    vocabulary: Vocabulary, items: Piece, key: Perception, descending: bool, slot: int
) -> Piece:
    def make(source: s.Expression, _: object) -> s.Selection:
        selection = source if isinstance(source, s.Selection) else s.Selection(source)
        return replace(selection, key=s.Name(key.name), descending=descending)

    rank = ask(vocabulary, key, leaf(Form.LOAD, slot, None))
    if descending:
        rank = node(Form.BINARY, Operation.SUBTRACT, lambda *_: None, number(Decimal(0)), rank)
    return node(Form.SORT, slot, make, items, rank)


def superlative(name: str, items: Piece) -> Piece:
    """`largest(...)`, of `items` that are `ordered` by its attribute."""

    def make(selection: s.Selection) -> s.Call:
        unordered = replace(selection, key=None, descending=False)
        return s.Call(s.Name(name), (unordered if selection.condition else selection.source,))

    return node(Form.REDUCE, Reduction.FIRST, make, items)


def binary(form: Form, argument: int, operator: s.Operator, left: Piece, right: Piece) -> Piece:
    return node(form, argument, lambda one, other: s.Binary(one, operator, other), left, right)


def _asked(word: Perception, *given: s.Expression | None) -> s.Expression:
    said = tuple(argument for argument in given if argument is not None)
    if not said:
        return s.Name(word.name)
    is_attribute = word.parameters[0].name == "object" and word.result.name != "object"
    return s.Call(s.Name(word.name), said, dotted=is_attribute and given[0] is not None)
