"""Walk a run statement by statement, with breakpoints, under any driver that uses `Machine`.

The program is checked again with a mark before each statement: an `expect true` that no driver
sees, and that changes nothing about the run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..errors import ArmletError, InputError, suggest
from . import syntax as s
from . import vm
from .checker import Checker, Lowered
from .machine import Machine
from .parser import parse
from .program import Program
from .scope import Frame, Scope, Value, Variable
from .source import Place, ProgramError, Source
from .spelling import Speller
from .tree import Form, Node
from .types import CONDITION, UNKNOWN, Type
from .vocabulary import Perception, Vocabulary

Ask = Callable[[Perception, tuple[Any, ...]], Any]  # answers as `Machine.answer` wants
Stride = Literal["step", "next", "finish", "continue"]


@dataclass(frozen=True)
class Pause:
    """Just before a statement."""

    place: Place
    procedure: str | None
    callers: tuple[Place, ...]  # the calls that led here, the outermost first
    variables: dict[str, Variable]


class Stepper:
    """Run `program` as usual. It calls `on_pause`, which says how far to go before the next.

    `names` are those of the world's objects, `ask` answers from the world as it is, and
    `on_action` is told each action as it begins. `symbols` are those of the world that have no
    word, such as a scene's own colors.
    """

    def __init__(
        self,
        program: Program,
        names: Sequence[str],
        ask: Ask,
        on_pause: Callable[[Pause], Stride],
        on_action: Callable[[str], None] = lambda call: None,
        symbols: Sequence[str] = (),
    ) -> None:
        self._marker = _Marker(program.source, program.vocabulary)
        self.program = replace(Program.of(program.file, self._marker), observer=self._observe)
        self.breakpoints: dict[tuple[str, int], str] = {}  # a file and a line, to a condition
        self.stride: Stride = "step"
        self.latest: Pause | None = None  # the statement that the run has come to
        self._names, self._ask, self._on_pause, self._on_action = names, ask, on_pause, on_action
        self._speller = Speller(program, names, symbols)
        self._machine: Machine | None = None
        self._depth = 0

    def break_at(self, line: int, file: str | None = None, condition: str = "") -> tuple[str, int]:
        """Gives the file and the line of the statement: that line, or the next that has one."""
        names = [*self.program.files]
        ends = (name for name in names if not file or f"/{name}".endswith(f"/{file}"))
        if not (name := file if file in names else next(ends, None)):
            raise InputError(f"the program has no file {file!r}; {suggest(file or '', names)}")
        pauses = [x for x in self._marker.pauses if x.place.source.name == name]
        if not (later := [x for x in pauses if x.place.span.line >= line]):
            raise InputError(f"{name} has no statement on line {line} or after it")
        pause = min(later, key=lambda pause: pause.place.span.line)
        if condition:
            self._compiled(condition, pause, CONDITION)
        self.breakpoints[name, pause.place.span.line] = condition
        return name, pause.place.span.line

    def variables(self, pause: Pause) -> dict[str, str]:
        return {
            name: self._speller.value(x.type, self._read(x)) for name, x in pause.variables.items()
        }

    def evaluate(self, text: str, pause: Pause) -> str:
        """The value of an expression. Raises `InputError` or `JobError`; changes nothing."""
        program, result = self._compiled(text, pause, UNKNOWN)
        machine = Machine(program, self._names)
        for variable in pause.variables.values():
            vm.write_variable(machine.memory, *_address(variable), self._read(variable))
        while request := machine.resume():
            assert isinstance(request.word, Perception)
            machine.answer(self._ask(request.word, request.arguments))
        return self._speller.value(result.type, vm.read_variable(machine.memory, *_address(result)))

    def _observe(self, machine: Machine, row: int) -> None:
        self._machine = self._machine or machine
        if machine is not self._machine:
            return  # the driver is trying the program out on the side
        node = self.program.nodes[row]
        if node.form == Form.ACT:
            action = self.program.vocabulary.actions[node.argument]
            cells = [vm.argument(machine.memory, i) for i in range(len(action.parameters))]
            self._on_action(self._speller.call(action, cells))
        elif node.form == Form.EXPECT and node.argument:
            pause = self.latest = self._marker.pauses[node.argument - 1]
            if self._stops_at(pause):
                self.stride, self._depth = self._on_pause(pause), len(pause.callers)

    def _stops_at(self, pause: Pause) -> bool:
        deeper = len(pause.callers) - self._depth
        if {"step": True, "next": deeper <= 0, "finish": deeper < 0}.get(self.stride):
            return True
        condition = self.breakpoints.get((pause.place.source.name, pause.place.span.line))
        try:
            return condition == "" or bool(condition and self.evaluate(condition, pause) == "true")
        except ArmletError:
            return True  # where the person can see why

    def _compiled(self, text: str, pause: Pause, wanted: Type) -> tuple[Program, Variable]:
        """A program that leaves the value of `text` in a variable."""
        source = Source(f"expect {text}", "<expression>")
        checker = Checker(source, self.program.vocabulary)
        for variable in pause.variables.values():  # its own must not take their slots
            while checker.new_variable(variable.type).slot < variable.slot:
                pass
        match (module := parse(source)).body:
            case (s.Expect(expression),):
                scope = Scope(Frame(), pause.variables, may_act=False)
            case _:
                raise ProgramError(source, module.body[-1].span, "give one expression")
        value = checker.typed(expression, wanted, "a breakpoint", scope)
        result = checker.new_variable(value.type)
        # Storing a variable to itself makes room for it.
        kept = (x.store(x.load(expression.span).node) for x in pause.variables.values())
        nodes = Node(Form.SEQUENCE, 0, (*kept, result.store(value.node))).flatten()
        return Program(source, module, checker.vocabulary, nodes, checker.quoted_objects), result

    def _read(self, variable: Variable) -> list[int]:
        assert self._machine
        return vm.read_variable(self._machine.memory, *_address(variable))


class _Marker(Checker):
    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        super().__init__(source, vocabulary)
        self.pauses: list[Pause] = []
        self._callers: list[Place] = []

    def inline(self, call: s.Call, scope: Scope, wanted: bool) -> Value:
        self._callers.append(Place(self.source, call.span))
        value = super().inline(call, scope, wanted)
        self._callers.pop()
        return value

    def statement(self, statement: s.Statement, scope: Scope) -> Lowered:
        place = Place(self.source, statement.span)
        self.pauses.append(Pause(place, scope.frame.name, tuple(self._callers), scope.visible))
        mark = Node(Form.EXPECT, len(self.pauses), (Node(Form.CONSTANT, True),), statement.span)
        node, after = super().statement(statement, scope)
        return Node(Form.SEQUENCE, 0, (mark, node)), after


def _address(variable: Variable) -> tuple[int, bool]:
    return variable.slot, variable.type.name == "list"
