"""Choose how to grasp a block: along which of its sides, how high, and how wide to open."""

import itertools
import math

import numpy as np

from .clearance import clearance
from .protocol import Goal
from .workspace import Infeasible, Workspace

MARGINS = (0.016, 0.01, 0.006)  # how much wider than the block to open, roomiest first
GRIP_DEPTH = 0.028  # deeper than this below a block's top, the palm would press on it
LOWEST_GRIP = 0.011  # above the block's support, which the fingertips must not hit
PLATE_GRIP = 0.0085  # the same for a thin plate, which they get hold of only if they do
PALM_GAP = 0.008  # above the block, for a hand whose fingers are too short for that
NUDGE = 0.003  # a grasp may overlap its neighbours by this much, and push them aside


def plan_pick(space: Workspace) -> Goal:
    """The roomiest grasp of `space.block`, or `Infeasible` with the reason that there is none."""
    _check_liftable(space)
    x, y, z, block_yaw = space.poses[space.block].tolist()
    bottom, top = z - space.height / 2, z + space.height / 2
    obstacles = space.obstacles_above(bottom)
    is_plate = space.thing.sides and space.height < 2 * PLATE_GRIP
    above_bottom = PLATE_GRIP if is_plate else grip_height(space.height)
    lowest = max(bottom + above_bottom, top - space.robot.palm_height + PALM_GAP)
    heights = (lowest, max(lowest, top - 0.006))
    first, sides = (space.hand[3], 8) if space.thing.is_round else (block_yaw, 2)
    yaws = [space.wrist_yaw(first + side * math.pi / sides, x, y) for side in range(sides)]
    widths = {yaw: width for yaw in yaws if (width := space.footprint(yaw)[1]) <= _widest(space)}
    grasps = []
    for margin, (yaw, width) in itertools.product(MARGINS, widths.items()):
        opening = min(width + margin, space.robot.max_opening)
        parts = space.hand_parts(opening)
        for height in heights:
            room = min(clearance(parts, obstacles, x, y, height, yaw), margin / 2)
            effort = 0.001 * abs(yaw - space.hand[3]) + 0.1 * (height - lowest)
            effort += 0.004 * (
                width > min(widths.values())
            )  # a long block pivots, held by its ends
            grasps.append((room - effort, room, opening, height, yaw))
    _, room, opening, height, yaw = max(grasps)
    goal = space.goal(np.array([x, y, height, yaw]), opening, width=widths[yaw])
    if room < -NUDGE:
        raise Infeasible(f"there is no room for the hand around {space.name}")
    return goal


def grip_height(height: float) -> float:
    """Above a block's bottom, if nothing is in the way."""
    return max(height / 2, height - GRIP_DEPTH, LOWEST_GRIP)


def _widest(space: Workspace) -> float:
    return space.robot.max_opening - MARGINS[-1] / 2


def _check_liftable(space: Workspace) -> None:
    widest, payload = _widest(space), space.robot.payload
    space.check_upright()
    if (width := min(space.thing.extents[:2])) > widest:
        raise Infeasible(
            f"{space.name} is too wide: {width:g} m, and the gripper takes {widest:g} m"
        )
    if (mass := space.thing.weight) > payload:
        raise Infeasible(
            f"{space.name} is too heavy: {mass:g} kg, and the arm lifts {payload:g} kg"
        )
