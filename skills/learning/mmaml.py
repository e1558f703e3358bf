"""Multimodal model-agnostic meta-learning (Vuorio et al., 2019), and its simpler relatives.

An encoder reads a few examples of a task. Its embedding scales and shifts the units of the task
network (FiLM), and a few gradient steps on a loss of the caller's choice finish the adaptation.
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from ...errors import InputError
from .methods import Method
from .task_encoder import TaskEncoder
from .task_network import Adaptation, Examples, Loss, TaskNetwork

MAX_WIDTH, MAX_DEPTH = 4096, 32  # a weights file's config cannot ask for more


@dataclass(frozen=True, kw_only=True)
class MetaConfig:
    method: Method = Method.MMAML
    modes: int = 1  # only multi-MAML is told about modes
    inputs: int
    targets: int  # the width of `Examples.targets`
    outputs: int
    hidden: tuple[int, ...] = (64, 64)
    inner_steps: int = 5
    step_size: float = 0.01  # where each unit's learned step size starts
    encoder_width: int = 64
    encoder_rounds: int = 2
    embedding: int = 32

    def __post_init__(self) -> None:
        widths = (*self.sizes, self.targets, self.encoder_width, self.embedding)
        if not all(0 < width <= MAX_WIDTH for width in widths):
            raise InputError(f"every width must be from 1 to {MAX_WIDTH}, got {widths}")
        if self.modes < 1 or max(self.modes, len(self.hidden), self.encoder_rounds) > MAX_DEPTH:
            raise InputError(f"modes, layers and encoder rounds must be from 1 to {MAX_DEPTH}")
        if self.inner_steps < 0 or not self.step_size > 0:
            raise InputError("inner_steps must be 0 or more, and step_size above 0")

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the task network, as `networks.mlp` takes them."""
        return (self.inputs, *self.hidden, self.outputs)


class Adapted(NamedTuple):
    """The task network as adapted to each task of a batch. Call it to get its outputs."""

    network: TaskNetwork
    layers: Adaptation
    embeddings: Tensor  # (tasks, embedding), of no width if nothing modulated it

    def __call__(self, inputs: Tensor) -> Tensor:
        """From (tasks, examples, inputs) to (tasks, examples, outputs)."""
        return self.network(inputs, self.layers)

    def descend(self, examples: Examples, loss: Loss) -> "Adapted":
        """After one more gradient step."""
        return self._replace(layers=self.network.descend(self.layers, examples, loss))

    def loss(self, examples: Examples, loss: Loss) -> Tensor:
        """Each task's mean loss, (tasks,)."""
        return examples.mean(loss(self(examples.inputs), examples.targets))

    def export(self, task: int = 0) -> nn.Sequential:
        """One task's network as a plain `mlp(config.sizes)`, to run, save or fine-tune."""
        return self.network.export(self.layers, task)


class MetaLearner(nn.Module):
    """A task network and, for MMAML, what modulates it."""

    def __init__(self, config: MetaConfig) -> None:
        super().__init__()
        self.inner_steps = config.inner_steps
        self.modulates = config.method == Method.MMAML
        self.network = TaskNetwork(config.sizes, config.step_size)
        if self.modulates:
            features = config.inputs + config.targets
            self.encoder = TaskEncoder(
                features, config.encoder_width, config.encoder_rounds, config.embedding
            )
            self.film = nn.Linear(config.embedding, self.network.film_size, bias=False)
            nn.init.normal_(self.film.weight, std=0.01)  # starts out as plain MAML

    def unadapted(self, tasks: int) -> Adapted:
        """The network before it knows anything of the tasks."""
        layers = self.network.modulated(torch.zeros(tasks, self.network.film_size))
        return Adapted(self.network, layers, torch.zeros(tasks, 0))

    def modulate(self, support: Examples) -> Adapted:
        """The network as the examples' embedding sets it. Only MMAML's differs from `unadapted`."""
        if not self.modulates:
            return self.unadapted(len(support.mask))
        embeddings = self.encoder(support)
        return Adapted(self.network, self.network.modulated(self.film(embeddings)), embeddings)

    def adapt(self, support: Examples, loss: Loss, steps: int | None = None) -> Adapted:
        """Modulate, then take `steps` gradient steps (`inner_steps` by default)."""
        adapted = self.modulate(support)
        for _ in range(self.inner_steps if steps is None else steps):
            adapted = adapted.descend(support, loss)
        return adapted


class MetaModel(nn.Module):
    """What is trained and saved: one learner, or one for each mode."""

    def __init__(self, config: MetaConfig) -> None:
        super().__init__()
        self.config = config
        self.per_mode = config.method == Method.MULTI_MAML
        count = config.modes if self.per_mode else 1
        self.learners = nn.ModuleList(MetaLearner(config) for _ in range(count))

    def learner(self, mode: int = 0) -> MetaLearner:
        return cast(MetaLearner, self.learners[mode if self.per_mode else 0])

    def set_inner_steps(self, steps: int) -> None:
        """How many gradient steps adapting takes from now on."""
        for mode in range(len(self.learners)):
            self.learner(mode).inner_steps = steps
