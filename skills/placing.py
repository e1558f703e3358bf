"""Choose where to put the block in hand: on a pad or a block, in a bin, or on a free spot."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import BIN_WALL_HEIGHT, WORK_AREA, Point, SceneObject
from .clearance import clearance, first_fit
from .protocol import Goal
from .workspace import Infeasible, Workspace

RELEASE_MARGIN = 0.012  # how much wider than the block the fingers open
TIGHT_MARGIN = 0.006  # the same, in a bin
FINGER_ROOM = 0.025  # left free on two sides of a block in a bin, so that it can be taken out
SIDE_ROOM = 0.005  # left free on its other two sides
LEAST_GAP = 0.0015
HIGHEST_IN_BIN = 0.052  # a block whose bottom is higher than this stands above the bin, not in it
GRID_STEP = 0.002  # between the places tried in a bin
SPOT_STEP = 0.02  # between the places tried on the table


def plan_place(space: Workspace, target: int | None, spot: Point | None = None) -> Goal:
    """Put `space.block` in a bin, right on a pad or a block, or (None) on a free spot.

    With a `spot`, its centre goes there instead, turned as the scene has it.
    """
    if spot is not None:
        x, y, z = spot
        own = space.scene.objects[space.block]
        return _down_at(space, x, y, z - own.size / 2, own.yaw, f"the place of {own.name}")
    if target is None:
        return _on_table(space)
    if space.scene.objects[target].kind == "bin":
        return _in_bin(space, space.scene.objects[target])
    return _on_top(space, target)


def _on_top(space: Workspace, target: int) -> Goal:
    support = space.scene.objects[target]
    x, y, z, support_yaw = space.poses[target].tolist()
    level = z + support.size / 2 if support.kind == "block" else 0.0
    return _down_at(space, x, y, level, support_yaw, support.name)


def _down_at(
    space: Workspace, x: float, y: float, level: float, support_yaw: float, what: str
) -> Goal:
    obstacles, parts = space.obstacles_above(level), _parts(space, RELEASE_MARGIN)
    options = []
    for eighth in range(8):
        yaw = space.wrist_yaw(support_yaw + eighth * math.pi / 8, x, y)
        room = min(clearance(parts, obstacles, x, y, level, yaw), 0.015)
        effort = 0.001 * abs(yaw - space.hand[3]) + (0.005 if eighth % 4 else 0.0)
        options.append((room - effort, room, yaw))
    _, room, yaw = max(options)
    goal = _goal(space, x, y, level, yaw, RELEASE_MARGIN, what)
    if room < -LEAST_GAP:
        raise Infeasible(f"there is no room for the hand above {what}")
    return goal


def _in_bin(space: Workspace, box: SceneObject) -> Goal:
    x, y, _ = box.position
    # The wrist's boxes are generous, so a place that only they rule out is still worth a try.
    wrists = (_wrist(space), np.empty((0, 5)))
    ways = ((wrist, *way) for wrist in wrists for way in _ways_into(space, box))
    for wrist, level, yaw, parts, spots in ways:
        spots = spots[space.within_reach(spots)]
        if (found := first_fit(parts, wrist, space.obstacles, spots, level, yaw, LEAST_GAP)) >= 0:
            x, y = spots[found].tolist()
            return _goal(space, x, y, level, space.wrist_yaw(yaw, x, y), TIGHT_MARGIN, box.name)
    _goal(space, x, y, 0.0, space.wrist_yaw(box.yaw, x, y), TIGHT_MARGIN, box.name)
    if space.size + 2 * LEAST_GAP >= box.size:
        raise Infeasible(f"{space.name} is too wide for {box.name}")
    raise Infeasible(f"{box.name} is full: it has no room for {space.name}")


def _ways_into(space: Workspace, box: SceneObject) -> Iterator[tuple[float, float, Array, Array]]:
    """Ever less tidy ways to fill a bin: (level of release, yaw, moving parts, places to try)."""
    # With the fingers opening along x, the palm stays on the bin's own side of the table.
    across = math.remainder(box.yaw, math.pi / 2) + math.pi / 2
    yaws = (across, across + math.pi / 2)
    for rooms in ((SIDE_ROOM, FINGER_ROOM), (SIDE_ROOM / 2, SIDE_ROOM / 2)):
        parts = _parts(space, TIGHT_MARGIN, *rooms)
        for yaw in yaws:
            for spots in _bin_spots(box, yaw, space.size, *rooms):
                yield 0.0, yaw, parts, spots
    # No room for the fingers: let go with them above the rim and the other blocks.
    inside = [row for row in space.obstacles if max(map(abs, box.local(*row[:2]))) < box.size / 2]
    parts = _parts(space, TIGHT_MARGIN, SIDE_ROOM / 2, SIDE_ROOM / 2)
    rim = max([BIN_WALL_HEIGHT, *(row[5] for row in inside)])
    drop = max(rim + 2 * LEAST_GAP - parts[:-1, 4].min(), 0.0)
    if drop < HIGHEST_IN_BIN:
        parts[-1, 4] = -drop
        for spots in _bin_spots(box, across, space.size, SIDE_ROOM / 2, SIDE_ROOM / 2):
            yield drop, across, parts, spots
    # No room on the floor: start a second layer, on the lowest blocks first.
    parts = _parts(space, TIGHT_MARGIN)
    for x, y, *_, yaw, top in sorted(inside, key=lambda row: row[5]):
        if top < HIGHEST_IN_BIN:
            for turn in (0.0, math.pi / 2):
                yield top + 1.1 * LEAST_GAP, yaw + turn, parts, np.array([[x, y]])


def _bin_spots(
    box: SceneObject, yaw: float, size: float, side_room: float, finger_room: float
) -> Iterator[Array]:
    """The rows along the two walls that the fingers face, and then the whole floor.

    Blocks of any sizes in those two rows never get in the way of the other row's.
    """
    side, far = (box.size - size) / 2 - side_room, (box.size - size) / 2 - finger_room
    if min(side, far) < 0:
        return
    step = max(GRID_STEP, box.size / 150)
    cos, sin = math.cos(yaw), math.sin(yaw)
    u = np.linspace(-side, side, math.ceil(2 * side / step) + 1)
    for rows in (np.array([-far, far]), np.linspace(-far, far, math.ceil(2 * far / step) + 1)):
        v = rows[:, None]
        x, y = box.position[0] + cos * u - sin * v, box.position[1] + sin * u + cos * v
        yield np.column_stack([x.ravel(), y.ravel()])


def _on_table(space: Workspace) -> Goal:
    xs, ys = (np.arange(low, high + 1e-9, SPOT_STEP) for low, high in WORK_AREA)
    spots = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    spots = spots[space.within_reach(spots)]
    spots = spots[np.argsort(-_appeal(space, spots), kind="stable")]
    areas = [  # a block that is on a pad or in a bin is not on a free spot
        (*thing.position[:2], thing.size / 2, thing.size / 2, thing.yaw, 0.001)
        for thing in space.scene.objects
        if thing.kind != "block"
    ]
    obstacles = np.vstack([space.obstacles, *areas])
    parts = _parts(space, RELEASE_MARGIN)
    fits = [
        (found, yaw)
        for yaw in (space.hand[3], space.hand[3] + math.pi / 2)
        if (found := first_fit(parts, _wrist(space), obstacles, spots, 0.0, yaw, 0.008)) >= 0
    ]
    if not fits:
        raise Infeasible(f"there is no free spot on the table for {space.name}")
    found, yaw = min(fits, key=lambda fit: fit[0])
    x, y = spots[found].tolist()
    return _goal(space, x, y, 0.0, space.wrist_yaw(yaw, x, y), RELEASE_MARGIN, "the free spot")


def _appeal(space: Workspace, spots: Array) -> Array:
    """Best is a spot nearby that leaves the hand room at everything, now and once towers grow."""
    room = np.full(len(spots), 0.01)
    for index, thing in enumerate(space.scene.objects):
        if index != space.block:
            x, y, z, _ = space.poses[index]
            wanted = {"bin": thing.size / 2 + 0.07, "pad": 0.18, "block": 0.1 + 0.4 * z}[thing.kind]
            room = np.minimum(room, np.abs(spots - (x, y)).max(axis=1) - wanted)
    stretch = np.maximum(np.hypot(*spots.T) - 0.85 * space.robot.reach[1], 0)
    return room - 0.05 * np.hypot(*(spots - space.hand[:2]).T) - 0.3 * stretch


def _hanging(space: Workspace) -> float:
    """How far the bottom of the block is below the hand."""
    return float(space.hand[2] - space.poses[space.block, 2]) + space.size / 2


def _wrist(space: Workspace) -> Array:
    return space.robot.wrist_boxes + np.array([0, 0, 0, 0, _hanging(space)])


def _parts(space: Workspace, margin: float, room_x: float = 0.0, room_y: float = 0.0) -> Array:
    """The hand and, last, the block with room around it; heights are from the block's bottom."""
    parts = space.hand_parts(space.size + margin)
    parts[:, 4] += _hanging(space)
    half_x, half_y = (space.size / 2 + max(room - 1.1 * LEAST_GAP, 0) for room in (room_x, room_y))
    return np.vstack([parts, (0.0, 0.0, half_x, half_y, 0.0)])


def _goal(
    space: Workspace, x: float, y: float, level: float, yaw: float, margin: float, what: str
) -> Goal:
    """The goal that takes the middle of the block's bottom to (x, y, level)."""
    hanging, opening = _hanging(space), min(space.size + margin, space.robot.max_opening)
    goal = space.goal(np.array([x, y, level + hanging, yaw]), opening, hanging, what)
    return replace(goal, pose=(x, y, level + space.size / 2, yaw), carried=True)
