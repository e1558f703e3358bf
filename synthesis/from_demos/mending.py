"""Undo a tracker's faults: names that are swapped for a while, and an origin in the wrong place."""

import bisect
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...envs.tabletop.demo import Demo, Floats, Track
from ...envs.tabletop.layout import layout_problem
from ...envs.tabletop.support import TOLERANCE

MIN_JUMP = 0.012  # metres between two sightings, beyond the noise
TOGETHER_S = 0.5  # jumps of two objects are one event; either may have missed some frames
# How far two objects land from each other's places, as a share of how far they jump.
MAYBE_SWAPPED, SWAPPED, SURELY_SWAPPED = 0.8, 0.4, 0.25
FIRST_FRAMES = 7


class _Jump(NamedTuple):
    time: float
    track: int
    sample: int  # the first after the jump
    origin: Floats
    end: Floats


class _Crossing(NamedTuple):
    miss: float
    one: _Jump
    other: _Jump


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
            found.append(
                _Jump(track.times[sample], index, sample, *points[sample - 1 : sample + 1])
            )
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
    for (a, b), crossings in _crossings(_jumps(demo, noise)).items():
        while crossings:
            first, *crossings = crossings
            begin, end = (-np.inf, -np.inf), (first.one.time, first.other.time)
            if crossings and min(first.miss, crossings[0].miss) < SWAPPED:
                last, *crossings = crossings
                begin, end = end, (last.one.time, last.other.time)
            elif first.miss > SURELY_SWAPPED:
                continue
            elif first.one.sample > len(tracks[a].times) / 2:
                begin, end = end, (np.inf, np.inf)
            one, other = (
                (tracks[i].times >= low) & (tracks[i].times < high)
                for i, low, high in zip((a, b), begin, end, strict=True)
            )
            if not (one.any() and other.any()):
                continue
            times = tracks[a].times[one]
            tracks[a], tracks[b] = (
                _spliced(tracks[a], one, tracks[b], other),
                _spliced(tracks[b], other, tracks[a], one),
            )
            names = f"{tracks[a].name} and {tracks[b].name}"
            remarks.append(f"from {times[0]:.1f} s to {times[-1]:.1f} s the tracker swaps {names}")
    return replace(demo, tracks=tuple(tracks))


def _crossings(jumps: list[_Jump]) -> dict[tuple[int, int], list[_Crossing]]:
    """For pairs of tracks, the moments at which each jumps to where the other was."""
    options = []
    for index, jump in enumerate(jumps):
        for one, other in (
            sorted((jump, x), key=lambda j: j.track) for x in _soon_after(jumps, index)
        ):
            gaps = [one.end - other.origin, other.end - one.origin]
            steps = [one.end - one.origin, other.end - other.origin]
            miss = np.linalg.norm(gaps, axis=1).sum() / np.linalg.norm(steps, axis=1).sum()
            options += [_Crossing(float(miss), one, other)] * bool(miss < MAYBE_SWAPPED)
    found, used = defaultdict[tuple[int, int], list[_Crossing]](list), set[tuple]()
    for crossing in sorted(options, key=lambda x: x.miss + abs(x.one.time - x.other.time)):
        if not used & (own := {crossing.one[1:3], crossing.other[1:3]}):
            used |= own
            found[crossing.one.track, crossing.other.track].append(crossing)
    return {pair: sorted(own, key=lambda x: x.one.time) for pair, own in found.items()}


def _spliced(track: Track, wrong: np.ndarray, other: Track, right: np.ndarray) -> Track:
    times = np.concatenate([track.times[~wrong], other.times[right]])
    order = np.argsort(times, kind="stable")
    points = np.concatenate([track.positions[~wrong], other.positions[right]])
    return replace(track, times=times[order], positions=points[order])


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
