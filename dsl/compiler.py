"""Checked tree to bytecode. The compiler is itself compiled, so that a search can call it."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ..jit import jit, jit_inner
from .bytecode import LISTS, LOOPS, OPCODE, SLOTS, STACK, A, Op
from .tree import ARGUMENT, ARITY, FORM, Form

Cells = NDArray[np.int64]


class _Step(IntEnum):
    """In a template, what is not an instruction."""

    DONE = -1
    CHILD = -2
    CHILDREN = -3
    LABEL = -4


class _From(IntEnum):
    """Where an operand comes from."""

    ZERO = 0
    TRUE = 1
    ARGUMENT = 2
    ARITY = 3
    SLOT = 4  # a slot of the node's own
    LIST = 5  # a list of the node's own
    LOOP = 6  # the next loop number
    INSIDE = 7  # the node's two labels
    AFTER = 8
    BLOCK_END = 9  # the end of the enclosing BLOCK that the node's argument names


def _templates() -> Cells:
    """For each form, its steps as rows of (instruction or step, a, b)."""
    child, children = (_Step.CHILD,), (_Step.CHILDREN,)
    inside, after = (_Step.LABEL, _From.INSIDE), (_Step.LABEL, _From.AFTER)
    argument, own_list = _From.ARGUMENT, _From.LIST
    ask = (Op.ASK, argument, _From.ARITY)
    unless, otherwise = (Op.JUMP_UNLESS, _From.AFTER), (Op.JUMP_UNLESS, _From.INSIDE)
    skip, again = (Op.JUMP, _From.AFTER), (Op.LOOP, _From.INSIDE)
    each = [child, (Op.COPY_LIST, own_list), inside, (Op.NEXT, _From.AFTER, own_list)]
    each += [(Op.STORE, argument), child]
    keyed = [*each, (Op.SET_KEY, own_list), again, after]
    steps: dict[Form, list[tuple[int, ...]]] = {
        Form.SEQUENCE: [children],
        Form.ACT: [children, (Op.ACT, argument, _From.ARITY)],
        Form.ASK: [children, ask],
        Form.ASK_LIST: [(Op.NEW_LIST, own_list), children, ask],
        Form.CONSTANT: [(Op.PUSH, argument)],
        Form.NAMED: [(Op.PUSH, argument)],
        Form.LOAD: [(Op.LOAD, argument)],
        Form.STORE: [child, (Op.STORE, argument)],
        Form.LOAD_LIST: [(Op.ADDRESS, argument)],
        Form.STORE_LIST: [child, (Op.COPY_LIST, argument)],
        Form.NOT: [child, (Op.NOT,)],
        Form.AND: [child, otherwise, child, skip, inside, (Op.PUSH, _From.ZERO), after],
        Form.OR: [child, otherwise, (Op.PUSH, _From.TRUE), skip, inside, child, after],
        Form.BINARY: [children, (Op.BINARY, argument)],
        Form.REDUCE: [child, (Op.REDUCE, argument)],
        Form.WHERE: [*keyed, (Op.FILTER, own_list), (Op.ADDRESS, own_list)],
        Form.SORT: [*keyed, (Op.SORT, own_list), (Op.ADDRESS, own_list)],
        Form.IF: [child, unless, child, after],
        Form.IF_ELSE: [child, otherwise, child, skip, inside, child, after],
        Form.WHILE: [
            *[(Op.CLEAR, _From.SLOT), inside, child, unless],
            *[(Op.ROUND, _From.SLOT, _From.LOOP), child, again, after],
        ],
        Form.REPEAT: [
            *[child, (Op.STORE, _From.SLOT), inside],
            *[(Op.COUNT_DOWN, _From.AFTER, _From.SLOT), child, again, after],
        ],
        Form.FOR: [*each, again, after],
        Form.EXPECT: [child, (Op.EXPECT, _From.ZERO, _From.TRUE)],
        Form.BLOCK: [child, after],
        Form.EXIT: [(Op.JUMP, _From.BLOCK_END)],
    }
    table = np.zeros((len(Form), max(map(len, steps.values())) + 1, 3), np.int64)
    for form, template in steps.items():
        for row, step in enumerate([*template, (_Step.DONE,)]):
            table[form, row, : len(step)] = step
    return table


_TEMPLATES = _templates()
_INSTRUCTIONS = (_TEMPLATES[:, :, 0] >= 0).sum(axis=1, where=_TEMPLATES.any(axis=2))
_OWNS_SLOT = (_TEMPLATES[:, :, 1:] == _From.SLOT).any(axis=(1, 2)).astype(np.int64)
_OWNS_LIST = (_TEMPLATES[:, :, 1:] == _From.LIST).any(axis=(1, 2)).astype(np.int64)
_NODE, _STEP, _CHILDREN_LEFT, _SLOT, _LIST = range(5)  # a row of the stack of open nodes


@jit
def compile_tree(tree: Cells) -> Cells:
    """Bytecode for `tree`: int64 rows of (form, argument, number of children), in prefix order."""
    code = _empty_code(tree)
    labels = np.empty(2 * len(tree), np.int64)
    opened = np.empty((len(tree), 5), np.int64)
    free_slot, free_list, width = code[0, SLOTS], code[0, LISTS], code[0, STACK]
    length, depth, next_node, descend = 1, -1, 0, True
    while descend or depth >= 0:
        if descend:
            depth, form = depth + 1, tree[next_node, FORM]
            opened[depth, _NODE], opened[depth, _STEP] = next_node, 0
            opened[depth, _CHILDREN_LEFT] = tree[next_node, ARITY]
            opened[depth, _SLOT], opened[depth, _LIST] = free_slot, free_list
            free_slot, free_list = free_slot + _OWNS_SLOT[form], free_list + _OWNS_LIST[form]
            code[0, SLOTS] = max(code[0, SLOTS], free_slot)
            code[0, LISTS] = max(code[0, LISTS], free_list)
            code[0, STACK] = max(code[0, STACK], (depth + 1) * width)
            next_node += 1
        node, at = opened[depth, _NODE], opened[depth, _STEP]
        form = tree[node, FORM]
        step = _TEMPLATES[form, at, 0]
        more = step == _Step.CHILDREN and opened[depth, _CHILDREN_LEFT] > 0
        descend = more or step == _Step.CHILD
        opened[depth, _CHILDREN_LEFT] -= descend
        opened[depth, _STEP] += not more
        if step == _Step.DONE:
            # A list that the node gives stays reserved until its parent has used it.
            free_slot = opened[depth, _SLOT]
            free_list = opened[depth, _LIST] + (_OWNS_LIST[form] if form != Form.FOR else 0)
            depth -= 1
        elif step == _Step.LABEL:
            labels[_operand(_TEMPLATES[form, at, 1], tree, opened, depth, code)] = length
        elif step >= 0:
            a = _operand(_TEMPLATES[form, at, 1], tree, opened, depth, code)
            b = _operand(_TEMPLATES[form, at, 2], tree, opened, depth, code)
            code[length, 0], code[length, 1], code[length, 2], code[length, 3] = step, a, b, node
            length += 1
    code[length, OPCODE] = Op.END.value
    for row in range(1, length):
        if code[row, OPCODE] <= Op.NEXT:
            code[row, A] = labels[code[row, A]]
    return code


@jit
def _empty_code(tree: Cells) -> Cells:
    """Room for the code. Its header counts the variables, and the cells that a node may push."""
    length, slots, lists, width = 2, 0, 0, 1
    for row in range(len(tree)):
        form, argument = tree[row, FORM], tree[row, ARGUMENT]
        length += _INSTRUCTIONS[form]
        if form in (Form.STORE.value, Form.WHERE.value, Form.SORT.value, Form.FOR.value):
            slots = max(slots, argument + 1)
        elif form == Form.STORE_LIST:
            lists = max(lists, argument + 1)
        if form != Form.SEQUENCE:
            width = max(width, tree[row, ARITY] + 1)
    code = np.zeros((length, 4), np.int64)
    code[0, SLOTS], code[0, LISTS], code[0, STACK] = slots, lists, width
    return code


@jit_inner
def _operand(source: int, tree: Cells, opened: Cells, depth: int, code: Cells) -> int:
    node = opened[depth, _NODE]
    if source <= _From.TRUE:
        return source
    if source == _From.ARGUMENT:
        return tree[node, ARGUMENT]
    if source == _From.ARITY:
        return tree[node, ARITY]
    if source == _From.SLOT:
        return opened[depth, _SLOT]
    if source == _From.LIST:
        return opened[depth, _LIST]
    if source == _From.LOOP:
        code[0, LOOPS] += 1
        return code[0, LOOPS] - 1
    if source == _From.BLOCK_END:
        label = tree[node, ARGUMENT]
        while depth > 0 and (tree[node, FORM] != Form.BLOCK or tree[node, ARGUMENT] != label):
            depth -= 1
            node = opened[depth, _NODE]
    return 2 * node + (source != _From.INSIDE)
