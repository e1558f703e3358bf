"""A demo: tracked positions, with no actions and no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .scene import Kind, Point, Scene, SceneObject, Shape

Floats = NDArray[np.float64]

_TRAITS = ("name", "kind", "color", "size", "shape", "sides", "yaw", "mass", "tags")


@dataclass(frozen=True, eq=False)
class Track:
    """Where one object was seen: `times` (n,) in seconds, rising; `positions` (n, 3) in metres."""

    name: str
    kind: Kind
    color: str
    size: float
    times: Floats
    positions: Floats
    shape: Shape = "box"  # this and what follows are as in `SceneObject`
    sides: Point | None = None
    yaw: float = 0.0
    mass: float | None = None
    tags: tuple[str, ...] = ()

    @staticmethod
    def of(thing: SceneObject, times: Floats, positions: Floats) -> "Track":
        return Track(times=times, positions=positions, **{x: getattr(thing, x) for x in _TRAITS})

    def at(self, position: Point) -> SceneObject:
        return SceneObject(position=position, **{x: getattr(self, x) for x in _TRAITS})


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

    def among(self, scene: Scene | None) -> "Demo":
        """If only blocks were tracked, the scene's other objects stand where it says."""
        if not scene or any(track.kind != "block" for track in self.tracks):
            return self
        start = np.array([min(track.times[0] for track in self.tracks)])
        taken = {track.name.casefold() for track in self.tracks}
        fixed = (o for o in scene.objects if o.kind != "block" and o.name.casefold() not in taken)
        added = (Track.of(thing, start, np.array([thing.position])) for thing in fixed)
        return replace(self, tracks=(*self.tracks, *added))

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
        tracks = tuple(Track.of(thing, clock, points[:, i]) for i, thing in enumerate(objects))
        grip = None if hand is None else np.asarray(hand, float)
        held_by = None if grip is None else HandTrack(clock, grip[:, :3], grip[:, 3])
        return Demo(tracks, held_by, source)
