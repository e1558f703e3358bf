"""Find where the hand halts at an object and does nothing to it."""

import bisect
import math
from dataclasses import replace
from typing import NamedTuple

from ...envs.tabletop.scene import Point, Scene, SceneObject
from .moves import Move
from .rests import Rest

MAX_HOVER = 0.045  # metres above an object's top
BESIDE = 0.01
WORKING_RADIUS = 0.09  # a halt this near to where a block is fetched or left belongs to that move


class Carry(NamedTuple):
    move: Move
    origin: Rest
    end: Rest
    slid: bool


def find_reaches(scene: Scene, halts: list[Rest], carries: list[Carry]) -> list[Move]:
    """`halts` are the hand's, and the first of them is only where it starts."""
    objects, reaches, made, latest = list(scene.objects), [], 0, None
    for halt in halts[1:]:
        done = bisect.bisect(carries, halt.start, key=lambda carry: carry.end.start)
        for carry in carries[made:done]:
            objects[carry.move.block] = replace(
                objects[carry.move.block], position=carry.end.position
            )
        made = max(made, done)
        at = None if _at_work(halt, carries, done) else _object_at(halt.position, objects)
        if at is not None and (at, done) != latest:
            reaches.append(Move(at, at, halt.start, "reach"))
            latest = at, done
    return reaches


def _at_work(halt: Rest, carries: list[Carry], done: int) -> bool:
    places = [carry.end.position for carry in carries[max(0, done - 1) : done]]
    for carry in carries[done : done + 1]:
        if carry.origin.end <= halt.end:
            return True
        places.append(carry.origin.position)
    return any(math.dist(halt.position[:2], place[:2]) < WORKING_RADIUS for place in places)


def _object_at(hand: Point, objects: list[SceneObject]) -> int | None:
    gaps = {}
    for index, thing in enumerate(objects):
        rise = thing.height / 2 if thing.is_solid else thing.height
        over = math.dist(hand[:2], thing.position[:2]) < thing.size / 2 + BESIDE
        if over and thing.position[2] - BESIDE < hand[2] < thing.position[2] + rise + MAX_HOVER:
            gaps[index] = math.dist(hand, thing.position)
    return min(gaps, key=gaps.__getitem__, default=None)
