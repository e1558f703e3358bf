"""A simulated tracker: what an exact demo would look like if it had been measured."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from .demo import Demo, HandTrack, Track

Seen = TypeVar("Seen", Track, HandTrack)


@dataclass(frozen=True, kw_only=True)
class Tracker:
    noise: float = 0.0015  # metres: the standard deviation of each coordinate
    missing: float = 0.02  # the share of detections that are lost
    hand: bool = True

    def __call__(self, demo: Demo, rng: np.random.Generator) -> Demo:
        def measured(track: Seen, kept: np.ndarray) -> Seen:
            positions = rng.normal(track.positions[kept], self.noise)
            return replace(track, times=track.times[kept], positions=positions)

        tracks = tuple(measured(t, rng.random(len(t.times)) >= self.missing) for t in demo.tracks)
        if not (self.hand and demo.hand):
            return Demo(tracks, None, demo.source)
        kept = rng.random(len(demo.hand.times)) >= self.missing
        hand = replace(measured(demo.hand, kept), openings=demo.hand.openings[kept])
        return Demo(tracks, hand, demo.source)
