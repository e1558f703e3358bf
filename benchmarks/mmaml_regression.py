"""Mean squared error after five noisy points, with 2, 3 and 5 kinds of function."""

from collections.abc import Iterator

from . import Figure, Settings
from ._mmaml import compare


def run(settings: Settings) -> Iterator[Figure]:
    return compare(
        "regression", mode_counts=(2, 3, 5), tasks=45_000, settings=settings, per_mode=True
    )
