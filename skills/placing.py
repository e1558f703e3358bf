"""Choose where to put the block in hand: on a pad or a block, in a bin, or on a free spot."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..envs.tabletop.gripper import FINGERTIPS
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
MOST_PROBES = 300  # of the places, those at which the whole arm is tried
SPOT_STEP = 0.02  # between the places tried on the table


def plan_place(space: Workspace, target: int | None, spot: Point | None = None) -> Goal:
    """Put `space.block` in a bin, right on a pad or a block, or on a free spot of an obstacle's top
    or (None) of the table.

    With a `spot`, its centre goes there instead, turned as the scene has it.
    """
    if spot is not None:
        x, y, z = spot
        own = space.thing
        return _down_at(space, x, y, z - own.height / 2, own, f"the place of {own.name}")
    if target is None:
        return _on_free_spot(space, None)
    if (support := space.scene.objects[target]).kind == "obstacle":
        return _on_free_spot(space, support)
    if support.kind == "bin":
        return _in_bin(space, support)
    return _on_top(space, target)


def _on_top(space: Workspace, target: int) -> Goal:
    support = space.scene.objects[target]
    x, y, z, support_yaw = space.poses[target].tolist()
    level = z + support.height / 2 if support.kind == "block" else 0.0
    return _down_at(space, x, y, level, replace(support, yaw=support_yaw), support.name)


def _down_at(
    space: Workspace, x: float, y: float, level: float, like: SceneObject, what: str
) -> Goal:
    """Square to `like` if there is room, and with their long sides parallel."""
    obstacles, parts = space.obstacles_above(level), _parts(space, RELEASE_MARGIN)
    (length, width), options = _footprint(space), []
    alike = np.sign((length - width) * (like.extents[0] - like.extents[1]))
    neat = (0, 4) if not alike else (0,) if alike > 0 else (4,)
    first = space.hand[3] if space.thing.is_round or like.is_round else like.yaw
    for eighth in range(8):
        yaw = space.wrist_yaw(first + eighth * math.pi / 8, x, y)
        room = min(clearance(parts, obstacles, x, y, level, yaw), 0.015)
        effort = 0.001 * abs(yaw - space.hand[3]) + (0.0 if eighth in neat else 0.005)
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
        if (
            found := _first_spot(space, parts, wrist, space.obstacles, spots, level, yaw, LEAST_GAP)
        ) >= 0:
            x, y = spots[found].tolist()
            return _goal(space, x, y, level, space.wrist_yaw(yaw, x, y), TIGHT_MARGIN, box.name)
    _goal(space, x, y, 0.0, space.wrist_yaw(box.yaw, x, y), TIGHT_MARGIN, box.name)
    if max(_footprint(space)) + 2 * LEAST_GAP >= box.size:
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
            for spots in _bin_spots(box, yaw, _footprint(space), *rooms):
                yield 0.0, yaw, parts, spots
    # No room for the fingers: let go with them above the rim and the other blocks.
    inside = [row for row in space.obstacles if max(map(abs, box.local(*row[:2]))) < box.size / 2]
    parts = _parts(space, TIGHT_MARGIN, SIDE_ROOM / 2, SIDE_ROOM / 2)
    rim = max([BIN_WALL_HEIGHT, *(row[5] for row in inside)])
    drop = max(rim + 2 * LEAST_GAP - parts[:-1, 4].min(), 0.0)
    if drop < HIGHEST_IN_BIN:
        parts[-1, 4] = -drop
        for spots in _bin_spots(box, across, _footprint(space), SIDE_ROOM / 2, SIDE_ROOM / 2):
            yield drop, across, parts, spots
    # No room on the floor: start a second layer, on the lowest blocks first.
    parts = _parts(space, TIGHT_MARGIN)
    for x, y, _, _, yaw, top, _ in sorted(inside, key=lambda row: row[5]):
        if top < HIGHEST_IN_BIN:
            for turn in (0.0, math.pi / 2):
                yield top + 1.1 * LEAST_GAP, yaw + turn, parts, np.array([[x, y]])


def _bin_spots(
    box: SceneObject, yaw: float, block: tuple[float, float], side_room: float, finger_room: float
) -> Iterator[Array]:
    """The rows along the two walls that the fingers face, and then the whole floor.

    Blocks of any sizes in those two rows never get in the way of the other row's.
    """
    side, far = (box.size - block[0]) / 2 - side_room, (box.size - block[1]) / 2 - finger_room
    if min(side, far) < 0:
        return
    step = max(GRID_STEP, box.size / 150)
    cos, sin = math.cos(yaw), math.sin(yaw)
    u = np.linspace(-side, side, math.ceil(2 * side / step) + 1)
    for rows in (np.array([-far, far]), np.linspace(-far, far, math.ceil(2 * far / step) + 1)):
        v = rows[:, None]
        x, y = box.position[0] + cos * u - sin * v, box.position[1] + sin * u + cos * v
        yield np.column_stack([x.ravel(), y.ravel()])


def _on_free_spot(space: Workspace, shelf: SceneObject | None) -> Goal:
    """Of the table, or of the top of `shelf`."""
    spots = _grid(WORK_AREA) if shelf is None else _spots_on(space, shelf)
    level = 0.0 if shelf is None else shelf.position[2] + shelf.height / 2
    spots = spots[space.within_reach(spots)]
    spots = spots[np.argsort(-_appeal(space, spots), kind="stable")]
    areas = [  # a block that is on a pad or in a bin is not on a free spot
        (*thing.position[:2], thing.size / 2, thing.size / 2, thing.yaw, 0.001, 0)
        for thing in space.scene.objects
        if not thing.is_solid
    ]
    obstacles = np.vstack([space.obstacles, *areas])
    obstacles = obstacles[obstacles[:, 5] > level + 1e-4]
    parts = _parts(space, RELEASE_MARGIN)
    fits = [
        (found, yaw)
        for yaw in (space.hand[3], space.hand[3] + math.pi / 2)
        if (found := _first_spot(space, parts, _wrist(space), obstacles, spots, level, yaw, 0.008))
        >= 0
    ]
    if not fits:
        where = shelf.name if shelf else "the table"
        raise Infeasible(f"there is no free spot on {where} for {space.name}")
    found, yaw = min(fits, key=lambda fit: fit[0])
    x, y = spots[found].tolist()
    return _goal(space, x, y, level, space.wrist_yaw(yaw, x, y), RELEASE_MARGIN, "the free spot")


def _first_spot(
    space: Workspace,
    parts: Array,
    wrist: Array,
    obstacles: Array,
    spots: Array,
    level: float,
    yaw: float,
    gap: float,
) -> int:
    """As `first_fit`, but passes over spots where the arm would hit a fixed obstacle."""
    start = 0
    while (found := first_fit(parts, wrist, obstacles, spots[start:], level, yaw, gap)) >= 0:
        x, y = spots[start + found].tolist()
        if not space.blocker(np.array([x, y, level + _hanging(space), space.wrist_yaw(yaw, x, y)])):
            return start + found
        start += found + 1 + len(spots) // MOST_PROBES
    return -1


def _grid(ranges: Iterable[tuple[float, float]]) -> Array:
    xs, ys = (np.arange(low, high + 1e-9, SPOT_STEP) for low, high in ranges)
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


def _spots_on(space: Workspace, shelf: SceneObject) -> Array:
    """Where the block does not overhang; or else the middle."""
    radius = math.hypot(*_footprint(space)) / 2
    halves = (max(extent / 2 - radius, 0) // SPOT_STEP * SPOT_STEP for extent in shelf.extents[:2])
    own = _grid((-half, half) for half in halves)
    if shelf.is_round:
        own = own[np.hypot(*own.T) <= max(shelf.extents[0] / 2 - radius, 1e-9)]
    cos, sin = math.cos(shelf.yaw), math.sin(shelf.yaw)
    return own @ np.array([[cos, sin], [-sin, cos]]) + shelf.position[:2]


def _appeal(space: Workspace, spots: Array) -> Array:
    """Best is a spot nearby that leaves the hand room at everything, now and once towers grow."""
    room = np.full(len(spots), 0.01)
    for index, thing in enumerate(space.scene.objects):
        if thing.kind == "obstacle":
            aside = np.array([thing.beyond(*spot) for spot in spots.tolist()])
            if (aside > 0).any():  # or else it is the shelf that the spots are on
                room = np.minimum(room, aside - min(0.06 + thing.height, 0.16))
        elif index != space.block:
            x, y, z, _ = space.poses[index]
            wanted = {"bin": thing.size / 2 + 0.07, "pad": 0.18, "block": 0.1 + 0.4 * z}[thing.kind]
            wanted += (max(thing.extents[:2]) - min(thing.extents[:2])) / 2
            room = np.minimum(room, np.abs(spots - (x, y)).max(axis=1) - wanted)
    stretch = np.maximum(np.hypot(*spots.T) - 0.85 * space.robot.reach[1], 0)
    return room - 0.05 * np.hypot(*(spots - space.hand[:2]).T) - 0.3 * stretch


def _footprint(space: Workspace) -> tuple[float, float]:
    """The held block's length, and its width between the fingers."""
    return space.footprint(space.hand[3])


def _hanging(space: Workspace) -> float:
    """How far the bottom of the block is below the hand."""
    return space.grasp_height + space.height / 2


def _wrist(space: Workspace) -> Array:
    return space.robot.wrist_boxes + np.array([0, 0, 0, 0, _hanging(space)])


def _parts(space: Workspace, margin: float, room_x: float = 0.0, room_y: float = 0.0) -> Array:
    """The hand and, last, the block with room around it; heights are from the block's bottom."""
    length, width = _footprint(space)
    parts = space.hand_parts(width + margin)
    parts[:, 4] += _hanging(space)
    sides = (length, room_x), (width, room_y)
    half_x, half_y = (side / 2 + max(room - 1.1 * LEAST_GAP, 0) for side, room in sides)
    return np.vstack([parts, (0.0, 0.0, half_x, half_y, 0.0)])


def _goal(
    space: Workspace, x: float, y: float, level: float, yaw: float, margin: float, what: str
) -> Goal:
    """The goal that takes the middle of the block's bottom to (x, y, level)."""
    hanging, width = _hanging(space), _footprint(space)[1]
    if space.thing.sides:  # fingertips that reach past a plate would land before it does
        level += max(FINGERTIPS + LEAST_GAP / 2 - hanging, 0.0)
    opening = min(width + margin, space.robot.max_opening)
    goal = space.goal(np.array([x, y, level + hanging, yaw]), opening, hanging, what, width)
    return replace(goal, pose=(x, y, level + space.height / 2, yaw), carried=True)
