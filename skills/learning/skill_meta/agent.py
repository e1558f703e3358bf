"""The high-level policy: each skill's value, given a state and an encoding of the task."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ....envs.tabletop.kinematics import Array
from ..task_encoder import TaskEncoder
from ..task_network import Examples
from .problem import Problem
from .skills import PlainActions, Skills, floats

EMBEDDING, HIDDEN = 16, (128, 128, 128)
SHARPNESS = 30.0  # the policy is the prior times the value to this power
UNTRIED = -3.0  # the logit of every value at first


class Values(nn.Module):
    """Several networks side by side, so that as many tasks are learned in one pass."""

    def __init__(self, features: int, skills: int) -> None:
        super().__init__()
        layers = [
            nn.Linear(*pair) for pair in pairwise([features + EMBEDDING, *HIDDEN, skills + 1])
        ]
        nn.init.zeros_(layers[-1].weight)
        nn.init.zeros_(layers[-1].bias)
        self.matrices = nn.ParameterList(x.weight.detach().T[None].contiguous() for x in layers)
        self.biases = nn.ParameterList(x.bias.detach()[None, None] for x in layers)

    def forward(self, features: Tensor, embeddings: Tensor) -> Tensor:
        """Logits of the share of the task's reward to come, (networks, rows, skills)."""
        x = torch.cat([features, embeddings.expand(*features.shape[:2], -1)], dim=-1)
        for index, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True)):
            x = torch.baddbmm(bias, x.relu() if index else x, matrix)
        return UNTRIED + x[..., :1] + x[..., 1:]

    def multiply(self, count: int) -> None:
        for parameter in self.parameters():
            parameter.data = parameter.data.repeat(count, 1, 1)


class Agent(nn.Module):
    rewarded: Tensor  # (training tasks, subgoals, state): a state in which each subgoal was paid
    reached: Tensor  # (training tasks,) how many of them it has found

    def __init__(self, problem: Problem, with_skills: bool = True) -> None:
        super().__init__()
        state = problem.worlds(1).reset(np.random.default_rng(0))[0]
        features, tasks = len(problem.features(state)), len(problem.training)
        self.problem = problem
        self.skills = Skills(problem, state) if with_skills else PlainActions(problem)
        self.encoder = TaskEncoder(features + problem.subgoals, 48, 0, EMBEDDING)
        self.values = Values(features, self.skills.count)
        self.register_buffer("rewarded", torch.zeros(tasks, problem.subgoals, len(state)))
        self.register_buffer("reached", torch.zeros(tasks, dtype=torch.int64))

    def encode(self, rewarded: Array, reached: np.ndarray) -> Tensor:
        """Of a sparse task's episodes, only the states that were paid for say anything."""
        levels = torch.eye(self.problem.subgoals).expand(len(rewarded), -1, -1)
        known = floats(np.arange(self.problem.subgoals) < reached[:, None])
        return self.encoder(Examples(floats(self.problem.features(rewarded)), levels, known))

    def policy(self, logits: Tensor, log_prior: Tensor) -> Tensor:
        """It maximizes the log of the value, less its divergence from the prior."""
        sharpness = SHARPNESS * self.problem.horizon / self.skills.horizon
        return (log_prior + sharpness * nn.functional.logsigmoid(logits)).softmax(-1)

    @property
    def discount(self) -> float:
        return self.problem.discount ** (self.skills.horizon / self.problem.horizon)


def follow(target: nn.Module, network: nn.Module, rate: float) -> None:
    with torch.no_grad():
        for slow, fast in zip(target.parameters(), network.parameters(), strict=True):
            slow.lerp_(fast, rate)


def value_loss(logits: Tensor, skills: Tensor, targets: Tensor) -> Tensor:
    """For each row. Unlike a squared error, it tells small values apart, far from a reward."""
    chosen = logits.gather(-1, skills[..., None])[..., 0]
    return nn.functional.binary_cross_entropy_with_logits(chosen, targets, reduction="none")
