"""New scenes like a user's own, to retrain on and to test a repair on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..envs.tabletop.sampling import BIN_GAP, GAP, PAD_REACH
from ..envs.tabletop.scene import WORK_AREA, Scene
from ..envs.tabletop.twin import Twin
from ..synthesis.from_demos.traces import under

TRIES = 40  # for a new spot, before a stack stays where it is
ROOM_PER_BLOCK = 0.012  # that a stack needs around it, or one that may grow on a pad


def fresh_scenes(scenes: Sequence[Scene], count: int, rng: np.random.Generator) -> list[Scene]:
    return [rearranged(scenes[index % len(scenes)], rng) for index in range(count)]


def rearranged(scene: Scene, rng: np.random.Generator) -> Scene:
    """The same objects, arm and camera, with the stacks moved and turned, and colors dealt anew.

    Bins and obstacles stay, and so does whatever is beyond the work area or in a bin.
    """
    objects, supports = list(scene.objects), Twin(scene).support.tolist()
    bases = [under(supports, index)[-1] for index in range(len(objects))]
    blocks = [index for index, thing in enumerate(objects) if thing.kind == "block"]

    def room(base: int) -> float:
        thing = objects[base]
        if thing.kind in ("block", "pad"):
            height = len(blocks) // 2 if thing.kind == "pad" else bases.count(base) - 1
            return max(GAP, 2 * thing.size * (thing.kind == "block")) + ROOM_PER_BLOCK * height
        return BIN_GAP - 0.09 + thing.size / 2

    for base in rng.permutation(sorted(set(bases))).tolist():
        if objects[base].kind not in ("block", "pad"):
            continue
        others = [other for other in set(bases) if other != base]
        low, high = np.transpose(WORK_AREA)
        spots = rng.uniform(low, high, (TRIES, 2))
        fits = np.hypot(*spots.T) <= (PAD_REACH if room(base) > GAP else math.inf)
        for other in others:
            gap = max(room(base), room(other))
            fits &= np.abs(spots - objects[other].position[:2]).max(axis=1) >= gap
        if not fits.any():
            continue
        (x, y), old = spots[fits][0].tolist(), objects[base]
        yaw = rng.uniform(-math.pi, math.pi) if old.kind == "block" else old.yaw
        cos, sin = math.cos(yaw), math.sin(yaw)
        for index in (index for index, own in enumerate(bases) if own == base):
            thing = objects[index]
            dx, dy = old.local(*thing.position[:2])
            position = x + cos * dx - sin * dy, y + sin * dx + cos * dy, thing.position[2]
            turned = math.remainder(thing.yaw - old.yaw + yaw, math.tau)
            objects[index] = replace(thing, position=position, yaw=turned)
    for index, other in zip(blocks, rng.permutation(blocks).tolist(), strict=True):
        objects[index] = replace(objects[index], color=scene.objects[other].color)
    return replace(scene, objects=tuple(objects), source=f"a scene like {scene.source}")
