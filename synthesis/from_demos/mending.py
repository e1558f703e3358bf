"""Undo a tracker's faults: names that are swapped for a while, and an origin in the wrong place."""

import bisect
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...envs.tabletop.demo import Demo, Floats
from ...envs.tabletop.layout import layout_problem
from ...envs.tabletop.scene import Point
from ...envs.tabletop.support import TOLERANCE

MIN_JUMP = 0.012  # metres between two sightings, beyond the noise
TOGETHER_S = 0.5  # jumps of two objects are one event; either may have missed some frames
MAX_MISS = 0.5  # how far two objects land from each other's places, as a share of their jumps
SWAP_COST = 0.01  # metres of travel that a swap must save
FIRST_FRAMES = 7

Flags = NDArray[np.bool_]


class _Jump(NamedTuple):
    time: float
    track: int
    origin: Floats
    end: Floats


def mended(demo: Demo, noise: float) -> tuple[Demo, list[str]]:
    """The demo as a good tracker would have seen it, and a remark on each fault."""
    remarks = list[str]()
    demo = _steadied(demo, noise, remarks)
    return _levelled(_unswapped(demo, noise, remarks), noise, remarks), remarks


def _jumps(demo: Demo, noise: float) -> list[_Jump]:
    found = []
    for index, track in enumerate(demo.tracks):
        points = track.positions
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        for sample in (np.flatnonzero(steps > MIN_JUMP + 5 * noise) + 1).tolist():
            found.append(_Jump(track.times[sample], index, *points[sample - 1 : sample + 1]))
    return sorted(found, key=lambda jump: jump[:2])


def _soon_after(jumps: list[_Jump], first: int) -> list[_Jump]:
    after = bisect.bisect(jumps, jumps[first].time + TOGETHER_S, key=lambda jump: jump.time)
    return [jump for jump in jumps[first + 1 : after] if jump.track != jumps[first].track]


def _steadied(demo: Demo, noise: float, remarks: list[str]) -> Demo:
    """If the camera is knocked, everything jumps at once and alike."""
    jumps, since = _jumps(demo, noise), -np.inf
    for index, jump in enumerate(jumps):
        step = jump.end - jump.origin
        alike = {
            other.track: other.end - other.origin
            for other in (jump, *_soon_after(jumps, index))
            if np.linalg.norm(other.end - other.origin - step) < 0.002 + 7 * noise
        }
        seen = sum(t.times[0] < jump.time <= t.times[-1] for t in demo.tracks)
        if jump.time > since + TOGETHER_S and len(alike) >= max(3, seen - 1, 0.75 * seen):
            demo, since = _moved(demo, -np.mean([*alike.values()], axis=0), jump.time), jump.time
            remarks.append(f"at {since:.1f} s the origin jumps by {np.linalg.norm(step):.3f} m")
    return demo


def _unswapped(demo: Demo, noise: float, remarks: list[str]) -> Demo:
    tracks = list(demo.tracks)
    for a, b in _crossing_pairs(_jumps(demo, noise)):
        pair = tracks[a], tracks[b]
        times = np.concatenate([track.times for track in pair])
        order = np.argsort(times, kind="stable")
        times, points = times[order], np.concatenate([track.positions for track in pair])[order]
        is_second = order >= len(pair[0].times)
        swapped = _swapped(times, points, is_second, SWAP_COST + 3 * noise)
        if (is_second != swapped).all() or (is_second == swapped).all():
            continue
        for index, own in ((a, is_second == swapped), (b, is_second != swapped)):
            tracks[index] = replace(tracks[index], times=times[own], positions=points[own])
        edges = np.flatnonzero(np.diff(swapped, prepend=False, append=False)).reshape(-1, 2)
        remarks += [
            f"from {times[first]:.1f} s to {times[after - 1]:.1f} s the tracker swaps "
            f"{pair[0].name} and {pair[1].name}"
            for first, after in edges
        ]
    return replace(demo, tracks=tuple(tracks))


def _crossing_pairs(jumps: list[_Jump]) -> list[tuple[int, int]]:
    """The pairs of tracks of which, at some moment, each jumps to where the other was."""
    pairs = []
    for index, one in enumerate(jumps):
        for other in _soon_after(jumps, index):
            gaps = math.dist(one.end, other.origin) + math.dist(other.end, one.origin)
            steps = math.dist(one.end, one.origin) + math.dist(other.end, other.origin)
            if gaps < MAX_MISS * steps:
                pairs.append((min(one.track, other.track), max(one.track, other.track)))
    return [*dict.fromkeys(pairs)]


def _swapped(times: Floats, points: Floats, is_second: Flags, cost: float) -> Flags:
    """Which sightings of two objects have the wrong name, if they went the shortest way.

    It is Viterbi's algorithm, in which each change between right and wrong names adds `cost`.
    """
    lengths, before = [0.0, 0.0], np.empty((len(times), 2), np.int64)
    places: list[list[Point | None]] = [[None, None], [None, None]]  # where each way left the two
    may_change = np.diff(times, prepend=times[0]) > 0
    for index, (point, second) in enumerate(zip(points.tolist(), is_second.tolist(), strict=True)):
        ways = []
        for wrong in (0, 1):
            length, came = min(
                (
                    lengths[was]
                    + cost * (was != wrong)
                    + math.dist(places[was][second ^ wrong] or point, point),
                    was,
                )
                for was in ((0, 1) if may_change[index] else (wrong,))
            )
            before[index, wrong], left = came, list(places[came])
            left[second ^ wrong] = point
            ways.append((length + 1e-7 * wrong, left))  # the names are right for most of the time
        lengths, places = [way[0] for way in ways], [way[1] for way in ways]
    found, state = np.empty(len(times), bool), int(lengths[1] < lengths[0])
    for index in reversed(range(len(times))):
        found[index], state = state, before[index, state]
    return found


def _levelled(demo: Demo, noise: float, remarks: list[str]) -> Demo:
    """The table is where the lowest objects start, if that makes sense of them all."""
    starts = [np.median(track.positions[:FIRST_FRAMES], axis=0) for track in demo.tracks]
    things = [t.at(tuple(start.tolist())) for t, start in zip(demo.tracks, starts, strict=True)]
    bottoms = np.array([thing.position[2] - thing.is_solid * thing.height / 2 for thing in things])
    tolerance = TOLERANCE + 1.5 * noise
    level = float(np.median(bottoms[bottoms < bottoms.min() + tolerance]))
    lowered = [replace(o, position=(*o.position[:2], o.position[2] - level)) for o in things]
    if abs(level) < 0.002 + noise or layout_problem(lowered, tolerance, yaw_known=False):
        return demo
    remarks.append(f"the table's top is at z = {level:.3f}, not 0")
    return _moved(demo, np.array([0, 0, -level]))


def _moved(demo: Demo, step: Floats, since: float = -np.inf) -> Demo:
    tracks, hand = (
        [replace(t, positions=t.positions + np.outer(t.times >= since, step)) for t in group if t]
        for group in (demo.tracks, [demo.hand])
    )
    return replace(demo, tracks=tuple(tracks), hand=next(iter(hand), None))
