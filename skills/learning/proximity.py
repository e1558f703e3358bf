"""A proximity predictor (Lee et al., ICLR 2019): how near is a state to a success?

It is trained on two buffers: states that led to a success, whose target is `DECAY` to the power of
the steps that were left, and states that led to a failure, whose target is 0.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .networks import mlp
from .training import Step

DECAY = 0.95


class ProximityPredictor(nn.Module):
    """The buffers are part of the module's state, so a checkpoint keeps them."""

    successes: Tensor  # (capacity, inputs + 1): a state and its target, newest first
    failures: Tensor
    counts: Tensor  # (2,) rows in use in each

    def __init__(self, inputs: int, hidden: Sequence[int], capacity: int = 10_000) -> None:
        super().__init__()
        self.network = mlp([inputs, *hidden, 1])
        self.register_buffer("successes", torch.zeros(capacity, inputs + 1))
        self.register_buffer("failures", torch.zeros(capacity, inputs + 1))
        self.register_buffer("counts", torch.zeros(2, dtype=torch.int64))

    def forward(self, states: Tensor) -> Tensor:
        """From 0 to 1, for each of `states` (..., inputs)."""
        return self.network(states)[..., 0].sigmoid()

    def remember(self, states: Tensor, steps_left: Tensor, succeeded: Tensor) -> None:
        """Add `states` (n, inputs) to the buffers, in place of the oldest."""
        rows = torch.column_stack([states, succeeded * DECAY**steps_left])
        new = rows[succeeded], rows[~succeeded]
        for index, buffer in enumerate((self.successes, self.failures)):
            buffer.copy_(torch.cat([new[index], buffer])[: len(buffer)])
            self.counts[index] = min(int(self.counts[index]) + len(new[index]), len(buffer))

    def fit(self, step: Step, updates: int, batch: int = 256) -> float:
        """Returns the mean loss. Rare failures stay long in their buffer, and so count more."""
        rows = torch.cat([self.successes[: self.counts[0]], self.failures[: self.counts[1]]])
        total = 0.0
        for drawn in torch.randint(len(rows), (updates, batch)):
            logits, targets = self.network(rows[drawn, :-1])[:, 0], rows[drawn, -1]
            total += step.descend(nn.functional.binary_cross_entropy_with_logits(logits, targets))
        return total / updates


def proximity_rewards(proximity: Tensor, last: Tensor) -> Tensor:
    """The rise in proximity at each step, and the proximity itself at an episode's `last` step.

    Both are (steps,), for episodes laid end to end.
    """
    return torch.where(last, proximity, proximity.roll(-1) - proximity)
