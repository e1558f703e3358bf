"""F, B and the actor. With given features in place of B, F is a network of successor features."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from ...errors import InputError
from ...skills.learning.networks import mlp
from ..actions import Actions

MAX_SIZE = 4096
WAVE_NUMBER = 2.0  # of B's first layer, in radians for each standard deviation of its input


@dataclass(frozen=True, kw_only=True)
class Shape:
    dimension: int = 50  # d, the length of F, B and z
    hidden: tuple[int, ...] = (256, 256)  # of F, and of the actor
    backward_hidden: tuple[int, ...] | None = (128, 128)  # None: the features are given
    goal: tuple[int, ...] | None = None  # the inputs that B reads and rewards may use; None: all
    discount: float = 0.95

    def __post_init__(self) -> None:
        sizes = (self.dimension, *self.hidden, *(self.backward_hidden or ()))
        if len(sizes) > 16 or not all(1 <= size <= MAX_SIZE for size in sizes):
            raise InputError(f"d and up to 15 layers must each be 1 to {MAX_SIZE}, got {sizes}")
        if not 0 <= self.discount < 1:
            raise InputError(f"the discount must be at least 0 and below 1, got {self.discount}")


def on_sphere(tasks: Tensor) -> Tensor:
    """Scaled to a length of √d, which changes no reward's best policy."""
    return nn.functional.normalize(tasks, dim=-1) * tasks.shape[-1] ** 0.5


class SuccessorNetwork(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, inputs: int, actions: Actions, shape: Shape) -> None:
        super().__init__()
        self.shape, self.discrete, d = shape, actions.discrete, shape.dimension
        self.goal = list(range(inputs) if shape.goal is None else shape.goal)
        if not self.goal or not all(0 <= column < inputs for column in self.goal):
            raise InputError(f"goal must list columns from 0 to {inputs - 1}, got {shape.goal}")
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        hidden = shape.backward_hidden
        self.backward = None if hidden is None else _wavy_mlp([len(self.goal), *hidden, d])
        context = inputs + d + (0 if hidden is None else d + 1)
        if self.discrete:
            self.successor = _normed_mlp([context, *shape.hidden, actions.width * d])
        else:
            self.successor = _normed_mlp([context + actions.width, *shape.hidden, d])
            self.actor = _normed_mlp([context, *shape.hidden, actions.width])

    def scaled(self, rows: Tensor) -> Tensor:
        return (rows - self.centre) / self.scale

    def features(self, states: Tensor) -> Tensor:
        """B. Its length is fixed, so the reward of z = B(goal) is highest at the goal itself."""
        assert self.backward is not None
        return on_sphere(self.backward(states[:, self.goal]).float())

    def context(self, states: Tensor, tasks: Tensor, features: Tensor | None = None) -> Tensor:
        """What F and the actor read. B and the reward B·z spare them from learning those again."""
        if self.backward is None:
            return torch.cat([states, tasks], dim=1)
        features = (self.features(states) if features is None else features).detach()
        reward = (features * tasks).sum(dim=1, keepdim=True) / self.shape.dimension**0.5
        return torch.cat([states, tasks, features, reward], dim=1)

    def successors(self, context: Tensor, actions: Tensor | None = None) -> Tensor:
        """F: (rows, d) for the actions given, or (rows, choices, d) for every discrete one."""
        scale = (1 - self.shape.discount) ** -0.5
        if not self.discrete:
            assert actions is not None
            return scale * self.successor(torch.cat([context, 3 * actions], dim=1)).float()
        every = scale * self.successor(context).float().unflatten(1, (-1, self.shape.dimension))
        return every if actions is None else every[torch.arange(len(every)), actions]

    def action(self, context: Tensor) -> Tensor:
        return self.actor(context).float().tanh()


def _normed_mlp(sizes: list[int]) -> nn.Sequential:
    """Layer norm keeps values bounded for actions that the data lacks."""
    layers = [
        layer
        for before, after in pairwise(sizes[:-1])
        for layer in (nn.Linear(before, after), nn.LayerNorm(after), nn.ReLU())
    ]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))


class _Sine(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.sin()


def _wavy_mlp(sizes: list[int]) -> nn.Sequential:
    """A plain network is too smooth to make d orthogonal functions of a few inputs in good time."""
    first = nn.Linear(sizes[0], sizes[1])
    nn.init.normal_(first.weight, std=WAVE_NUMBER / sizes[0] ** 0.5)
    nn.init.uniform_(first.bias, -torch.pi, torch.pi)
    return nn.Sequential(first, _Sine(), *mlp(sizes[1:]))
