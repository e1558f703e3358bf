"""The expressions that the search enumerates, and what each part costs.

A term stands for a list of objects or for one object. A test picks out objects. Costs are in
bits: they are the prior that decides which of two fitting programs a person more likely meant.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, lru_cache
from typing import Literal

from ...dsl.syntax import Operator
from ...dsl.vocabulary import Perception, Superlative
from ...envs.tabletop.vocabulary import TABLETOP
from .traces import Episodes


@dataclass(frozen=True, slots=True)
class Compare:
    """x.attribute OP y.attribute, or with no attribute, x OP y."""

    attribute: str | None
    operator: Operator


@dataclass(frozen=True, slots=True)
class Relate:
    """x.word(y), or if `flipped`, y.word(x)."""

    word: str
    flipped: bool = False


Role = tuple[Compare | Relate, ...]  # all of these hold between x and y


@dataclass(frozen=True, slots=True)
class Has:
    """x.attribute OP value, for a color's name or a number of metres."""

    attribute: str
    operator: Operator
    value: str | float


@dataclass(frozen=True, slots=True)
class Is:
    """x.word, for a yes-or-no attribute."""

    word: str


@dataclass(frozen=True, slots=True)
class Related:
    """The role holds between x and some member of `other`."""

    role: Role
    other: "Term"


@dataclass(frozen=True, slots=True)
class Negated:
    test: "Test"


@dataclass(frozen=True, slots=True)
class Either:
    one: "Test"
    other: "Test"


@dataclass(frozen=True, slots=True)
class Both:
    one: "Test"
    other: "Test"


Test = Has | Is | Related | Negated | Either | Both


@dataclass(frozen=True, slots=True)
class Where:
    """The members of `blocks`, `bins` or `pads` that pass all the tests."""

    kind: str
    tests: tuple[Test, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """One object, from `first`, from a superlative of a list, or from `top` or `bottom`."""

    word: str
    of: "Term"


@dataclass(frozen=True, slots=True)
class Given:
    """The table, the block being moved, or the object that the enclosing loop has come to."""

    role: Literal["table", "block", "outer"]
    kind: str = field(default="blocks", compare=False)


@dataclass(frozen=True, slots=True)
class Saved:
    """A variable: the value that `term` had when the episodes stood at `moment`."""

    term: "Term"
    moment: Episodes = field(repr=False)


Term = Where | Choice | Given | Saved


@dataclass(frozen=True, slots=True)
class Exists:
    term: Term


@dataclass(frozen=True, slots=True)
class Passes:
    subject: Term
    tests: tuple[Test, ...]


Condition = Exists | Passes

TABLE_TERM, BLOCK = Given("table", "table"), Given("block")
IDENTITY: Role = (Compare(None, "=="),)
LOOSE = Both(Is("clear"), Related((Relate("on"),), TABLE_TERM))  # one idea, though two tests
STACKED = Related((Relate("on"),), Where("blocks"))

KIND_COST = {"blocks": 1, "bins": 1, "pads": 1}
GIVEN_COST = {"block": 1, "outer": 1, "table": 2}
CLAUSE_COST = 2  # each test of a `where`
COLOR_COST = 3
CLEAR_COST = 3
STACKED_COST = 3
LOOSE_COST = 5
THRESHOLD_COST = 7
NOT_COST = 1
OR_COST = 2
ANY_COST = 1  # comparing with any member of a list, rather than with one object
ANY_SELECTED_COST = 3  # the same, if the list has a `where` of its own
SAVED_COST = 2
REUSE_COST = 1  # a term or a test that the previous statement has too
CHOICE_COST = {"first": 0, "largest": 3, "smallest": 3, "highest": 4, "lowest": 4}
END_COST = {"top": 3, "bottom": 4}
OPEN_CHOICE_COST = 4  # `first` of several, with nothing to say which

_SAME_COLOR, _OTHER_COLOR = Compare("color", "=="), Compare("color", "!=")
ROLE_COST: dict[Role, int] = {
    (Relate("inside"),): 2,
    (Relate("above"),): 2,  # before `on`: where they agree, it also fits taller stacks
    (Relate("on"),): 2,
    (_SAME_COLOR,): 2,
    IDENTITY: 1,
    (Compare("size", "<"),): 3,
    (Compare("size", ">"),): 3,
    (Relate("below"),): 3,
    (Compare("size", "=="),): 4,
    (Relate("on", flipped=True),): 4,
    (Relate("inside", flipped=True),): 4,
    (Compare("bottom", "=="),): 5,
}
# Two conditions on one other object: "on a pad of its own color".
PAIRED_ROLE_COST: dict[Role, int] = {
    (color, other): ROLE_COST.get((other,), 4) + extra
    for color, extra in ((_SAME_COLOR, 2), (_OTHER_COLOR, 4))
    for other in (
        *(Relate(word) for word in ("on", "inside", "above")),
        *(Relate(word, flipped=True) for word in ("on", "inside")),
        *(Compare("size", "<"), Compare("size", ">"), Compare(None, "!=")),
    )
}


def kind_of(term: Term) -> str:
    match term:
        case Choice(word, of):
            return "blocks" if word in END_COST else kind_of(of)
        case Saved(inner):
            return kind_of(inner)
    return term.kind


def is_list(term: Term) -> bool:
    return isinstance(term.term if isinstance(term, Saved) else term, Where)


def parts(node: object) -> Iterator[object]:
    """`node` and all the terms, tests and statements within it, outermost first."""
    pending = [node]
    while pending:
        if isinstance(part := pending.pop(), tuple):
            pending += reversed(part)
        elif names := _shown_fields(type(part)):
            yield part
            pending += [getattr(part, name) for name in names]


@cache
def _shown_fields(kind: type) -> list[str]:
    return (
        [entry.name for entry in reversed(fields(kind)) if entry.repr] if is_dataclass(kind) else []
    )


def mentions(node: object, kind: type) -> bool:
    return any(isinstance(part, kind) for part in parts(node))


@lru_cache(maxsize=100_000)
def is_fixed(term: Term) -> bool:
    """Whether no move can change what `term` gives."""
    for part in parts(term):
        name = getattr(part, "word", None) or getattr(part, "attribute", None) or "first"
        if (word := TABLETOP.words.get(name)) is None and name != "first":
            return False  # a user's word, which may change
        word = TABLETOP.words[word.attribute] if isinstance(word, Superlative) else word
        if isinstance(word, Perception) and not word.fixed:
            return False
    return True
