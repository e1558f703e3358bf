"""Random scenes of one cast of objects, so that a small network can learn their names."""

from dataclasses import replace

from numpy.random import Generator

from ...envs.tabletop.sampling import SceneSampler
from ...envs.tabletop.scene import Scene, SceneObject

BLOCKS, PADS, BIN = ("red", "green", "blue", "yellow"), ("white", "black"), "bin"
CAST = (*BLOCKS, *PADS, BIN)  # in every scene's order; all but the bin are named for their color
TOWERS = (0, 2, 2, 3)


def random_scene(rng: Generator) -> Scene:
    """Some blocks may start in a stack, on a pad or in the bin."""
    tower = TOWERS[rng.integers(len(TOWERS))]
    scene = SceneSampler(blocks=len(BLOCKS), pads=len(PADS), bins=1, tower=tower)(rng)
    blocks, places = list(scene.objects[: len(BLOCKS)]), scene.objects[len(BLOCKS) :]
    for index, place in zip(range(tower, len(BLOCKS)), rng.permutation(len(places)), strict=False):
        if rng.random() < 0.6:
            blocks[index] = _moved_to(places[place], blocks[index])
    objects = [*(blocks[index] for index in rng.permutation(len(blocks))), *places]
    named = (
        replace(thing, name=name, color="gray" if name == BIN else name)
        for thing, name in zip(objects, CAST, strict=True)
    )
    return replace(scene, objects=tuple(named))


def _moved_to(place: SceneObject, block: SceneObject) -> SceneObject:
    return replace(block, position=(*place.position[:2], block.size / 2))
