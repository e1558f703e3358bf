"""Five-way, one-shot accuracy on unseen classes, with 2 and 3 sets of images."""

from collections.abc import Iterator

from . import Figure, Settings
from ._mmaml import compare


def run(settings: Settings) -> Iterator[Figure]:
    return compare("images", mode_counts=(2, 3), tasks=6000, settings=settings)
