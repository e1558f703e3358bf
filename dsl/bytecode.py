"""The instruction set that the compiler writes and the VM runs.

Bytecode is an int64 array of rows (opcode, a, b, node), where `node` is the row of the checked
tree that the instruction came from. Row 0 is a header of sizes. The machine is a stack machine
whose variables and lists all have fixed places, so it never allocates.
"""

from enum import IntEnum

OPCODE, A, B, NODE = range(4)
SLOTS, LISTS, LOOPS, STACK = range(4)  # the header's columns; LOOPS counts the `while` loops


class Op(IntEnum):
    """The comments give the operands. Those up to NEXT take a jump's target as `a`."""

    JUMP = 0
    JUMP_UNLESS = 1
    LOOP = 2  # a jump back, which counts as a step
    COUNT_DOWN = 3  # slot
    NEXT = 4  # list: push its next member, or jump
    ACT = 5  # action, number of arguments
    ASK = 6  # perception, number of arguments
    ROUND = 7  # slot that counts the rounds, number of the loop
    EXPECT = 8
    END = 9
    PUSH = 10  # cell
    LOAD = 11  # slot
    STORE = 12  # slot
    CLEAR = 13  # slot
    NOT = 14
    BINARY = 15  # an `Operation`
    REDUCE = 16  # a `Reduction`
    ADDRESS = 17  # list
    COPY_LIST = 18  # list
    SET_KEY = 19  # list
    FILTER = 20  # list: keep the members whose key is true
    SORT = 21  # list: order the members by key
    NEW_LIST = 22  # list: empty it, and push its address


class Event(IntEnum):
    """Why the VM stopped. After the first four it can go on."""

    ACT = 0
    ASK = 1
    ROUND = 2  # a `while` loop's condition held, and its body is about to run
    EXPECT = 3  # the one argument says whether the expectation holds
    END = 4
    EMPTY_LIST = 5
    ROUND_LIMIT = 6
    STEP_LIMIT = 7
    OVERFLOW = 8
