"""Users' own Python objects, named on the command line as `package.module:object`."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from .errors import InputError


def imported(reference: str) -> Any:
    """The object that `reference` names, which may be in the working folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # a console script, unlike `python -m`, leaves it out
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:
        raise InputError(f"cannot import {reference!r}: {type(error).__name__}: {error}") from error
