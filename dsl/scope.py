"""What the checker knows at one point of a program."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .source import Source, Span
from .syntax import Procedure
from .tree import Form, Node
from .types import Type


class Value(NamedTuple):
    node: Node
    type: Type


@dataclass
class Variable:
    slot: int
    type: Type

    def load(self, span: Span) -> Value:
        form = Form.LOAD_LIST if self.type.name == "list" else Form.LOAD
        return Value(Node(form, self.slot, (), span), self.type)

    def store(self, value: Node) -> Node:
        form = Form.STORE_LIST if self.type.name == "list" else Form.STORE
        return Node(form, self.slot, (value,), value.span)


@dataclass(frozen=True, eq=False)
class Definition:
    """A procedure, with the file that it is in and the procedures that it can call there."""

    procedure: Procedure
    source: Source
    neighbours: Mapping[str, "Definition"]


@dataclass
class Frame:
    """One inlined call of a procedure, or the main program."""

    name: str | None = None
    label: int = 0
    locals: dict[str, Variable] = field(default_factory=dict)
    result: Variable | None = None
    returns_nothing: bool = False


@dataclass
class Loop:
    break_label: int
    continue_label: int
    exits: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Scope:
    frame: Frame
    visible: dict[str, Variable] = field(default_factory=dict)  # those that surely have a value
    subject: Variable | None = None  # the object that a `where` or a `by` is looking at
    loop: Loop | None = None
    may_act: bool = True
    reachable: bool = True

    def naming(self, name: str, variable: Variable) -> "Scope":
        return replace(self, visible=self.visible | {name: variable})

    def merged(self, other: "Scope") -> "Scope":
        """The scope after two branches meet."""
        if not (self.reachable and other.reachable):
            return self if self.reachable else other
        both = {name: v for name, v in self.visible.items() if other.visible.get(name) is v}
        return replace(self, visible=both)
