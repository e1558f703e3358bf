"""A demo: tracked positions, with no actions and no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .scene import Kind, SceneObject

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Track:
    """Where one object was seen: `times` (n,) in seconds, rising; `positions` (n, 3) in metres."""

    name: str
    kind: Kind
    color: str
    size: float
    times: Floats
    positions: Floats


@dataclass(frozen=True, eq=False)
class HandTrack:
    times: Floats
    positions: Floats
    openings: Floats  # the gap between the fingers; NaN where it was not measured


@dataclass(frozen=True, eq=False)
class Demo:
    tracks: tuple[Track, ...]
    hand: HandTrack | None = None
    source: str = "demo"  # the file that it came from, for messages

    @staticmethod
    def from_frames(
        objects: Sequence[SceneObject],
        times: ArrayLike,
        positions: ArrayLike,
        hand: ArrayLike | None = None,
        source: str = "demo",
    ) -> "Demo":
        """`positions` is (frames, objects, 3); `hand` is (frames, 4): x, y, z and opening."""
        clock, points = np.asarray(times, float), np.asarray(positions, float)
        tracks = tuple(
            Track(thing.name, thing.kind, thing.color, thing.size, clock, points[:, index])
            for index, thing in enumerate(objects)
        )
        grip = None if hand is None else np.asarray(hand, float)
        held_by = None if grip is None else HandTrack(clock, grip[:, :3], grip[:, 3])
        return Demo(tracks, held_by, source)
