"""The checked tree: a program with its names resolved and its procedures inlined.

Flattened to rows of (form, argument, number of children) in prefix order, it is the compiler's
input. A search can edit such rows directly, and compile and run them without leaving numba.
"""

from dataclasses import dataclass
from enum import IntEnum

from .source import NOWHERE, Span

FORM, ARGUMENT, ARITY = range(3)


class Form(IntEnum):
    """What a node does. The comments give its argument, then its children."""

    SEQUENCE = 0  # -; any number
    ACT = 1  # action index; its arguments
    ASK = 2  # perception index; its arguments
    ASK_LIST = 3  # index of a perception that gives a list; its arguments
    CONSTANT = 4  # the cell
    NAMED = 5  # index of an object, filled in when the scene is known
    LOAD = 6  # variable
    STORE = 7  # variable; value
    LOAD_LIST = 8  # list variable
    STORE_LIST = 9  # list variable; list
    NOT = 10  # -; condition
    AND = 11  # -; two conditions
    OR = 12  # -; two conditions
    BINARY = 13  # an `Operation`; two values
    REDUCE = 14  # a `Reduction`; list
    WHERE = 15  # variable for the element; list, condition
    SORT = 16  # variable for the element; list, key (stable, ascending)
    IF = 17  # -; condition, body
    IF_ELSE = 18  # -; condition, body, body
    WHILE = 19  # -; condition, body
    REPEAT = 20  # -; number, body
    FOR = 21  # variable for the element; list, body
    EXPECT = 22  # -; condition
    BLOCK = 23  # a label; body
    EXIT = 24  # the label of the enclosing BLOCK to leave


class Operation(IntEnum):
    EQUAL = 0
    UNEQUAL = 1
    LESS = 2
    AT_MOST = 3
    GREATER = 4
    AT_LEAST = 5
    ADD = 6
    SUBTRACT = 7
    MEMBER = 8


class Reduction(IntEnum):
    ANY = 0
    COUNT = 1
    FIRST = 2
    LAST = 3


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    form: Form
    argument: int = 0
    children: tuple["Node", ...] = ()
    span: Span = NOWHERE

    def flatten(self) -> list["Node"]:
        """This node and all below it, in prefix order."""
        nodes, pending = [], [self]
        while pending:
            nodes.append(pending.pop())
            pending += reversed(nodes[-1].children)
        return nodes
