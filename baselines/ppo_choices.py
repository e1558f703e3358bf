"""PPO's network for `Choices`: one scorer for all rows, and a critic of their mean and maximum."""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor, nn

from .network_policy import BARRED, INPUT_LIMIT

HIDDEN = 32


class _Scorer(nn.Module):
    def __init__(self, actions: int, features: int) -> None:
        super().__init__()
        self.shape, self.latent_dim_pi, self.latent_dim_vf = (actions, features), actions, HIDDEN
        self.policy_net = nn.Sequential(
            nn.Linear(features, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1)
        )
        self.value_net = nn.Sequential(nn.Linear(2 * features, HIDDEN), nn.Tanh())

    def forward(self, flat: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(flat), self.forward_critic(flat)

    def forward_actor(self, flat: Tensor) -> Tensor:
        rows = flat.unflatten(1, self.shape)
        allowed = rows[..., 0] > 0
        scores = self.policy_net(rows[allowed].clamp(-INPUT_LIMIT, INPUT_LIMIT))[:, 0]
        return torch.full(allowed.shape, BARRED).masked_scatter(allowed, scores)

    def forward_critic(self, flat: Tensor) -> Tensor:
        rows = flat.unflatten(1, self.shape)
        mean = rows.sum(dim=1) / rows[..., :1].sum(dim=1).clamp(min=1)
        return self.value_net(torch.cat([mean, rows.amax(dim=1)], dim=1))


class ChoicesPolicy(ActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor: Any = _Scorer(*self.observation_space.shape or ())

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # the scores are the logits already
