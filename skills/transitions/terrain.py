"""How high the hand must be to clear what stands on the table, whatever its yaw."""

import math

import numpy as np

from ...envs.tabletop.kinematics import Array, Indices
from ...envs.tabletop.scene import ALL_KINDS, BIN_WALL_HEIGHT, BIN_WALL_THICKNESS
from ...jit import jit
from ..protocol import Observation
from ..workspace import WRIST_HEIGHT

MARGIN = 0.014  # kept under the hand and around it
FINGERTIPS = 0.008  # hang this far below the hand's pose
FINGER_THICKNESS = 0.02
PALM_RADIUS, PALM_HEIGHT = 0.105, 0.037
ARM_RADIUS = 0.125  # of the wrist and the forearm, which lie between the hand and the base

_BLOCK, _OBSTACLE = ALL_KINDS.index("block"), ALL_KINDS.index("obstacle")


def floors(seen: Observation, spots: Array) -> Array:
    """The lowest safe z of the hand, with its load, over each row's `spots` (n, spots, 2)."""
    carrying = seen.holding[:, None]
    # The block in hand is where perception says, even if the arm misreports its own position.
    shift = carrying * (seen.block - seen.hand)[:, :3]
    in_hand = carrying & (seen.poses == seen.block[:, None]).all(axis=-1)
    length, width, height = (seen.extents * in_hand[..., None]).max(axis=1).T
    hanging = np.maximum(seen.holding * (height / 2 - shift[:, 2]), FINGERTIPS)
    fingers = np.maximum(seen.opening, seen.goal_opening) / 2 + FINGER_THICKNESS
    radius = np.maximum(fingers, np.hypot(length, width) / 2)
    # A route takes the hand past fixed obstacles, which may be too tall to climb.
    extents = seen.extents * (~in_hand & (seen.kinds != _OBSTACLE))[..., None]
    return _floors(seen.poses, extents, seen.kinds, spots + shift[:, None, :2], radius, hanging)


@jit
def _floors(
    poses: Array, extents: Array, kinds: Indices, spots: Array, radius: Array, hanging: Array
) -> Array:
    lowest = np.empty(spots.shape[:2])
    for row in range(len(spots)):
        lowest[row] = hanging[row]
        for thing in np.flatnonzero(extents[row, :, 0]):
            x, y, z, yaw = poses[row, thing]
            length, width = extents[row, thing, 0] / 2, extents[row, thing, 1] / 2
            height = extents[row, thing, 2 if kinds[row, thing] == _BLOCK else 0]
            top = z + height / 2
            if z < height / 4:  # the policy learned with both pads and bins as full bins
                length = width = length + BIN_WALL_THICKNESS
                top = BIN_WALL_HEIGHT
            half = max(length, width)
            cos, sin = math.cos(yaw), math.sin(yaw)
            for spot in range(spots.shape[1]):
                u, v = spots[row, spot]
                along, across = cos * (u - x) + sin * (v - y), cos * (v - y) - sin * (u - x)
                gap = math.hypot(max(abs(along) - length, 0), max(abs(across) - width, 0)) - MARGIN
                share = min((u * x + v * y) / max(u * u + v * v, 1e-9), 1.0)
                if gap < radius[row]:
                    lowest[row, spot] = max(lowest[row, spot], top + hanging[row])
                elif gap < PALM_RADIUS:
                    lowest[row, spot] = max(lowest[row, spot], top - PALM_HEIGHT)
                elif math.hypot(share * u - x, share * v - y) - half - MARGIN < ARM_RADIUS:
                    lowest[row, spot] = max(lowest[row, spot], top - WRIST_HEIGHT)
    return lowest + MARGIN
