"""How high the hand must be to clear what stands on the table, whatever its yaw."""

import math

import numpy as np

from ...envs.tabletop.kinematics import Array
from ...envs.tabletop.scene import BIN_WALL_HEIGHT, BIN_WALL_THICKNESS
from ...jit import jit
from ..protocol import Observation
from ..workspace import WRIST_HEIGHT

MARGIN = 0.014  # kept under the hand and around it
FINGERTIPS = 0.008  # hang this far below the hand's pose
FINGER_THICKNESS = 0.02
PALM_RADIUS, PALM_HEIGHT = 0.105, 0.037
ARM_RADIUS = 0.125  # of the wrist and the forearm, which lie between the hand and the base


def floors(seen: Observation, spots: Array) -> Array:
    """The lowest safe z of the hand, with its load, over each row's `spots` (n, spots, 2)."""
    carrying = seen.holding[:, None]
    # The block in hand is where perception says, even if the arm misreports its own position.
    shift = carrying * (seen.block - seen.hand)[:, :3]
    hanging = np.maximum(seen.holding * (seen.size / 2 - shift[:, 2]), FINGERTIPS)
    in_hand = carrying & (seen.poses == seen.block[:, None]).all(axis=-1)
    radius = np.maximum(seen.opening, seen.goal_opening) / 2 + FINGER_THICKNESS
    return _floors(seen.poses, seen.sizes * ~in_hand, spots + shift[:, None, :2], radius, hanging)


@jit
def _floors(poses: Array, sizes: Array, spots: Array, radius: Array, hanging: Array) -> Array:
    lowest = np.empty(spots.shape[:2])
    for row in range(len(spots)):
        lowest[row] = hanging[row]
        for thing in np.flatnonzero(sizes[row]):
            x, y, z, yaw = poses[row, thing]
            half, top = sizes[row, thing] / 2, z + sizes[row, thing] / 2
            if z < half / 2:  # a pose does not tell a pad from a bin, so both count as full bins
                half, top = half + BIN_WALL_THICKNESS, BIN_WALL_HEIGHT
            cos, sin = math.cos(yaw), math.sin(yaw)
            for spot in range(spots.shape[1]):
                u, v = spots[row, spot]
                along, across = cos * (u - x) + sin * (v - y), cos * (v - y) - sin * (u - x)
                gap = math.hypot(max(abs(along) - half, 0), max(abs(across) - half, 0)) - MARGIN
                share = min((u * x + v * y) / max(u * u + v * v, 1e-9), 1.0)
                if gap < radius[row]:
                    lowest[row, spot] = max(lowest[row, spot], top + hanging[row])
                elif gap < PALM_RADIUS:
                    lowest[row, spot] = max(lowest[row, spot], top - PALM_HEIGHT)
                elif math.hypot(share * u - x, share * v - y) - half - MARGIN < ARM_RADIUS:
                    lowest[row, spot] = max(lowest[row, spot], top - WRIST_HEIGHT)
    return lowest + MARGIN
