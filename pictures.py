"""Draw with matplotlib into a file, which is written whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import InputError, import_extra
from .files import StrPath, atomic_path

SUFFIXES = (".png", ".svg", ".pdf")


def check_picture(path: StrPath) -> None:
    """Refuse before long work what `picture` would refuse after it."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in {', '.join(SUFFIXES)}")
    import_extra("matplotlib.figure", "plot")


@contextmanager
def picture(path: StrPath, inches: tuple[float, float]) -> Iterator[Any]:
    """A matplotlib figure, which is saved if the block succeeds."""
    check_picture(path)
    figure = import_extra("matplotlib.figure", "plot").Figure(inches, layout="constrained")
    yield figure
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=90)
