"""Read what rests on what from measured positions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .scene import BIN_WALL_HEIGHT, SceneObject
from .vocabulary import TABLE

HAND = -2  # the support of the block that is held
NOTHING = -3  # of a bin, a pad, or a block that rests squarely on nothing: fallen, or in the air
TOLERANCE = 0.006  # metres between a block's bottom and a surface that it counts as resting on
BIN_HEAP = BIN_WALL_HEIGHT + 0.015  # a block may lie askew on others in a bin, its bottom this high


def supports(
    objects: Sequence[SceneObject],
    positions: ArrayLike | None = None,
    held: int | None = None,
    tolerance: float = TOLERANCE,
) -> NDArray[np.int64]:
    """For each object, the index of what it rests on or in. `positions` is (objects, 3)."""
    points = np.asarray([o.position for o in objects] if positions is None else positions)
    points = points.reshape(len(objects), 3)
    placed = [replace(o, position=tuple(p)) for o, p in zip(objects, points.tolist(), strict=True)]
    others = [(index, thing) for index, thing in enumerate(placed) if index != held]
    found = np.full(len(objects), NOTHING, np.int64)
    for index, thing in enumerate(placed):
        if thing.kind == "block":
            found[index] = HAND if index == held else support_of(thing, others, tolerance)
    return found


def support_of(
    block: SceneObject, others: Sequence[tuple[int, SceneObject]], tolerance: float = TOLERANCE
) -> int:
    """What `block` rests on or in, among `others`, which are given with their indices."""
    x, y, z = block.position
    bottom = z - block.size / 2
    found = TABLE if abs(bottom) < tolerance else NOTHING
    nearest = np.inf
    for index, other in others:
        ox, oy, oz = other.position
        distance = max(abs(x - ox), abs(y - oy))
        if distance > other.size or other.name == block.name:
            continue
        if other.kind == "block":
            # A block's yaw is not always measured, so its top counts as a disc.
            touches = abs(bottom - oz - other.size / 2) < tolerance and oz < z
            if touches and np.hypot(x - ox, y - oy) <= other.size / 2 and distance < nearest:
                found, nearest = index, distance
        elif nearest == np.inf and _within(block, other, tolerance):
            found = index if found < 0 or other.kind == "bin" else found
    return found


def _within(block: SceneObject, place: SceneObject, tolerance: float) -> bool:
    """Whether `block` is on the pad, or in the bin, `place`."""
    x, y = place.local(*block.position[:2])
    bottom = block.position[2] - block.size / 2
    over = max(abs(x), abs(y)) <= place.size / 2
    if place.kind == "pad":
        return over and abs(bottom) < tolerance
    # This near its middle, a block on the table is in the bin whichever way the bin is turned.
    enclosed = abs(bottom) < tolerance and np.hypot(x, y) < (place.size + block.size) / 2
    return enclosed or (over and -tolerance < bottom < BIN_HEAP)
