"""Segment a demo into moves: which block went onto, or into, what."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ...envs.tabletop.demo import Demo, Track
from ...envs.tabletop.layout import layout_problem
from ...envs.tabletop.scene import Point, Scene, SceneObject
from ...envs.tabletop.support import NOTHING, TOLERANCE, support_of
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE
from ...errors import InputError
from .rests import Rest, find_rests, follow_hand, tracking_noise

MIN_MOVE = 0.03  # metres over the table; less is a nudge
MIN_LIFT = 0.012
MAX_NOISE = 0.008  # beyond this, a block's height does not tell what it rests on
MAX_MOVES = 500


@dataclass(frozen=True)
class Move:
    block: int  # indices into the scene's objects
    support: int  # the bin, pad or block that it ends in or on, or TABLE
    time: float  # seconds, while it is under way


@dataclass(frozen=True)
class Segmentation:
    scene: Scene  # as the demo starts; its `source` is the demo's
    supports: tuple[int, ...]  # what each object rests on then
    moves: tuple[Move, ...]

    def twin(self, moves: int = 0) -> Twin:
        """The state after so many of the moves."""
        twin = Twin(self.scene)
        twin.support[:] = self.supports
        for move in self.moves[:moves]:
            twin.support[move.block] = move.support
        return twin

    def describe(self, move: Move) -> str:
        return describe_move(self.scene, move.block, move.support)


def describe_move(scene: Scene, block: int, support: int) -> str:
    def named(index: int) -> str:
        thing = scene.objects[index]
        said = thing.color in thing.name.casefold()
        return thing.name if said else f"{thing.color} {thing.kind} {thing.name}"

    if support == TABLE:
        return f"{named(block)} onto the table"
    into = "into" if scene.objects[support].kind == "bin" else "onto"
    return f"{named(block)} {into} {named(support)}"


def segment(demo: Demo) -> Segmentation:
    noise = tracking_noise(demo)
    if noise > MAX_NOISE:
        raise InputError(
            f"{demo.source}: positions jitter by {noise * 1000:.0f} mm from frame to frame; "
            f"telling what rests on what needs {MAX_NOISE * 1000:.0f} mm or less"
        )
    tracks = [
        follow_hand(t, demo.hand) if demo.hand and t.kind == "block" else t for t in demo.tracks
    ]
    rests = [find_rests(track, noise) for track in tracks]
    table = _Table(demo.source, tracks, [r[0] for r in rests], TOLERANCE + 1.5 * noise)
    scene, supports = Scene(tuple(table.objects), source=demo.source), tuple(table.supports)
    arrivals = [
        (_under_way(tracks[block], before, rest), block, rest, rest is spells[-1])
        for block, spells in enumerate(rests)
        for before, rest in itertools.pairwise(spells)
        if tracks[block].kind == "block"
    ]
    for time, block, rest, is_last in sorted(arrivals, key=lambda arrival: arrival[:2]):
        table.arrive(block, rest, time, is_last)
    if len(table.moves) > MAX_MOVES:
        raise InputError(f"{demo.source}: a demo has at most {MAX_MOVES} moves")
    return Segmentation(scene, supports, tuple(table.moves))


def _under_way(track: Track, before: Rest, rest: Rest) -> float:
    """A time between two rests. A block may be hidden at either end, so sightings come first."""
    first = np.searchsorted(track.times, before.end, side="right")
    seen = track.times[first : np.searchsorted(track.times, rest.start)]
    return float(np.median(seen)) if len(seen) else (before.end + rest.start) / 2


class _Table:
    """Follows the blocks from rest to rest, and notes those changes that are moves."""

    def __init__(
        self, source: str, tracks: list[Track], rests: list[Rest], tolerance: float
    ) -> None:
        self.source, self.tracks, self.rests, self.tolerance = source, tracks, rests, tolerance
        self.objects = [
            SceneObject(
                t.name, t.kind, t.color, t.size, rest.position if t.kind == "block" else _middle(t)
            )
            for t, rest in zip(tracks, rests, strict=True)
        ]
        self.moves: list[Move] = []
        if problem := layout_problem(self.objects, tolerance, yaw_known=False):
            raise InputError(f"{source}: at the start, {problem}")
        self.supports = [self._support(o) if o.kind == "block" else NOTHING for o in self.objects]
        for thing, support in zip(self.objects, self.supports, strict=True):
            if thing.kind == "block" and support == NOTHING:
                raise InputError(
                    f"{source}: {thing.name} rests on nothing when first seen, at z = "
                    f"{thing.position[2]:.3f}; a demo starts with all at rest, on a table at z = 0"
                )

    def arrive(self, block: int, rest: Rest, time: float, is_last: bool) -> None:
        placed = replace(self.objects[block], position=rest.position)
        support = self._support(placed)
        if support == NOTHING and is_last:
            support = self._bin_under(placed, rest)
        if support == NOTHING:
            return  # a pause in mid-air
        if (box := self._bin_holding(support)) is not None:
            support = box  # how blocks pile up in a bin is no part of a task
        before, left = self.rests[block], self.supports[block]
        stayed = support in (left, self._bin_holding(left))
        if not stayed or (
            support == TABLE and math.dist(before.position, rest.position) > MIN_MOVE
        ):
            self._note(Move(block, support, time), before, rest)
        self.objects[block], self.rests[block] = placed, rest

    def _note(self, move: Move, before: Rest, rest: Rest) -> None:
        track = self.tracks[move.block]
        if move.block in self.supports:
            upper = self.objects[self.supports.index(move.block)].name
            raise InputError(
                f"{self.source}: at {move.time:.1f} s, {track.name} moves while {upper} is on "
                "it; move one block at a time"
            )
        heights = track.positions[(track.times > before.end) & (track.times < rest.start), 2]
        slid = not (heights > max(before.position[2], rest.position[2]) + MIN_LIFT).any()
        if (
            slid
            and self.moves
            and self.moves[-1].block == move.block
            and self.moves[-1].support == TABLE
        ):
            self.moves.pop()  # one slide, with a halt in it
        self.moves.append(move)
        self.supports[move.block] = move.support

    def _support(self, block: SceneObject) -> int:
        return support_of(block, list(enumerate(self.objects)), self.tolerance)

    def _bin_holding(self, support: int) -> int | None:
        while support >= 0 and self.objects[support].kind != "bin":
            support = self.supports[support]
        return support if support >= 0 else None

    def _bin_under(self, block: SceneObject, rest: Rest) -> int:
        """A block last seen in the air was lost from sight in a bin, or the demo was cut short."""
        x, y, _ = block.position
        below = self._support(replace(block, position=(x, y, block.size / 2)))
        if self._bin_holding(below) is None:
            raise InputError(
                f"{self.source}: {block.name} rests on nothing when last seen, at "
                f"{rest.end:.1f} s; a demo ends with every block put down"
            )
        return below


def _middle(track: Track) -> Point:
    x, y, z = np.median(track.positions, axis=0).tolist()
    return x, y, z
