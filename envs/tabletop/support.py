"""Read what rests on what from measured positions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .scene import BIN_WALL_HEIGHT, SceneObject
from .vocabulary import TABLE

HAND = -2  # the support of the block that is held
NOTHING = -3  # of what is no block, and of a block that rests squarely on nothing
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
    bottom = z - block.height / 2
    found = TABLE if abs(bottom) < tolerance else NOTHING
    nearest, level = np.inf, -np.inf  # of the solid that is found: how far aside, and its top
    for index, other in others:
        ox, oy, oz = other.position
        distance = max(abs(x - ox), abs(y - oy))
        if distance > other.size or other.name == block.name:
            continue
        if other.is_solid:
            top = oz + other.height / 2
            # Thin plates in a pile are all within the tolerance, and the highest one counts.
            better = oz > level or (distance < nearest and top > level - other.height / 2)
            if better and abs(bottom - top) < tolerance and oz < z and _over(other, x, y):
                found, nearest, level = index, distance, top
        elif nearest == np.inf and _within(block, other, tolerance):
            found = index if found < 0 or other.kind == "bin" else found
    return found


def _over(solid: SceneObject, x: float, y: float) -> bool:
    """A block's yaw is not always measured, so a cube's top counts as a disc."""
    if math.dist((x, y), solid.position[:2]) <= min(solid.extents[:2]) / 2:
        return True
    return bool(solid.sides or solid.kind == "obstacle") and solid.beyond(x, y) <= 0


def _within(block: SceneObject, place: SceneObject, tolerance: float) -> bool:
    """Whether `block` is on the pad, or in the bin, `place`."""
    x, y = place.local(*block.position[:2])
    bottom = block.position[2] - block.height / 2
    over = max(abs(x), abs(y)) <= place.size / 2
    if place.kind == "pad":
        return over and abs(bottom) < tolerance
    # This near its middle, a block on the table is in the bin whichever way the bin is turned.
    enclosed = (
        abs(bottom) < tolerance and np.hypot(x, y) < (place.size + min(block.extents[:2])) / 2
    )
    toppled = (block.height - min(block.extents)) / 2  # it is this much lower, lying on its side
    return enclosed or (over and -tolerance - toppled < bottom < BIN_HEAP)
