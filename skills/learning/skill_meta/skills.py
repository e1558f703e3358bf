"""A latent space of short action sequences, and a prior over it, from play with no labels.

The space is discrete. So the likelihood of a sequence needs no sampling, and the best policy that
stays near the prior follows from the values alone, with no actor to train.
"""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from ....envs.tabletop.kinematics import Array
from ..networks import mlp
from ..training import Step
from .problem import Problem

COUNT, WIDTH, BATCH = 16, 96, 96
SPREAD = 0.3  # of the play's actions around a skill's
UNLIKELY = 0.004  # a skill that the prior gives less is never chosen


class Skills(nn.Module):
    def __init__(self, problem: Problem, state: Array) -> None:
        super().__init__()
        self.problem, self.count, self.horizon = problem, COUNT, problem.horizon
        sizes = len(problem.posture(state)), WIDTH, WIDTH, COUNT * problem.action_size
        self.decoder = mlp(sizes)
        self.prior = mlp([len(problem.features(state)), WIDTH, WIDTH, COUNT])

    def actions(self, states: Array) -> Tensor:
        """What each skill would do, (..., count, action)."""
        return self.decoder(floats(self.problem.posture(states))).unflatten(-1, (COUNT, -1))

    def log_prior(self, features: Tensor) -> Tensor:
        logs = self.prior(features).log_softmax(-1)
        return logs.masked_fill(logs < np.log(UNLIKELY), -1e4)

    def learn(self, step: Step, states: Array, actions: Array) -> dict[str, float]:
        """One update, on sequences cut from play (episodes, steps, ...)."""
        episodes = step.rng.integers(len(states), size=(BATCH, 1))
        first = step.rng.integers(states.shape[1] - self.horizon, size=(BATCH, 1))
        steps = first + np.arange(self.horizon)
        seen, done = states[episodes, steps], floats(actions[episodes, steps])
        errors = (self.actions(seen) - done[:, :, None]).square().sum((1, 3))
        likelihoods = -errors / (2 * SPREAD**2)
        decoding = -likelihoods.logsumexp(-1).mean() / self.horizon
        logits = self.prior(floats(self.problem.features(seen[:, 0])))
        prior = nn.functional.cross_entropy(logits, likelihoods.detach().softmax(-1))
        step.descend(decoding + prior)
        return {"decoding": decoding.item(), "prior": prior.item()}


class PlainActions(nn.Module):
    """In place of skills: back, still or forward along each axis, all equally likely."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self._moves = torch.tensor([*itertools.product((-1.0, 0, 1), repeat=problem.action_size)])
        self.count, self.horizon = len(self._moves), problem.repeat

    def actions(self, states: Array) -> Tensor:
        return self._moves.expand(len(states), -1, -1)

    def log_prior(self, features: Tensor) -> Tensor:
        return torch.zeros(*features.shape[:-1], self.count)


def floats(values: np.ndarray) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)
