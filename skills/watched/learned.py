"""A watched skill's controller, from its weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...envs.tabletop.kinematics import Array
from ...weights import Weights
from ..inference import Layer, assembling, forward, layers_of, sized
from ..protocol import Command, Flags, Observation
from .outcome import Outcome, heading_of
from .states import (
    ACTIONS,
    INPUTS,
    MISS,
    OPEN,
    SLACK,
    action_of,
    observed,
    policy_inputs,
    symmetric,
)

KIND = "watched skill"
MARGIN = 0.8  # of the tolerance, at which a call ends: the block has yet to come to rest
# The policy's mean can stall where practice never did, as its noise shook it loose.
PATIENCE, SHAKE = 50, 0.5
BACK_OFF = 0.015  # fingers that went up while they still touch a block would fling it


@dataclass(frozen=True, kw_only=True)
class Config:
    """The part of the weights' config that a run needs."""

    name: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class WatchedSkill:
    outcome: Outcome
    policy: Sequence[Layer]

    def __call__(self, seen: Observation) -> Command:
        states = observed(seen, self.outcome)
        outputs = symmetric(forward(self.policy, policy_inputs(states)))
        for row in np.flatnonzero(seen.step >= PATIENCE).tolist():
            outputs[row, :3] += seen.rngs[row].normal(0, SHAKE, 3)
        return command_of(outputs, states, seen, self.outcome)


def command_of(outputs: Array, states: Array, seen: Observation, outcome: Outcome) -> Command:
    """Do as the policy says until the success test is passed, and then stop."""
    action, done = action_of(outputs, states, seen, outcome), has_arrived(states, seen, outcome)
    back = -BACK_OFF * (outcome.manner == "slid") * heading_of(seen.stroke)
    stop = np.column_stack([back, np.zeros((len(back), 2)), seen.grip])
    return Command(np.where(done[:, None], stop, action), done)


def has_arrived(states: Array, seen: Observation, outcome: Outcome) -> Flags:
    met = outcome.is_met(states[:, MISS], seen.holding, MARGIN)
    is_open = (states[:, SLACK] > OPEN / 3) & (seen.grip > seen.size)
    return met & {"slid": True, "held": seen.holding, "put": is_open}[outcome.manner]


def skill_from(weights: Weights) -> WatchedSkill:
    with assembling(weights, "a skill"):
        policy = sized(layers_of(weights, "policy"), INPUTS, 2 * ACTIONS)
    return WatchedSkill(weights.config_as(Config).outcome, policy)
