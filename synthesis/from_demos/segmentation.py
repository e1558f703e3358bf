"""Segment a demo into moves: which block went onto, or into, what."""

import itertools
import math
from dataclasses import replace

import numpy as np

from ...envs.tabletop.demo import Demo, Floats, Track
from ...envs.tabletop.layout import layout_problem
from ...envs.tabletop.scene import Point, Scene, SceneObject
from ...envs.tabletop.support import NOTHING, TOLERANCE, support_of
from ...envs.tabletop.vocabulary import TABLE
from ...errors import InputError
from .mending import mended
from .moves import Move, Segmentation
from .reaches import Carry, find_reaches
from .readings import with_equal_sizes
from .rests import Rest, find_rests, follow_hand, tracking_noise

MIN_MOVE = 0.03  # metres over the table; less is a nudge
MIN_LIFT = 0.008  # beyond the tolerance of resting on something
MAX_NOISE = 0.008  # beyond this, a block's height does not tell what it rests on
MAX_MOVES = 500
SAME_SIZE = 0.0007  # no tracker tells sizes apart that are nearer than this


def segment(demo: Demo) -> Segmentation:
    noise = tracking_noise(demo)
    if noise > MAX_NOISE:
        raise InputError(
            f"{demo.source}: positions jitter by {noise * 1000:.0f} mm from frame to frame; "
            f"telling what rests on what needs {MAX_NOISE * 1000:.0f} mm or less"
        )
    demo, remarks = mended(demo, noise)
    tracks = [
        follow_hand(t, demo.hand) if demo.hand and t.kind == "block" else t for t in demo.tracks
    ]
    rests = [find_rests(track.times, track.positions, noise) for track in tracks]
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
    moves = [carry.move for carry in table.carries]
    if demo.hand:
        halts = find_rests(demo.hand.times, demo.hand.positions, noise)
        handled = sorted(table.carries + table.put_back, key=lambda carry: carry.end.start)
        moves += find_reaches(scene, halts, handled)
    if len(moves) > MAX_MOVES:
        raise InputError(f"{demo.source}: a demo has at most {MAX_MOVES} moves")
    remarks += [
        f"at {move.time:.1f} s it lifts {scene.objects[move.block].name} and puts it back"
        for move, *_ in table.put_back
    ]
    moves.sort(key=lambda move: move.time)
    return with_equal_sizes(Segmentation(scene, supports, tuple(moves), tuple(remarks)), SAME_SIZE)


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
            t.at(rest.position if t.kind == "block" else _middle(t))
            for t, rest in zip(tracks, rests, strict=True)
        ]
        self.carries: list[Carry] = []
        self.put_back: list[Carry] = []  # lifted, and left where they were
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
        far = support == TABLE and math.dist(before.position, rest.position) > MIN_MOVE
        lift = _way(self.tracks[block], before, rest)[:, 2].max() - rest.position[2]
        if far or not stayed:
            self._note(Move(block, support, time), before, rest)
        elif lift > 2 * self.tolerance:
            self.put_back.append(Carry(Move(block, support, time), before, rest, slid=False))
        self.objects[block], self.rests[block] = placed, rest

    def _note(self, move: Move, before: Rest, rest: Rest) -> None:
        track = self.tracks[move.block]
        if move.block in self.supports:
            upper = self.objects[self.supports.index(move.block)].name
            raise InputError(
                f"{self.source}: at {move.time:.1f} s, {track.name} moves while {upper} is on "
                "it; move one block at a time"
            )
        slid = self._slid(track, before, rest)
        last = self.carries[-1] if slid and self.carries else None
        if last and last.slid and last.move.block == move.block:
            before = self.carries.pop().origin  # one slide, with a halt in it
        if slid and move.support != TABLE and self.objects[move.support].kind == "pad":
            move = replace(move, way="push")
        self.carries.append(Carry(move, before, rest, slid))
        move.apply(self.supports)

    def _slid(self, track: Track, before: Rest, rest: Rest) -> bool:
        """Whether the block was seen on its way, and never off the table."""
        way = _way(track, before, rest)
        ends = np.array([before.position, rest.position])
        from_ends = np.linalg.norm(way[:, None, :2] - ends[:, :2], axis=2).min(axis=1)
        lifted = (
            np.append(way[:, 2], ends[:, 2])
            > track.at(rest.position).height / 2 + self.tolerance + MIN_LIFT
        )
        seen = (from_ends >= math.dist(*ends) / 5).any() or math.dist(*ends) < 2 * MIN_MOVE
        return bool(seen and not lifted.any())

    def _support(self, block: SceneObject) -> int:
        return support_of(block, list(enumerate(self.objects)), self.tolerance)

    def _bin_holding(self, support: int) -> int | None:
        while support >= 0 and self.objects[support].kind != "bin":
            support = self.supports[support]
        return support if support >= 0 else None

    def _bin_under(self, block: SceneObject, rest: Rest) -> int:
        """A block last seen in the air was lost from sight in a bin, or the demo was cut short."""
        x, y, _ = block.position
        below = self._support(replace(block, position=(x, y, block.height / 2)))
        if self._bin_holding(below) is None:
            raise InputError(
                f"{self.source}: {block.name} rests on nothing when last seen, at "
                f"{rest.end:.1f} s; a demo ends with every block put down"
            )
        return below


def _way(track: Track, before: Rest, rest: Rest) -> Floats:
    """The positions seen from the end of one rest to the start of another."""
    return track.positions[(track.times >= before.end) & (track.times <= rest.start)]


def _middle(track: Track) -> Point:
    x, y, z = np.median(track.positions, axis=0).tolist()
    return x, y, z
