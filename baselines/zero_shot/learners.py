"""One update of successor features, and of forward-backward (Touati and Ollivier, 2021).

Both fit F(s, a, z) ≈ features(s') + discount · F(s', best action for z, z). Forward-backward
learns the features B too, so that F(s, a, z)·B(s'') is the density of later visits to s''.
"""

import copy
import hashlib
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...errors import InputError
from ...skills.learning.training import Step
from ..actions import Actions
from ..experience import Transitions
from ..spaces import Indices, as_rows, width
from .network import SuccessorNetwork, on_sphere
from .policy import Floats
from .recipe import Recipe

ACTION_NOISE = 0.1  # in the target, so that a narrow peak of F is not believed
MAX_LOG_WEIGHT = 2.0
REGION_SAMPLES = 1024
TASK_SPREAD = 0.3  # of the w that are drawn around given ones

Losses = dict[str, Tensor]


class Learner(nn.Module, ABC):
    name: ClassVar[str]

    def __init__(self, steps: Transitions, recipe: Recipe) -> None:
        super().__init__()
        actions, space = Actions(steps.action_space), steps.observation_space
        rows = torch.from_numpy(as_rows(space, steps.observations))
        if len(rows) < 2 or not rows.isfinite().all():
            raise InputError("training needs 2 transitions or more, with finite observations")
        self.recipe, self.net = recipe, SuccessorNetwork(width(space), actions, recipe.shape)
        self.net.centre, spread = rows.mean(dim=0), rows.std(dim=0)
        self.net.scale = torch.where(spread > 1e-6, spread, 1.0)
        self.target = copy.deepcopy(self.net).requires_grad_(False)
        self.states = self.net.scaled(rows)
        self.next_states = self.net.scaled(
            torch.from_numpy(as_rows(space, steps.next_observations))
        )
        self.actions = torch.from_numpy(actions.encode(steps.actions))
        self.discounts = recipe.shape.discount * torch.from_numpy(~steps.terminated)[:, None]
        self._pairs = list(zip(self.target.parameters(), self.net.parameters(), strict=True))

    @abstractmethod
    def features(self, rows: Indices) -> Tensor: ...

    @abstractmethod
    def tasks(self, rows: Indices, features: Tensor, rng: Generator) -> Tensor: ...

    @abstractmethod
    def losses(self, successors: Tensor, later: Tensor, features: Tensor) -> Losses: ...

    def known_tasks(self) -> Floats:
        """Those whose policies are worth improving on, whatever the task."""
        return np.zeros((0, self.recipe.shape.dimension))

    def digest(self) -> str:
        """Of the data, so that a checkpoint does not go on with other data."""
        arrays = (x for _, x in sorted(vars(self).items()) if isinstance(x, Tensor))
        return hashlib.sha256(b"".join(x.numpy().tobytes() for x in arrays)).hexdigest()[:12]

    def learn(self, step: Step) -> dict[str, float]:
        recipe, net = self.recipe, self.net
        rows = step.rng.integers(len(self.states), size=recipe.batch)
        with torch.autocast("cpu", enabled=recipe.bfloat16):
            features = self.features(rows)
            with torch.no_grad():
                tasks = self.tasks(rows, features, step.rng)
                context = net.context(self.states[rows], tasks)
                later = self.discounts[rows] * self._next_successors(rows, tasks, features)
                worth = ((features + later) * tasks).sum(dim=1)
            successors = net.successors(context, self.actions[rows])
            losses = {} if net.discrete else self._actor_losses(rows, context, tasks, worth)
        errors = (successors * tasks).sum(dim=1) - worth
        losses["value"] = recipe.value_weight * errors.square().mean()
        losses |= self.losses(successors, later, features)
        step.descend(torch.stack(list(losses.values())).sum())
        with torch.no_grad():
            for old, new in self._pairs:
                old.lerp_(new, recipe.target_rate)
        return {name: loss.item() for name, loss in losses.items()}

    def _next_successors(self, rows: Indices, tasks: Tensor, features: Tensor) -> Tensor:
        context = self.net.context(self.next_states[rows], tasks, features)
        if self.net.discrete:
            every = self.target.successors(context)
            return every[torch.arange(len(rows)), (every * tasks[:, None]).sum(dim=2).argmax(dim=1)]
        actions = self.target.action(context)
        noisy = actions + ACTION_NOISE * torch.randn_like(actions)
        return self.target.successors(context, noisy.clamp(-1, 1))

    def _actor_losses(self, rows: Indices, context: Tensor, tasks: Tensor, worth: Tensor) -> Losses:
        """Climb F·z, and stay near those of the data's actions that did better than the actor's."""
        actions = self.net.action(context)
        values = (self.target.successors(context, actions) * tasks).sum(dim=1)
        gain = worth - values.detach()
        weights = (self.recipe.greed * gain / (gain.std() + 1e-6)).clamp(max=MAX_LOG_WEIGHT)
        strays = (actions - self.actions[rows]).square().mean(dim=1)
        return {
            "actor": -values.mean() / (values.detach().abs().mean() + 1e-6),
            "cloning": self.recipe.cloning * (weights.softmax(dim=0) * strays).sum(),
        }


class SuccessorLearner(Learner):
    name = "successor features"

    def __init__(
        self, steps: Transitions, recipe: Recipe, features: Floats, tasks: Floats | None
    ) -> None:
        super().__init__(steps, recipe)
        self.given, self.near = torch.tensor(features).float(), tasks
        self.given /= self.given.square().mean().sqrt() + 1e-12  # the units change no policy

    def features(self, rows: Indices) -> Tensor:
        return self.given[rows]

    def tasks(self, rows: Indices, features: Tensor, rng: Generator) -> Tensor:
        noise = torch.randn_like(features)
        if self.near is None:
            return on_sphere(noise)
        centres = on_sphere(torch.tensor(rng.choice(self.near, len(rows))).float())
        return on_sphere(centres + TASK_SPREAD * noise)

    def losses(self, successors: Tensor, later: Tensor, features: Tensor) -> Losses:
        return {"successors": (successors - features - later).square().sum(dim=1).mean() / 2}

    def known_tasks(self) -> Floats:
        return super().known_tasks() if self.near is None else self.near


class ForwardBackwardLearner(Learner):
    name = "forward-backward"

    def __init__(self, steps: Transitions, recipe: Recipe) -> None:
        super().__init__(steps, recipe)
        self.ends = np.append(np.flatnonzero(steps.last), len(steps) - 1)[steps.episode]

    def features(self, rows: Indices) -> Tensor:
        return self.net.features(self.next_states[rows])

    def tasks(self, rows: Indices, features: Tensor, rng: Generator) -> Tensor:
        goals = np.roll(rows, 1)[: round(len(rows) * (1 - self.recipe.sphere))]
        own = rows[: round(len(goals) * self.recipe.hindsight)]
        ahead = rng.geometric(1 - self.recipe.shape.discount, len(own)) - 1
        goals[: len(own)] = np.minimum(own + ahead, self.ends[own])
        wanted = self.features(goals)
        if self.recipe.region:
            wanted = wanted + self._around(goals, rng)
        return on_sphere(torch.cat([wanted, torch.randn_like(features[len(goals) :])]))

    def _around(self, goals: Indices, rng: Generator) -> Tensor:
        """The sum of B over a ball. An actor that knew only points would misplace such a z."""
        others, columns = rng.integers(len(self.states), size=REGION_SAMPLES), self.net.goal
        centres, points = (
            self.next_states[x][:, columns] * self.net.scale[columns] for x in (goals, others)
        )
        with torch.autocast("cpu", enabled=False):
            inside = torch.cdist(centres, points) < self.recipe.region * torch.rand(len(goals), 1)
        return inside.float() @ self.features(others)

    def losses(self, successors: Tensor, later: Tensor, features: Tensor) -> Losses:
        """Row i against the state of row j: off the diagonal, that is a random state."""
        count, d = features.shape
        pairs = count * (count - 1)
        gaps = successors @ features.T - later @ features.detach().T
        off_diagonal = (gaps.square().sum() - gaps.diagonal().square().sum()) / pairs
        overlap = ((features.T @ features).square().sum() - count * d**2) / pairs
        return {
            "measure": off_diagonal / 2 - (successors * features).sum(dim=1).mean(),
            "orthonormality": self.recipe.orthonormality * (overlap - d) / 2,
        }
