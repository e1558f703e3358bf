"""Users' own Python objects, named on the command line as `package.module:object`."""

import pkgutil
import sys
import traceback
import zlib
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from .errors import ArmletError, InputError

_CALLERS = (__package__, "importlib", "pkgutil")


def imported(reference: str) -> Any:
    """The object that `reference` names, which may be in the working folder.

    `folder/file.py` can stand for the module, and without `:object` the module itself is given.
    """
    module, _, name = reference.rpartition(":")
    if not module or reference.endswith(".py"):
        module, name = reference, ""
    file = Path(module).expanduser().resolve() if module.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"cannot import {reference!r}: there is no such file")
    # A console script, unlike `python -m`, leaves the working folder out. Workers inherit this.
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return pkgutil.resolve_name(f"{_import_file(file) if file else module}:{name}")
    except Exception as error:
        raise InputError(f"cannot import {reference!r}: {described(error)}") from error


def _import_file(file: Path) -> str:
    """Gives its module's name, which is the file's own unless another module has that."""
    import cloudpickle

    name = file.stem
    usual = name.isidentifier() and name != "__main__" and find_spec(name)
    if not usual or Path(usual.origin or "").resolve() != file:
        name = f"file_{zlib.crc32(bytes(file)):08x}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = module = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    cloudpickle.register_pickle_by_value(sys.modules[name])  # a cluster's workers lack the file
    return name


def described(error: BaseException) -> str:
    """An error that a user's code raised, with the last line of theirs that it passed."""
    if isinstance(error, ArmletError):
        return str(error)
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _CALLERS
    ]
    # Further down is the library that they called.
    theirs = [f" ({file}:{line})" for file, line in places if file == places[0][0]]
    return f"{type(error).__name__}: {error}{''.join(theirs[-1:])}"
