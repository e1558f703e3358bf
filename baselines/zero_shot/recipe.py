"""The settings of training, for forward-backward and for successor features."""

import math
from dataclasses import dataclass, field

from ...errors import InputError
from ...skills.learning.training import Schedule
from .network import Shape


@dataclass(frozen=True, kw_only=True)
class Recipe:
    shape: Shape = field(default_factory=Shape)
    updates: int = 3000
    batch: int = 256
    learning_rate: float = 3e-3
    target_rate: float = 0.02
    value_weight: float = 0.5  # of the error of F·z, which is all that the policy reads
    orthonormality: float = 100.0  # the weight of E[B Bᵀ] = I
    sphere: float = 0.5  # the share of the z that are random directions; the others are B(s)
    hindsight: float = 0.0  # the share of those s that come later in the same episode
    region: float = 0.0  # each such s stands for a ball of up to this radius, in the goal's units
    cloning: float = 1.0  # keeps a continuous actor near the data's actions
    greed: float = 3.0  # how much more it copies those that F finds good
    bfloat16: bool = False  # twice as fast where the CPU has it, and slow elsewhere

    def __post_init__(self) -> None:
        if self.batch < 2 or self.updates < 1:
            raise InputError("training needs a batch of 2 or more, and 1 update or more")
        for name in ("target_rate", "sphere", "hindsight"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must be from 0 to 1, got {getattr(self, name)}")
        for name in ("value_weight", "orthonormality", "region", "cloning", "greed"):
            if not 0 <= getattr(self, name) < math.inf:
                raise InputError(f"{name} must be 0 or more, got {getattr(self, name)}")

    @property
    def schedule(self) -> Schedule:
        # The losses' gradients differ by orders of magnitude, so one limit cannot serve them.
        return Schedule(
            steps=self.updates,
            learning_rate=self.learning_rate,
            optimizer="muon",
            max_gradient_norm=1e4,
        )
