"""Scenes that say only what rests on what, and a way to set them out on the table."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ...envs.tabletop.demonstrator import BIN_SLOTS
from ...envs.tabletop.sampling import BIN_GAP, GAP, PAD_REACH
from ...envs.tabletop.scene import WORK_AREA, Kind, Point, Scene, SceneObject
from ...envs.tabletop.support import NOTHING
from ...envs.tabletop.vocabulary import TABLE
from .moves import Segmentation

SIZES = tuple(mm / 1000 for mm in range(30, 51, 2))
ATTEMPTS = 60

Spot = tuple[float, float, float]  # x, y, and the room that it needs around it


def sketch(things: Sequence[tuple[Kind, str, float]], supports: Sequence[int]) -> Segmentation:
    """`things` have a kind, a color and a size, and are named after the first two."""
    objects, taken = [], dict[str, int]()
    for index, (kind, color, size) in enumerate(things):
        name = f"{color}_{kind}"
        taken[name] = taken.get(name, 0) + 1
        name += f"_{taken[name]}" * (taken[name] > 1)
        objects.append(SceneObject(name, kind, color, size, (index, 0.0, 0.0)))
    return Segmentation(Scene(tuple(objects)), tuple(supports), ())


def set_out(start: Segmentation, rng: Random) -> Scene | None:
    """The scene, with room for the hand at every object. None if the table is too small."""
    for _ in range(ATTEMPTS):
        if positions := _positions(start, rng):
            pairs = enumerate(start.scene.objects)
            placed = (replace(o, position=positions[i], yaw=0.0) for i, o in pairs)
            return replace(start.scene, objects=tuple(placed))
    return None


def _positions(start: Segmentation, rng: Random) -> dict[int, Point] | None:
    objects, supports = start.scene.objects, start.supports
    positions, taken, side = dict[int, Point](), list[Spot](), rng.choice((-1, 1))
    grounded = [index for index, support in enumerate(supports) if support in (TABLE, NOTHING)]
    for index in sorted(grounded, key=lambda i: (objects[i].kind != "bin", supports[i] == TABLE)):
        thing = objects[index]
        if thing.kind == "bin" and len(taken) < 2:
            spot = (rng.uniform(0.4, 0.54), (side := -side) * rng.uniform(0.31, 0.33), BIN_GAP)
        elif thing.kind == "bin":
            spot = _free_spot(rng, taken, thing.size + 0.02, math.inf)
        elif thing.kind == "pad" or index in supports:
            spot = _free_spot(rng, taken, GAP + 0.02, PAD_REACH)
        else:
            spot = _free_spot(rng, taken, GAP, math.inf)
        if not spot:
            return None
        taken.append(spot)
        pending = [(index, *spot[:2], 0.0)]
        while pending:
            below, x, y, floor = pending.pop()
            height = objects[below].size * (objects[below].kind == "block")
            positions[below] = (round(x, 3), round(y, 3), round(floor + height / 2, 5))
            resting = [upper for upper, support in enumerate(supports) if support == below]
            slots = BIN_SLOTS if objects[below].kind == "bin" else [(0.0, 0.0)]
            if len(resting) > len(slots):
                return None
            for upper, (dx, dy) in zip(resting, slots, strict=False):
                pending.append((upper, x + dx, y + dy, floor + height))
    return positions


def _free_spot(rng: Random, taken: list[Spot], gap: float, reach: float) -> Spot | None:
    for _ in range(200):
        x, y = (rng.uniform(*limits) for limits in WORK_AREA)
        roomy = all(max(abs(x - tx), abs(y - ty)) >= max(gap, other) for tx, ty, other in taken)
        if roomy and math.hypot(x, y) <= reach:
            return x, y, gap
    return None
