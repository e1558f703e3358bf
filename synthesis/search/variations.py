"""More scenes like the given ones, so that a program cannot fit their accidents."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...dsl.vocabulary import Action
from ...envs.custom.interpreter import Refused
from ...envs.tabletop.scene import COLORS, Scene, SceneObject
from ...envs.tabletop.support import HAND, NOTHING
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.twin_rules import BLOCK, KIND, PAD, top
from ...envs.tabletop.vocabulary import TABLE
from .task import Indices

Reward = Callable[[Twin], float]  # 1 when the task is done, and less before

MORE_BLOCKS = 4
_TRIES_PER_BLOCK = 120


def shuffled(twin: Twin, named: Sequence[str], rng: Generator) -> Twin:
    """The same scene, with the `named` objects first and the others in a random order."""
    first = [twin.scene.names.index(name) for name in named]
    order = first + [i for i in rng.permutation(len(twin.support)).tolist() if i not in first]
    support = twin.support[order]
    support[support >= 0] = np.argsort(order)[support[support >= 0]]
    return _twin_of(twin.scene, [twin.scene.objects[index] for index in order], support)


def varied(twin: Twin, rng: Generator) -> Twin:
    """A scene with more blocks, which stand as the given ones do, and other sizes and colors.

    If it has several bins or pads, it may get one more.
    """
    objects, support = list(twin.scene.objects), twin.support.tolist()
    blocks = _blocks(twin).tolist()
    for model in rng.choice(blocks, rng.integers(MORE_BLOCKS + 1)).tolist() if blocks else ():
        under = support[model]
        if under >= 0 and objects[under].kind == "block":
            while under in support:
                under = support.index(under)
        support.append(under if under >= 0 and objects[under].kind != "pad" else TABLE)
        objects.append(replace(objects[model], name=f"{objects[model].name} {len(objects)}"))
    objects = _recolored(_resized(objects, len(twin.support), rng), rng)
    for kind in ("bin", "pad"):
        places = [thing for thing in objects if thing.kind == kind]
        colors = sorted({thing.color for thing in objects} - {thing.color for thing in places})
        if len(places) > 1 and colors and rng.random() < 0.3:
            name = f"{places[0].name} {len(objects)}"
            objects.append(replace(places[0], name=name, color=str(rng.choice(colors))))
            support.append(NOTHING)
    return _twin_of(twin.scene, objects, np.array(support))


def can_be_solved(
    twin: Twin, reward: Reward, rng: Generator, skills: Sequence[Action] = ()
) -> bool:
    """Whether a short random climb, which also tries users' `skills`, gets the full reward."""
    trial, blocks = twin.copy(), _blocks(twin)
    score, count = reward(trial), _TRIES_PER_BLOCK * len(blocks)
    movers, targets = rng.choice(blocks, count), rng.integers(TABLE, len(twin.support), size=count)
    for block, target, stack in zip(
        movers.tolist(), targets.tolist(), rng.random(count) < 0.5, strict=True
    ):
        if score >= 1:
            break
        before = trial.support.copy(), trial.tagged
        if skills and rng.random() < 0.5:
            _try(trial, skills[int(rng.integers(len(skills)))], block, rng)
        else:
            relocate(trial, block, top(trial.state, target) if stack else target)
        if (after := reward(trial)) >= score:
            score = after
        else:
            trial.support[:], trial.tagged = before
    return score >= 1


def relocate(twin: Twin, block: int, target: int) -> None:
    """Slide `block` out of its stack, and in directly on `target`, as no arm could."""
    if block != target:
        support = twin.support
        support[support == block] = support[block]
        if twin.state[target, KIND] in (BLOCK, PAD):
            support[support == target] = block
        support[block] = target


def _try(twin: Twin, skill: Action, block: int, rng: Generator) -> None:
    """On random objects. A skill that needs a full hand gets `block`, and one that fills it drops
    what it took."""
    if any(type_.name != "object" for type_ in skill.parameters):
        return
    trial = twin.copy()
    if any(need.value for need in skill.needs):
        relocate(trial, block, TABLE)
        trial.support[block] = HAND
    with suppress(Refused):
        trial.do(skill, rng.integers(len(twin.support), size=len(skill.parameters)).tolist())
        twin.support[:] = np.where(trial.support == HAND, TABLE, trial.support)
        twin.tagged = trial.tagged


def _blocks(twin: Twin) -> Indices:
    return np.flatnonzero(twin.state[:, KIND] == BLOCK)


def _resized(objects: list[SceneObject], given: int, rng: Generator) -> list[SceneObject]:
    """Sizes are dealt anew, or made equal. If the `given` blocks all differ, so do the added."""
    blocks = [index for index, thing in enumerate(objects) if thing.kind == "block"]
    sizes = np.array([objects[index].size for index in blocks])
    added = np.array(blocks) >= given
    if rng.random() < 0.15:
        sizes[:] = sizes[:1]
    elif len(set(sizes[~added])) == len(sizes[~added]) > 1:
        sizes[added] = rng.uniform(sizes.min(), sizes.max(), added.sum())
    dealt = dict(zip(blocks, rng.permutation(sizes).tolist(), strict=True))
    return [replace(thing, size=dealt.get(i, thing.size)) for i, thing in enumerate(objects)]


def _recolored(objects: list[SceneObject], rng: Generator) -> list[SceneObject]:
    """The blocks' colors are dealt anew. Some scenes get a color that the given one lacks."""
    blocks = [index for index, thing in enumerate(objects) if thing.kind == "block"]
    colors = [thing.color for thing in objects]
    for index, other in zip(blocks, rng.permutation(blocks).tolist(), strict=True):
        colors[index] = objects[other].color
    old, new, kind = rng.integers(len(objects)), str(rng.choice(COLORS)), rng.random()
    if kind < 0.3:
        colors = [{colors[old]: new, new: colors[old]}.get(color, color) for color in colors]
    elif kind < 0.6:
        colors[old] = new
    return [replace(thing, color=color) for thing, color in zip(objects, colors, strict=True)]


def _twin_of(like: Scene, objects: list[SceneObject], support: Indices) -> Twin:
    twin = Twin(replace(like, objects=tuple(objects)))
    twin.support[:] = support  # the objects' positions mean nothing here
    return twin
