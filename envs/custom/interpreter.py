"""Call a user's words with the VM's arguments, and hold them to what they declare."""

import math
from collections.abc import Generator, Iterable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from ...dsl.types import CONDITION, MAX_NUMBER, NUMBER, Type, symbol_code
from ...dsl.vocabulary import Action, Function, Perception, Vocabulary
from ...dsl.words import kind_of, mistake, place_of
from ...errors import InputError, JobError
from ...references import described
from .domain import Domain, World

Word = Action | Perception


class Refused(JobError):
    """Raise it in a word to say that the program should not have asked for that here."""


class WordFault(JobError):
    """A word raised an error, or broke what it declares."""

    def __init__(self, word: str, reason: str) -> None:
        super().__init__(word, reason)
        self.word, self.reason = word, reason

    def __str__(self) -> str:
        return f"{self.word} {self.reason}"


class Missed(WordFault):
    """An action ended without doing what it ensures."""


def domain_of(vocabulary: Vocabulary) -> Domain | None:
    """None for the tabletop and for Karel."""
    return next((part for part in vocabulary.parts if isinstance(part, Domain)), None)


class Interpreter:
    """Arguments and answers are as `Machine` has them: objects by index, symbols by code."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        if not (domain := domain_of(vocabulary)):
            raise InputError(f"{vocabulary.name} is not a domain made with armlet.Domain")
        self.vocabulary, self.domain = vocabulary, domain
        self._hints = {name: x for part in vocabulary.parts for name, x in part.hints.items()}
        self._symbols = {name: x for part in vocabulary.parts for name, x in part.symbols.items()}
        for word in (*vocabulary.actions, *vocabulary.perceptions):
            types = (*word.parameters, getattr(word, "result", NUMBER))
            if "objects" not in domain.hooks and {x.name for x in types} & {"object", "list"}:
                assert word.function
                raise mistake(word.function, "it deals in objects: list them with @domain.objects")

    def ask(self, world: World, word: Perception, arguments: Sequence[Any]) -> Any:
        assert word.function
        given = self._given(world, word, arguments)
        try:
            answer = word.function(world, *given)
            answer = list(answer) if word.result.name == "list" and _is_many(answer) else answer
        except Refused:
            raise
        except Exception as error:
            raise WordFault(word.name, f"raised {described(error)}") from error
        if (encoded := self._encoded(world, word.result, answer)) is None:
            raise WordFault(word.name, self._misfit(word, answer))
        return encoded

    def moves(
        self, world: World, word: Action, arguments: Sequence[Any]
    ) -> Generator[Any, None, World]:
        """Do an action, yielding the moves that an environment must make. Gives the world."""
        assert word.function
        given, count = self._given(world, word, arguments), len(self.domain.objects_in(world))
        try:
            if word.requires and not word.requires(world, *given):
                raise Refused(f"it requires {_promise(word.requires)}")
            world = yield from self.domain.moves(world, word.function(world, *given))
            if len(self.domain.objects_in(world)) != count:
                remedy = "keep each in the list, and mark one that is gone"
                raise WordFault(word.name, f"changed the number of objects; {remedy}")
            ensures = None if self.domain.cut_short(world) else word.ensures
            if ensures and not ensures(world, *self._given(world, word, arguments)):
                raise Missed(word.name, f"did not ensure {_promise(ensures)}")
        except (InputError, Refused, WordFault):
            raise
        except Exception as error:
            raise WordFault(word.name, f"raised {described(error)}") from error
        return world

    def act(self, world: World, word: Action, arguments: Sequence[Any]) -> World:
        """Do an action in the domain's own environment, if it has one."""
        return self.domain.carry_out(world, self.moves(world, word, arguments))

    def spelled(self, world: World, word: Word, arguments: Sequence[Any]) -> str:
        """The call, with its arguments' names."""
        names = self.domain.names_in(world) if arguments else []
        shown = (
            names[cell] if type_.name == "object" else self._value(type_, None, cell)
            for type_, cell in zip(word.parameters, arguments, strict=True)
        )
        texts = (
            x.name.lower() if isinstance(x, Enum) else str(x).removesuffix(".0") for x in shown
        )
        return f"{word.name}({', '.join(texts)})"

    def _given(self, world: World, word: Word, arguments: Sequence[Any]) -> list[Any]:
        if not arguments:
            return []
        given, things = [], self.domain.objects_in(world)
        for type_, hint, cell in zip(word.parameters, self._hints[word.name], arguments):  # noqa: B905
            if type_.name != "object":
                given.append(self._value(type_, hint, cell))
            elif _is_of(things[cell], type_):
                given.append(things[cell])
            else:
                raise Refused(f"it needs {type_}, and {self.domain.names_in(world)[cell]} is not")
        return given

    def _value(self, type_: Type, hint: Any, cell: Any) -> Any:
        if type_.is_symbol:
            if cell not in (members := self._symbols[type_.name]):
                known = ", ".join(member.name.lower() for member in members.values())
                raise Refused(f"it needs one of: {known}")
            return members[cell]
        if hint is int and cell != int(cell):
            raise Refused(f"it needs a whole number, not {cell:g}")
        return int(cell) if hint is int else cell

    def _encoded(self, world: World, type_: Type, answer: Any) -> Any:
        """None if `answer` is not of that type."""
        if type_ == CONDITION:
            return bool(answer) if isinstance(answer, bool | np.bool_) else None
        if type_ == NUMBER:
            is_number = isinstance(answer, int | float | np.integer | np.floating)
            fits = is_number and math.isfinite(answer) and abs(answer) <= MAX_NUMBER
            return float(answer) if fits else None
        if type_.is_symbol:
            fits = isinstance(answer, Enum) and answer in self._symbols[type_.name].values()
            return symbol_code(answer.name) if fits else None
        things = self.domain.objects_in(world)
        if type_.name == "object":
            return _index(answer, things) if _is_of(answer, type_) else None
        if not isinstance(answer, list) or len(answer) > len(things):
            return None
        found = [_index(thing, things) if _is_of(thing, type_) else None for thing in answer]
        return None if None in found else found

    def _misfit(self, word: Perception, answer: Any) -> str:
        among = " from @domain.objects" * (word.result.name in ("object", "list"))
        wanted = "a bool" if word.result == CONDITION else f"{word.result}{among}"
        return f"gave {answer!r:.200}, which is not {wanted} ({place_of(word.function)})"


def _is_many(answer: Any) -> bool:
    return isinstance(answer, Iterable) and not isinstance(answer, str)


_KINDS: dict[type, frozenset[str]] = {}


def _is_of(thing: Any, type_: Type) -> bool:
    if (cls := type(thing)) not in _KINDS:
        _KINDS[cls] = frozenset(map(kind_of, cls.__mro__))
    return not type_.kinds or not type_.kinds.isdisjoint(_KINDS[cls])


def _index(thing: Any, things: list[Any]) -> int | None:
    """Two objects may be equal, so identity comes first."""
    same = next((index for index, other in enumerate(things) if other is thing), None)
    return things.index(thing) if same is None and thing in things else same


def _promise(test: Function) -> str:
    name = getattr(test, "__name__", "<lambda>")
    return f"{'its condition' if name == '<lambda>' else name} ({place_of(test)})"
