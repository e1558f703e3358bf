"""The errors that armlet reports to people: each says where, what is wrong and what would work."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class ArmletError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(ArmletError):
    """A file, an option or an argument is wrong. The command line exits with 2."""


class JobError(ArmletError):
    """The input was fine, and the job ran and failed. The command line exits with 1."""


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `word` is most likely a misspelling of."""
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown `word`: the nearest known name, or else all of them."""
    names = sorted(known)
    if match := closest(word, names):
        return f"did you mean {match!r}?"
    return f"expected one of: {', '.join(names[:30])}" + (", ..." if len(names) > 30 else "")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, which comes with armlet's {extra!r} extra: "
            f'run pip install ".[{extra}]" in a clone of armlet'
        ) from error
