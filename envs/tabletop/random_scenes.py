"""Varied random scenes on which to try a program, and the ways to make one simpler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, count, islice

import numpy as np
from numpy.random import Generator

from ...errors import InputError
from .sampling import SceneSampler
from .scene import COLORS, KINDS, Scene, SceneObject
from .support import supports

Range = tuple[int, int]  # the least and the most

_TRIES = 100
_ROOM_M, _ROOM_PER_LEVEL_M = 0.075, 0.015  # for the hand, from a block's centre to any other edge
_PLAIN_SIZE = 0.04
_PLAIN_COLORS = ("gray", "white", "black")  # which a program is the least likely to look for


@dataclass(frozen=True, kw_only=True)
class RandomScenes:
    """With a `like`, its arm, camera, furniture and `kept` blocks stay, and blocks are added."""

    blocks: Range = (1, 6)
    pads: Range = (0, 0)
    bins: Range = (0, 0)
    stack: int = 3  # the most blocks that start one upon another
    colors: tuple[str, ...] = ()  # that should come up often
    like: Scene | None = None
    kept: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, most in (("blocks", 12), ("pads", 6), ("bins", 2)):
            low, high = getattr(self, name)
            if not 0 <= low <= high <= most:
                raise InputError(f"{name} go from 0 to {most}, the least first, not {low}-{high}")
        if self.stack < 1 or not (self.like or self.blocks[1] + self.pads[1] + self.bins[1]):
            raise InputError("a scene needs some object, and a stack is at least 1 high")

    def __call__(self, rng: Generator) -> Scene:
        for _ in range(_TRIES):
            if (scene := self._lay_out(rng)).objects and self.allows(scene):
                return scene
        raise InputError(f"{self.blocks[0]} blocks do not fit on the table: ask for fewer objects")

    def allows(self, scene: Scene) -> bool:
        """Whether it has the least numbers of objects."""
        kinds = [x.kind for x in scene.objects if x.name not in self._fixed]
        least = zip(KINDS, (self.blocks, self.bins, self.pads), strict=True)
        return bool(scene.objects) and all(kinds.count(kind) >= low for kind, (low, _) in least)

    def smaller(self, scene: Scene, most: int) -> Iterator[Scene]:
        """Scenes with fewer objects: up to `most` from the smallest on, then each with one less."""
        free = [name for name in scene.names if name not in self._fixed]
        by_size = (gone for n in range(len(free), 1, -1) for gone in combinations(free, n))
        for choices, limit in ((by_size, most), (combinations(free, 1), None)):
            yield from islice(filter(self.allows, (_without(scene, x) for x in choices)), limit)

    def plainer(self, scene: Scene) -> Iterator[Scene]:
        """Scenes with one thing less that could matter: a stack, a color, a size or a turn."""
        under, rng = supports(scene.objects).tolist(), np.random.default_rng(0)
        free = [(i, x) for i, x in enumerate(scene.objects) if x.name not in self._fixed]
        for index, thing in free:
            others = [x for x in scene.objects if x is not thing]
            on_top = under[index] >= 0 and index not in under
            if on_top and (spot := _spot(others, 1, rng)):
                yield _with(scene, thing, position=(*spot[:2], thing.height / 2))
            plainer_colors = _PLAIN_COLORS[: (*_PLAIN_COLORS, thing.color).index(thing.color)]
            yield from (_with(scene, thing, color=color) for color in plainer_colors)
            if thing.kind == "block" and not thing.sides and thing.size != _PLAIN_SIZE:
                yield _restacked(_with(scene, thing, size=_PLAIN_SIZE).objects, scene)
            if thing.yaw:
                yield _with(scene, thing, yaw=0.0)

    @cached_property
    def _fixed(self) -> list[str]:
        """Of `like`: all but its blocks, and the kept blocks with those that they stand on."""
        if not self.like:
            return []
        objects = self.like.objects
        fixed = [i for i, x in enumerate(objects) if x.kind != "block" or x.name in self.kept]
        under = supports(objects).tolist() if self.kept else None
        for index in fixed:
            fixed += [under[index]] if under and under[index] >= 0 else []
        return [objects[index].name for index in sorted(set(fixed))]

    def _lay_out(self, rng: Generator) -> Scene:
        like, fixed = self.like or Scene(()), self._fixed
        blocks, pads, bins = (
            int(rng.integers(a, b + 1)) for a, b in (self.blocks, self.pads, self.bins)
        )
        # Few colors and sizes, so that objects often have the same.
        colors = [*self.colors, *(x.color for x in like.objects if x.name in fixed)]
        colors += rng.choice(COLORS, rng.integers(1, 5)).tolist()
        sizes = rng.integers(30, 51, rng.choice((1, 3, 20))) / 1000
        places = SceneSampler(blocks=0, pads=pads, bins=bins)(rng).objects
        objects = [x for x in like.objects if x.name in fixed]
        objects += (replace(_rounded(x), color=str(rng.choice(colors))) for x in places)
        models = [x for x in like.objects if x.kind == "block"]
        names = (name for n in count() if (name := f"block{n}") not in fixed)
        stacked = rng.random() < 0.5
        while blocks:
            height = min(blocks, int(rng.integers(1, self.stack + 1)) if stacked else 1)
            if not (spot := _spot(objects, height, rng)):
                break
            blocks, (x, y, yaw), z = blocks - height, spot, 0.0
            for name in islice(names, height):
                cube = SceneObject(name, "block", "", float(rng.choice(sizes)), (0, 0, 0))
                model = models[rng.integers(len(models))] if models else cube
                color = model.color if models and rng.random() < 0.5 else str(rng.choice(colors))
                at, z = (x, y, round(z + model.height / 2, 6)), z + model.height
                objects.append(replace(model, name=name, color=color, position=at, yaw=yaw))
        # The order decides what is `first`, so it must not follow from how they were placed.
        shuffled = tuple(objects[index] for index in rng.permutation(len(objects)))
        return replace(like, objects=shuffled, source="a random scene", shoves=())


def _spot(
    objects: Sequence[SceneObject], height: int, rng: Generator
) -> tuple[float, float, float] | None:
    """The x, y and yaw of a stack of so many blocks, with room for the hand."""
    for _ in range(_TRIES):
        foot = _rounded(SceneSampler(blocks=1, tower=int(height > 1))(rng).objects[0])
        x, y, _ = foot.position
        levels = (max(height - 1, other.position[2] / _PLAIN_SIZE) for other in objects)
        rooms = (_ROOM_M + _ROOM_PER_LEVEL_M * level for level in levels)
        if all(other.beyond(x, y) >= room for other, room in zip(objects, rooms, strict=True)):
            return x, y, foot.yaw
    return None


def _rounded(thing: SceneObject) -> SceneObject:
    x, y, z = (round(float(value), 3) for value in thing.position)
    return replace(thing, position=(x, y, z), yaw=round(thing.yaw, 2))


def _with(scene: Scene, thing: SceneObject, **changes: object) -> Scene:
    changed = (replace(x, **changes) if x is thing else x for x in scene.objects)
    return replace(scene, objects=tuple(changed))


def _without(scene: Scene, names: Sequence[str]) -> Scene:
    return _restacked([x for x in scene.objects if x.name not in names], scene)


def _restacked(objects: Sequence[SceneObject], before: Scene) -> Scene:
    """`objects` are those of `before`, some gone or resized. Its stacks close up again."""
    tops = {
        x.position[:2]: x.position[2] - x.height / 2 for x in _blocks_upward(before.objects)[::-1]
    }
    placed = {}
    for block in _blocks_upward(objects):
        spot = block.position[:2]
        placed[block.name] = (*spot, round(tops[spot] + block.height / 2, 6))
        tops[spot] += block.height
    moved = (replace(x, position=placed.get(x.name, x.position)) for x in objects)
    return replace(before, objects=tuple(moved))


def _blocks_upward(objects: Sequence[SceneObject]) -> list[SceneObject]:
    return sorted((x for x in objects if x.kind == "block"), key=lambda x: x.position[2])
