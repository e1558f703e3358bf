"""Sampled programs from six tracked demos with flaws in them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from ..envs.tabletop.demo import Demo
from ..envs.tabletop.demonstrator import Demonstrator
from ..envs.tabletop.vocabulary import TABLE
from ..synthesis.from_demos.explanation import find_mismatch
from ..synthesis.from_demos.moves import Move, Segmentation
from ..synthesis.from_demos.sketches import set_out
from ..synthesis.from_demos.traces import Trace, under
from ..synthesis.lessons.lessons import Lesson
from ..workers import spread
from . import Figure, Settings
from ._lessons import SCENES, attempt, mean_of, share_done, unseen_lessons

Steps = list[tuple[int, int]]  # each block, and the bin, the table or the foot of a stack


def run(settings: Settings) -> Iterator[Figure]:
    tasks = unseen_lessons(settings.seed, 3 if settings.quick else 60)
    others = [task.demos[0] for task in (*tasks[1:], tasks[0])]
    for flaw in ("wrong-demo", "fumbles", "tracker"):
        trials = spread(settings.workers, partial(_trial, flaw), tasks, others, range(len(tasks)))
        right, named = zip(*trials, strict=True)
        yield mean_of(f"{flaw}/right", right, f"share of programs right in all of {SCENES} scenes")
        yield mean_of(f"{flaw}/set-aside", named, "share with just the wrong demos set aside")


def _trial(flaw: str, task: Lesson, other: Segmentation, number: int) -> tuple[bool, bool]:
    rng, demos = Random(number), []
    wrong = rng.randrange(len(task.demos)) if flaw == "wrong-demo" else None
    for index, shown in enumerate(task.demos):
        shown = _mistaken(task, shown, other, rng) if index == wrong else shown
        demo = _tracked(shown, rng, fumbles=flaw == "fumbles", source=str(index))
        demos.append(_mistracked(demo, rng) if flaw == "tracker" else demo)
    found = attempt(demos, "search")
    named = found and [x.demo for x in found.set_aside] == [str(wrong)] * (wrong is not None)
    return share_done(task, found) == 1, bool(named)


def _steps(shown: Segmentation) -> Steps:
    return [
        (move.block, under(shown.supports_after(index), move.support)[-1])
        for index, move in enumerate(shown.moves)
    ]


def _mistaken(task: Lesson, shown: Segmentation, other: Segmentation, rng: Random) -> Segmentation:
    """A block forgotten, misplaced or moved in excess, the wrong order, or another task."""
    while True:
        steps, things = _steps(shown), range(len(shown.supports))
        index = rng.randrange(len(steps))
        match rng.randrange(5):
            case 0:
                del steps[index]
            case 1:
                steps[index] = steps[index][0], rng.choice([TABLE, *things])
            case 2:
                steps.append((rng.choice(things), steps[index][1]))
            case 3:
                rng.shuffle(steps)
            case _:
                steps = None
        made = other if steps is None else _made(shown, steps)
        if made and find_mismatch(task.program, Trace(made)):
            return made


def _made(start: Segmentation, steps: Steps) -> Segmentation | None:
    """None if a step cannot be done, changes nothing, or moves a block for a second time."""
    twin, moves = start.twin(), list[Move]()
    for block, target in steps:
        left = twin.support[block]
        if block == target or twin.refusal("pick", block) or block in [m.block for m in moves]:
            return None
        twin.act("pick", block)
        twin.act("place", target)
        if twin.support[block] == left:
            return None
        moves.append(Move(block, int(twin.support[block])))
    return replace(start, moves=tuple(moves))


def _tracked(shown: Segmentation, rng: Random, fumbles: bool, source: str) -> Demo:
    """In a fumble a block slips back, is dropped and grasped again, or is moved again later."""
    scene = next(filter(None, (set_out(shown, rng) for _ in itertools.count())))
    person, steps = (
        Demonstrator(scene, rng.uniform(0.3, 0.6), rng.uniform(0.04, 0.1)),
        _steps(shown),
    )
    fumbled, kind = rng.randrange(len(steps)) if fumbles else None, rng.randrange(3)
    early = bool(
        kind == 2 and fumbled and steps[fumbled][0] not in shown.supports_after(fumbled - 1)
    )
    for index, (block, target) in enumerate(steps):
        if fumbled is not None and index == fumbled - early:
            held = steps[fumbled][0]
            origin, half = person.positions[held].copy(), scene.objects[held].size / 2
            person.visit(origin)
            person.visit((*person.free_spot(origin[:2]), half) if kind else origin, held)
        person.move(block, target)
    return person.demo(rng.randrange(2**32), source, hand=rng.random() < 0.5)


def _mistracked(demo: Demo, rng: Random) -> Demo:
    """With two blocks' names swapped for up to 1.5 s, an origin elsewhere, and measured sizes."""
    tracks = list(demo.tracks)
    pair = rng.sample([index for index, track in enumerate(tracks) if track.kind == "block"], 2)
    begin = rng.uniform(0, tracks[0].times[-1])
    end, shift = begin + rng.uniform(0.1, 1.5), np.array([rng.uniform(-1, 1) for _ in range(3)])
    for index, (own, other) in zip(
        pair, itertools.permutations([tracks[i] for i in pair]), strict=True
    ):
        kept, taken = ((t.times < begin) | (t.times >= end) for t in (own, other))
        times = np.concatenate([own.times[kept], other.times[~taken]])
        positions = np.concatenate([own.positions[kept], other.positions[~taken]])
        tracks[index] = replace(own, times=np.sort(times), positions=positions[times.argsort()])
    moved = (
        replace(t, positions=t.positions + shift, size=round(rng.gauss(t.size, 0.0002), 5))
        for t in tracks
    )
    hand = demo.hand and replace(demo.hand, positions=demo.hand.positions + shift)
    return Demo(tuple(moved), hand, demo.source)
