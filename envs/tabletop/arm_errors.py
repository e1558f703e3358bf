"""How the arms of a batch differ from the ideal one: in what they report, and in how they move."""

from collections.abc import Sequence

import numpy as np

from .control import ACTION_SIZE
from .kinematics import Array, Indices
from .scene import Arm

SAG_RADIUS = 0.5  # metres from the base, where the hand hangs low by `Arm.sag`


def misreading(arm: Arm, hand: Array) -> Array:
    """By how much an arm overstates x, y, z, yaw and opening, (n, 5), at true positions (n, 2+)."""
    return _misreading(np.array([_sensing(arm)]), hand)


class ArmErrors:
    """One arm for each run, with the actions that a late arm has been sent and not yet made."""

    def __init__(self, count: int) -> None:
        self._sensing, self._gains = np.zeros((count, 6)), np.ones(count)
        self._pending: dict[int, Array] = {}  # (delay, ACTION_SIZE), oldest first
        self.misreads = self._mismoves = False  # whether any arm does

    def reset(self, runs: Sequence[int], arms: Sequence[Arm], openings: Array) -> None:
        for run, arm, opening in zip(runs, arms, openings, strict=True):
            self._sensing[run], self._gains[run] = _sensing(arm), arm.gain
            self._pending.pop(run, None)
            if arm.delay:
                self._pending[run] = np.tile([0.0, 0.0, 0.0, 0.0, opening], (arm.delay, 1))
        self.misreads = bool(self._sensing.any())
        self._mismoves = bool(self._pending or (self._gains != 1).any())

    def misreading(self, runs: Indices, hand: Array) -> Array:
        return _misreading(self._sensing[runs], hand)

    def made(self, runs: Indices, actions: Array) -> Array:
        """What the arms do in the step in which they are sent `actions`."""
        if not self._mismoves:
            return actions
        actions = actions.copy()
        actions[:, :4] *= self._gains[runs, None]
        for row, run in enumerate(runs.tolist()):
            if (pending := self._pending.get(run)) is not None:
                queue = np.vstack([pending, actions[row]])
                actions[row], self._pending[run] = queue[0], queue[1:]
        return actions

    def save(self, run: int) -> Array:
        return self._pending.get(run, np.zeros(0)).ravel()

    def restore(self, run: int, saved: Array) -> None:
        if len(saved):
            self._pending[run] = saved.reshape(-1, ACTION_SIZE).copy()


def _sensing(arm: Arm) -> tuple[float, ...]:
    return (*arm.offset, arm.turn, arm.opening, arm.sag)


def _misreading(sensing: Array, hand: Array) -> Array:
    dx, dy, dz, turn, opening, sag = np.broadcast_to(sensing, (len(hand), 6)).T
    x, y, cos, sin = hand[:, 0], hand[:, 1], np.cos(turn) - 1, np.sin(turn)
    droop = sag * (x * x + y * y) / SAG_RADIUS**2
    return np.column_stack(
        [dx + cos * x - sin * y, dy + sin * x + cos * y, dz + droop, turn, opening]
    )
