"""Find a skill's work in a tracker's demo, and turn it into examples.

A demo has no actions, and its pace is the demonstrator's. What it does show is where the hand came
down to work, and how wide the fingers were on a block. So the way down is labelled with the moves
that lead to that place, as the references' own way down would be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....envs.tabletop.control import ACTION_SIZE, MAX_MOVE
from ....envs.tabletop.demo import Demo, HandTrack, Track
from ....envs.tabletop.kinematics import Array
from ....errors import InputError
from ... import encoding
from ...encoding import UNIT, State
from ...grasping import MARGINS, grip_height
from ...placing import RELEASE_MARGIN
from ...protocol import STANDOFF, Command
from ...pushing import push_height, push_opening
from ...reaching import REACH_HEIGHTS
from ...scripted import GENTLY
from .rows import Rows

HEIGHTS = np.array([0.013, 0.018, 0.024, 0.034, 0.046])  # of the examples, above the work
DIP = 0.03  # the hand comes down by this much to work, and goes up again
BOTTOM = 0.004  # within this of its lowest, it is at work
MOVED = 0.012  # a block that goes less far than this has only been mismeasured
CARRIED_FRAMES = 7
NEAR = 0.06  # the hand is this close to where it should work, however badly calibrated


@dataclass(frozen=True)
class _Work:
    """One use of a skill."""

    skill: str
    hand: Array  # (3,) where the hand did it
    goal: Array  # (3,) where geometry would have sent the hand
    size: float
    goal_opening: float
    excess: float = 0.0  # of the fingers' reported gap over the block that they held
    stroke: tuple[float, float] = (0.0, 0.0)


class _Dip(NamedTuple):
    """Frames of the hand's track: on the way down, at the bottom, and on the way up."""

    before: int
    bottom: np.ndarray
    after: int


def rows_from_demos(skill: str, demos: Sequence[Demo]) -> Rows:
    """Examples from every use of `skill` in `demos`, each of which must show one or more."""
    parts = []
    for demo in demos:
        if demo.hand is None:
            raise InputError(f"{demo.source}: a demo of a skill needs the hand's rows")
        works = [_work(demo.tracks, demo.hand, dip) for dip in _dips(demo.hand.positions[:, 2])]
        works = [work for work in works if np.abs(work.goal - work.hand).max() < NEAR]
        if skill not in (shown := {work.skill for work in works}):
            others = f", only {' and '.join(sorted(shown))}" if shown else ""
            raise InputError(f"{demo.source}: this demo never shows {skill}{others}")
        parts += [_rows(work) for work in works if work.skill == skill]
    return Rows.joined(parts)


def _dips(heights: Array) -> Iterator[_Dip]:
    top = low = 0
    for frame, height in enumerate([*heights.tolist(), np.inf]):
        if height > heights[low] + DIP and heights[top] > heights[low] + DIP:
            before = top + np.flatnonzero(heights[top:low] > heights[low] + DIP)[-1]
            bottom = before + np.flatnonzero(heights[before:frame] < heights[low] + BOTTOM)
            yield _Dip(int(before), bottom, min(frame, len(heights) - 1))
            top = low = frame
        elif height >= heights[top]:
            top = low = frame
        elif height < heights[low]:
            low = frame


def _work(things: Sequence[Track], track: HandTrack, dip: _Dip) -> _Work:
    """What happened in a dip, judged by the block that moved most, if any did."""
    hand = np.median(track.positions[dip.bottom], axis=0)
    times = track.times[[dip.before, dip.bottom[0], dip.bottom[-1], dip.after]]
    paths = [(thing, _positions(thing, times)) for thing in things]
    thing, path = max(paths, key=lambda pair: np.ptp(pair[1], axis=0).max())
    (before, landed, leaving, after), size = path, thing.size
    if before[2] > landed[2] + MOVED:
        # Where to put a block is the program's choice, so only the grip is the skill's to copy.
        excess = _excess(track, dip.before, size)
        return _Work("place", hand, hand, size, size + RELEASE_MARGIN, excess)
    if after[2] > leaving[2] + MOVED:
        rest = _positions(thing, track.times[dip.before : dip.bottom[0] + 1]).mean(axis=0)
        goal = rest + np.array([0, 0, grip_height(size) - size / 2])
        # The hand may overshoot on its way down, but it carries the block where it gripped it.
        carried = slice(dip.after, dip.after + CARRIED_FRAMES)
        grip = track.positions[carried] - _positions(thing, track.times[carried])
        hand = rest + np.median(grip, axis=0)
        return _Work("pick", hand, goal, size, size + MARGINS[0], _excess(track, dip.after, size))
    if np.hypot(*(after - before)[:2]) > MOVED:
        return _push(thing, track, dip, hand[2])
    goals = np.array([(*at[0, :2], _top(thing, at[0]) + REACH_HEIGHTS[0]) for thing, at in paths])
    nearest = np.linalg.norm(goals - hand, axis=1).argmin()
    return _Work("reach", hand, goals[nearest], things[nearest].size, 0.0)


def _push(block: Track, track: HandTrack, dip: _Dip, height: float) -> _Work:
    frames, size = slice(dip.before, dip.after + 1), block.size
    path, hands = _positions(block, track.times[frames])[:, :2], track.positions[frames, :2]
    stroke = path[-1] - path[0]
    heading = stroke / np.hypot(*stroke)
    # Wherever the hand came down, it is against the block once that has begun to slide.
    touching = np.argmax((path - path[0]) @ heading > MOVED / 2)
    error = hands[touching] - path[touching] + heading * (size + STANDOFF) / 2
    start = path[0] - heading * (size / 2 + STANDOFF)
    hand, goal = np.append(start + error, height), np.append(start, push_height(size))
    return _Work("push", hand, goal, size, push_opening(size), stroke=(stroke[0], stroke[1]))


def _positions(thing: Track, times: Array) -> Array:
    return np.column_stack([np.interp(times, thing.times, axis) for axis in thing.positions.T])


def _excess(track: HandTrack, frame: int, size: float) -> float:
    return float(np.nan_to_num(track.openings[frame] - size))


def _top(track: Track, position: Array) -> float:
    thing = track.at((0.0, 0.0, 0.0))
    return position[2] + thing.height / 2 if thing.is_solid else thing.height


def _rows(work: _Work) -> Rows:
    """The hand on its way straight down to `work.hand`."""
    hand = work.hand + HEIGHTS[:, None] * (0, 0, 1)
    holding, length = work.skill == "place", float(np.hypot(*work.stroke))
    opening, grip = (work.size, 0.0) if holding else (work.goal_opening, work.goal_opening)
    state = np.zeros((len(hand), len(State)))
    state[:, :3] = work.goal - hand
    state[:, [State.OPENING, State.GRIP]] = opening + work.excess, grip + work.excess
    state[:, [State.GOAL_OPENING, State.SIZE]] = work.goal_opening, work.size
    state[:, [State.STROKE, State.TO_SLIDE]] = length
    state /= UNIT
    state[:, State.HOLDING] = holding
    state[:, State.HEADING_X :] = np.divide(work.stroke, length) if length else (1, 0)
    action = np.zeros((len(hand), ACTION_SIZE))
    pace = 1.0 if work.skill == "pick" else GENTLY
    action[:, 2], action[:, 4] = -pace * np.minimum(HEIGHTS, MAX_MOVE), grip
    outputs = encoding.outputs_for(Command(action, np.zeros(len(hand), bool)), state)
    labels = np.column_stack([outputs, np.full(len(hand), work.excess / UNIT)])
    return Rows(encoding.context_of(hand), state, labels)
