"""The language's checker, made to go on after a mistake and to note the type of each variable."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace

from ..dsl import syntax as s
from ..dsl.checker import Checker, Lowered
from ..dsl.imports import File
from ..dsl.scope import Scope, Value
from ..dsl.source import ProgramError, Source, Span
from ..dsl.tree import Form, Node
from ..dsl.types import UNKNOWN, Type
from ..dsl.vocabulary import Vocabulary

_ANYTHING = Value(Node(Form.CONSTANT), UNKNOWN)  # which leads to no further mistake


class Findings(Checker):
    """`excused` names are defined in text that could not be read, and so are not unknown.

    It leaves no cycles, which would keep each version of a document until a long collection: a
    copy of an error has no traceback, and procedures forget each other at the end.
    """

    def __init__(self, file: File, vocabulary: Vocabulary, excused: Collection[str] | None) -> None:
        super().__init__(file.source, vocabulary)
        self.mistakes: dict[Span, ProgramError] = {}
        self.types: dict[tuple[int, int], Type] = {}  # by line and column, counted from 0
        self.tree: Node | None = None
        self._own: Source = file.source
        self._excused, self._stumbles = excused or (), 0
        try:
            self.tree = self.check(file)
        except ProgramError as error:
            # What is in hand is not known once an action has been left out.
            if not (self._stumbles or excused is not None) or "cannot run" not in error.message:
                self.mistakes.setdefault(error.span, copy(error))
        for procedures in self._defined.values():
            procedures.clear()

    def statement(self, statement: s.Statement, scope: Scope) -> Lowered:
        depth, stumbles = len(self.calling), self._stumbles
        try:
            node, after = super().statement(statement, scope)
        except ProgramError as error:
            self._recover(error, depth, follows=self._stumbles > stumbles)
            returns = isinstance(statement, s.Return)
            return Node(Form.SEQUENCE), replace(scope, reachable=scope.reachable and not returns)
        if isinstance(statement, s.Assign):
            self._note(statement.variable, after.visible[statement.variable.text].type)
        return node, after

    def typed(self, expression: s.Expression, wanted: Type, user: str, scope: Scope) -> Value:
        try:
            return super().typed(expression, wanted, user, scope)
        except ProgramError as error:
            return self._recover(error, len(self.calling))

    def value(self, expression: s.Expression, scope: Scope, wanted: Type = UNKNOWN) -> Value:
        depth, stumbles = len(self.calling), self._stumbles
        try:
            value = super().value(expression, scope, wanted)
        except ProgramError as error:
            name = expression.function if isinstance(expression, s.Call) else expression
            excused = isinstance(name, s.Name) and name.text in self._excused
            follows = self._stumbles > stumbles or (excused and error.span == name.span)
            return self._recover(error, depth, follows)
        if isinstance(expression, s.Name):
            self._note(expression, value.type)
        return value

    def _recover(self, error: ProgramError, depth: int, follows: bool = False) -> Value:
        """A mistake that `follows` from another is not worth a message."""
        if self.source is not self._own:
            raise error  # the call that led to this other file gets it
        del self.calling[depth:]
        self._stumbles += 1
        if not follows:
            self.mistakes.setdefault(error.span, copy(error))
        return _ANYTHING

    def _note(self, name: s.Name, type_: Type) -> None:
        if self.source is self._own and type_ != UNKNOWN:
            self.types[name.span.line - 1, name.span.column - 1] = type_
