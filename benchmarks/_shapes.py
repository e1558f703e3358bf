"""Random scenes of boxes and cylinders, and of fixed obstacles."""

import math
from dataclasses import replace

import numpy as np

from ..envs.tabletop.collisions import check_room
from ..envs.tabletop.layout import layout_problem
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import WORK_AREA, Scene, SceneObject
from ..errors import InputError

SHAPES = {  # the least and the greatest of each length
    "bricks": ("box", (0.03, 0.02, 0.015), (0.08, 0.05, 0.05)),
    "planks": ("box", (0.08, 0.015, 0.01), (0.14, 0.03, 0.025)),
    "plates": ("box", (0.04, 0.04, 0.005), (0.07, 0.07, 0.012)),
    "posts": ("box", (0.025, 0.025, 0.06), (0.04, 0.04, 0.12)),
    "cans": ("cylinder", (0.025, 0.03), (0.065, 0.1)),
    "discs": ("cylinder", (0.03, 0.006), (0.07, 0.02)),
}
OBSTACLES = {
    "walls": ("box", (0.15, 0.01, 0.08), (0.35, 0.03, 0.25)),
    "pillars": ("cylinder", (0.03, 0.4), (0.08, 0.9)),
}
ROOM = 0.11  # between an obstacle and the middle of anything else; half the Panda's palm is 0.102


def shaped(sampler: SceneSampler, family: str, rng: np.random.Generator) -> Scene:
    """A scene of `sampler`, whose blocks are of one of `SHAPES`."""
    while True:
        scene = sampler(rng)
        things = [_drawn(o, SHAPES[family], rng) if o.kind == "block" else o for o in scene.objects]
        if not layout_problem(things):
            return replace(scene, objects=tuple(things))


def obstructed(sampler: SceneSampler, family: str, rng: np.random.Generator) -> Scene:
    """A scene of `sampler`, with one of `OBSTACLES` anywhere among its objects."""
    while True:
        scene, (x, y) = sampler(rng), (rng.uniform(*limits) for limits in WORK_AREA)
        blank = SceneObject(family[:-1], "obstacle", "gray", 0, (x, y, 0), rng.uniform(0, math.pi))
        obstacle = _drawn(blank, OBSTACLES[family], rng)
        scene = replace(scene, objects=(*scene.objects, obstacle))
        roomy = all(obstacle.beyond(*thing.position[:2]) > ROOM for thing in scene.objects[:-1])
        try:
            if roomy and not layout_problem(scene.objects):
                check_room(scene)
                return scene
        except InputError:
            continue


def _drawn(thing: SceneObject, family: tuple, rng: np.random.Generator) -> SceneObject:
    shape, least, greatest = family
    thing = thing.sized(rng.uniform(least, greatest).round(3).tolist(), shape)
    return replace(thing, position=(*thing.position[:2], thing.height / 2))
