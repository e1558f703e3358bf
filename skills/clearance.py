"""How much room the hand has, as it comes straight down among things that stand on the table.

A part of the hand is a row (x, y, half x, half y, lowest z) in the hand's frame. An obstacle is a
row (x, y, half x, half y, yaw, highest z, whether it is round) in the world's.
"""

import math

from ..envs.tabletop.kinematics import Array
from ..jit import jit, jit_inner

PLENTY = 0.05  # clearances are capped here


@jit_inner
def _clearance(
    parts: Array, obstacles: Array, x: float, y: float, z: float, yaw: float, give_up: float
) -> float:
    least = PLENTY
    cos, sin = math.cos(yaw), math.sin(yaw)
    for o in range(len(obstacles)):
        dx, dy = obstacles[o, 0] - x, obstacles[o, 1] - y
        dx, dy = cos * dx + sin * dy, cos * dy - sin * dx
        c, s = math.cos(obstacles[o, 4] - yaw), math.sin(obstacles[o, 4] - yaw)
        ox, oy = obstacles[o, 2], obstacles[o, 3]
        for p in range(len(parts)):
            u, v, px, py = dx - parts[p, 0], dy - parts[p, 1], parts[p, 2], parts[p, 3]
            if obstacles[o, 6]:
                aside = math.hypot(max(abs(u) - px, 0), max(abs(v) - py, 0)) - ox
                least = min(least, max(z + parts[p, 4] - obstacles[o, 5], aside))
                continue
            gap = max(  # along the best of the five axes that can separate two such boxes
                z + parts[p, 4] - obstacles[o, 5],
                abs(u) - px - ox * abs(c) - oy * abs(s),
                abs(v) - py - ox * abs(s) - oy * abs(c),
                abs(c * u + s * v) - ox - px * abs(c) - py * abs(s),
                abs(c * v - s * u) - oy - px * abs(s) - py * abs(c),
            )
            least = min(least, gap)
        if least < give_up:
            break
    return least


@jit
def clearance(parts: Array, obstacles: Array, x: float, y: float, z: float, yaw: float) -> float:
    """The smallest gap between a part and an obstacle; negative if they overlap."""
    return _clearance(parts, obstacles, x, y, z, yaw, -math.inf)


@jit
def first_fit(
    parts: Array, wrist: Array, obstacles: Array, spots: Array, z: float, yaw: float, gap: float
) -> int:
    """The first of `spots` (n, 2) where the clearance is at least `gap`, or -1.

    The `wrist` parts face away from the arm's base, whatever the hand's yaw.
    """
    for index in range(len(spots)):
        x, y = spots[index, 0], spots[index, 1]
        if (
            _clearance(parts, obstacles, x, y, z, yaw, gap) >= gap
            and _clearance(wrist, obstacles, x, y, z, math.atan2(y, x), gap) >= gap
        ):
            return index
    return -1
