"""A Kalman filter for each block, in which a network says how the block has moved.

The network gives the share of the hand's motion that the block followed, and how much it may have
moved besides. With a noiseless camera the gain is 1, so every detection is passed on exactly.
Training runs this on torch tensors and a run on numpy arrays, so it uses only what both have.
"""

import math
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...envs.tabletop.cameras import YAW_LEVER

FEATURES, OUTPUTS = 20, 6
DRIFT_RATE = 0.35  # how fast the running mean of the innovations follows them
LEAST_SPREAD = 1e-4  # metres

_AXES = [0, 0, 1, 2]  # x and y share the network's outputs
_QUARTER_TURN = YAW_LEVER * math.pi / 2  # a cube looks the same after it


class Tracks(NamedTuple):
    """Each is (..., 4), in metres: yaw is times `YAW_LEVER`."""

    pose: Any
    variance: Any
    drift: Any  # the running mean of the innovations, in standard deviations
    hand: Any  # as it was at the step before


class Sighting(NamedTuple):
    """One frame. Poses are (..., 4) like those of `Tracks`, and the rest (..., 1)."""

    pose: Any
    seen: Any  # 1 or 0
    noise: Any
    size: Any  # between the fingers, were they around it
    height: Any
    hand: Any
    opening: Any
    grip: Any


def in_metres(poses: np.ndarray) -> np.ndarray:
    return poses * (1, 1, 1, YAW_LEVER)


def first_tracks(frame: Sighting) -> Tracks:
    zeros = 0 * frame.pose
    return Tracks(frame.pose, zeros + frame.noise**2, zeros, zeros + frame.hand)


def advance(
    tracks: Tracks, frame: Sighting, network: Callable[[Any], Any], xp: ModuleType = np
) -> Tracks:
    motion, noise = frame.hand - tracks.hand, frame.noise**2
    outputs = network(_features(tracks, frame, motion, xp))
    followed = (0.5 + 0.5 * xp.tanh(outputs[..., :3]))[..., _AXES]
    strayed = xp.exp(9 * xp.tanh(outputs[..., 3:] / 3) - 14)[..., _AXES]
    predicted, variance = tracks.pose + followed * motion, tracks.variance + strayed
    innovation = difference(frame.pose, predicted, xp) * frame.seen
    kept = 1 - frame.seen * variance / (variance + noise)
    # Counted back from the detection, so that a gain of 1 gives the detection's own yaw.
    pose = xp.where(frame.seen > 0, frame.pose - kept * innovation, predicted)
    surprise = squashed(innovation / xp.sqrt(variance + noise), 8.0) * 8
    drift = tracks.drift + DRIFT_RATE * frame.seen * (surprise - tracks.drift)
    return Tracks(pose, kept * variance, drift, tracks.hand + motion)


def squashed(values: Any, scale: Any) -> Any:
    return values / (abs(values) + scale)


def difference(poses: Any, others: Any, xp: ModuleType) -> Any:
    gap = poses - others
    turn = gap[..., 3:] - _QUARTER_TURN * xp.round(gap[..., 3:] / _QUARTER_TURN)
    return xp.concat([gap[..., :3], turn], axis=-1)


def _lengths(vectors: Any, xp: ModuleType) -> Any:
    """Across the table, upwards and in yaw."""
    squares = vectors * vectors
    across = squares[..., :1] + squares[..., 1:2]
    return xp.sqrt(xp.concat([across, squares[..., 2:]], axis=-1) + 1e-12)


def _features(tracks: Tracks, frame: Sighting, motion: Any, xp: ModuleType) -> Any:
    spread = xp.sqrt(tracks.variance + frame.noise**2 + LEAST_SPREAD**2)
    if_still = difference(frame.pose, tracks.pose, xp) * frame.seen / spread
    if_carried = if_still - motion * frame.seen / spread
    from_hand = tracks.pose - tracks.hand
    apart = _lengths(from_hand, xp)
    approach = (from_hand * motion)[..., :2].sum(-1)[..., None] / (apart[..., :1] + 0.005)
    features = [
        squashed(_lengths(if_still, xp), 3.0) * 2,
        squashed(_lengths(if_carried, xp), 3.0) * 2,
        squashed(_lengths(tracks.drift + DRIFT_RATE * (if_still - tracks.drift), xp), 1.5) * 2,
        squashed(apart[..., :1] - frame.size / 2, 0.015),
        squashed(apart[..., 1:2] - frame.height / 2, 0.015),
        squashed(frame.opening - frame.size, 0.004),
        squashed(frame.grip - frame.opening, 0.004),
        squashed(_lengths(motion, xp)[..., :2], 0.005),
        squashed(approach, 0.003),
        xp.log(tracks.variance[..., 1:3] + LEAST_SPREAD**2) / 3 + 4.5,
        squashed(frame.noise, 0.003),
        frame.seen,
    ]
    each_block = 0 * frame.seen
    return xp.concat([feature + each_block for feature in features], axis=-1)
