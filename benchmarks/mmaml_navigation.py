"""Return after twenty trial episodes, with 2, 4 and 6 clusters of goals."""

from collections.abc import Iterator

from . import Figure, Settings
from ._mmaml import compare


def run(settings: Settings) -> Iterator[Figure]:
    return compare("navigation", mode_counts=(2, 4, 6), tasks=3000, settings=settings)
