"""Choose where the hand stops when it reaches for an object: just above its top."""

import math
from dataclasses import replace

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import BIN_WALL_HEIGHT, Scene
from .clearance import clearance
from .protocol import Goal
from .workspace import Infeasible, Workspace

REACH_HEIGHTS = (0.014, 0.017)  # of the grip point above the top; the fingertips hang 0.009 lower
HIGHEST_REACH = 0.02
REACH_RADIUS = 0.01  # how far to the side of the object's middle a reach may end
LEAST_GAP = 0.003


def plan_reach(space: Workspace) -> Goal:
    """With closed fingers, above `space.block`, which is an object of any kind here."""
    x, y, top = top_of(space.scene, space.poses, space.block)
    parts, options = space.hand_parts(0.0), []
    for height in REACH_HEIGHTS:
        for eighth in range(8):
            yaw = space.wrist_yaw(space.hand[3] + eighth * math.pi / 8, x, y)
            room = min(clearance(parts, space.obstacles, x, y, top + height, yaw), 0.005)
            effort = 0.0005 * abs(yaw - space.hand[3]) + 0.1 * height
            options.append((room - effort, room, top + height, yaw))
    _, room, z, yaw = max(options)
    goal = space.goal(np.array([x, y, z, yaw]), 0.0, width=min(space.thing.extents[:2]))
    if room < LEAST_GAP:
        raise Infeasible(f"there is no room for the hand above {space.name}")
    return goal


def top_of(scene: Scene, poses: Array, target: int) -> tuple[float, float, float]:
    """The middle of an object's top; or, if blocks stand there, of the highest one's top."""
    x, y = poses[target, :2].tolist()
    top = BIN_WALL_HEIGHT if scene.objects[target].kind == "bin" else 0.0
    for thing, (*position, yaw) in zip(scene.objects, poses.tolist(), strict=False):
        if (
            thing.is_solid
            and replace(thing, position=position, yaw=yaw).beyond(x, y) < REACH_RADIUS
        ):
            top = max(top, position[2] + thing.height / 2)
    return x, y, top


def reach_problem(scene: Scene, poses: Array, target: int, hand: Array) -> str | None:
    """Why a hand at this pose has not reached `target`, or None if it has."""
    x, y, top = top_of(scene, poses, target)
    aside, above = math.hypot(hand[0] - x, hand[1] - y), hand[2] - top
    if aside <= REACH_RADIUS and 0 <= above <= HIGHEST_REACH:
        return None
    name = scene.objects[target].name
    return f"the hand is {aside * 1000:.0f} mm beside and {above * 1000:.0f} mm above {name}'s top"
