"""An MLP of which every task in a batch has its own version, at little more than the cost of one.

A gradient step on n examples changes a layer's weights by a matrix of rank n. So a task keeps the
two thin factors of its change, not a copy of the weights, and all tasks share the large products.
The result is the same as with a copy for each task.
"""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import grad, vmap

from .networks import mlp

MAX_MOVE = 0.5  # without a limit, the rare task with a huge error makes its steps diverge

Loss = Callable[[Tensor, Tensor], Tensor]
"""From outputs (..., outputs) and targets (..., targets) to one loss per example (...)."""


class Examples(NamedTuple):
    """What is known of each task in a batch. Tasks with fewer examples are padded."""

    inputs: Tensor  # (tasks, examples, inputs)
    targets: Tensor  # (tasks, examples, targets): whatever the loss needs
    mask: Tensor  # (tasks, examples): 1 for an example, 0 for padding

    @staticmethod
    def of(inputs: Sequence | np.ndarray, targets: Sequence | np.ndarray) -> "Examples":
        """From one array of inputs and one of targets per task, of any lengths."""
        if isinstance(inputs, np.ndarray) and isinstance(targets, np.ndarray):
            return Examples(_floats(inputs), _floats(targets), torch.ones(inputs.shape[:2]))
        masks = [np.ones(len(rows)) for rows in inputs]
        parts = ([_floats(rows) for rows in part] for part in (inputs, targets, masks))
        return Examples(*(nn.utils.rnn.pad_sequence(part, batch_first=True) for part in parts))

    def mean(self, values: Tensor) -> Tensor:
        """Each task's mean of `values` (tasks, examples), without the padding."""
        return (values * self.mask).sum(-1) / self.mask.sum(-1).clamp(min=1)


class TaskLayer(NamedTuple):
    """Each task's version of one layer: x -> scale * (x @ (W.T + keys.T @ values)) + bias."""

    scale: Tensor  # (tasks, 1, outputs)
    bias: Tensor  # (tasks, 1, outputs)
    keys: Tensor  # (tasks, rank, inputs)
    values: Tensor  # (tasks, rank, outputs)

    def moved(self, inputs: Tensor, moves: Tensor) -> "TaskLayer":
        """After a step that would move the layer's outputs for `inputs` along `moves`.

        A large step is shrunk smoothly, to a change of the weights of about `MAX_MOVE` in norm.
        """
        squares = (moves * self.scale).square().sum(-1) * (1 + inputs.square().sum(-1))
        moves = moves * (1 + squares.sum(-1) / MAX_MOVE**2).rsqrt()[:, None, None]
        keys = torch.cat([self.keys, inputs], dim=1)
        values = torch.cat([self.values, moves * self.scale], dim=1)
        tasks, rank, width = keys.shape
        if rank > width:  # the factors have outgrown their product
            keys, values = torch.eye(width).expand(tasks, -1, -1), keys.mT @ values
        return TaskLayer(self.scale, self.bias + moves.sum(1, keepdim=True), keys, values)


Adaptation = list[TaskLayer]


class TaskNetwork(nn.Module):
    """The weights that all tasks start from, and a learned step size for every unit."""

    def __init__(self, sizes: Sequence[int], step_size: float) -> None:
        super().__init__()
        self.shared = mlp(sizes)
        self.linears = [layer for layer in self.shared if isinstance(layer, nn.Linear)]
        self.widths = list(sizes[1:])
        self.log_step_sizes = nn.Parameter(torch.full([sum(self.widths)], math.log(step_size)))
        for linear in self.linears[:-1]:
            nn.init.kaiming_normal_(linear.weight)  # so that a step reaches the early layers

    @property
    def film_size(self) -> int:
        return 2 * sum(self.widths)

    def modulated(self, film: Tensor) -> Adaptation:
        """Scale and shift every unit by `film` (tasks, film_size). Zeros change nothing."""
        scales, shifts = (half.split(self.widths, -1) for half in film[:, None].chunk(2, -1))
        return [
            TaskLayer(
                1 + scale,
                linear.bias + shift,
                keys=torch.zeros(len(film), 0, linear.in_features),
                values=torch.zeros(len(film), 0, linear.out_features),
            )
            for linear, scale, shift in zip(self.linears, scales, shifts, strict=True)
        ]

    def forward(self, inputs: Tensor, adaptation: Adaptation) -> Tensor:
        """Outputs (tasks, examples, outputs) for `inputs` (tasks, examples, inputs)."""
        return self._run(inputs, adaptation, [layer.bias for layer in adaptation])[0]

    def descend(self, adaptation: Adaptation, examples: Examples, loss: Loss) -> Adaptation:
        """One gradient step of each task on its own examples, which can be differentiated."""

        def task_loss(
            biases: list[Tensor], layers: Adaptation, task: Examples
        ) -> tuple[Tensor, list[Tensor]]:
            outputs, layer_inputs = self._run(task.inputs, layers, biases)
            return task.mean(loss(outputs, task.targets)), layer_inputs

        # The gradient of a bias that each example has to itself is the second factor.
        biases = [layer.bias.expand(*examples.mask.shape, -1) for layer in adaptation]
        gradients, inputs = vmap(grad(task_loss, has_aux=True))(biases, adaptation, examples)
        sizes = (-self.log_step_sizes.exp()).split(self.widths)
        return [
            layer.moved(x, size * gradient)
            for layer, x, size, gradient in zip(adaptation, inputs, sizes, gradients, strict=True)
        ]

    @torch.no_grad()
    def export(self, adaptation: Adaptation, task: int = 0) -> nn.Sequential:
        """One task's version as a plain `mlp`, to run, save or fine-tune like any other."""
        network = copy.deepcopy(self.shared)
        linears = [layer for layer in network if isinstance(layer, nn.Linear)]
        for linear, (scale, bias, keys, values) in zip(linears, adaptation, strict=True):
            linear.weight.add_(values[task].T @ keys[task]).mul_(scale[task].T)
            linear.bias.copy_(bias[task, 0])
        return network

    def _run(
        self, x: Tensor, layers: Adaptation, biases: list[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        """The outputs, and what went into each layer."""
        layer_inputs = []
        for linear, layer, bias in zip(self.linears, layers, biases, strict=True):
            layer_inputs.append(nn.functional.silu(x) if layer_inputs else x)
            x = layer_inputs[-1] @ linear.weight.T
            if layer.keys.shape[-2]:
                x = x + layer_inputs[-1] @ layer.keys.mT @ layer.values
            x = x * layer.scale + bias
        return x, layer_inputs


def _floats(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)
