"""Words that a user adds to the language, as typed Python functions."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar, overload

from ..errors import InputError
from .expressions import BUILTINS
from .types import CONDITION, NUMBER, Type, a_list, an_object, symbol_code
from .vocabulary import Action, Constant, Function, Need, Perception, Vocabulary

F = TypeVar("F", bound=Function)

_GRAMMAR = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
_RESERVED = frozenset((*re.findall(r'"([A-Za-z]+)"', _GRAMMAR), *BUILTINS))
_UNIONS = (typing.Union, types.UnionType)
_LISTS = (list, Sequence, Collection, Iterable, Iterator)
_TYPES = "bool, int, float, an Enum, a class of objects or a list of one"


class Words:
    """Actions and perceptions for the domain called `name`.

    A function's first parameter is the world. The others, and a perception's result, need types.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.isidentifier() or name in _RESERVED:
            raise InputError(f"{name!r} cannot name a domain: use one word, such as 'lift'")
        self.name = name
        self.words: dict[str, Action | Perception | Constant] = {}
        self.hints: dict[str, tuple[Any, ...]] = {}  # each word's parameters, as Python types them
        self.symbols: dict[str, dict[int, Enum]] = {}  # for each type, its members by their cells

    @overload
    def action(self, function: F, /) -> F: ...
    @overload
    def action(
        self,
        /,
        *,
        name: str | None = None,
        requires: Function | None = None,
        ensures: Function | None = None,
        searched: bool = True,
        needs: Sequence[Need] = (),
        makes: Sequence[tuple[str, bool]] = (),
    ) -> Callable[[F], F]: ...
    def action(
        self,
        function: Function | None = None,
        /,
        *,
        name: str | None = None,
        requires: Function | None = None,
        ensures: Function | None = None,
        searched: bool = True,
        needs: Sequence[Need] = (),
        makes: Sequence[tuple[str, bool]] = (),
    ) -> Any:
        """Decorate a function that changes the world.

        `requires` and `ensures` take the same arguments, and must hold before and after it.
        """

        def add(function: Function) -> Function:
            word, parameters, doc = self._read(function, name)
            declared = tuple(needs), tuple(makes), searched, function, requires, ensures
            self.words[word] = Action(word, parameters, doc, *declared)
            return function

        return add(function) if function else add

    @overload
    def perception(self, function: F, /) -> F: ...
    @overload
    def perception(
        self, /, *, name: str | None = None, fixed: bool = False
    ) -> Callable[[F], F]: ...
    def perception(
        self, function: Function | None = None, /, *, name: str | None = None, fixed: bool = False
    ) -> Any:
        """Decorate a function that answers a question. One about an object is its attribute."""

        def add(function: Function) -> Function:
            word, parameters, doc = self._read(function, name)
            result = self._type(function, "its result", hint_of(function, "return"))
            self.words[word] = Perception(word, parameters, result, doc, fixed, function)
            return function

        return add(function) if function else add

    def extend(self, vocabulary: Vocabulary) -> Vocabulary:
        """The vocabulary with these words after its own, whose numbers stay as they are."""
        words = [word for word in self.words.values() if vocabulary.words.get(word.name) != word]
        for word in words:
            if word.name in vocabulary.words:
                where = "" if isinstance(word, Constant) else f"{place_of(word.function)}: "
                raise InputError(f"{where}{self.name} already has a word {word.name!r}")

        def of(kind: type) -> tuple[Any, ...]:
            return tuple(word for word in words if isinstance(word, kind))

        return replace(
            vocabulary,
            actions=vocabulary.actions + of(Action),
            perceptions=vocabulary.perceptions + of(Perception),
            constants=vocabulary.constants + of(Constant),
            parts=(*vocabulary.parts, self),
        )

    def _read(self, function: Function, name: str | None) -> tuple[str, tuple[Type, ...], str]:
        name = name or str(getattr(function, "__name__", ""))
        given = list(inspect.signature(function).parameters.values())
        if not given:
            raise mistake(function, "its first parameter must be the world")
        passed = [x for x in given[1:] if x.kind != x.KEYWORD_ONLY or x.default is x.empty]
        if any(parameter.kind >= parameter.VAR_POSITIONAL for parameter in passed):
            raise mistake(function, "a program gives a fixed number of arguments, by position")
        hints = [hint_of(function, parameter.name) for parameter in passed]
        pairs = zip(passed, hints, strict=True)
        parameters = tuple(self._type(function, repr(x.name), hint) for x, hint in pairs)
        if any(type_.name == "list" for type_ in parameters):
            raise mistake(function, "a word cannot take a list: let the program loop over it")
        self._claim(function, name)
        self.hints[name] = tuple(hints)
        return name, parameters, inspect.getdoc(function) or ""

    def _claim(self, function: Function, name: str) -> None:
        if not name.isidentifier() or name in _RESERVED:
            raise mistake(function, f"the language has its own use for {name!r}: choose another")
        earlier = self.words.get(name)
        # A notebook's cell may be run again, and so define its function anew.
        if earlier and not (getattr(earlier, "function", None) and _in_notebook(function)):
            raise mistake(function, f"{self.name} already has a word {name!r}")

    def _type(self, function: Function, what: str, hint: Any) -> Type:
        origin, parts = typing.get_origin(hint), typing.get_args(hint)
        if origin is typing.Annotated:
            stated = (part for part in parts[1:] if isinstance(part, Type))
            return next(stated, None) or self._type(function, what, parts[0])
        if origin in (*_UNIONS, *_LISTS) or parts[1:] == (...,):
            members = [self._type(function, what, part) for part in parts if part is not ...]
            if origin in _UNIONS and set(members) == {NUMBER}:
                return NUMBER
            if {member.name for member in members} == {"object"}:
                make = an_object if origin in _UNIONS else a_list
                return make(*(kind for member in members for kind in member.kinds))
        elif hint in (bool, int, float):
            return CONDITION if hint is bool else NUMBER
        elif isinstance(hint, type) and issubclass(hint, Enum):
            return self._symbol(function, hint)
        elif isinstance(hint, type) and hint.__module__ not in ("builtins", "numpy", "typing"):
            return an_object(*_kinds(hint))
        shown = "no type" if hint is None else f"the type {inspect.formatannotation(hint)}"
        raise mistake(function, f"{what} has {shown}; it needs one of: {_TYPES}")

    def _symbol(self, function: Function, choices: type[Enum]) -> Type:
        type_ = Type(kind_of(choices))
        if not type_.is_symbol:
            raise mistake(function, f"an Enum cannot be called {choices.__name__}")
        for member in choices:
            constant = Constant(member.name.lower(), type_, symbol_code(member.name))
            if self.words.get(constant.name) != constant:
                self._claim(function, constant.name)
            self.words[constant.name] = constant
        self.symbols[type_.name] = {symbol_code(member.name): member for member in choices}
        return type_


def kind_of(cls: type) -> str:
    """What programs call the objects of a class: `FuelCan` is `fuel_can`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()


def hint_of(function: Function, parameter: str) -> Any:
    """The type of one parameter, or of "return". The world's may exist only for a type checker."""
    signature = inspect.signature(function)
    written = (
        signature.return_annotation
        if parameter == "return"
        else signature.parameters[parameter].annotation
    )
    if written is signature.empty:
        return None
    holder = types.SimpleNamespace(__annotations__={parameter: written})
    names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return typing.get_type_hints(holder, names, include_extras=True)[parameter]
    except Exception as error:
        raise mistake(function, f"cannot read the type {written!r}: {error}") from error


def place_of(function: Function | None) -> str:
    """`file:line` of its definition."""
    code = getattr(inspect.unwrap(function) if function else None, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(function)


def mistake(function: Function, message: str) -> InputError:
    return InputError(f"{place_of(function)}: {getattr(function, '__name__', '')}: {message}")


def _kinds(cls: type) -> list[str]:
    return [kind_of(cls), *(kind for child in cls.__subclasses__() for kind in _kinds(child))]


def _in_notebook(function: Function) -> bool:
    return "__file__" not in getattr(function, "__globals__", {})
