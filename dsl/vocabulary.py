"""A domain's vocabulary: the typed words that its programs may use."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .types import Type

Function = Callable[..., Any]  # a user's: it takes the world, then the word's arguments


@dataclass(frozen=True)
class Need:
    """A yes-or-no perception, false when a run starts, that an action needs to be `value`."""

    fact: str
    value: bool
    otherwise: str  # what is the matter if it is not: "nothing is in hand"


@dataclass(frozen=True)
class Action:
    name: str
    parameters: tuple[Type, ...] = ()
    doc: str = ""
    needs: tuple[Need, ...] = ()
    makes: tuple[tuple[str, bool], ...] = ()  # facts, with their values after the action
    searched: bool = True  # whether random programs, and so a search from a reward, may use it
    function: Function | None = None  # None for a built-in word
    requires: Function | None = None  # whether the action may be done
    ensures: Function | None = None  # whether it did what it should


@dataclass(frozen=True)
class Perception:
    """A question to the world. One whose first parameter is an object is an attribute of it."""

    name: str
    parameters: tuple[Type, ...]
    result: Type
    doc: str = ""
    fixed: bool = False  # no action changes the answer
    function: Function | None = None  # None for a built-in word


@dataclass(frozen=True)
class Constant:
    name: str
    type: Type
    cell: int


@dataclass(frozen=True)
class Superlative:
    """A word such as `largest`: the first of a list, ordered by an attribute."""

    name: str
    attribute: str
    descending: bool


Word = Action | Perception | Constant | Superlative


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """The VM names an action or a perception by its index in `actions` or `perceptions`."""

    name: str
    actions: tuple[Action, ...]
    perceptions: tuple[Perception, ...]
    constants: tuple[Constant, ...] = ()
    superlatives: tuple[Superlative, ...] = ()
    round_limit: int = 1_000_000  # rounds of one `while` loop, before it counts as endless
    parts: tuple[Any, ...] = ()  # the users' `Words` that went into it
    words: Mapping[str, Word] = field(init=False, compare=False, repr=False)
    index: Mapping[str, int] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        words = (*self.actions, *self.perceptions, *self.constants, *self.superlatives)
        object.__setattr__(self, "words", {word.name: word for word in words})
        numbered = (*enumerate(self.actions), *enumerate(self.perceptions))
        object.__setattr__(self, "index", {word.name: index for index, word in numbered})
        if len(self.words) < len(words):
            raise ValueError(f"the vocabulary {self.name!r} has two words with one name")

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not self.parts:
            return super().__reduce_ex__(protocol)
        import cloudpickle  # workers need users' lambdas too, and what a notebook defines

        given = {name: x for name, x in vars(self).items() if name not in ("words", "index")}
        return _received, (cloudpickle.dumps(given),)


def _received(fields: bytes) -> Vocabulary:
    return Vocabulary(**pickle.loads(fields))
