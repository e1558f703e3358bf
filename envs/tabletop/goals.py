"""A goal: a program of `expect` statements, read as a count of what is still wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.program import Program
from ...dsl.source import ProgramError
from ...dsl.tree import Form, Node, Operation, Reduction
from ...dsl.types import from_cell, to_cell
from ...errors import InputError
from ...jit import jit
from ..custom.interpreter import Refused
from .twin import Twin
from .twin_rules import OWN_PERCEPTIONS, Cells, resume_in_twin
from .vocabulary import TABLETOP

_STEP_LIMIT = 1_000_000
_UNMET = Node(Form.EXPECT, 0, (Node(Form.CONSTANT, False),))


class Goal:
    """As a reward, it gives 1 less the number of violations: one for each block out of place."""

    def __init__(self, program: Program) -> None:
        if program.vocabulary.name != TABLETOP.name or all(
            n.form != Form.EXPECT for n in program.nodes
        ):
            example = "expect all(blocks where color == red, inside(bins))"
            raise InputError(f"{program.source.name}: a goal is a tabletop program like: {example}")
        if action := next((node for node in program.nodes if node.form == Form.ACT), None):
            hint = "to improve a program, give it with --from"
            raise ProgramError(program.source, action.span, "a goal may not act", hint)
        self.program = program
        self._graded = replace(program, nodes=_with_grades(program.nodes[0]).flatten())
        asked = (node.argument for node in program.nodes if node.form == Form.ASK)
        self._has_own_words = max(asked, default=0) >= OWN_PERCEPTIONS
        self._codes: dict[tuple[str, ...], Cells] = {}

    def __call__(self, twin: Twin) -> float:
        names = twin.scene.names if self.program.quoted_objects else ()
        if self._has_own_words:
            return 1.0 - self._violations_in_python(self._code(names), twin)
        return 1.0 - _violations(self._code(names), twin.state)

    def _violations_in_python(self, code: Cells, twin: Twin) -> int:
        memory, count = _started(code, len(twin.state)), 0
        while True:
            event, number, unmet = _count_on(code, memory, twin.state)
            count += unmet
            if event != Event.ASK:
                return count + (event != Event.END)
            word = self.program.vocabulary.perceptions[number]
            cells = (vm.argument(memory, index) for index in range(len(word.parameters)))
            try:
                answer = twin.ask(word, *map(from_cell, cells, word.parameters))
            except Refused:
                return count + 1
            for member in answer if isinstance(answer, list) else ():
                vm.answer_member(memory, member)
            if not isinstance(answer, list):
                vm.answer(memory, to_cell(answer, word.result))

    def _code(self, names: Sequence[str]) -> Cells:
        if (key := tuple(names)) not in self._codes:
            self._codes[key] = self._graded.bytecode(names)
        return self._codes[key]


def _with_grades(node: Node) -> Node:
    if node.form == Form.EXPECT:
        return _graded(node.children[0])
    return replace(node, children=tuple(map(_with_grades, node.children)))


def _graded(condition: Node) -> Node:
    """Statements that fail no `expect` if `condition` holds, and more the further off it is."""
    match condition:
        case Node(Form.AND, _, sides):
            return Node(Form.SEQUENCE, 0, tuple(map(_graded, sides)))
        case Node(Form.NOT, _, (Node(Form.NOT, _, (inner,)),)):
            return _graded(inner)
        case Node(Form.NOT, _, (Node(Form.REDUCE, Reduction.ANY, (Node(Form.WHERE) as wrong,)),)):
            items, test = wrong.children
            return Node(Form.FOR, wrong.argument, (items, _graded(Node(Form.NOT, 0, (test,)))))
        case Node(Form.BINARY, _, sides) if any(map(_is_count, sides)):
            gaps = (Node(Form.BINARY, Operation.SUBTRACT, pair) for pair in (sides, sides[::-1]))
            misses = (_UNMET, *(Node(Form.REPEAT, 0, (gap, _UNMET)) for gap in gaps))
            return Node(
                Form.IF, 0, (Node(Form.NOT, 0, (condition,)), Node(Form.SEQUENCE, 0, misses))
            )
    return Node(Form.EXPECT, 0, (condition,))


def _is_count(node: Node) -> bool:
    return (node.form, node.argument) == (Form.REDUCE, Reduction.COUNT)


@jit
def _violations(code: Cells, state: Cells) -> int:
    """A fault, such as `first` of no objects, is one more."""
    event, _, count = _count_on(code, _started(code, len(state)), state)
    return count + (event != Event.END)


@jit
def _started(code: Cells, rows: int) -> Cells:
    memory = np.empty(vm.memory_size(code, rows), np.int64)
    vm.start(code, memory, rows, _STEP_LIMIT, _STEP_LIMIT)
    return memory


@jit
def _count_on(code: Cells, memory: Cells, state: Cells) -> tuple[int, int, int]:
    """Up to the end, a fault or a user's word: the event, the word, and the unmet `expect`s."""
    members, count = np.empty(len(state), np.int64), 0
    while True:
        event, word = resume_in_twin(code, memory, state, members)
        if event != Event.EXPECT:
            return event, word, count
        count += vm.argument(memory, 0) == 0
