"""PPO from stable-baselines3. Only the actor is kept, as numbers: its own files are pickles."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import TimeLimit, TransformAction, TransformObservation

from ..errors import import_extra
from ..progress import progress
from ..skills.learning.networks import seeded
from .actions import Actions
from .effort import Effort, Learned
from .experience import MAX_EPISODE_STEPS, EnvSource, single
from .network_policy import INPUT_LIMIT, Choices, NetworkPolicy, layers_of
from .spaces import width

ENVS = 16
# Many envs and large minibatches: on a CPU, the overhead of each call costs more than its numbers.
SETTINGS = {
    "n_steps": 32,
    "batch_size": 256,
    "n_epochs": 6,
    "learning_rate": 2e-3,
    "ent_coef": 0.01,
    "policy_kwargs": {"log_std_init": -0.7},
}


def train_ppo(
    env: EnvSource, effort: Effort | int = 200_000, seed: int = 0, **settings: Any
) -> Learned[NetworkPolicy]:
    """`settings` go to `stable_baselines3.PPO`. An env that is already made runs alone: slower."""
    sb3 = import_extra("stable_baselines3", "baselines")
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    from .ppo_choices import ChoicesPolicy

    effort = effort if isinstance(effort, Effort) else Effort(steps=effort)
    first = single(env)
    envs = [first, *(single(env) for _ in range(0 if first is env else ENVS - 1))]
    space, by_row = first.observation_space, isinstance(first.observation_space, Choices)
    measured = (
        isinstance(space, gymnasium.spaces.Dict | gymnasium.spaces.Tuple | Box) and not by_row
    )
    makers: list[Callable[[], gymnasium.Env]] = [lambda x=x: Monitor(_plain(x)) for x in envs]
    settings = SETTINGS | {"n_steps": SETTINGS["n_steps"] * ENVS // len(envs)} | settings
    normalized = VecNormalize(
        DummyVecEnv(makers),
        norm_obs=measured,
        clip_obs=INPUT_LIMIT,
        gamma=settings.get("gamma", 0.99),
    )
    curve = []
    with _own_randomness(seed), progress("PPO", 1) as report:
        network = ChoicesPolicy if by_row else "MlpPolicy"
        model = sb3.PPO(network, normalized, seed=seed % 2**31, device="cpu", **settings)
        model.set_logger(sb3.common.logger.Logger(None, []))  # its own makes a folder in /tmp
        spent, rate = effort.start(), model.lr_schedule
        while (share := spent(model.num_timesteps)) < 1:
            model.lr_schedule = lambda _, left=1 - share: rate(left) * min(1, 2 * left)
            model.learn(1, reset_num_timesteps=False, log_interval=None)
            if returns := [episode["r"] for episode in model.ep_info_buffer]:
                curve.append((model.num_timesteps, np.mean(returns)))
                report(share, f"mean return {curve[-1][1]:.4g}")
    layers = layers_of(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    centre, scale = np.zeros(layers[0][0].shape[1]), np.ones(layers[0][0].shape[1])
    if measured:
        moments: Any = normalized.obs_rms
        centre, scale = moments.mean, np.sqrt(moments.var + normalized.epsilon)
    scaling = centre.astype(np.float32), scale.astype(np.float32)
    policy = NetworkPolicy(space, first.action_space, layers, "tanh", scaling, by_row)
    policy.seed = seed
    return Learned(policy, model.num_timesteps, np.reshape(curve, (-1, 2)))


def _plain(env: gymnasium.Env) -> gymnasium.Env:
    """With the inputs and outputs of a `NetworkPolicy`, and an end to each episode."""
    actions, space = Actions(env.action_space), env.observation_space
    if not isinstance(space, Choices):
        rows = Box(-np.inf, np.inf, (width(space),))
        env = TransformObservation(env, lambda x: gymnasium.spaces.flatten(space, x), rows)
    if isinstance(actions.space, Discrete):
        first = actions.space.start
        env = TransformAction(env, lambda x: first + x, Discrete(actions.width))
    else:
        env = TransformAction(env, lambda x: actions.decode(x)[0], Box(-1, 1, (actions.width,)))
    return TimeLimit(env, MAX_EPISODE_STEPS)


@contextmanager
def _own_randomness(seed: int) -> Iterator[None]:
    """stable-baselines3 seeds the global generators, which are the caller's."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with seeded(seed):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
