"""The syntax tree. Two trees are equal if they differ only in layout and comments."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from .source import NOWHERE, Span

LANGUAGE_VERSION = 1
MAX_NESTING = 100


@dataclass(frozen=True)
class Syntax:
    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)

    def children(self) -> Iterator["Syntax"]:
        for value in vars(self).values():
            for part in value if type(value) is tuple else (value,):
                if isinstance(part, Syntax):
                    yield part

    def walk(self) -> Iterator["Syntax"]:
        """This node and all below it, in the order of the text."""
        yield self
        for child in self.children():
            yield from child.walk()


@dataclass(frozen=True)
class Name(Syntax):
    text: str


@dataclass(frozen=True)
class Number(Syntax):
    value: Decimal


@dataclass(frozen=True)
class Truth(Syntax):
    value: bool


@dataclass(frozen=True)
class Quoted(Syntax):
    """An object's name, or a symbol (such as a color) that the vocabulary has no word for."""

    text: str


@dataclass(frozen=True)
class Call(Syntax):
    """`on(block, pad)`. If `dotted`, the same call written `block.on(pad)`."""

    function: Name
    arguments: tuple["Expression", ...] = ()
    dotted: bool = False


@dataclass(frozen=True)
class Not(Syntax):
    operand: "Expression"


Operator = Literal["or", "and", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "+", "-"]


@dataclass(frozen=True)
class Binary(Syntax):
    left: "Expression"
    operator: Operator
    right: "Expression"


@dataclass(frozen=True)
class Selection(Syntax):
    """`source as alias where condition by key descending`."""

    source: "Expression"
    alias: Name | None = None
    condition: "Expression | None" = None
    key: "Expression | None" = None
    descending: bool = False


Expression = Name | Number | Truth | Quoted | Call | Not | Binary | Selection


@dataclass(frozen=True)
class Do(Syntax):
    """An action or a procedure, called for its effect."""

    call: Expression


@dataclass(frozen=True)
class Assign(Syntax):
    variable: Name
    value: Expression


@dataclass(frozen=True)
class Expect(Syntax):
    condition: Expression


@dataclass(frozen=True)
class Return(Syntax):
    value: Expression | None = None


@dataclass(frozen=True)
class Keyword(Syntax):
    word: Literal["break", "continue", "pass"]


# The span of a statement with a body covers its heading only, up to the colon.


@dataclass(frozen=True)
class For(Syntax):
    variable: Name
    source: Expression
    body: "Block"


@dataclass(frozen=True)
class While(Syntax):
    condition: Expression
    body: "Block"


@dataclass(frozen=True)
class Repeat(Syntax):
    times: Expression
    body: "Block"


@dataclass(frozen=True)
class Branch(Syntax):
    """An `if` or `elif` with its body, or an `else` if there is no condition."""

    condition: Expression | None
    body: "Block"


@dataclass(frozen=True)
class If(Syntax):
    branches: tuple[Branch, ...]


@dataclass(frozen=True)
class Procedure(Syntax):
    name: Name
    parameters: tuple[Name, ...]
    body: "Block"


Statement = Do | Assign | Expect | Return | Keyword | For | While | Repeat | If | Procedure
Block = tuple[Statement, ...]


@dataclass(frozen=True)
class Import(Syntax):
    """`from lib.moves import a, b`, or with a quoted path, `from "../moves.arm" import a, b`."""

    path: Name | Quoted
    names: tuple[Name, ...]


@dataclass(frozen=True)
class Comment:
    line: int
    column: int
    text: str  # with its "#"


@dataclass(frozen=True)
class Module(Syntax):
    body: Block
    domain: Name | None = None
    version: Number | None = None
    comments: tuple[Comment, ...] = field(default=(), compare=False, repr=False)
    imports: tuple[Import, ...] = ()
