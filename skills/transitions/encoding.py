"""The numbers that go into a transition's networks, and what the policy's outputs mean.

Moves are ahead (towards the goal), aside, up and around, so that one lesson serves all directions.
"""

import numpy as np

from ...envs.tabletop.control import MAX_MOVE, MAX_TURN
from ...envs.tabletop.kinematics import Array
from ..encoding import SKILLS, context_of, turned
from ..protocol import HOVER, Command, Observation
from .terrain import floors

POSE_FEATURES = 18  # the first of the features, which are all that the proximity predictor sees
FEATURES = 60
MOVES, OPEN, DONE, OUTPUTS = 4, 4, 5, 6  # the outputs: four moves, then two logits
TURN_RADIUS = 0.06  # turns an angle of yaw into a distance
LOOKS = np.array([0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 19, 22, 26, 30, 35]) * 0.02  # metres
HORIZONS = [0, 1, 2, 4, 7, -1]  # of the looks: the policy sees the highest floor up to each
GAIN = 1.4  # so that an output well under 1 is full speed, even with exploration's noise on it
FINE = 0.3  # the slope of a move around 0, where that noise must not brush the blocks
SHORTEST_STRIDE = 0.2

_LIMITS = np.array([MAX_MOVE, MAX_MOVE, MAX_MOVE, MAX_TURN])


def pose_features(seen: Observation, skill: str) -> Array:
    """Where the hand is with respect to the goal, (n, POSE_FEATURES)."""
    x, y, z, turn = (seen.hand - seen.goal).T
    cos, sin = np.cos(seen.goal[:, 3]), np.sin(seen.goal[:, 3])
    offsets = [x, y, *turned(x, y, cos, -sin), z - HOVER, TURN_RADIUS * turn, np.hypot(x, y)]
    return np.column_stack(
        [
            *_squashed(offsets, 0.1),
            *_squashed(offsets[-3:], 0.02),
            context_of(seen.goal),
            sin,
            seen.size / MAX_MOVE - 1,
            np.tile(np.array(SKILLS) == skill, (len(x), 1)),
        ]
    )


def features(seen: Observation, skill: str) -> Array:
    """The pose features, then the way ahead and the hand's motion, (n, FEATURES)."""
    height, way = seen.hand[:, 2], (seen.goal - seen.hand)[:, :2]
    ahead = _ahead(seen)
    distance = np.abs(way).max(axis=1)
    looks = np.minimum(LOOKS, distance[:, None])
    ground = floors(seen, seen.hand[:, None, :2] + looks[..., None] * ahead[:, None])
    headroom = height[:, None] - np.maximum.accumulate(ground, axis=1)
    # The hand climbs as fast as it travels, so this is what is left if it does both at once.
    climbing = (headroom + looks)[:, 1:].min(axis=1)
    heights = [*headroom[:, HORIZONS].T, climbing, height - seen.travel_z]
    left, come = miss(seen.hand, seen.goal), miss(seen.hand, seen.start)
    above, turn = height - seen.goal[:, 2] - HOVER, np.abs(seen.goal - seen.hand)[:, 3]
    yaw = seen.goal[:, 3]
    return np.column_stack(
        [
            pose_features(seen, skill),
            *_squashed(heights, 0.015),
            *_squashed([*heights, left, come, height - seen.start[:, 2]], 0.08),
            *_squashed([left - 0.02, left - 0.045, come - 0.02, come, above - 0.03], 0.01),
            *_squashed([above - distance, seen.opening - seen.goal_opening], 0.03),
            distance / 0.2,
            above / 0.2,
            turn,
            ahead,
            *turned(ahead[:, 0], ahead[:, 1], np.cos(yaw), -np.sin(yaw)),
            _along(seen.velocity / _LIMITS, ahead) / 10,
            2.0 * seen.holding - 1,
            np.where(headroom[:, [0, -1]] > 0, 1.0, 0.0),
            (seen.hand[:, 2] - 0.1) / 0.2,
            _squashed([ground[:, -1] - seen.goal[:, 2] - HOVER], 0.02)[0],
        ]
    ).astype(np.float64)


def command_of(outputs: Array, seen: Observation) -> Command:
    sizes = np.clip(GAIN * outputs[:, :MOVES], -1, 1)
    moves = sizes * (FINE + (1 - FINE) * np.abs(sizes))
    x, y = turned(moves[:, 0], moves[:, 1], *_stride(seen).T)
    opening = np.where(outputs[:, OPEN] > 0, seen.goal_opening, seen.grip)
    action = np.column_stack([np.column_stack([x, y, moves[:, 2:]]) * _LIMITS, opening])
    return Command(action, outputs[:, DONE] > 0)


def outputs_for(action: Array, seen: Observation) -> Array:
    """The outputs (n, MOVES) that make the moves of `action`."""
    moves = _along(action[:, :MOVES] / _LIMITS, _stride(seen))
    sizes = (np.sqrt(FINE**2 + 4 * (1 - FINE) * np.abs(moves)) - FINE) / (2 * (1 - FINE))
    return np.sign(moves) * sizes / GAIN


def miss(pose: Array, other: Array) -> Array:
    """How far `pose` is from the vertical through `other`, yaw included."""
    x, y, _, turn = (pose - other).T
    return np.sqrt(x * x + y * y + (TURN_RADIUS * turn) ** 2)


def _ahead(seen: Observation) -> Array:
    """Towards the goal, (n, 2), with 1 as its longer part: speed is limited along each axis."""
    way = (seen.goal - seen.hand)[:, :2]
    longer = np.abs(way).max(axis=1, keepdims=True)
    return np.where(longer > 0, way / np.maximum(longer, 1e-12), (1.0, 0.0))


def _stride(seen: Observation) -> Array:
    """A full move ahead, in `MAX_MOVE`s. It shortens near the goal, or the hand would dither."""
    distance = np.abs(seen.goal - seen.hand)[:, :2].max(axis=1, keepdims=True)
    return _ahead(seen) * np.clip(distance / MAX_MOVE, SHORTEST_STRIDE, 1)


def _along(moves: Array, ahead: Array) -> Array:
    cos, sin = ahead.T / np.square(ahead).sum(axis=1)
    return np.column_stack([*turned(moves[:, 0], moves[:, 1], cos, -sin), moves[:, 2:]])


def _squashed(rows: list[Array], scale: float) -> Array:
    values = np.array(rows)
    return 2 * values / (np.abs(values) + scale)
