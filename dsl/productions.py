"""The ways to fill each kind of hole, derived from any vocabulary's types.

They make the programs that people write most: nested loops and branches over actions, with no
assignments or procedures. Every program that they make passes the checker.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import product
from typing import NamedTuple

from . import pieces as p
from . import syntax as s
from .pieces import Piece, Symbol, hole, leaf, node
from .tree import Form, Operation, Reduction
from .types import CONDITION, NUMBER, UNKNOWN, Type, a_list, an_object, symbol_code
from .vocabulary import Action, Perception, Superlative, Vocabulary

MAX_LOOPS = 2  # nested `for` loops
MAX_SELECTIONS = 2  # nested `where`s
MAX_COUNT = 19
END = "end"  # the token that closes a block

_EQUALITIES: dict[s.Operator, Operation] = {"==": Operation.EQUAL, "!=": Operation.UNEQUAL}
_ORDERS: dict[s.Operator, Operation] = {"<": Operation.LESS, ">": Operation.GREATER}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What a task adds to its vocabulary's programs, or keeps out of them."""

    emphasis: tuple[tuple[str, float], ...] = ()  # a token, and a factor on its odds; 0 bars it
    names: tuple[str, ...] = ()  # objects to call by name, which are the first in every world
    symbols: tuple[str, ...] = ()  # such as colors that the vocabulary has no word for
    numbers: tuple[Decimal, ...] = ()  # beside 0 and 1
    variables: p.Variables = ()  # that have a value before the program starts
    least_count: int = 2  # of a `repeat`
    # As people say tasks: a loop's `where` may name its variable, a test may come between the two
    # actions of a pair, and only the first of the vocabulary's lists is looped over within a loop.
    spoken: bool = False


class Production(NamedTuple):
    token: str  # means the same, and has as many holes, wherever it stands
    piece: Piece
    odds: float


Family = Iterable[tuple[str, Piece]]


class Productions:
    def __init__(self, vocabulary: Vocabulary, dialect: Dialect) -> None:
        self.vocabulary, self.dialect = vocabulary, dialect
        self._emphasis = dict(dialect.emphasis)
        # Actions come in pairs that leave these facts as they were, so asking is no use.
        facts = {fact for action in vocabulary.actions for fact, _ in action.makes}
        self._words = [word for word in vocabulary.perceptions if word.name not in facts]
        lists = [word for word in self._words if word.result.name == "list"]
        self._lists = [word for word in lists if len(word.result.kinds) == 1] or lists

    def of(self, symbol: Symbol) -> Iterator[Production]:
        """Each family of productions has a share of the odds, which its members split."""
        for share, family in self._families(symbol):
            members = [(*member, self._emphasis.get(member[0], 1.0)) for member in family]
            total = sum(factor for *_, factor in members) or 1.0
            scale = share / total if len(members) > 1 else share
            yield from (Production(token, piece, scale * f) for token, piece, f in members)

    def _families(self, at: Symbol) -> list[tuple[float, Family]]:
        match at.role:
            case "block" if at.type != UNKNOWN:
                return [(1, self._closings(at))]
            case "block":
                return self._statements(at)
            case "rest":
                closing = 1.5 if self._lists else 0.9
                return [*self._statements(at), (closing, [(END, node(Form.SEQUENCE, 0, tuple))])]
            case "count":
                counts = range(self.dialect.least_count, MAX_COUNT + 1)
                return [(1, ((f"{n} times", p.number(Decimal(n))) for n in counts))]
            case "condition":
                return [*self._tests(at), *self._connectives(at)]
            case "test":
                return self._tests(at)
            case "list":
                return [(1, self._sources(at)), (1, self._selections(at))]
            case "value":
                return self._values(at)

    def _statements(self, at: Symbol) -> list[tuple[float, Family]]:
        def then(token: str, *parts: Piece) -> tuple[str, Piece]:
            rest = hole(at._replace(role="rest"))
            return token, node(Form.SEQUENCE, 0, lambda *x: (*x[:-1], *x[-1]), *parts, rest)

        test, body = hole(at._replace(role="condition")), hole(at._replace(role="block"))
        scarcity = 0.3 if self._lists else 1.0  # beside `for`, other loops are seldom wanted
        return [
            (0.6, (then(token, *calls) for token, calls in self._steps(at))),
            (0.17 * scarcity, [then("while", node(Form.WHILE, 0, s.While, test, body))]),
            (0.06 * scarcity, [then("repeat", node(Form.REPEAT, 0, s.Repeat, _COUNT, body))]),
            (0.1 * scarcity, [then("if", node(Form.IF, 0, _if, test, body))]),
            (0.07 * scarcity, [then("if else", node(Form.IF_ELSE, 0, _if, test, body, body))]),
            (0.6 / 4 ** len(at.variables), (then(*loop) for loop in self._for_loops(at))),
        ]

    def _steps(self, at: Symbol) -> Iterator[tuple[str, list[Piece]]]:
        """Actions alone, or in pairs where one undoes a fact that the other makes."""

        def call(action: Action) -> Piece:
            return p.act(self.vocabulary, action, *self._arguments(action.parameters, at))

        searched = [action for action in self.vocabulary.actions if action.searched]
        for action in searched:
            made = {fact for fact, value in action.makes if value}
            if any(need.value for need in action.needs):
                continue
            closers = [
                other
                for other in searched
                if made
                and all((fact, False) in other.makes for fact in made)
                and all((need.fact in made) == need.value for need in other.needs)
            ]
            for closer in closers:
                closing = hole(at._replace(role="block", type=Type(closer.name)))
                second = closing if self.dialect.spoken else call(closer)
                yield f"{action.name} {closer.name}", [call(action), second]
            if not closers:
                yield action.name, [call(action)]

    def _closings(self, at: Symbol) -> Family:
        """The action that the symbol's type names, or a test that chooses between two of them."""

        def choice(condition: s.Expression, one: s.Statement, other: s.Statement) -> s.If:
            return _if(condition, (one,), (other,))

        action = self.vocabulary.actions[self.vocabulary.index[at.type.name]]
        yield action.name, p.act(self.vocabulary, action, *self._arguments(action.parameters, at))
        arm = node(Form.SEQUENCE, 0, lambda x, _: x, hole(at), node(Form.SEQUENCE, 0, tuple))
        test = hole(at._replace(role="condition", type=UNKNOWN))
        yield f"if {action.name}", node(Form.IF_ELSE, 0, choice, test, arm, arm)

    def _for_loops(self, at: Symbol) -> Family:
        slot = len(at.variables)
        looped = [*dict.fromkeys(word.result.kinds for word in self._lists if slot < MAX_LOOPS)]
        if self.dialect.spoken and at.variables:
            looped = [kinds for kinds in looped[:1] if kinds != at.variables[-1][1].kinds]
        for kinds in looped:
            noun, member = min(kinds) if len(kinds) == 1 else "item", an_object(*kinds)
            taken = {*dict(at.variables), *self.vocabulary.words}
            name = next(n for n in (noun, f"other_{noun}", f"each_{noun}") if n not in taken)
            items = hole(Symbol("list", a_list(*kinds), at.variables))
            body = Symbol("block", variables=(*at.variables, (name, member)))
            lists = {"": items}
            if self.dialect.spoken and kinds == looped[0]:
                word = next(word for word in self._lists if word.result.kinds == kinds)
                test = hole(body._replace(role="condition"))
                lists = {" where": p.where_named(self._ask(word, at), test, name, slot), **lists}
            sources = dict(lists)
            for (infix, source), word in product(lists.items(), self.vocabulary.superlatives):
                if order := self._ordered(word, member, source, at):
                    sources[f"{infix} from {word.name}"] = order
            for suffix, source in sources.items():
                make = partial(s.For, s.Name(name))
                yield f"for {noun}{suffix}", node(Form.FOR, slot, make, source, hole(body))

    def _ordered(self, word: Superlative, member: Type, items: Piece, at: Symbol) -> Piece | None:
        key = self.vocabulary.perceptions[self.vocabulary.index[word.attribute]]
        if not key.parameters[0].accepts(member):
            return None
        return p.ordered(self.vocabulary, items, key, word.descending, _free_slot(at))

    def _connectives(self, at: Symbol) -> list[tuple[float, Family]]:
        test = hole(at._replace(role="test"))
        families: list[tuple[float, Family]] = [(0.25, [("not", node(Form.NOT, 0, s.Not, test))])]
        if at.selections or self.dialect.spoken:  # elsewhere, nested branches say the same
            families += [
                (0.15, [("and", p.binary(Form.AND, 0, "and", hole(at), hole(at)))]),
                (0.05, [("or", p.binary(Form.OR, 0, "or", hole(at), hole(at)))]),
            ]
        return families

    def _tests(self, at: Symbol) -> list[tuple[float, Family]]:
        questions = list(self._questions(at))
        items = hole(Symbol("list", a_list(), at.variables, at.selections))
        exists = [("any", p.reduced(Reduction.ANY, items))] if not at.selections else []
        return [
            (1, ((token, piece) for token, type_, piece in questions if type_ == CONDITION)),
            (0.8, self._comparisons(at, [q for q in questions if q[1].is_symbol], _EQUALITIES)),
            (0.3, self._comparisons(at, [q for q in questions if q[1] == NUMBER], _ORDERS)),
            (0.1, self._comparisons(at, [q for q in questions if q[1] == NUMBER], _EQUALITIES)),
            (0.1, self._comparisons(at, self._subjects(at), _EQUALITIES)),
            (1, exists if self._lists else []),
        ]

    def _subjects(self, at: Symbol) -> list[tuple[str, Type, Piece]]:
        """The loops' variables, where they are what a test is about."""
        return [] if at.selections else list(_variables(at))

    def _questions(self, at: Symbol) -> Iterator[tuple[str, Type, Piece]]:
        """Perceptions of the world, of a loop's variable, or of what a `where` looks at."""
        looked_at = ("it", at.type, leaf(Form.LOAD, _free_slot(at) - 1, None))
        subjects = [looked_at] if at.selections else self._subjects(at)
        for word in self._words:
            if not word.parameters or word.parameters[0].name != "object":
                if not at.selections:
                    yield word.name, word.result, self._ask(word, at)
                continue
            for name, type_, subject in subjects:
                if word.parameters[0].accepts(type_):
                    token, others = f"{name}.{word.name}", word.parameters[1:]
                    asked = p.ask(self.vocabulary, word, subject, *self._arguments(others, at))
                    yield token, word.result, asked
                    if word.result == CONDITION and [x.name for x in others] == ["object"]:
                        items = hole(at._replace(role="list", type=a_list(*others[0].kinds)))
                        related = p.ask_of_any(
                            self.vocabulary, word, subject, items, _free_slot(at)
                        )
                        yield f"{token} any", CONDITION, related

    def _comparisons(
        self,
        at: Symbol,
        lefts: list[tuple[str, Type, Piece]],
        operations: dict[s.Operator, Operation],
    ) -> Family:
        for token, type_, left in lefts:
            (right,) = self._arguments([type_], at)
            for operator, operation in operations.items():
                yield f"{token} {operator}", p.binary(Form.BINARY, operation, operator, left, right)

    def _sources(self, at: Symbol) -> Family:
        return ((w.name, self._ask(w, at)) for w in self._lists if at.type.accepts(w.result))

    def _selections(self, at: Symbol) -> Family:
        def make(source: s.Expression, condition: s.Expression) -> s.Selection:
            return s.Selection(source, condition=condition)

        for word in self._lists:
            if at.type.accepts(word.result) and at.selections < MAX_SELECTIONS:
                member = an_object(*word.result.kinds)
                test = hole(Symbol("condition", member, at.variables, at.selections + 1))
                where = node(Form.WHERE, _free_slot(at), make, self._ask(word, at), test)
                yield f"{word.name} where", where

    def _values(self, at: Symbol) -> list[tuple[float, Family]]:
        def fitting(options: Iterable[tuple[str, Type, Piece]]) -> Family:
            return ((token, piece) for token, type_, piece in options if at.type.accepts(type_))

        is_object = at.type.name == "object"
        return [
            (2, fitting(_variables(at))),
            (0.5 if is_object else 1, fitting(self._constants(at))),
            (
                0.15 if is_object else 1,
                fitting((w.name, w.result, self._ask(w, at)) for w in self._words),
            ),
            *(self._members(at) if is_object else ()),
        ]

    def _constants(self, at: Symbol) -> Iterator[tuple[str, Type, Piece]]:
        for word in self.vocabulary.constants:
            yield word.name, word.type, leaf(Form.CONSTANT, word.cell, s.Name(word.name))
        for value in dict.fromkeys((Decimal(0), Decimal(1), *self.dialect.numbers)):
            yield str(value), NUMBER, p.number(value)
        for truth in (False, True):
            yield str(truth), CONDITION, leaf(Form.CONSTANT, truth, s.Truth(truth))
        for index, name in enumerate(self.dialect.names):
            yield f'"{name}"', an_object(), leaf(Form.NAMED, index, s.Quoted(name))
        for name in self.dialect.symbols if at.type.is_symbol else ():
            yield f"'{name}'", at.type, leaf(Form.CONSTANT, symbol_code(name), s.Quoted(name))

    def _members(self, at: Symbol) -> list[tuple[float, Family]]:
        """One object out of a list."""
        extremes = []
        for word in self.vocabulary.superlatives:
            key = self.vocabulary.perceptions[self.vocabulary.index[word.attribute]].parameters[0]
            if key.accepts(at.type):
                kinds = key.kinds & at.type.kinds or key.kinds or at.type.kinds
                items = hole(at._replace(role="list", type=a_list(*kinds)))
                if order := self._ordered(word, an_object(*kinds), items, at):
                    extremes.append((word.name, p.superlative(word.name, order)))
        items = hole(at._replace(role="list", type=a_list(*at.type.kinds)))
        return [(1, [("first", p.reduced(Reduction.FIRST, items))]), (0.3, extremes)]

    def _ask(self, word: Perception, at: Symbol) -> Piece:
        return p.ask(self.vocabulary, word, *self._arguments(word.parameters, at))

    def _arguments(self, types: Iterable[Type], at: Symbol) -> list[Piece]:
        return [
            hole(at._replace(role="list" if t.name == "list" else "value", type=t)) for t in types
        ]


_COUNT = hole(Symbol("count", UNKNOWN))


def _free_slot(at: Symbol) -> int:
    return len(at.variables) + at.selections


def _variables(at: Symbol) -> Iterator[tuple[str, Type, Piece]]:
    """Their tokens count outwards, so that a loop's body means the same inside another loop."""
    for slot, (name, type_) in enumerate(at.variables):
        yield f"${len(at.variables) - 1 - slot}", type_, leaf(Form.LOAD, slot, s.Name(name))


def _if(condition: s.Expression, body: s.Block, otherwise: s.Block = ()) -> s.If:
    match otherwise:
        case ():
            return s.If((s.Branch(condition, body),))
        case (s.If(branches),):
            return s.If((s.Branch(condition, body), *branches))
    return s.If((s.Branch(condition, body), s.Branch(None, otherwise)))
