"""A goal: a program of `expect` statements, read as a count of what is still wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.program import Program
from ...dsl.source import ProgramError
from ...dsl.tree import Form, Node, Operation, Reduction
from ...errors import InputError
from ...jit import jit
from .twin import Twin
from .twin_rules import Cells, resume_in_twin
from .vocabulary import TABLETOP

_STEP_LIMIT = 1_000_000
_UNMET = Node(Form.EXPECT, 0, (Node(Form.CONSTANT, False),))


class Goal:
    """As a reward, it gives 1 less the number of violations: one for each block out of place."""

    def __init__(self, program: Program) -> None:
        if program.vocabulary != TABLETOP or all(n.form != Form.EXPECT for n in program.nodes):
            example = "expect all(blocks where color == red, inside(bins))"
            raise InputError(f"{program.source.name}: a goal is a tabletop program like: {example}")
        if action := next((node for node in program.nodes if node.form == Form.ACT), None):
            hint = "to improve a program, give it with --from"
            raise ProgramError(program.source, action.span, "a goal may not act", hint)
        self.program = program
        self._graded = replace(program, nodes=_with_grades(program.nodes[0]).flatten())
        self._codes: dict[tuple[str, ...], Cells] = {}

    def __call__(self, twin: Twin) -> float:
        names = twin.scene.names if self.program.quoted_objects else ()
        return 1.0 - _violations(self._code(names), twin.state)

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
    memory = np.empty(vm.memory_size(code, len(state)), np.int64)
    members, count = np.empty(len(state), np.int64), 0
    vm.start(code, memory, len(state), _STEP_LIMIT, _STEP_LIMIT)
    while True:
        event, _ = resume_in_twin(code, memory, state, members)
        if event != Event.EXPECT:
            return count + (event != Event.END)
        count += vm.argument(memory, 0) == 0
