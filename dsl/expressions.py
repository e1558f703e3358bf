"""Check the names and types in an expression, and lower it to the checked tree."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ..errors import closest
from . import syntax as s
from .scope import Definition, Scope, Value, Variable
from .source import ProgramError, Source, Span
from .tree import Form, Node, Operation, Reduction
from .types import CONDITION, MAX_NUMBER, NUMBER, ONE, UNKNOWN, Type, a_list, an_object, symbol_code
from .vocabulary import Action, Constant, Perception, Superlative, Vocabulary

MAX_SIZE = 500_000  # expressions and statements, once procedures are inlined
BUILTINS = ("all", "any", "count", "first", "last")

_SYNONYMS = {"len": "count", "exists": "any", "every": "all"}
_OPERATIONS = {
    "==": Operation.EQUAL,
    "!=": Operation.UNEQUAL,
    "<": Operation.LESS,
    "<=": Operation.AT_MOST,
    ">": Operation.GREATER,
    ">=": Operation.AT_LEAST,
    "+": Operation.ADD,
    "-": Operation.SUBTRACT,
}


class ExpressionChecker(ABC):
    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        self.source, self.vocabulary = source, vocabulary
        self.procedures: Mapping[str, Definition] = {}
        self.quoted_objects: list[s.Quoted] = []
        self._slots = {False: itertools.count(), True: itertools.count()}
        self._depth = self._size = 0

    @abstractmethod
    def inline(self, call: s.Call, scope: Scope, wanted: bool) -> Value:
        """A call of a procedure, for its value if that is `wanted`."""

    def error(self, at: s.Syntax, message: str, hint: str = "") -> ProgramError:
        return ProgramError(self.source, at.span, message, hint)

    def new_variable(self, type_: Type) -> Variable:
        return Variable(next(self._slots[type_.name == "list"]), type_)

    def claim(self, name: s.Name) -> str:
        """`name`, if it is free to be a variable or a parameter."""
        if name.text in (*BUILTINS, *self.vocabulary.words) or name.text in self.procedures:
            raise self.error(name, f"{name.text!r} already has a meaning", "choose another name")
        return name.text

    @contextmanager
    def nested(self, at: s.Syntax) -> Iterator[None]:
        if self._depth >= s.MAX_NESTING:
            raise self.error(at, f"with its calls, this is nested more than {s.MAX_NESTING} deep")
        if self._size >= MAX_SIZE:
            raise self.error(at, f"with its calls, the program has more than {MAX_SIZE:,} parts")
        self._depth, self._size = self._depth + 1, self._size + 1
        try:
            yield
        finally:
            self._depth -= 1

    def typed(self, expression: s.Expression, wanted: Type, user: str, scope: Scope) -> Value:
        value = self.value(expression, scope, wanted)
        self._require(expression, value.type, wanted, user)
        return value

    def value(self, expression: s.Expression, scope: Scope, wanted: Type = UNKNOWN) -> Value:
        """`wanted` only decides whether a quoted name is a symbol or an object."""
        span = expression.span
        with self.nested(expression):
            match expression:
                case s.Name(text) if text in scope.visible:
                    return scope.visible[text].load(span)
                case s.Name():
                    return self._call(s.Call(expression, span=span), scope)
                case s.Number(number):
                    if abs(number) > MAX_NUMBER:
                        raise self.error(expression, f"numbers go up to {MAX_NUMBER:,}")
                    return Value(Node(Form.CONSTANT, round(number * ONE), (), span), NUMBER)
                case s.Truth(truth):
                    return Value(Node(Form.CONSTANT, truth, (), span), CONDITION)
                case s.Quoted(text) if wanted.is_symbol:
                    return Value(Node(Form.CONSTANT, symbol_code(text), (), span), wanted)
                case s.Quoted():
                    self.quoted_objects.append(expression)
                    named = Node(Form.NAMED, len(self.quoted_objects) - 1, (), span)
                    return Value(named, an_object())
                case s.Call():
                    return self._call(expression, scope)
                case s.Not(operand):
                    return _negated(self.typed(operand, CONDITION, "'not'", scope).node)
                case s.Binary():
                    return self._binary(expression, scope)
                case s.Selection():
                    return self._selection(expression, scope)

    def arguments(self, call: s.Call, types: tuple[Type, ...], scope: Scope) -> tuple[Node, ...]:
        self.count_arguments(call, len(types))
        pairs = zip(call.arguments, types, strict=True)
        return tuple(self.typed(a, type_, call.function.text, scope).node for a, type_ in pairs)

    def count_arguments(self, call: s.Call, count: int, hint: str = "") -> None:
        if len(call.arguments) != count:
            takes = f"{count or 'no'} argument{'s' * (count != 1)}"
            word = self.vocabulary.words.get(call.function.text)
            message = f"{call.function.text} takes {takes}, not {len(call.arguments)}"
            raise self.error(call, message, hint or getattr(word, "doc", ""))

    def unknown(self, call: s.Call, scope: Scope) -> ProgramError:
        name = call.function
        if name.text in scope.visible:
            return self.error(name, f"{name.text!r} is a variable, and cannot be called")
        if name.text in scope.frame.locals:
            hint = "set it before the 'if' or the loop, or in every branch"
            return self.error(name, f"{name.text!r} may have no value here", hint)
        values = {*scope.visible, *(constant.name for constant in self.vocabulary.constants)}
        known = {*self.procedures, *BUILTINS, *self.vocabulary.words}
        known = known - values if call.arguments else known | values
        meant = _SYNONYMS.get(name.text) or closest(name.text, sorted(known))
        quoted = f'an object of the scene is named in quotes: "{name.text}"'
        hint = f"did you mean {meant!r}?" if meant else quoted * (not call.arguments)
        return self.error(name, f"unknown name {name.text!r}", hint)

    def _require(self, at: s.Expression, given: Type, wanted: Type, user: str) -> None:
        if not wanted.accepts(given):
            fixes = {"object": "first(...) takes one of them", "condition": "use any(...)"}
            hint = fixes.get(wanted.name, "") if given.name == "list" else ""
            raise self.error(at, f"{user} needs {wanted}, not {given}", hint)

    def _call(self, call: s.Call, scope: Scope) -> Value:
        name = call.function.text
        if name in self.procedures:
            return self.inline(call, scope, wanted=True)
        if name == "all":
            return self._all(call, scope)
        if name in BUILTINS:
            self.count_arguments(call, 1)
            return _reduced(self.typed(call.arguments[0], a_list(), name, scope), name, call.span)
        match word := self.vocabulary.words.get(name):
            case Constant():
                self.count_arguments(call, 0)
                return Value(Node(Form.CONSTANT, word.cell, (), call.span), word.type)
            case Perception():
                return self._perception(call, word, scope)
            case Superlative():
                self.count_arguments(call, 1)
                items = self.typed(call.arguments[0], a_list(), name, scope)
                key = s.Name(word.attribute, span=call.span)
                return _reduced(
                    self._sorted(items, key, word.descending, scope), "first", call.span
                )
            case Action():
                hint = "put it on a line of its own"
                raise self.error(call, f"{name} is an action, and gives no value", hint)
            case None:
                raise self.unknown(call, scope)

    def _perception(self, call: s.Call, word: Perception, scope: Scope) -> Value:
        types, given = word.parameters, list[Value]()
        if types and types[0].name == "object" and len(call.arguments) == len(types) - 1:
            if call.dotted or not scope.subject:
                self.count_arguments(call, len(types))
            else:
                given.append(scope.subject.load(call.span))
                self._require(call, given[0].type, types[0], word.name)
        self.count_arguments(call, len(types) - len(given))
        lists: list[tuple[Variable, Node]] = []
        for argument, wanted in zip(call.arguments, types[len(given) :], strict=True):
            value = self.value(argument, scope, wanted)
            if given and word.result == CONDITION and value.type.name == "list":
                # A relation to a list holds if it holds to any member: `block.on(pads)`.
                lists.append((self.new_variable(_member(value.type)), value.node))
                value = lists[-1][0].load(argument.span)
            self._require(argument, value.type, wanted, word.name)
            given.append(value)
        form = Form.ASK_LIST if word.result.name == "list" else Form.ASK
        node = Node(form, self.vocabulary.index[word.name], tuple(v.node for v in given), call.span)
        for member, items in lists:
            related = Node(Form.WHERE, member.slot, (items, node), call.span)
            node = Node(Form.REDUCE, Reduction.ANY, (related,), call.span)
        return Value(node, word.result)

    def _all(self, call: s.Call, scope: Scope) -> Value:
        self.count_arguments(call, 2, "as in all(blocks, inside(bins))")
        items, condition = call.arguments
        alias = items.alias if isinstance(items, s.Selection) else None
        failing = s.Selection(items, alias, s.Not(condition, span=condition.span), span=call.span)
        return _negated(_reduced(self._selection(failing, scope), "any", call.span).node)

    def _selection(self, selection: s.Selection, scope: Scope) -> Value:
        items = self.typed(selection.source, a_list(), "a selection", scope)
        if selection.condition:
            member, inner = self._looking_at(items, selection.alias, scope)
            test = self.typed(selection.condition, CONDITION, "'where'", inner).node
            node = Node(Form.WHERE, member.slot, (items.node, test), selection.span)
            items = Value(node, a_list(*items.type.kinds))
        if selection.key:
            return self._sorted(items, selection.key, selection.descending, scope, selection.alias)
        return items

    def _sorted(
        self,
        items: Value,
        key: s.Expression,
        descending: bool,
        scope: Scope,
        alias: s.Name | None = None,
    ) -> Value:
        member, inner = self._looking_at(items, alias, scope)
        rank = self.typed(key, NUMBER, "'by'", inner).node
        if descending:
            rank = Node(Form.BINARY, Operation.SUBTRACT, (Node(Form.CONSTANT), rank), key.span)
        node = Node(Form.SORT, member.slot, (items.node, rank), key.span)
        return Value(node, a_list(*items.type.kinds))

    def _looking_at(
        self, items: Value, alias: s.Name | None, scope: Scope
    ) -> tuple[Variable, Scope]:
        member = self.new_variable(_member(items.type))
        inner = scope.naming(self.claim(alias), member) if alias else scope
        return member, replace(inner, subject=member)

    def _binary(self, binary: s.Binary, scope: Scope) -> Value:
        operator, span, sides = binary.operator, binary.span, (binary.left, binary.right)
        if operator in ("in", "not in"):
            member = self._membership(binary, scope)
            return member if operator == "in" else _negated(member.node)
        if operator in ("==", "!="):
            operands = self._comparable(binary, scope)
        else:
            wanted = CONDITION if operator in ("and", "or") else NUMBER
            operands = tuple(self.typed(x, wanted, repr(operator), scope).node for x in sides)
        if operator in ("and", "or"):
            return Value(Node(Form[operator.upper()], 0, operands, span), CONDITION)
        result = NUMBER if operator in ("+", "-") else CONDITION
        return Value(Node(Form.BINARY, _OPERATIONS[operator], operands, span), result)

    def _comparable(self, binary: s.Binary, scope: Scope) -> tuple[Node, Node]:
        # A quoted name takes its type from the other side.
        sides = sorted((binary.left, binary.right), key=lambda side: isinstance(side, s.Quoted))
        one = self.value(sides[0], scope)
        other = self.value(sides[1], scope, one.type)
        if "list" in (one.type.name, other.type.name):
            raise self.error(binary, "a list cannot be compared", "use 'in', first() or count()")
        if not one.type.accepts(other.type):
            raise self.error(binary, f"{one.type} never equals {other.type}")
        return one.node, other.node

    def _membership(self, binary: s.Binary, scope: Scope) -> Value:
        one = self.typed(binary.left, an_object(), "'in'", scope)
        items = self.value(binary.right, scope)
        if not a_list(*one.type.kinds).accepts(items.type):
            relations = [p.name for p in self.vocabulary.perceptions if len(p.parameters) == 2]
            hint = f"'in' looks through a list; the relations are: {', '.join(relations)}"
            raise self.error(binary, f"{one.type} is never a member of {items.type}", hint)
        node = Node(Form.BINARY, Operation.MEMBER, (one.node, items.node), binary.span)
        return Value(node, CONDITION)


def _member(items: Type) -> Type:
    return an_object(*items.kinds)


def _negated(condition: Node) -> Value:
    return Value(Node(Form.NOT, 0, (condition,), condition.span), CONDITION)


def _reduced(items: Value, name: str, span: Span) -> Value:
    result = {"any": CONDITION, "count": NUMBER}.get(name) or _member(items.type)
    return Value(Node(Form.REDUCE, Reduction[name.upper()], (items.node,), span), result)
