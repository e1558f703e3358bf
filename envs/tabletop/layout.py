"""Find objects that cannot be where a file says they are."""

import itertools
import math
from collections.abc import Sequence

from .scene import BIN_WALL_THICKNESS, SceneObject


def layout_problem(
    objects: Sequence[SceneObject], tolerance: float = 0.001, yaw_known: bool = True
) -> str | None:
    """What is wrong with the layout, or None. Objects may sink into each other by `tolerance`."""
    for thing in objects:
        z = thing.position[2]
        if thing.is_solid and z < thing.height / 2 - tolerance:
            whose = "a block's" if thing.kind == "block" else "an obstacle's"
            return (
                f"{thing.name} overlaps the table: {whose} position is its centre, "
                f"so z is at least {thing.height / 2:g}, not {z:g}"
            )
        if not thing.is_solid and abs(z) > max(tolerance, 0.01):
            return f"{thing.name} is not on the table: a {thing.kind}'s z is 0, not {z:g}"
    for one, other in itertools.combinations(sorted(objects, key=lambda o: o.kind), 2):
        near = math.dist(one.position[:2], other.position[:2]) < one.size + other.size
        if near and _overlap(one, other, tolerance, yaw_known):
            return f"{one.name} and {other.name} overlap; move one of them"
    return None


def _overlap(one: SceneObject, other: SceneObject, tolerance: float, yaw_known: bool) -> bool:
    """The two come in the order bin, block, obstacle, pad."""
    if other.kind == "pad":
        # Nothing collides with a pad, but a block must not be on two places at once.
        middles = (one.beyond(*other.position[:2]), other.beyond(*one.position[:2]))
        return not one.is_solid and min(middles) < 0
    bottoms, tops = zip(*map(_heights, (one, other)), strict=True)
    if one.kind == "obstacle" or min(tops) - max(bottoms) <= tolerance:
        return False  # obstacles may run into each other, to make up a larger one
    if one.kind == "bin" and other.kind == "block":
        offsets = zip(one.local(*other.position[:2]), _axes(one), strict=True)
        inside = all(
            abs(x) + _spread(other, axis) <= one.size / 2 + tolerance for x, axis in offsets
        )
        if inside or not yaw_known:
            return False
    dx, dy = (b - a for a, b in zip(one.position[:2], other.position[:2], strict=True))
    if not yaw_known:
        return math.hypot(dx, dy) < min(_halves(one)) + min(_halves(other)) - tolerance
    axes = [*_axes(one), *_axes(other), *_from_corners(one, other), *_from_corners(other, one)]
    return all(  # no line separates them
        abs(dx * math.cos(axis) + dy * math.sin(axis))
        < _spread(one, axis) + _spread(other, axis) - tolerance
        for axis in axes
    )


def _axes(thing: SceneObject) -> tuple[float, float]:
    return thing.yaw, thing.yaw + math.pi / 2


def _from_corners(thing: SceneObject, disc: SceneObject) -> list[float]:
    """The directions from `thing`'s corners, or from its middle, to a round `disc`'s."""
    if not disc.is_round:
        return []
    (u, v), (length, width) = thing.local(*disc.position[:2]), _halves(thing)
    corners = [(0, 0)] if thing.is_round else itertools.product((-length, length), (-width, width))
    return [thing.yaw + math.atan2(v - y, u - x) for x, y in corners]


def _spread(thing: SceneObject, direction: float) -> float:
    """Half of `thing`'s width along `direction`."""
    (length, width), turn = _halves(thing), thing.yaw - direction
    return length if thing.is_round else length * abs(math.cos(turn)) + width * abs(math.sin(turn))


def _halves(thing: SceneObject) -> tuple[float, float]:
    wall = BIN_WALL_THICKNESS if thing.kind == "bin" else 0
    return thing.extents[0] / 2 + wall, thing.extents[1] / 2 + wall


def _heights(thing: SceneObject) -> tuple[float, float]:
    bottom = thing.position[2] - thing.height / 2 if thing.is_solid else 0.0
    return bottom, bottom + thing.height
