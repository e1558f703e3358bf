"""Other arms, other shapes and fixed obstacles, with the learned modules as they ship."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..envs.domains import parse_program
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import Scene
from ..executors.tabletop import run_scenes
from . import Figure, Settings
from ._shapes import OBSTACLES, SHAPES, obstructed, shaped

_ALL_TO = "for block in blocks:\n    pick(block)\n    place({})\n"
PROGRAM = _ALL_TO.format("first(pads)") + _ALL_TO.format("first(bins)") + _ALL_TO.format("table")
ROBOTS = ("panda", "ur5e")
_REFUSALS = ("in the way", "no room", "no free spot", "out of reach", "is full")


def run(settings: Settings) -> Iterator[Figure]:
    families: dict[str, Callable[..., Scene]] = {"cubes": lambda sampler, rng: sampler(rng)}
    families |= {name: partial(shaped, family=name) for name in SHAPES}
    families |= {name: partial(obstructed, family=name) for name in OBSTACLES}
    program, count = parse_program(PROGRAM), 1 if settings.quick else 50
    for robot in ROBOTS[settings.quick :]:
        sampler = SceneSampler(blocks=3, pads=1, bins=1, robot=robot)
        for index, (name, draw) in enumerate(families.items()):
            rng = np.random.default_rng([settings.seed, index])
            scenes = [draw(sampler, rng=rng) for _ in range(count)]
            runs = run_scenes(program, scenes, seed=settings.seed, workers=settings.workers)
            reasons = [run.failure.reason for run in runs if run.failure]
            refused = sum(_is_refusal(reason) for reason in reasons)
            hit = sum("the arm hit" in reason for reason in reasons)
            note = f"of {count} scenes; {refused} refused, {hit} hit an obstacle"
            yield Figure(f"{robot}/{name}", count - len(reasons), note)


def _is_refusal(reason: str) -> bool:
    return "and then" not in reason and any(words in reason for words in _REFUSALS)
