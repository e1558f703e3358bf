"""The resumable VM. A run's whole state is one int64 array, so a copy of it is a snapshot.

A driver calls `start`, then `resume` until the event is END or a fault. After ACT, ASK or EXPECT
it may read `argument`s. After ASK it must call `answer`, or for a list `answer_member` once for
each member. Compiled drivers and `machine.Machine` both work this way.
"""

import numpy as np
from numpy.typing import NDArray

from ..jit import jit_inner
from .bytecode import LISTS, NODE, OPCODE, SLOTS, STACK, A, B, Event, Op
from .tree import Operation, Reduction
from .types import MAX_NUMBER, ONE

Cells = NDArray[np.int64]

# Memory: these registers, then the slots, the lists and the stack.
_PC, _SP, _STEPS_LEFT, _ROUND_LIMIT, _FIRST_LIST, _CAPACITY, _FIRST_SLOT = range(7)
# A list: these two cells, then `capacity` members, then `capacity` keys.
_LENGTH, _CURSOR, _MEMBERS = range(3)


@jit_inner
def memory_size(code: Cells, capacity: int) -> int:
    """The cells that a run needs, in a world whose lists have at most `capacity` members."""
    lists = code[0, LISTS] * (_MEMBERS + 2 * capacity)
    return _FIRST_SLOT + code[0, SLOTS] + lists + code[0, STACK]


@jit_inner
def start(code: Cells, memory: Cells, capacity: int, step_limit: int, round_limit: int) -> None:
    """Begin a run. A step is a round of a loop or a selection; `round_limit` is per `while`."""
    memory[_PC] = 1
    memory[_SP] = memory_size(code, capacity) - code[0, STACK]
    memory[_STEPS_LEFT] = step_limit
    memory[_ROUND_LIMIT] = round_limit
    memory[_FIRST_LIST] = _FIRST_SLOT + code[0, SLOTS]
    memory[_CAPACITY] = capacity


@jit_inner
def argument(memory: Cells, index: int) -> int:
    return int(memory[memory[_SP] + index])


@jit_inner
def answer(memory: Cells, cell: int) -> None:
    memory[memory[_SP]] = cell
    memory[_SP] += 1


@jit_inner
def answer_member(memory: Cells, cell: int) -> None:
    items = memory[memory[_SP] - 1]
    if memory[items + _LENGTH] < memory[_CAPACITY]:
        memory[items + _MEMBERS + memory[items + _LENGTH]] = cell
        memory[items + _LENGTH] += 1


@jit_inner
def current_node(code: Cells, memory: Cells) -> int:
    """The row of the checked tree at which `resume` last stopped."""
    return code[memory[_PC] - 1, NODE]


def read_variable(memory: Cells, slot: int, is_list: bool) -> list[int]:
    """A list's members, or the one cell of any other variable."""
    if not is_list:
        return [int(memory[_FIRST_SLOT + slot])]
    items = _address(memory, slot)
    return memory[items + _MEMBERS :][: memory[items + _LENGTH]].tolist()


def write_variable(memory: Cells, slot: int, is_list: bool, cells: list[int]) -> None:
    if is_list:
        items = _address(memory, slot)
        memory[items + _LENGTH] = len(cells)
        memory[items + _MEMBERS :][: len(cells)] = cells
    else:
        memory[_FIRST_SLOT + slot] = cells[0]


@jit_inner
def resume(code: Cells, memory: Cells) -> tuple[int, int]:
    """Run on to the next `Event`. Gives it, with the number of its action, perception or loop."""
    pc, sp = memory[_PC], memory[_SP]
    while True:
        op, a, b = code[pc, OPCODE], code[pc, A], code[pc, B]
        pc += 1
        if op == Op.ACT:
            return _stop(memory, pc, sp - b, Event.ACT.value, a)
        elif op == Op.ASK:
            return _stop(memory, pc, sp - b, Event.ASK.value, a)
        elif op == Op.JUMP_UNLESS:
            sp -= 1
            pc = pc if memory[sp] else a
        elif op == Op.JUMP:
            pc = a
        elif op == Op.LOOP:
            memory[_STEPS_LEFT] -= 1
            if memory[_STEPS_LEFT] < 0:
                return _stop(memory, pc, sp, Event.STEP_LIMIT.value, 0)
            pc = a
        elif op == Op.ROUND:
            memory[_FIRST_SLOT + a] += 1
            endless = memory[_FIRST_SLOT + a] > memory[_ROUND_LIMIT]
            return _stop(
                memory, pc, sp, Event.ROUND_LIMIT.value if endless else Event.ROUND.value, b
            )
        elif op == Op.COUNT_DOWN:
            memory[_FIRST_SLOT + b] -= ONE
            pc = a if memory[_FIRST_SLOT + b] < 0 else pc
        elif op == Op.NOT:
            memory[sp - 1] = memory[sp - 1] == 0
        elif op == Op.PUSH:
            memory[sp] = a
            sp += 1
        elif op == Op.LOAD:
            memory[sp] = memory[_FIRST_SLOT + a]
            sp += 1
        elif op == Op.STORE:
            sp -= 1
            memory[_FIRST_SLOT + a] = memory[sp]
        elif op == Op.CLEAR:
            memory[_FIRST_SLOT + a] = 0
        elif op == Op.BINARY:
            sp -= 1
            memory[sp - 1] = _binary(memory, a, memory[sp - 1], memory[sp])
            if abs(memory[sp - 1]) > MAX_NUMBER * ONE:
                return _stop(memory, pc, sp, Event.OVERFLOW.value, 0)
        elif op == Op.REDUCE:
            if a >= Reduction.FIRST and memory[memory[sp - 1] + _LENGTH] == 0:
                return _stop(memory, pc, sp, Event.EMPTY_LIST.value, 0)
            memory[sp - 1] = _reduce(memory, a, memory[sp - 1])
        elif op == Op.NEXT:
            items = _address(memory, b)
            if memory[items + _CURSOR] < memory[items + _LENGTH]:
                memory[sp] = memory[items + _MEMBERS + memory[items + _CURSOR]]
                memory[items + _CURSOR] += 1
                sp += 1
            else:
                pc = a
        elif op == Op.EXPECT:
            return _stop(memory, pc, sp - 1, Event.EXPECT.value, 0)
        elif op == Op.END:
            return _stop(memory, pc - 1, sp, Event.END.value, 0)
        else:
            sp = _list_operation(memory, op, _address(memory, a), sp)


@jit_inner
def _stop(memory: Cells, pc: int, sp: int, event: int, number: int) -> tuple[int, int]:
    memory[_PC], memory[_SP] = pc, sp
    return event, number


@jit_inner
def _address(memory: Cells, number: int) -> int:
    return memory[_FIRST_LIST] + number * (_MEMBERS + 2 * memory[_CAPACITY])


@jit_inner
def _binary(memory: Cells, operation: int, left: int, right: int) -> int:
    if operation == Operation.EQUAL:
        return int(left == right)
    if operation == Operation.UNEQUAL:
        return int(left != right)
    if operation == Operation.LESS:
        return int(left < right)
    if operation == Operation.AT_MOST:
        return int(left <= right)
    if operation == Operation.GREATER:
        return int(left > right)
    if operation == Operation.AT_LEAST:
        return int(left >= right)
    if operation == Operation.ADD:
        return left + right
    if operation == Operation.SUBTRACT:
        return left - right
    found = 0
    for index in range(memory[right + _LENGTH]):
        found |= memory[right + _MEMBERS + index] == left
    return found


@jit_inner
def _reduce(memory: Cells, reduction: int, items: int) -> int:
    length = memory[items + _LENGTH]
    if reduction == Reduction.ANY:
        return int(length > 0)
    if reduction == Reduction.COUNT:
        return length * ONE
    return memory[items + _MEMBERS + (0 if reduction == Reduction.FIRST else length - 1)]


@jit_inner
def _list_operation(memory: Cells, op: int, items: int, sp: int) -> int:
    """Gives the new stack pointer."""
    members = items + _MEMBERS
    keys = members + memory[_CAPACITY]
    if op in (Op.ADDRESS.value, Op.NEW_LIST.value):
        if op == Op.NEW_LIST:
            memory[items + _LENGTH] = 0
        memory[sp] = items
        return sp + 1
    if op == Op.COPY_LIST:
        original = memory[sp - 1]
        for index in range(_MEMBERS + memory[original + _LENGTH]):
            memory[items + index] = memory[original + index]
        memory[items + _CURSOR] = 0
        return sp - 1
    if op == Op.SET_KEY:
        memory[keys + memory[items + _CURSOR] - 1] = memory[sp - 1]
        return sp - 1
    if op == Op.FILTER:
        kept = 0
        for index in range(memory[items + _LENGTH]):
            memory[members + kept] = memory[members + index]
            kept += memory[keys + index] != 0
        memory[items + _LENGTH] = kept
        return sp
    for index in range(1, memory[items + _LENGTH]):  # insertion sort: stable, and in place
        member, key, hole = memory[members + index], memory[keys + index], index
        while hole > 0 and memory[keys + hole - 1] > key:
            memory[members + hole] = memory[members + hole - 1]
            memory[keys + hole] = memory[keys + hole - 1]
            hole -= 1
        memory[members + hole], memory[keys + hole] = member, key
    return sp
