"""The parts of a policy gradient: a Gaussian policy, episodes, advantages, the surrogate loss.

A policy is a function from observations to outputs, which hold the mean of each action and then
the logarithm of each one's standard deviation. Arrays here are (tasks, episodes, ...).
"""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

LOG_STD_RANGE = (-2.5, 0.5)  # for actions of about size one; an output of 0 is the middle


class Worlds(Protocol):
    """A batch of tasks, in each of which several episodes run side by side."""

    tasks: int
    max_steps: int

    def reset(self, episodes: int, rng: np.random.Generator) -> np.ndarray:
        """Start this many episodes of every task, and return their observations."""
        ...

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards and which episodes end. What follows an end is ignored."""
        ...


class Episodes(NamedTuple):
    observations: Tensor  # (tasks, episodes, steps, observation)
    actions: Tensor  # (tasks, episodes, steps, action)
    rewards: Tensor  # (tasks, episodes, steps), 0 after the end
    mask: Tensor  # (tasks, episodes, steps), 0 after the end

    def mean_return(self) -> Tensor:
        """For each task, (tasks,)."""
        return self.rewards.sum(-1).mean(-1)


def mean_and_log_std(outputs: Tensor) -> tuple[Tensor, Tensor]:
    mean, spread = outputs.chunk(2, dim=-1)
    low, high = LOG_STD_RANGE
    return mean, low + (high - low) * spread.sigmoid()


def sample_actions(outputs: Tensor, rng: np.random.Generator) -> Tensor:
    mean, log_std = mean_and_log_std(outputs)
    return mean + log_std.exp() * torch.from_numpy(rng.standard_normal(mean.shape, np.float32))


def log_probability(outputs: Tensor, actions: Tensor) -> Tensor:
    mean, log_std = mean_and_log_std(outputs)
    deviations = (actions - mean) / log_std.exp()
    return -(deviations.square() / 2 + log_std + math.log(2 * math.pi) / 2).sum(-1)


def surrogate_loss(outputs: Tensor, actions: Tensor, advantages: Tensor) -> Tensor:
    """A loss per step, whose gradient is minus the policy gradient."""
    return -log_probability(outputs, actions) * advantages


def saturation_penalty(outputs: Tensor) -> Tensor:
    """Per step. Far past its useful range an output gets no gradient, and would never return."""
    mean, spread = outputs.chunk(2, dim=-1)
    return ((mean.abs() - 1).relu().square() + (spread.abs() - 3).relu().square()).sum(-1)


@torch.no_grad()
def collect(
    policy: Callable[[Tensor], Tensor], worlds: Worlds, episodes: int, rng: np.random.Generator
) -> Episodes:
    """Run this many episodes of each task, with actions drawn from the policy."""
    observations = worlds.reset(episodes, rng)
    running = np.ones((worlds.tasks, episodes), bool)
    steps = []
    while len(steps) < worlds.max_steps and running.any():
        seen = torch.tensor(np.where(running[..., None], observations, 0), dtype=torch.float32)
        actions = sample_actions(policy(seen), rng)
        observations, rewards, ended = worlds.step(actions.numpy())
        rewards = torch.tensor(np.where(running, rewards, 0), dtype=torch.float32)
        steps.append((seen, actions, rewards, torch.tensor(running, dtype=torch.float32)))
        running = running & ~ended
    return Episodes(*(torch.stack(part, dim=2) for part in zip(*steps, strict=True)))


def discounted_returns(rewards: Tensor, discount: float) -> Tensor:
    """From each step on. Steps are the last axis."""
    steps = torch.arange(rewards.shape[-1])
    delays = steps[:, None] - steps
    return rewards @ torch.tril(discount ** delays.clamp(min=0))


def advantages(episodes: Episodes, discount: float) -> Tensor:
    """Each return less the mean of the task's episodes at that step, scaled to unit variance.

    This needs no value function, and at least two episodes of a task.
    """
    mask, returns = episodes.mask, discounted_returns(episodes.rewards, discount)
    baseline = returns.sum(1, keepdim=True) / mask.sum(1, keepdim=True).clamp(min=1)
    centred = (returns - baseline) * mask
    variance = centred.square().sum((1, 2), keepdim=True) / mask.sum((1, 2), keepdim=True)
    return centred / (variance.sqrt() + 1e-6)
