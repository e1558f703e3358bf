"""What a demo and the arm have in common, and what a watched skill's policy reads and writes.

A state is the way from the block to its target, the way from the block to the hand, and how much
wider than the block the fingers are. Ways are ahead (as the skill sets out), aside and up. On the
arm it goes on with what no demo shows: the hand's velocity, and how the block is turned.
"""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...envs.tabletop.kinematics import Array
from ..encoding import turned
from ..protocol import Observation
from .outcome import Outcome, heading_of

if TYPE_CHECKING:
    from torch import Tensor

Outputs = TypeVar("Outputs", Array, "Tensor")

MISS, HAND, SLACK, STATE = slice(0, 3), slice(3, 6), 6, 7
FELT = 5  # the numbers that only the arm has
FEATURES, INPUTS = 21, 22 + FELT
MIRROR = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, 1, 1, -1])
ACTIONS = 4  # ahead, aside, up, and the fingers, which close above 0
STRIDE = 0.03  # metres: the longest move in one control step
FINE = 0.3  # the slope of a move around 0, where exploration's noise must not spoil a grasp
OPEN = 0.012  # fingers with more slack than this are simply open


def state_of(miss: Array, hand: Array, slack: Array, heading: Array) -> Array:
    """From ways (n, 3) along the table's axes."""
    cos, sin = heading.T
    ways = [[*turned(way[:, 0], way[:, 1], cos, -sin), way[:, 2]] for way in (miss, hand)]
    return np.column_stack([*ways[0], *ways[1], np.clip(slack, -OPEN, OPEN)])


def observed(seen: Observation, outcome: Outcome) -> Array:
    """The states (n, STATE + FELT) of calls that `outcome` has aimed."""
    block = (seen.poses == seen.block[:, None]).all(axis=2) & (seen.sizes > 0)
    block = np.arange(block.shape[1]) == block.argmax(axis=1)[:, None]
    spot, at = seen.goal[:, :2] + seen.stroke, seen.block[:, :3]
    target = outcome.target(spot, block, seen.poses, seen.extents, seen.kinds)
    slack = (seen.opening - seen.size) * (outcome.manner != "slid")
    heading, turn = heading_of(seen.stroke), 4 * (seen.block[:, 3] - seen.hand[:, 3])
    states = state_of(target - at, seen.hand[:, :3] - at, slack, heading)
    x, y, z = np.tanh(seen.velocity[:, :3].T / 0.15)
    felt = [*turned(x, y, heading[:, 0], -heading[:, 1]), z, np.cos(turn), np.sin(turn)]
    return np.column_stack([states, *felt])


def policy_inputs(states: Array) -> Array:
    """Of each state and of its mirror image, (n, 2, INPUTS)."""
    both = np.stack([states, states * MIRROR], axis=1).reshape(-1, STATE + FELT)
    tipped = np.tanh(both[:, MISS][:, 2] / 0.002)  # as a block is that wedges under the fingers
    return np.column_stack([features(both), tipped, both[:, STATE:]]).reshape(-1, 2, INPUTS)


def symmetric(outputs: Outputs) -> Outputs:
    """One row from the two for `policy_inputs`, so that left and right are a single lesson."""
    mean = (outputs[:, 0] + outputs[:, 1]) / 2
    mean[:, 1] = (outputs[:, 0, 1] - outputs[:, 1, 1]) / 2  # type: ignore[assignment]
    return mean


def features(states: Array) -> Array:
    """Of what demos show too, (n, FEATURES), each of about size one."""
    miss, hand = states[:, MISS], states[:, HAND]
    distance = np.hypot(miss[:, 0], miss[:, 1])
    cos, sin = miss[:, :2].T / (distance + 0.01)
    lined_up = np.column_stack(turned(hand[:, 0], hand[:, 1], cos, -sin))
    gap = np.linalg.norm(hand, axis=1)
    return np.column_stack(
        [
            *(2 * np.tanh(way / scale) for way in (miss, hand) for scale in (0.03, 0.12)),
            2 * np.tanh(lined_up / 0.025),
            cos,
            sin,
            distance / 0.1 - 1,
            2 * np.tanh(distance / 0.04) - 1,
            2 * np.tanh(gap / 0.04) - 1,
            states[:, SLACK] / OPEN,
            2 * np.exp(-np.square(states[:, SLACK] / 0.006)) - 1,
        ]
    )


def action_of(outputs: Array, states: Array, seen: Observation, outcome: Outcome) -> Array:
    """The hand keeps the yaw that it was aimed at, and stays off the table."""
    sizes, carries = np.clip(outputs[:, :3], -1, 1), outcome.manner != "slid"
    ahead, aside, up = (STRIDE * sizes * (FINE + (1 - FINE) * np.abs(sizes))).T
    turn, down = (seen.goal - seen.hand)[:, [3, 2]].T
    # Down to where it was aimed; or, with a block whose target is lower, down to there.
    lowest = np.minimum(down, (states[:, MISS] - states[:, HAND])[:, 2]) if carries else down
    closing = (outputs[:, 3] > 0) & carries
    moves = turned(ahead, aside, *heading_of(seen.stroke).T)
    return np.column_stack([*moves, np.maximum(up, lowest), turn, seen.goal_opening * ~closing])
