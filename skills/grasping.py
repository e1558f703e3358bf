"""Choose how to grasp a block: along which of its sides, how high, and how wide to open."""

import itertools
import math

import numpy as np

from ..envs.tabletop.model import mass_of
from .clearance import clearance
from .protocol import Goal
from .workspace import Infeasible, Workspace

MARGINS = (0.016, 0.01, 0.006)  # how much wider than the block to open, roomiest first
GRIP_DEPTH = 0.028  # deeper than this below a block's top, the palm would press on it
LOWEST_GRIP = 0.011  # above the block's support, which the fingertips must not hit
NUDGE = 0.003  # a grasp may overlap its neighbours by this much, and push them aside


def plan_pick(space: Workspace) -> Goal:
    """The roomiest grasp of `space.block`, or `Infeasible` with the reason that there is none."""
    _check_liftable(space)
    x, y, z, block_yaw = space.poses[space.block].tolist()
    bottom, top = z - space.size / 2, z + space.size / 2
    obstacles = space.obstacles_above(bottom)
    lowest = bottom + grip_height(space.size)
    heights = (lowest, max(lowest, top - 0.006))
    yaws = [space.wrist_yaw(block_yaw + side * math.pi / 2, x, y) for side in range(2)]
    grasps = []
    for margin in MARGINS:
        opening = min(space.size + margin, space.robot.max_opening)
        parts = space.hand_parts(opening)
        for height, yaw in itertools.product(heights, yaws):
            room = min(clearance(parts, obstacles, x, y, height, yaw), margin / 2)
            effort = 0.001 * abs(yaw - space.hand[3]) + 0.1 * (height - lowest)
            grasps.append((room - effort, room, opening, height, yaw))
    _, room, opening, height, yaw = max(grasps)
    goal = space.goal(np.array([x, y, height, yaw]), opening, 0.0, space.name)
    if room < -NUDGE:
        raise Infeasible(f"there is no room for the hand around {space.name}")
    return goal


def grip_height(size: float) -> float:
    """Above a block's bottom, if nothing is in the way."""
    return max(size / 2, size - GRIP_DEPTH, LOWEST_GRIP)


def _check_liftable(space: Workspace) -> None:
    widest, payload = space.robot.max_opening - MARGINS[-1] / 2, space.robot.payload
    if space.size > widest:
        raise Infeasible(
            f"{space.name} is too wide: {space.size:g} m, and the gripper takes {widest:g} m"
        )
    if (mass := mass_of(space.scene.objects[space.block])) > payload:
        raise Infeasible(
            f"{space.name} is too heavy: {mass:g} kg, and the arm lifts {payload:g} kg"
        )
