"""The learned skills at run time: one policy's weights, run in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..errors import InputError
from ..weights import Weights
from . import encoding
from .encoding import SKILLS
from .learning.methods import Method
from .protocol import Command, Observation

KIND = "skills"

Layer = tuple[np.ndarray, np.ndarray]  # a matrix (inputs, outputs) and a bias


def shipped_weights(method: Method = Method.MMAML) -> Path:
    return Path(__file__).parent / "learning" / "trained" / f"skills-{method}.safetensors"


@dataclass(frozen=True, eq=False)
class LearnedSkill:
    """One mode of the policy, behind a calibration that corrects what the arm reports."""

    calibration: Sequence[Layer]
    policy: Sequence[Layer]

    def __call__(self, seen: Observation) -> Command:
        state = encoding.state_of(seen)
        correction = _forward(self.calibration, encoding.context_of(seen.hand))
        outputs = _forward(self.policy, encoding.features(state, correction))
        return encoding.command_of(outputs, state, correction)


def skill_from(weights: Weights, name: str) -> LearnedSkill:
    """The skill `name`, with its mode's scales and shifts (FiLM) folded into the policy."""
    arrays = weights.arrays
    try:
        code, policy = arrays["codes"][SKILLS.index(name)], []
        for index, (matrix, bias) in enumerate(_layers(weights, "policy.layers", 1)):
            scale, shift = np.split(arrays[f"policy.films.{index}.weight"] @ code, 2)
            policy.append((matrix * (1 + scale), bias * (1 + scale) + shift))
        calibration = _layers(weights, f"calibrations.{name}", 2)
        for layers, inputs, outputs in (
            (policy, encoding.FEATURES, encoding.OUTPUTS),
            (calibration, encoding.CONTEXT, encoding.CORRECTION),
        ):
            if _forward(layers, np.zeros((1, inputs))).shape != (1, outputs):
                raise ValueError(f"a network should have {outputs} outputs")
    except (LookupError, ValueError) as error:
        raise InputError(f"{weights.source}: its arrays do not make a skill: {error}") from error
    return LearnedSkill(calibration, policy)


def _layers(weights: Weights, prefix: str, stride: int) -> list[Layer]:
    arrays, names = weights.arrays, (f"{prefix}.{index}" for index in count(0, stride))
    return [
        (np.ascontiguousarray(arrays[f"{name}.weight"].T), arrays[f"{name}.bias"])
        for name in takewhile(lambda name: f"{name}.weight" in arrays, names)
    ]


def _forward(layers: Sequence[Layer], inputs: Array) -> Array:
    # One product for each row: a product of whole matrices rounds differently as the batch grows.
    x = inputs.astype(np.float32)[:, None]
    for index, (matrix, bias) in enumerate(layers):
        if index:
            x = x * (0.5 + 0.5 * np.tanh(0.5 * x))  # SiLU, in a form that cannot overflow
        x = x @ matrix + bias
    return x[:, 0].astype(np.float64)
