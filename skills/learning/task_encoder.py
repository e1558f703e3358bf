"""Reads a task's examples, in any order and number, and sums them up as an embedding."""

import torch
from torch import Tensor, nn

from .networks import mlp
from .task_network import Examples


class TaskEncoder(nn.Module):
    """A deep set. In each round, every example is read again in the light of their mean."""

    def __init__(self, features: int, width: int, rounds: int, embedding: int) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(features, width), nn.SiLU())
        self.rounds = nn.ModuleList(_Round(width) for _ in range(rounds))
        self.conclude = mlp([width, 2 * width, 2 * width, embedding])

    def forward(self, examples: Examples) -> Tensor:
        """The embeddings (tasks, embedding)."""
        shares = (examples.mask / examples.mask.sum(-1, keepdim=True).clamp(min=1))[..., None]
        x = self.read(torch.cat([examples.inputs, examples.targets], dim=-1))
        for round_ in self.rounds:
            x = x + round_(x, shares)
        return self.conclude((shares * x).sum(1))


class _Round(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, 2 * width, bias=False)
        self.context = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, shares: Tensor) -> Tensor:
        x = nn.functional.layer_norm(x, x.shape[-1:])
        mean = (shares * x).sum(1, keepdim=True)
        # A product lets the mean of the next round hold covariances, such as a slope.
        gate, value = (self.own(x) + self.context(mean)).chunk(2, dim=-1)
        return self.out(nn.functional.silu(gate) * value)
