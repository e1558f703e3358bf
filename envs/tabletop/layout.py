"""Find objects that cannot be where a file says they are."""

import itertools
import math
from collections.abc import Sequence

from .scene import BIN_WALL_HEIGHT, BIN_WALL_THICKNESS, SceneObject


def layout_problem(
    objects: Sequence[SceneObject], tolerance: float = 0.001, yaw_known: bool = True
) -> str | None:
    """What is wrong with the layout, or None. Objects may sink into each other by `tolerance`."""
    for thing in objects:
        z = thing.position[2]
        if thing.kind == "block" and z < thing.size / 2 - tolerance:
            return (
                f"{thing.name} overlaps the table: a block's position is its centre, "
                f"so z is at least {thing.size / 2:g}, not {z:g}"
            )
        if thing.kind != "block" and abs(z) > max(tolerance, 0.01):
            return f"{thing.name} is not on the table: a {thing.kind}'s z is 0, not {z:g}"
    for one, other in itertools.combinations(sorted(objects, key=lambda o: o.kind), 2):
        near = math.dist(one.position[:2], other.position[:2]) < one.size + other.size
        if near and _overlap(one, other, tolerance, yaw_known):
            return f"{one.name} and {other.name} overlap; move one of them"
    return None


def _overlap(one: SceneObject, other: SceneObject, tolerance: float, yaw_known: bool) -> bool:
    """The two come in the order bin, block, pad."""
    if other.kind == "pad":
        # Nothing collides with a pad, but a block must not be on two places at once.
        middles = (_reach(one, other), _reach(other, one))
        return one.kind != "block" and min(middles) < 0
    if min(_top(one), _top(other)) - max(_bottom(one), _bottom(other)) <= tolerance:
        return False
    if one.kind == "bin" and other.kind == "block":
        spread = _spread(other, one) if yaw_known else other.size / 2
        inside = _reach(one, other) + spread <= tolerance
        if inside or not yaw_known:
            return False
    if not yaw_known:
        apart = math.dist(one.position[:2], other.position[:2])
        return apart < _half_width(one) + _half_width(other) - tolerance
    return all(  # no side of either square separates them
        _reach(a, b) + a.size / 2 - _half_width(a) - _spread(b, a) < -tolerance
        for a, b in ((one, other), (other, one))
    )


def _reach(frame: SceneObject, thing: SceneObject) -> float:
    """How far `thing`'s centre lies beyond the nearest edge of `frame`; negative if within."""
    return max(map(abs, frame.local(*thing.position[:2]))) - frame.size / 2


def _spread(thing: SceneObject, frame: SceneObject) -> float:
    """Half of `thing`'s width along an axis of `frame`."""
    turn = thing.yaw - frame.yaw
    return _half_width(thing) * (abs(math.cos(turn)) + abs(math.sin(turn)))


def _half_width(thing: SceneObject) -> float:
    return thing.size / 2 + (BIN_WALL_THICKNESS if thing.kind == "bin" else 0)


def _bottom(thing: SceneObject) -> float:
    return thing.position[2] - thing.size / 2 if thing.kind == "block" else 0.0


def _top(thing: SceneObject) -> float:
    return thing.position[2] + thing.size / 2 if thing.kind == "block" else BIN_WALL_HEIGHT
