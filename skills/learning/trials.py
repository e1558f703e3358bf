"""Adapt a meta-learned policy from trial episodes and their rewards, with no demonstrations."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from .meta_training import Outcome
from .mmaml import Adapted, MetaLearner
from .on_policy import (
    Episodes,
    Worlds,
    advantages,
    collect,
    mean_and_log_std,
    saturation_penalty,
    surrogate_loss,
)
from .task_network import Examples

SATURATION_WEIGHT = 0.1
EXTRA_TARGETS = 2  # an example's targets are its action, its reward and its advantage


@dataclass(frozen=True, kw_only=True)
class Trials:
    """A round of episodes for MMAML's encoder, and then one for each inner step."""

    episodes: int = 10
    discount: float = 0.9
    entropy_bonus: float = 0.1  # in meta-training, for the policy that has not yet adapted

    def __post_init__(self) -> None:
        if self.episodes < 2:
            raise InputError(f"a round needs 2 episodes or more to compare, got {self.episodes}")

    def adapt(self, learner: MetaLearner, worlds: Worlds, rng: np.random.Generator) -> Adapted:
        """The policy after its trials."""
        return self._adapt(learner, worlds, rng)[0]

    def attempt(self, learner: MetaLearner, worlds: Worlds, rng: np.random.Generator) -> Outcome:
        """Adapt, then run one more round, which gives the score and the loss to meta-train on."""
        policy, rounds = self._adapt(learner, worlds, rng)
        episodes = collect(policy, worlds, self.episodes, rng)
        rounds.append(self.examples(episodes))
        loss = policy.loss(rounds[-1], _outer_loss)

        # No gradient flows through the first round's draws, so nothing else keeps them useful.
        first, outputs = rounds[0], learner.unadapted(worlds.tasks)(rounds[0].inputs)
        loss = loss - self.entropy_bonus * first.mean(mean_and_log_std(outputs)[1].sum(-1))
        if learner.modulates:
            loss = loss + first.mean(_outer_loss(outputs, first.targets))
        return Outcome(loss, episodes.mean_return(), policy.embeddings)

    def _adapt(
        self, learner: MetaLearner, worlds: Worlds, rng: np.random.Generator
    ) -> tuple[Adapted, list[Examples]]:
        policy, rounds = learner.unadapted(worlds.tasks), []
        if learner.modulates:
            rounds.append(self.examples(collect(policy, worlds, self.episodes, rng)))
            policy = learner.modulate(rounds[-1])
        for _ in range(learner.inner_steps):
            rounds.append(self.examples(collect(policy, worlds, self.episodes, rng)))
            policy = policy.descend(rounds[-1], policy_gradient_loss)
        return policy, rounds

    def examples(self, episodes: Episodes) -> Examples:
        """Every step of a task's episodes, as one set."""
        judged = torch.stack([episodes.rewards, advantages(episodes, self.discount)], dim=-1)
        targets = torch.cat([episodes.actions, judged], dim=-1)
        return Examples(*(x.flatten(1, 2) for x in (episodes.observations, targets, episodes.mask)))


def policy_gradient_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    return surrogate_loss(outputs, targets[..., :-EXTRA_TARGETS], targets[..., -1])


def _outer_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    return policy_gradient_loss(outputs, targets) + SATURATION_WEIGHT * saturation_penalty(outputs)
