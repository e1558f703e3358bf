"""Find the spells in which a tracked object stands still."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...envs.tabletop.demo import Demo, Floats, HandTrack, Track
from ...envs.tabletop.scene import Point

FRAME_S = 0.04  # faster tracks are averaged down to this period
MIN_REST_S = 0.2
MIN_RADIUS = 0.003  # metres that a resting object may seem to wander, with no noise at all
RADIUS_IN_DEVIATIONS = 4.0
GRIP_MARGIN = 0.004  # fingers this near a block's width are holding it


@dataclass(frozen=True)
class Rest:
    start: float  # seconds
    end: float
    position: Point


def tracking_noise(demo: Demo) -> float:
    """The standard deviation of one coordinate. Objects mostly rest, so most steps are noise.

    One block alone may mostly be under way. It moves smoothly, so its steps change little.
    """
    estimates = []
    for order, median in ((1, 0.954), (2, 1.652)):  # of such a difference, for unit noise
        steps = np.concatenate([np.diff(track.positions, order, axis=0) for track in demo.tracks])
        estimates += [np.median(np.abs(steps), axis=0).max() / median] if len(steps) else []
    return float(min(estimates, default=0.0))


def find_rests(times: Floats, points: Floats, noise: float) -> list[Rest]:
    """The first and the last spell count however short they are: a demo may be cut there."""
    times, points = _cleaned(times, points)
    radius = MIN_RADIUS + RADIUS_IN_DEVIATIONS * noise
    starts, mean, count = [0], points[0].tolist(), 0
    for index, point in enumerate(points.tolist()):
        if math.dist(point, mean) > radius:
            starts.append(index)
            count = 0
        count += 1
        mean = [m + (p - m) / count for m, p in zip(mean, point, strict=True)]
    return [
        Rest(times[first], times[after - 1], tuple(np.median(points[first:after], axis=0).tolist()))
        for first, after in zip(starts, [*starts[1:], len(times)], strict=True)
        if first == 0 or after == len(times) or times[after - 1] - times[first] >= MIN_REST_S
    ]


def _cleaned(times: Floats, points: Floats) -> tuple[Floats, Floats]:
    """At most one point for each `FRAME_S`, and no single stray detection."""
    if len(times) >= 3:
        middle = np.median([points[:-2], points[1:-1], points[2:]], axis=0)
        points = np.concatenate([middle[:1], middle, middle[-1:]])
    _, firsts, counts = np.unique(times // FRAME_S, return_index=True, return_counts=True)
    return times[firsts], np.add.reduceat(points, firsts) / counts[:, None]


def follow_hand(track: Track, hand: HandTrack) -> Track:
    """Where the hand carried a block that the tracker could not see, put the block at the hand."""
    widths = track.sides[:2] if track.sides else (track.size,)
    gripping = (np.abs(hand.openings[:, None] - widths) < GRIP_MARGIN).any(axis=1)
    edges = np.flatnonzero(np.diff(gripping, prepend=False, append=False))
    for first, after in edges.reshape(-1, 2):
        times, points = hand.times[first:after], hand.positions[first:after]
        seen_before, seen_by_end = np.searchsorted(track.times, times[[0, -1]])
        hidden = seen_before > 0 and seen_by_end - seen_before < len(times) / 4
        carried = math.dist(points[0], points[-1]) > track.size
        if (
            hidden
            and carried
            and math.dist(track.positions[seen_before - 1], points[0]) < track.size / 2
        ):
            # The block stays where it was let go, which makes a rest even if it is not seen again.
            lingering = times[-1] + np.linspace(FRAME_S, 2 * MIN_REST_S, 5)
            carry = np.concatenate([points, np.tile(points[-1], (len(lingering), 1))])
            carry[:, 2] += track.positions[seen_before - 1, 2] - points[0, 2]
            all_times = np.concatenate([track.times, times, lingering])
            order = np.argsort(all_times, kind="stable")
            positions = np.concatenate([track.positions, carry])[order]
            track = replace(track, times=all_times[order], positions=positions)
    return track
