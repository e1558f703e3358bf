"""The learned transitions at run time: a policy's weights, run in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...envs.tabletop.kinematics import Array
from ...errors import InputError
from ...weights import Weights
from ..encoding import SKILLS
from ..inference import Layer, assembling, forward, layers_of, sized
from ..protocol import Command, Observation
from . import encoding

KIND = "transitions"
SHIPPED_WEIGHTS = Path(__file__).parents[1] / "learning" / "trained" / "transitions.safetensors"


@dataclass(frozen=True, eq=False)
class LearnedTransition:
    skill: str  # the one that it leads into
    policy: Sequence[Layer]
    predictor: Sequence[Layer]

    def __call__(self, seen: Observation) -> Command:
        return encoding.command_of(forward(self.policy, encoding.features(seen, self.skill)), seen)

    def proximity(self, seen: Observation) -> Array:
        """From 0 to 1, (n,): how near the hand is to a start from which the skill succeeds."""
        logits = forward(self.predictor, encoding.pose_features(seen, self.skill))[:, 0]
        return 0.5 + 0.5 * np.tanh(logits / 2)


def skills_in(weights: Weights) -> list[str]:
    """Those that the weights were trained to lead into."""
    skills = weights.config.get("skills")
    if not (isinstance(skills, list) and skills and all(skill in SKILLS for skill in skills)):
        raise InputError(f"{weights.source}: its config does not say which skills it leads into")
    return skills


def transition_from(weights: Weights, name: str, *, warm_start: bool = False) -> LearnedTransition:
    """The transition `name`, such as "to-pick"; or what it was at the end of its warm start."""
    skill, known = name.removeprefix("to-"), skills_in(weights)
    if skill not in known:
        names = ", ".join(f"to-{other}" for other in known)
        raise InputError(f"{weights.source}: it holds no to-{skill}, only {names}")
    with assembling(weights, "a transition"):
        policy = layers_of(weights, "warm_start" if warm_start else "policy")
        sized(policy, encoding.FEATURES, encoding.OUTPUTS)
        predictor = sized(layers_of(weights, "predictor.network"), encoding.POSE_FEATURES, 1)
    return LearnedTransition(skill, policy, predictor)
