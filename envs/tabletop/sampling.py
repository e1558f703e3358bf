"""Random scenes with enough room for the hand at every object."""

import math
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from .scene import COLORS, WORK_AREA, Kind, Scene, SceneObject

BIN_SIZE, PAD_SIZE = 0.18, 0.08
BIN_GAP, GAP = 0.16, 0.10  # centre to centre, along x or y: beside a bin, and otherwise
PAD_REACH = 0.64  # farther from the base, the top of a tall tower is out of reach
ATTEMPTS = 200


@dataclass(frozen=True, kw_only=True)
class SceneSampler:
    """Call it with a random generator to get a scene: blocks first, then pads, then bins."""

    blocks: int = 1
    pads: int = 0
    bins: int = 0
    sizes: tuple[float, float] = (0.03, 0.05)  # least and greatest edge of a block
    tower: int = 0  # how many of the blocks start as one stack
    robot: str = "panda"

    def __post_init__(self) -> None:
        if min(self.pads, self.bins, self.tower) < 0 or self.tower > self.blocks or self.bins > 2:
            raise InputError(f"{self} needs counts from 0 up, tower <= blocks and bins <= 2")

    def __call__(self, rng: np.random.Generator) -> Scene:
        for _ in range(ATTEMPTS):
            if (objects := self._lay_out(rng)) is not None:
                return Scene(tuple(objects), self.robot, "a random scene")
        raise InputError(f"{self} does not fit on the table: ask for fewer objects")

    def _lay_out(self, rng: np.random.Generator) -> list[SceneObject] | None:
        def thing(kind: Kind, index: int, size: float, *pose: float) -> SceneObject:
            color = COLORS[rng.integers(len(COLORS))]
            return SceneObject(f"{kind}{index}", kind, color, size, pose[:3], *pose[3:])  # type: ignore[arg-type]

        side = rng.choice((-1, 1)).item()
        bins = [
            thing("bin", i, BIN_SIZE, rng.uniform(0.4, 0.54), y * rng.uniform(0.28, 0.33), 0.0)
            for i, y in enumerate((side, -side)[: self.bins])
        ]
        taken = [(*box.position[:2], BIN_GAP) for box in bins]
        pads, blocks = [], []
        for index in range(self.pads):
            if not (spot := _free_spot(rng, taken, GAP, PAD_REACH)):
                return None
            pads.append(thing("pad", index, PAD_SIZE, *spot, 0.0))
        for index in range(self.blocks):
            size, yaw = round(rng.uniform(*self.sizes), 3), rng.uniform(-math.pi, math.pi)
            if 0 < index < self.tower:
                (*spot, z), yaw = blocks[-1].position, blocks[-1].yaw
                z += blocks[-1].size / 2
            else:
                tall = index < self.tower
                gap, reach = (GAP + 0.015 * self.tower, PAD_REACH) if tall else (GAP, math.inf)
                spot, z = _free_spot(rng, taken, gap, reach), 0.0
            if not spot:
                return None
            blocks.append(thing("block", index, size, *spot, z + size / 2, yaw))
        return [*blocks, *pads, *bins]


def _free_spot(
    rng: np.random.Generator, taken: list[tuple[float, float, float]], gap: float, reach: float
) -> tuple[float, float] | None:
    """A spot `gap` away from those `taken` (x, y, gap), which it then joins."""
    for _ in range(ATTEMPTS):
        x, y = (rng.uniform(*limits) for limits in WORK_AREA)
        roomy = all(max(abs(x - tx), abs(y - ty)) >= max(gap, other) for tx, ty, other in taken)
        if roomy and math.hypot(x, y) <= reach:
            taken.append((x, y, gap))
            return x, y
    return None
