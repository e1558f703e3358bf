"""Where users' words come from: `--use`, and the entry points of installed packages."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any

from ..dsl.words import Words
from ..errors import InputError
from ..references import imported

GROUP = "armlet.domains"
_NAMES = ("domain", "words")  # in `--use NAME=WHAT`; any other is a module to swap
_READER = "armlet.skills.watched.word:load_words"  # by name, as users' words are: it is a layer up

Use = Iterable[Any] | Mapping[str, Any] | Words


def module_choices(use: Use) -> Any:
    """The part of `use` that swaps modules, in the form that it was given in."""
    if isinstance(use, Mapping):
        return {name: what for name, what in use.items() if name not in _NAMES}
    return [item for item in _items(use) if _words_in(item) is None]


def given_words(use: Use) -> list[Words]:
    """The words that `use` gives, for whatever domains."""
    sources = (_words_in(item) for item in _items(use))
    found = (words for source in sources if source is not None for words in _loaded(source))
    return list(dict.fromkeys(found))


def installed_words(domain: str) -> list[Words]:
    """Only the packages that offer words for this domain are imported."""
    found = []
    for entry in _entry_points():
        if entry.name == domain:
            package = entry.dist.name if entry.dist else entry.module
            try:
                offered = _loaded(entry.value)
            except InputError as error:
                raise InputError(f"{package} offers words for {domain}, but: {error}") from error
            if not (fitting := [words for words in offered if words.name == domain]):
                wanted = f"name it {offered[0].name!r}, after its domain"
                raise InputError(f"{package} has the entry point {domain!r} in {GROUP}; {wanted}")
            found += fitting
    return list(dict.fromkeys(found))


def installed_names() -> list[str]:
    return [entry.name for entry in _entry_points()]


@cache
def _entry_points() -> list[EntryPoint]:
    """Sorted, so that words have the same numbers on every machine."""
    installed = sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value))
    return [EntryPoint("corridor", f"{__package__}.corridor.domain:CORRIDOR", GROUP), *installed]


def _items(use: Use) -> list[Any]:
    if isinstance(use, Mapping):
        return [use[name] for name in _NAMES if name in use]
    return [use] if isinstance(use, str | os.PathLike | Words | ModuleType) else list(use)


def _words_in(item: Any) -> Any:
    """Where the item's words are, or None if it swaps a module."""
    if not isinstance(item, str):
        return os.fspath(item) if isinstance(item, os.PathLike) else item
    name, equals, what = (part.strip() for part in item.partition("="))
    if equals and name.lower() not in _NAMES:
        return None
    return what if equals else name


def _loaded(source: Any) -> list[Words]:
    if isinstance(source, str) and source.endswith(".safetensors"):
        return [imported(_READER)(source)]
    try:
        found = imported(source) if isinstance(source, str) else source
    except InputError as error:
        if isinstance(error.__cause__, ModuleNotFoundError) and source.isidentifier():
            hint = "--use takes NAME=WHAT, such as pick=scripted, or a module or file of words"
            raise InputError(f"{error}\n{hint}") from error
        raise
    members = vars(found).values() if isinstance(found, ModuleType) else [found]
    if not (words := [member for member in members if isinstance(member, Words)]):
        raise InputError(f"{source} holds no armlet.Domain or armlet.Words")
    return words
