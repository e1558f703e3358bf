"""Proximal policy optimization (Schulman et al., 2017), on episodes laid end to end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .training import Step


@dataclass(frozen=True, kw_only=True)
class PPO:
    discount: float = 0.99
    smoothing: float = 0.85  # the lambda of generalized advantage estimation
    clip: float = 0.2  # how far one round may change an action's probability, as a share of it
    epochs: int = 6
    batch: int = 512

    def advantages(self, rewards: Tensor, values: Tensor, last: Tensor) -> Tensor:
        """All are (steps,). `last` marks each episode's final step, after which nothing counts."""
        surprises = rewards + self.discount * values.roll(-1) * ~last - values
        running, backwards = 0.0, []
        for surprise, ends in zip(surprises.tolist()[::-1], last.tolist()[::-1], strict=True):
            running = surprise + (0.0 if ends else self.discount * self.smoothing * running)
            backwards.append(running)
        return torch.tensor(backwards[::-1])

    def fit_critic(
        self, step: Step, critic: torch.nn.Module, states: Tensor, rewards: Tensor, last: Tensor
    ) -> Tensor:
        """Move `critic` towards these episodes' returns, and give their advantages."""
        with torch.no_grad():
            values = critic(states)[:, 0]
        advantages = self.advantages(rewards, values, last)
        returns = values + advantages
        for rows in self._batches(len(states)):
            step.descend((critic(states[rows])[:, 0] - returns[rows]).square().mean())
        return advantages

    def improve(
        self, step: Step, judge: Callable[[Tensor], tuple[Tensor, Tensor]], advantages: Tensor
    ) -> float:
        """Update the policy that took the steps, and return how far it moved (a KL divergence).

        Given the indices of some steps, `judge` returns the log probability that the policy now
        gives to each one's action, and any other loss to descend along with PPO's.
        """
        everything = torch.arange(len(advantages))
        with torch.no_grad():
            before = judge(everything)[0]
        scaled = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-6)
        for rows in self._batches(len(scaled)):
            log_probabilities, other_loss = judge(rows)
            ratios = (log_probabilities - before[rows]).clamp(max=3).exp()
            clipped = ratios.clamp(1 - self.clip, 1 + self.clip)
            gain = torch.minimum(ratios * scaled[rows], clipped * scaled[rows])
            step.descend(other_loss - gain.mean())
        with torch.no_grad():
            return (before - judge(everything)[0]).mean().item()

    def _batches(self, count: int) -> Iterator[Tensor]:
        for _ in range(self.epochs):
            yield from torch.randperm(count).tensor_split(max(count // self.batch, 1))
