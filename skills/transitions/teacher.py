"""The warm start's teacher: the scripted transition, aimed at a start that suits the skill.

An aim is a hand pose less the goal's, on the table's axes.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...envs.tabletop.kinematics import Array
from .. import scripted
from ..protocol import HOVER, Observation
from . import encoding

Proximity = Callable[[Array], Array]  # of pose features

USUAL_AIM = np.array([0.0, 0.0, HOVER, 0.0])
SEARCHED = ((-0.15, -0.15, 0.0), (0.15, 0.15, 0.12))  # around the goal, for a skill's good starts
TURN_SPREAD = 0.4  # radians: the standard deviation of the yaws that are searched
CANDIDATES = 1000
PEAK_RADIUS = 0.09
# The teacher hands over as if the hand were so many times as far from its aim: (least, most).
USUAL_STRETCH, SURVEYED_STRETCH = (0.2, 1.5), ((0.8, 0.8, 1.6, 0.8), (1.5, 1.5, 3.0, 1.5))


def lesson(seen: Observation, aims: Array, rng: np.random.Generator) -> Array:
    """The outputs (n, OUTPUTS) to imitate, with 0 or 1 for each logit; the opening's is left 0."""
    aimed = seen._replace(goal=seen.goal + aims - USUAL_AIM)
    moves = encoding.outputs_for(scripted.transition(aimed).action, seen)
    # A policy that copied a sharp rule for handing over would never try doing so earlier.
    usual = (aims == USUAL_AIM).all(axis=1, keepdims=True)
    share = rng.random((len(aims), 1))
    stretch = np.where(usual, *(_between(x, share) for x in (USUAL_STRETCH, SURVEYED_STRETCH)))
    target = seen.goal + aims
    done = scripted.transition(aimed._replace(hand=target + stretch * (seen.hand - target))).done
    return np.column_stack([moves, np.zeros(len(aims)), done]).astype(np.float64)


def trial_aim(
    seen: Observation, row: int, skill: str, proximity: Proximity, rng: np.random.Generator
) -> Array:
    """An aim to try the skill from: anywhere, but more often where it is expected to succeed."""
    aims, scores = _candidates(seen, row, skill, proximity, rng)
    odds = np.square(scores) + 1e-9
    return aims[rng.choice(len(aims), p=odds / odds.sum())]


def best_aim(
    seen: Observation, row: int, skill: str, proximity: Proximity, rng: np.random.Generator
) -> Array:
    """The middle of the highest peak of proximity."""
    aims, scores = _candidates(seen, row, skill, proximity, rng)
    near = np.linalg.norm((aims - aims[scores.argmax()])[:, :3], axis=1) < PEAK_RADIUS
    return np.average(aims, axis=0, weights=near * (scores / scores.max()) ** 4)


def with_hands(seen: Observation, row: int, hands: Array) -> Observation:
    """One row of `seen`, as it would be with the hand at each of `hands` (n, 4)."""
    rows = np.full(len(hands), row)
    fields = {name: x[rows] for name, x in seen._asdict().items() if isinstance(x, np.ndarray)}
    return seen._replace(**fields | {"hand": hands})


def _candidates(
    seen: Observation, row: int, skill: str, proximity: Proximity, rng: np.random.Generator
) -> tuple[Array, Array]:
    turns = rng.normal(0, TURN_SPREAD, CANDIDATES)
    aims = np.column_stack([rng.uniform(*SEARCHED, (CANDIDATES, 3)), turns])
    imagined = with_hands(seen, row, seen.goal[row] + aims)
    return aims, np.maximum(proximity(encoding.pose_features(imagined, skill)), 1e-12)


def _between(limits: ArrayLike, share: Array) -> Array:
    low, high = np.asarray(limits)
    return low + (high - low) * share
