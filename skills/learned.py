"""The learned skills at run time: one policy's weights, run in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..weights import Weights
from . import encoding
from .encoding import SKILLS
from .inference import Layer, assembling, forward, layers_of, sized
from .learning.methods import Method
from .protocol import Command, Observation

KIND = "skills"


def shipped_weights(method: Method = Method.MMAML) -> Path:
    return Path(__file__).parent / "learning" / "trained" / f"skills-{method}.safetensors"


@dataclass(frozen=True, eq=False)
class LearnedSkill:
    """One mode of the policy, behind a calibration that corrects what the arm reports."""

    calibration: Sequence[Layer]
    policy: Sequence[Layer]

    def __call__(self, seen: Observation) -> Command:
        state = encoding.state_of(seen)
        correction = forward(self.calibration, encoding.context_of(seen.hand))
        outputs = forward(self.policy, encoding.features(state, correction))
        return encoding.command_of(outputs, state, correction)


def skill_from(weights: Weights, name: str) -> LearnedSkill:
    """The skill `name`, with its mode's scales and shifts (FiLM) folded into the policy."""
    arrays, held = weights.arrays, weights.config.get("skills")
    if isinstance(held, list) and name not in held:
        raise InputError(f"{weights.source}: it holds no {name}, only {', '.join(map(str, held))}")
    with assembling(weights, "a skill"):
        code, policy = arrays["codes"][SKILLS.index(name)], []
        for index, (matrix, bias) in enumerate(layers_of(weights, "policy.layers", 1)):
            scale, shift = np.split(arrays[f"policy.films.{index}.weight"] @ code, 2)
            policy.append((matrix * (1 + scale), bias * (1 + scale) + shift))
        sized(policy, encoding.FEATURES, encoding.OUTPUTS)
        calibration = layers_of(weights, f"calibrations.{name}")
        sized(calibration, encoding.CONTEXT, encoding.CORRECTION)
    return LearnedSkill(calibration, policy)
