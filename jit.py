"""Numba compilation, with a disk cache that notices when a callee in another file changes."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import config as numba_config

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def jit(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache."""
    return _compile(function)


def jit_inner(function: Function) -> Function:
    """Like `jit`, for a function in a hot loop that allocates no arrays and returns none.

    It is inlined into its compiled callers, and skips the reference counting of its array
    arguments, which otherwise costs more than a short body does.
    """
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: Function, **options: Any) -> Function:
    # Numba checks only the function's own file. A folder named after every file that it can
    # reach makes a stale callee impossible, and lets the package be installed read-only.
    config: Any = numba_config
    chosen = config.CACHE_DIR
    root = Path(chosen or platformdirs.user_cache_dir("armlet"))
    config.CACHE_DIR = str(root / _digest(Path(function.__code__.co_filename)))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    finally:
        config.CACHE_DIR = chosen


@cache
def _digest(source: Path) -> str:
    reached, pending = set[Path](), [source]
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += _imported_by(path)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(reached))).hexdigest()[:16]


@cache
def _imported_by(source: Path) -> list[Path]:
    candidates = []
    for dots, module, names in _RELATIVE_IMPORT.findall(source.read_text(encoding="utf-8")):
        base = source.parents[len(dots) - 1].joinpath(*module.split("."))
        candidates += [base.with_name(f"{base.name}.py")]
        candidates += [base / f"{name}.py" for name in re.findall(r"\w+", names)]
    return [path for path in candidates if path.is_file()]
