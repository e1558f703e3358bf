"""How well a saved policy does in an env."""

from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Discrete

from ..errors import InputError
from .experience import ENVS_AT_ONCE, EnvSource, explore, play, vector
from .policy import Policy
from .zero_shot.policy import ZeroShotPolicy


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    mean: float  # of the episodes' returns, undiscounted
    deviation: float
    steps: float  # in an episode

    def __str__(self) -> str:
        return (
            f"mean return {self.mean:.4g} (standard deviation {self.deviation:.3g}) "
            f"in {self.steps:.1f} steps, over {self.episodes} episodes"
        )


def evaluate(policy: Policy, env: EnvSource, episodes: int = 100, seed: int = 0) -> Evaluation:
    """A forward-backward policy with no task first takes the env's own, from random play."""
    envs = vector(env, ENVS_AT_ONCE)
    seen, actions = envs.single_observation_space, envs.single_action_space
    if not getattr(policy, "by_row", False) and (
        seen.shape != policy.observation_space.shape
        or (isinstance(seen, Discrete) and seen != policy.observation_space)
        or actions != policy.action_space
    ):
        raise InputError(
            f"the policy observes {policy.observation_space} and acts in {policy.action_space}, "
            f"but the env has {seen} and {actions}"
        )
    if isinstance(policy, ZeroShotPolicy) and not policy.task.any():
        policy = policy.for_rewards(explore(envs, seed=seed + episodes))
    steps = play(envs, policy.act, episodes, seed)
    returns = steps.returns()
    return Evaluation(episodes, returns.mean(), float(np.std(returns)), len(steps) / episodes)
