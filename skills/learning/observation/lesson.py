"""What demos of one skill show: where the block should end, and the states on the way there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....envs.tabletop.demo import Demo, Track
from ....envs.tabletop.demo_file import read_demo
from ....envs.tabletop.kinematics import Array
from ....envs.tabletop.scene import SceneObject
from ....errors import InputError
from ....files import StrPath
from ...grasping import grip_height
from ...protocol import HOVER
from ...pushing import push_height
from ...watched.outcome import Manner, Outcome, heading_of
from ...watched.states import OPEN, state_of

PERIOD_S = 0.05
MAX_SECONDS = 600.0
MOVED = 0.02  # a block that goes this far is one that the demo is about
STILL = 0.007  # and one that stays within this has not set off, or has arrived
LIFTED = 0.015
NEAR = 0.08  # a demo counts from when the hand has come this near to the block
LEAST_TOLERANCE, LEAST_RISE_TOLERANCE = 0.02, {"slid": 0.008, "held": 0.02, "put": 0.008}
MAX_SCATTER = 0.06  # root mean square: ends that are farther apart are no one goal
FINGERTIP = 0.01  # from the grip point to the side of a block that it pushes
_SHOWN = {"slid": "slid", "held": "lifted and kept in the air", "put": "lifted and put down"}

Demos = Demo | StrPath | Iterable[Demo | StrPath]  # a path is a CSV file, or a folder of them


@dataclass(frozen=True, eq=False)
class Lesson:
    outcome: Outcome
    paths: list[Array]  # each demo's states (frames, STATE), without its pauses
    blocks: list[SceneObject]  # each demo's, where it began
    anchors: list[SceneObject]  # likewise; none if the outcome has no anchor


def lesson_of(demos: Demos) -> Lesson:
    """Each demo shows one block moved once. Demos that disagree are an `InputError`."""
    if not (moves := [_Move(demo) for demo in _read(demos)]):
        raise InputError("there are no demos to learn from")
    manners = [move.manner for move in moves]
    usual = moves[manners.index(max(manners, key=manners.count))]
    if odd := next((move for move in moves if move.manner != usual.manner), None):
        raise InputError(
            f"{odd.source}: the block is {_SHOWN[odd.manner]} here, but {_SHOWN[usual.manner]} "
            f"in {usual.source}; the demos of one skill must show the same thing"
        )
    anchors = _anchors(moves)
    ends = _ends(moves, anchors)
    offset, rises = ends.mean(axis=0), np.array([move.rise for move in moves])
    if max(_scatter(ends), rises.std()) > MAX_SCATTER:
        astray = np.linalg.norm(np.column_stack([ends - offset, rises - rises.mean()]), axis=1)
        raise InputError(
            f"{moves[astray.argmax()].source}: the block ends {astray.max() * 100:.0f} cm from "
            "where the demos leave it on average, measured from "
            f"{'the nearest ' + anchors[0].kind if anchors else 'its start'}; "
            "the demos of one skill must have one goal"
        )
    # An offset that the ends' scatter could account for is none: the demos aim at the middle.
    offset *= np.linalg.norm(offset) > max(2 * _scatter(ends) / np.sqrt(len(ends)), MOVED / 2)
    least = min([LEAST_TOLERANCE, *(anchor.size / 3 for anchor in anchors)])
    held = usual.manner == "held"
    outcome = Outcome(
        manner=usual.manner,
        anchor=anchors[0].kind if anchors else None,
        offset=(round(float(offset[0]), 3) + 0.0, round(float(offset[1]), 3) + 0.0),
        rise=round(float(rises.mean()) * held, 4),
        tolerance=round(max(least, 2 * _scatter(ends)), 4),
        rise_tolerance=round(_rise_tolerance(usual.manner, rises), 4),
    )
    paths = [move.states(outcome.manner) for move in moves]
    return Lesson(outcome, paths, [move.block for move in moves], anchors)


def _read(demos: Demos) -> Iterator[Demo]:
    for given in [demos] if isinstance(demos, Demo | str | PathLike) else demos:
        if isinstance(given, Demo):
            yield given
        elif Path(given).is_dir():
            files = sorted(Path(given).glob("[!.]*.[cC][sS][vV]"))
            # Training leaves its curve beside its weights, which may be in this folder.
            if not (files := [file for file in files if not file.name.endswith(".curve.csv")]):
                raise InputError(f"{given}: this folder holds no .csv file")
            yield from map(read_demo, files)
        else:
            yield read_demo(given)


def _rise_tolerance(manner: Manner, rises: Array) -> float:
    tolerance = max(LEAST_RISE_TOLERANCE[manner], 2 * float(rises.std()))
    # A block that is held but not yet lifted must never pass.
    return min(tolerance, float(rises.mean()) / 2) if manner == "held" else tolerance


def _anchors(moves: list["_Move"]) -> list[SceneObject]:
    """The objects of one kind that best say where the blocks end, unless their starts do."""
    if all(np.linalg.norm(end) < MOVED for end in _ends(moves, [])):
        return []
    kinds = sorted(set.intersection(*({thing.kind for thing in move.others} for move in moves)))
    options = [[move.nearest(kind) for move in moves] for kind in kinds]

    def cost(anchors: list[SceneObject]) -> float:
        """With few demos little scatters, so the nearer of two landmarks is the likelier."""
        ends = _ends(moves, anchors)
        return _scatter(ends) + 0.1 * float(np.linalg.norm(ends, axis=1).mean())

    return min([*options, []], key=cost)


def _ends(moves: list["_Move"], anchors: list[SceneObject]) -> Array:
    origins = [thing.position for thing in anchors or [move.block for move in moves]]
    return (np.array([move.end for move in moves]) - origins)[:, :2]


def _scatter(points: Array) -> float:
    return float(np.sqrt(points.var(axis=0).sum()))


class _Move:
    """One demo's block and hand, at an even rate."""

    def __init__(self, demo: Demo) -> None:
        self.source, self._hand = demo.source, demo.hand
        seen = [track for track in demo.tracks if len(track.times)]
        track = _moved(seen, demo.source)
        if (seconds := track.times[-1] - track.times[0]) > MAX_SECONDS:
            raise InputError(
                f"{demo.source}: it lasts {seconds:.0f} s; the limit is {MAX_SECONDS:g}"
            )
        self._times = np.arange(track.times[0], track.times[-1] + PERIOD_S, PERIOD_S)
        self._path = path = _resampled(self._times, track.times, track.positions)
        self.block, self.end = track.at(tuple(path[0].tolist())), path[-1]
        self.others = [
            other.at(tuple(np.median(other.positions, axis=0).tolist()))
            for other in seen
            if other is not track
        ]
        self._first = max(int((_lengths(path - path[0]) > STILL).argmax()) - 1, 0)
        self._last = len(path) - int((_lengths(path - path[-1]) > STILL)[::-1].argmax())
        tops = [
            thing.position[2] + thing.height / 2
            for thing in self.others
            if thing.is_solid and thing.beyond(*self.end[:2]) < 0
        ]
        self.rise = float(self.end[2] - self.block.height / 2 - max(tops, default=0.0))

    @property
    def manner(self) -> Manner:
        if self.rise > LIFTED:
            return "held"
        return "put" if np.ptp(self._path[:, 2]) > LIFTED else "slid"

    def nearest(self, kind: str) -> SceneObject:
        things = [thing for thing in self.others if thing.kind == kind]
        return min(things, key=lambda thing: np.linalg.norm((self.end - thing.position)[:2]))

    def states(self, manner: Manner) -> Array:
        heading = heading_of((self.end - self._path[0])[:2])
        blocks, hands, slack = self._with_hand(manner, heading)
        if manner == "put":  # the fingers open, which not every tracker shows
            blocks, hands = (np.vstack([way, way[-1:], way[-1:]]) for way in (blocks, hands))
            slack = np.append(slack, [OPEN / 2, OPEN])
        states = state_of(self.end - blocks, hands, slack * (manner != "slid"), heading)
        kept = [0]
        for index in range(1, len(states)):
            if np.abs(states[index] - states[kept[-1]]).max() > STILL * 0.7:
                kept.append(index)
        return states[sorted({*kept, len(states) - 1})]

    def _with_hand(self, manner: Manner, heading: Array) -> tuple[Array, Array, Array]:
        """The block's positions, the ways from there to the hand, and the fingers' slack."""
        block, first, last = self.block, self._first, min(self._last + 1, len(self._path))
        # Where the arm's hand would be while it moves the block.
        height = (push_height if manner == "slid" else grip_height)(block.height)
        behind = (block.size / 2 + FINGERTIP) * (manner == "slid")
        contact = np.array([*(-behind * heading), height - block.height / 2])
        if not (self._hand and len(self._hand.times) > 1):
            return self._with_imagined_hand(self._path[first:last], contact)
        hand = self._hand
        hands = _resampled(self._times, hand.times, hand.positions) - self._path
        hands += contact - np.median(hands[first:last], axis=0)  # a person's is tracked elsewhere
        away = np.flatnonzero(_lengths(hands[:first]) > NEAR)
        span = slice(int(away[-1]) if len(away) else 0, last)
        if (known := ~np.isnan(hand.openings)).any():
            openings = np.interp(self._times, hand.times[known], hand.openings[known])
            slack = openings - np.median(openings[first:last])
        else:
            slack = np.where(np.arange(len(hands)) < first - 1, OPEN, 0.0)
        return self._path[span], hands[span], slack[span]

    @staticmethod
    def _with_imagined_hand(path: Array, contact: Array) -> tuple[Array, Array, Array]:
        """A block does not move by itself: a hand came down to it, and went along with it."""
        heights = np.append(np.linspace(HOVER, 0, 7), np.zeros(len(path) + 1))
        slack = np.concatenate([np.full(7, OPEN), [OPEN / 2], np.zeros(len(path))])
        blocks = np.vstack([np.tile(path[0], (8, 1)), path])
        return blocks, contact + heights[:, None] * (0, 0, 1), slack


def _moved(tracks: list[Track], source: str) -> Track:
    def travel(track: Track) -> float:
        path = _smoothed(track.positions)
        return float(np.linalg.norm(path[-1] - path[0]))

    moved = [track for track in tracks if track.kind == "block" and travel(track) > MOVED]
    if len(moved) != 1:
        names = " and ".join(track.name for track in moved)
        found = f"{names} all move" if moved else f"no block ends {MOVED:g} m from where it began"
        raise InputError(
            f"{source}: {found}. A skill's demo shows one block, moved once; "
            "for a task of several moves, there is `armlet synth`"
        )
    return moved[0]


def _smoothed(positions: Array) -> Array:
    """A running median, which drops a tracker's glitches, at the two ends as well."""
    padded = np.pad(positions, ((2, 2), (0, 0)), "symmetric")
    return np.median(sliding_window_view(padded, 5, axis=0), axis=2)


def _resampled(clock: Array, times: Array, positions: Array) -> Array:
    return np.column_stack([np.interp(clock, times, axis) for axis in _smoothed(positions).T])


def _lengths(ways: Array) -> Array:
    return np.linalg.norm(ways, axis=1)
