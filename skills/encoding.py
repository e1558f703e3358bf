"""How the learned policy sees and acts: the numbers that go into its network and come out of it.

Training runs these functions on torch tensors and a run on numpy arrays, so they use only what the
two libraries share. Lengths are in `UNIT`s, which makes them about one in size.
"""

from enum import IntEnum
from types import ModuleType
from typing import Any

import numpy as np

from ..envs.tabletop.control import MAX_MOVE, MAX_TURN
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import WORK_AREA
from .protocol import STANDOFF, Command, Observation

SKILLS = ("pick", "place", "push", "reach")
UNIT = MAX_MOVE
SPEED_PERIOD_S = 0.2
FINE = 0.1  # about here, in units, the policy's inputs and outputs go from fine to coarse
FEATURES, OUTPUTS = 29, 6  # the outputs: four moves, then the logits of "open" and of "done"
OPEN, DONE = 4, 5
CONTEXT, CORRECTION = 2, 4  # a calibration gives the errors of x, y, z and opening from x and y

_MIDDLE = np.mean(WORK_AREA, axis=1)
_SPAN = 0.3  # metres: about the work area's radius


class State(IntEnum):
    """The columns of a state. The first four lead from the hand to its goal."""

    X = 0
    Y = 1
    Z = 2
    TURN = 3  # radians
    OPENING = 4
    GRIP = 5
    GOAL_OPENING = 6
    SIZE = 7
    HOLDING = 8
    STROKE = 9  # its length
    TO_SLIDE = 10
    SPEED = 11  # along the stroke, in units for each `SPEED_PERIOD_S`
    HEADING_X = 12
    HEADING_Y = 13


def state_of(seen: Observation) -> np.ndarray:
    """(n, len(State))."""
    to_goal = (seen.goal - seen.hand) / (UNIT, UNIT, UNIT, 1.0)
    fingers = np.column_stack([seen.opening, seen.grip, seen.goal_opening, seen.size]) / UNIT
    stroke = np.column_stack([np.hypot(*seen.stroke.T), seen.to_slide, SPEED_PERIOD_S * seen.speed])
    return np.column_stack([to_goal, fingers, 1.0 * seen.holding, stroke / UNIT, seen.heading])


def context_of(hand: Array) -> Array:
    """Where over the table the hand is, (n, CONTEXT): what an arm's errors may depend on."""
    return (hand[:, :2] - _MIDDLE) / _SPAN


def features(state: Any, correction: Any, xp: ModuleType = np) -> Any:
    """(..., FEATURES), for an arm whose readings are too large by `correction`."""
    x, y, z = (state[..., axis] + correction[..., axis] for axis in range(3))
    ahead, aside = turned(x, y, state[..., State.HEADING_X], -state[..., State.HEADING_Y])
    turn, size = state[..., State.TURN], state[..., State.SIZE]
    opening, grip = (state[..., k] - correction[..., 3] for k in (State.OPENING, State.GRIP))
    wanted, stroke = state[..., State.GOAL_OPENING], state[..., State.STROKE]
    miss = xp.sqrt(ahead * ahead + aside * aside + turn * turn + 1e-4)
    to_go = stroke + STANDOFF / UNIT + ahead  # until the hand is past where the block should stop
    to_slide, speed = state[..., State.TO_SLIDE], state[..., State.SPEED]
    offsets = [ahead, aside, z, turn, miss, to_slide, to_go, speed]
    fingers = [opening - wanted, opening - size, opening - size / 2, grip - size / 2]
    margins = [opening - (size + wanted) / 2, z + FINE, miss - FINE, ahead + 2 * FINE]
    margins.append(to_go - to_slide - 3 * FINE)  # from the fingers to the block that they push
    coarse = 2 * _squashed(xp.stack(offsets, -1), 1.0)
    fine = _squashed(xp.stack([*offsets, *fingers, *margins], -1), FINE)
    plain = [size - 1, wanted - size, opening - wanted, state[..., State.HOLDING]]
    return xp.concat([coarse, fine, xp.stack(plain, -1)], axis=-1)


def moves_of(outputs: Any) -> Any:
    """(..., 4): along and across the stroke, up, and the turn, as shares of the largest move."""
    return outputs[..., :OPEN] * (FINE + (1 - FINE) * abs(outputs[..., :OPEN]))


def command_of(outputs: Array, state: Array, correction: Array) -> Command:
    moves = moves_of(outputs)
    x, y = turned(moves[:, 0], moves[:, 1], state[:, State.HEADING_X], state[:, State.HEADING_Y])
    opening = (outputs[:, OPEN] > 0) * state[:, State.GOAL_OPENING] + correction[:, 3]
    action = np.column_stack([x, y, moves[:, 2:], opening]) * (UNIT, UNIT, UNIT, MAX_TURN, UNIT)
    return Command(action, outputs[:, DONE] > 0)


def outputs_for(command: Command, state: Array) -> np.ndarray:
    """What the network should give for `command`, with 0 or 1 in place of each logit."""
    x, y, z, turn, opening = (command.action / (UNIT, UNIT, UNIT, MAX_TURN, UNIT)).T
    ahead, aside = turned(x, y, state[:, State.HEADING_X], -state[:, State.HEADING_Y])
    moves = np.column_stack([ahead, aside, z, turn])
    sizes = (np.sqrt(FINE**2 + 4 * (1 - FINE) * np.abs(moves)) - FINE) / (2 * (1 - FINE))
    opens = opening >= state[:, State.GOAL_OPENING] / 2
    return np.column_stack([np.sign(moves) * sizes, 1.0 * opens, 1.0 * command.done])


def turned(x: Any, y: Any, cos: Any, sin: Any) -> tuple[Any, Any]:
    return cos * x - sin * y, sin * x + cos * y


def _squashed(values: Any, scale: float) -> Any:
    return values / (abs(values) + scale)
