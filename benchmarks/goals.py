"""Search for tabletop goals on three small scenes, and run the programs on larger ones."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from ..envs.domains import parse_program
from ..envs.tabletop.goals import Goal
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import COLORS, Scene, SceneObject
from ..envs.tabletop.twin import Twin
from ..executors.results import Run
from ..executors.tabletop import run_scenes
from ..synthesis.search.loop import Budget, search
from ..synthesis.search.tabletop import TabletopTask
from ..workers import spread
from . import Figure, Settings

SMALL, LARGE = (2, 3, 4), (5, 6)  # numbers of blocks
SCENES, SECONDS = 100, 60.0
STAYED_M = 0.015


@dataclass(frozen=True)
class Case:
    goal: str
    layout: Callable[[int], SceneSampler]  # for so many blocks
    block_colors: tuple[str, ...] = field(default=COLORS[:4], kw_only=True)
    may_move: Callable[[SceneObject], bool] = field(default=lambda _: True, kw_only=True)

    def scene(self, blocks: int, rng: Generator) -> Scene:
        """The bins and pads have the first of the colors, and the first block is red."""
        scene = self.layout(blocks)(rng)
        colors = ["red", *rng.choice(self.block_colors, blocks - 1).tolist(), *COLORS]
        painted = (replace(o, color=c) for o, c in zip(scene.objects, colors, strict=False))
        return replace(scene, objects=tuple(painted))


CASES = {
    "red-in-bin": Case(
        "expect all(blocks where color == red, inside(bins))",
        lambda blocks: SceneSampler(blocks=blocks, bins=1),
        may_move=lambda block: block.color == "red",
    ),
    "sort-by-color": Case(
        "for bin in bins:\n    expect all(blocks where color == bin.color, inside(bin))",
        lambda blocks: SceneSampler(blocks=blocks, bins=2),
        block_colors=COLORS[:3],
        may_move=lambda block: block.color in COLORS[:2],
    ),
    "tower-by-size": Case(
        "expect all(blocks, above(pads))\n"
        "for block in blocks:\n    expect all(blocks where on(block), size <= block.size)",
        lambda blocks: SceneSampler(blocks=blocks, pads=1),
    ),
    "unstack": Case(
        "expect all(blocks, on(table))",
        lambda blocks: SceneSampler(blocks=blocks, tower=blocks, sizes=(0.04, 0.04)),
    ),
    "red-tower-rest-in-bin": Case(
        "expect all(blocks where color == red, above(pads))\n"
        "expect all(blocks where color != red, inside(bins))",
        lambda blocks: SceneSampler(blocks=blocks, pads=1, bins=1, sizes=(0.04, 0.04)),
    ),
    "dig-out-red": Case(
        "expect all(blocks where color == red, inside(bins))",
        lambda blocks: SceneSampler(blocks=blocks, bins=1, tower=blocks, sizes=(0.04, 0.04)),
    ),
}


def run(settings: Settings) -> Iterator[Figure]:
    count, names = (2, list(CASES)[:1]) if settings.quick else (SCENES, list(CASES))
    for figures in spread(settings.workers, partial(_trial, settings.seed, count), names):
        yield from figures


def _trial(seed: int, count: int, name: str) -> list[Figure]:
    case = CASES[name]
    rng, goal = np.random.default_rng(seed), Goal(parse_program(case.goal))
    task = TabletopTask(goal, [case.scene(blocks, rng) for blocks in SMALL], name)
    found = search(task, Budget(seconds=SECONDS, clock=time.process_time), seed=seed)
    lines = len(str(found.program).splitlines())
    scenes = [case.scene(LARGE[index % len(LARGE)], rng) for index in range(count)]
    runs = run_scenes(found.program, scenes, seed=seed)
    solved = sum(_succeeded(result, goal, case) for result in runs)
    return [
        Figure(f"{name}/seconds", found.seconds, f"CPU seconds of search; {lines} lines"),
        Figure(f"{name}/solved", solved / count, f"{solved} of {count} scenes, in physics"),
    ]


def _succeeded(result: Run, goal: Goal, case: Case) -> bool:
    """Judged from where the blocks came to rest."""
    scene = result.scene
    bystanders = [o for o in scene.objects if o.kind == "block" and not case.may_move(o)]
    stayed = all(math.dist(o.position, result.positions[o.name]) < STAYED_M for o in bystanders)
    final = Twin(scene, [result.positions[name] for name in scene.names])
    return result.status == "done" and stayed and goal(final) == 1
