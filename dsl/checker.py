"""Check a program's statements against a vocabulary, and lower it to the checked tree."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ..errors import suggest
from . import syntax as s
from .expressions import ExpressionChecker
from .facts import check_needs
from .imports import File
from .scope import Definition, Frame, Loop, Scope, Value, Variable
from .source import ProgramError, Source, Span
from .tree import Form, Node
from .types import CONDITION, NUMBER, UNKNOWN, a_list, an_object
from .vocabulary import Action, Vocabulary

Lowered = tuple[Node, Scope]


class Checker(ExpressionChecker):
    """The stepper and the editor extend `statement` and `value`, to see what is known where."""

    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        super().__init__(source, vocabulary)
        self.calling: list[Definition] = []
        self._labels = itertools.count()
        self._called: set[Definition] = set()
        self._globals: dict[str, Variable] = {}
        self._defined: dict[File, dict[str, Definition]] = {}

    def check(self, file: File) -> Node:
        """The checked tree, whose NAMED nodes index `quoted_objects`. Raises `ProgramError`."""
        self.procedures = self._definitions(file)
        main, body = Scope(Frame()), file.module.body
        tree, _ = self._block(tuple(x for x in body if not isinstance(x, s.Procedure)), main)
        used = len(self.quoted_objects)
        self._globals = main.frame.locals
        imported = {name.text: name for line in file.module.imports for name in line.names}
        for name, definition in self.procedures.items():
            if definition not in self._called:
                given = [self.new_variable(UNKNOWN) for _ in definition.procedure.parameters]
                self._enter(definition, given, imported.get(name, definition.procedure).span)
        del self.quoted_objects[used:]
        check_needs(tree, self.vocabulary, self.source)
        return tree

    def _definitions(self, file: File) -> dict[str, Definition]:
        """The procedures that `file` can call."""
        if file not in self._defined:
            known = self._defined[file] = {}
            with self._within(file.source, known):
                for line, other in zip(file.module.imports, file.imports, strict=True):
                    offered = self._offered(line, other)
                    for name in line.names:
                        if name.text not in offered:
                            message = f"{other.source.name} defines no procedure {name.text!r}"
                            hint = suggest(name.text, offered) if offered else ""
                            raise self.error(name, message, hint)
                        known[self.claim(name)] = offered[name.text]
                for statement in file.module.body:
                    if isinstance(statement, s.Procedure):
                        known[self.claim(statement.name)] = Definition(
                            statement, file.source, known
                        )
        return self._defined[file]

    def _offered(self, line: s.Import, file: File) -> dict[str, Definition]:
        if file.module.domain and (domain := file.module.domain.text) != self.vocabulary.name:
            message = f"{file.source.name} is for {domain}, not for {self.vocabulary.name}"
            raise self.error(line.path, message)
        try:
            known = self._definitions(file)
        except ProgramError as error:
            raise error.reached_from(self.source, line.path.span) from None
        return {name: one for name, one in known.items() if one.source is file.source}

    @contextmanager
    def _within(self, source: Source, procedures: Mapping[str, Definition]) -> Iterator[None]:
        outer = self.source, self.procedures
        self.source, self.procedures = source, procedures
        try:
            yield
        finally:
            self.source, self.procedures = outer

    def inline(self, call: s.Call, scope: Scope, wanted: bool) -> Value:
        name = call.function.text
        definition = self.procedures[name]
        procedure = definition.procedure
        if definition in self.calling:
            raise self.error(call, f"{name} calls itself", "use a 'while' loop instead")
        self.count_arguments(call, len(procedure.parameters))
        given = [self.value(argument, scope) for argument in call.arguments]
        parameters = [self.new_variable(value.type) for value in given]
        if not self.calling:
            self._globals = {n: v for n, v in scope.visible.items() if self._is_local(n, scope)}
        body, end = self._enter(definition, parameters, call.span, scope.may_act and not wanted)
        steps = [*(p.store(value.node) for p, value in zip(parameters, given, strict=True)), body]
        if not wanted:
            return Value(Node(Form.SEQUENCE, 0, tuple(steps), call.span), UNKNOWN)
        if end.reachable or end.frame.returns_nothing or not end.frame.result:
            raise self.error(call, f"{name} may end without returning a value")
        result = end.frame.result.load(call.span)
        return Value(Node(Form.SEQUENCE, 0, (*steps, result.node), call.span), result.type)

    def _is_local(self, name: str, scope: Scope) -> bool:
        return name in scope.visible and scope.visible[name] is scope.frame.locals.get(name)

    def _enter(
        self, definition: Definition, given: list[Variable], call: Span, may_act: bool = True
    ) -> Lowered:
        """An imported procedure sees only its own file, and its places lead from `call`."""
        source, quoted = definition.source, len(self.quoted_objects)
        if source is self.source:
            return self._body(definition, given, may_act)
        outer, self._globals = self._globals, {}
        try:
            with self._within(source, definition.neighbours):
                body, end = self._body(definition, given, may_act)
        except ProgramError as error:
            raise error.reached_from(self.source, call) from None
        finally:
            self._globals = outer
        self.quoted_objects[quoted:] = [
            replace(name, span=call.leading_to(source, name.span))
            for name in self.quoted_objects[quoted:]
        ]
        return _led_to(body, call, source), end

    def _body(self, definition: Definition, given: list[Variable], may_act: bool) -> Lowered:
        procedure = definition.procedure
        frame = Frame(procedure.name.text, next(self._labels))
        for name, variable in zip(procedure.parameters, given, strict=True):
            if frame.locals.setdefault(self.claim(name), variable) is not variable:
                raise self.error(name, f"two parameters are called {name.text!r}")
        self._called.add(definition)
        self.calling.append(definition)
        start = Scope(frame, self._globals | frame.locals, may_act=may_act)
        body, end = self._block(procedure.body, start)
        self.calling.pop()
        return Node(Form.BLOCK, frame.label, (body,), procedure.span), end

    def _block(self, block: s.Block, scope: Scope) -> Lowered:
        nodes = []
        for statement in block:
            with self.nested(statement):
                node, scope = self.statement(statement, scope)
            nodes.append(node)
        return Node(Form.SEQUENCE, 0, tuple(nodes)), scope

    def statement(self, statement: s.Statement, scope: Scope) -> Lowered:
        match statement:
            case s.Do(call):
                return self._do(call, scope), scope
            case s.Assign(name, expression):
                value = self.value(expression, scope)
                variable = self._holding(scope.frame.locals.get(self.claim(name)), value, statement)
                scope.frame.locals[name.text] = variable
                return variable.store(value.node), scope.naming(name.text, variable)
            case s.Expect(condition):
                test = self.typed(condition, CONDITION, "'expect'", scope).node
                return Node(Form.EXPECT, 0, (test,), statement.span), scope
            case s.Return():
                return self._return(statement, scope), replace(scope, reachable=False)
            case s.Keyword("pass"):
                return Node(Form.SEQUENCE), scope
            case s.Keyword():
                return self._leave_loop(statement, scope), replace(scope, reachable=False)
            case s.For():
                return self._for(statement, scope), scope
            case s.While(condition):
                test = self.typed(condition, CONDITION, "'while'", scope).node
                return self._loop(Form.WHILE, 0, test, statement, scope), scope
            case s.Repeat(times):
                count = self.typed(times, NUMBER, "'repeat'", scope).node
                if isinstance(times, s.Number) and (times.value < 0 or times.value % 1):
                    raise self.error(times, "'repeat' needs a whole number, 0 or more")
                return self._loop(Form.REPEAT, 0, count, statement, scope), scope
            case s.If():
                return self._if(statement, scope)
            case s.Procedure():
                raise self.error(statement, "a procedure is defined at the top level only")

    def _do(self, expression: s.Expression, scope: Scope) -> Node:
        call = expression
        if isinstance(call, s.Name) and call.text not in scope.visible:
            call = s.Call(call, span=call.span)
        if isinstance(call, s.Call):
            if call.function.text in self.procedures:
                return self.inline(call, scope, wanted=False).node
            if isinstance(action := self.vocabulary.words.get(call.function.text), Action):
                if not scope.may_act:
                    message = f"{scope.frame.name} is used for its value, so it may not act"
                    raise self.error(call, message)
                given = self.arguments(call, action.parameters, scope)
                return Node(Form.ACT, self.vocabulary.index[action.name], given, call.span)
        unused = self.value(expression, scope).type
        raise self.error(expression, f"this gives {unused}, and does nothing with it")

    def _holding(self, variable: Variable | None, value: Value, at: s.Syntax) -> Variable:
        """`variable`, or a new one, made able to hold `value` too."""
        if variable is None:
            return self.new_variable(value.type)
        if UNKNOWN not in (variable.type, value.type) and variable.type.name != value.type.name:
            raise self.error(at, f"this was {variable.type} before, and is {value.type} here")
        variable.type = variable.type.either(value.type)
        return variable

    def _return(self, statement: s.Return, scope: Scope) -> Node:
        frame = scope.frame
        if frame.name is None:
            raise self.error(statement, "'return' belongs in a procedure")
        leave = Node(Form.EXIT, frame.label, (), statement.span)
        if statement.value is None:
            frame.returns_nothing = True
            return leave
        value = self.value(statement.value, scope)
        frame.result = self._holding(frame.result, value, statement)
        return Node(Form.SEQUENCE, 0, (frame.result.store(value.node), leave))

    def _leave_loop(self, statement: s.Keyword, scope: Scope) -> Node:
        if scope.loop is None:
            raise self.error(statement, f"{statement.word!r} belongs in a loop")
        label = scope.loop.break_label if statement.word == "break" else scope.loop.continue_label
        scope.loop.exits.add(label)
        return Node(Form.EXIT, label, (), statement.span)

    def _for(self, loop: s.For, scope: Scope) -> Node:
        name, source = self.claim(loop.variable), loop.source
        if isinstance(source, s.Selection) and not source.alias and name not in scope.visible:
            source = replace(source, alias=loop.variable)
        items = self.typed(source, a_list(), "'for'", scope)
        member = self.new_variable(an_object(*items.type.kinds))
        outer = scope.frame.locals.get(name)
        scope.frame.locals[name] = member
        node = self._loop(Form.FOR, member.slot, items.node, loop, scope.naming(name, member))
        del scope.frame.locals[name]
        scope.frame.locals |= {name: outer} if outer else {}
        return node

    def _loop(
        self, form: Form, slot: int, head: Node, loop: s.For | s.While | s.Repeat, scope: Scope
    ) -> Node:
        labels = Loop(next(self._labels), next(self._labels))
        body, _ = self._block(loop.body, replace(scope, loop=labels))
        if labels.continue_label in labels.exits:
            body = Node(Form.BLOCK, labels.continue_label, (body,))
        node = Node(form, slot, (head, body), loop.span)
        if labels.break_label in labels.exits:
            node = Node(Form.BLOCK, labels.break_label, (node,))
        return node

    def _if(self, statement: s.If, scope: Scope) -> Lowered:
        guarded: list[Node] = []
        otherwise: list[Node] = []
        after = scope if statement.branches[-1].condition else replace(scope, reachable=False)
        for branch in statement.branches:
            test = branch.condition and self.typed(branch.condition, CONDITION, "'if'", scope)
            body, end = self._block(branch.body, scope)
            after = after.merged(end)
            if test:
                guarded.append(Node(Form.IF, 0, (test.node, body), branch.span))
            else:
                otherwise.append(body)
        if len(guarded) == 1:
            form = Form.IF_ELSE if otherwise else Form.IF
            return Node(form, 0, (*guarded[0].children, *otherwise), statement.span), after
        # Each branch jumps to the end, so that a long chain of elifs makes no deep tree.
        leave = Node(Form.EXIT, next(self._labels))
        chain = [
            replace(g, children=(g.children[0], Node(Form.SEQUENCE, 0, (g.children[1], leave))))
            for g in guarded
        ]
        whole = Node(Form.SEQUENCE, 0, (*chain, *otherwise))
        return Node(Form.BLOCK, leave.argument, (whole,), statement.span), after


def _led_to(node: Node, call: Span, source: Source) -> Node:
    children = tuple(_led_to(child, call, source) for child in node.children)
    span = call.leading_to(source, node.span) if node.span.line else call
    return Node(node.form, node.argument, children, span)
