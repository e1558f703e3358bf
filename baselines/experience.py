"""Episodes of any Gymnasium env: playing them, and keeping their transitions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.typing import NDArray

from ..errors import InputError
from .spaces import Batch, Indices

MAX_EPISODE_STEPS = 10_000  # where an env that has no time limit is cut short
ENVS_AT_ONCE = 32
EXPLORING_STEPS = 50_000

Act = Callable[[Batch], Any]  # from a batch of observations to a batch of actions
EnvSource = str | Callable[[], gymnasium.Env] | gymnasium.Env | VectorEnv


@dataclass(frozen=True, kw_only=True)
class Transitions:
    """Steps, one a row, episode after episode. Learners from reward-free data skip `rewards`."""

    observation_space: Space
    action_space: Space
    observations: Batch
    actions: np.ndarray
    rewards: NDArray[np.float64]
    next_observations: Batch
    terminated: NDArray[np.bool_]  # nothing follows; a time-out is not that
    last: NDArray[np.bool_]  # the episode ends here, for whatever reason

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: Any) -> "Transitions":
        return replace(self, **{name: _each(lambda x: x[rows], x) for name, x in self._columns()})

    @staticmethod
    def joined(parts: Sequence["Transitions"]) -> "Transitions":
        columns = {
            name: _each(lambda *arrays: np.concatenate(arrays), *(getattr(x, name) for x in parts))
            for name, _ in parts[0]._columns()
        }
        return replace(parts[0], **columns)

    @property
    def episode(self) -> Indices:
        """The number of each step's episode."""
        return np.cumsum(self.last) - self.last

    def returns(self, discount: float = 1.0) -> NDArray[np.float64]:
        """Of each episode."""
        firsts = np.flatnonzero(np.append(True, self.last[:-1]))
        age = np.arange(len(self)) - firsts[self.episode]
        return np.bincount(self.episode, self.rewards * discount**age).astype(np.float64)

    def _columns(self) -> list[tuple[str, Any]]:
        names = [field.name for field in fields(self) if not field.name.endswith("_space")]
        return [(name, getattr(self, name)) for name in names]


def single(env: EnvSource) -> gymnasium.Env:
    """An env from its id or from a function that makes it."""
    if isinstance(env, VectorEnv):
        raise InputError("this needs a single env, not a vector of them")
    if isinstance(env, gymnasium.Env):
        return env
    return make_env(env) if isinstance(env, str) else env()


def make_env(name: str, /, **options: Any) -> gymnasium.Env:
    try:
        return gymnasium.make(name, **options)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError, KeyError) as error:
        raise InputError(f"cannot make the env {name}: {error}") from error


def vector(env: EnvSource, count: int) -> VectorEnv:
    """`count` envs side by side. One that is already made cannot be multiplied, and stays one."""
    if isinstance(env, VectorEnv):
        if env.metadata.get("autoreset_mode") == AutoresetMode.SAME_STEP:
            raise InputError(
                "a vector env that resets in the same step hides each last observation"
            )
        return env
    first = single(env)
    if first is env:
        return SyncVectorEnv([lambda: first])
    if isinstance(env, str) and first.spec and first.spec.vector_entry_point:
        return gymnasium.make_vec(env, count)
    return SyncVectorEnv([lambda: first] + [lambda: single(env)] * (count - 1))


def play(env: EnvSource, act: Act | None = None, episodes: int = 1, seed: int = 0) -> Transitions:
    """Whole episodes, with random actions unless `act` is given. A policy's `act` will do."""
    if episodes < 1:
        raise InputError(f"episodes must be 1 or more, got {episodes}")
    envs = vector(env, min(episodes, ENVS_AT_ONCE))
    envs.action_space.seed(seed)
    rounds = [
        _round(envs, act or (lambda _: envs.action_space.sample()), seed + first, episodes - first)
        for first in range(0, episodes, envs.num_envs)
    ]
    return Transitions.joined(rounds)


def explore(env: EnvSource, episodes: int | None = None, seed: int = 0) -> Transitions:
    """Random play: so many episodes, or by default enough for about 50,000 steps."""
    if episodes is None:
        mean_length = len(play(env, None, 4, seed)) / 4
        episodes = math.ceil(EXPLORING_STEPS / mean_length)
    return play(env, None, episodes, seed)


def _round(envs: VectorEnv, act: Act, seed: int, wanted: int) -> Transitions:
    """The first episode of each env, so that short episodes are not counted more often."""
    seen, _ = envs.reset(seed=seed)
    going = np.arange(envs.num_envs) < wanted
    steps, owners = [], []
    while going.any():
        actions = np.asarray(act(seen))
        before = _each(np.array, seen)
        seen, rewards, terminated, truncated, _ = envs.step(actions)
        last = terminated | truncated | (len(steps) + 1 >= MAX_EPISODE_STEPS)
        step = Transitions(
            observation_space=envs.single_observation_space,
            action_space=envs.single_action_space,
            observations=before,
            actions=actions,
            rewards=np.asarray(rewards, np.float64),
            next_observations=seen,
            terminated=terminated,
            last=last,
        )
        steps.append(step[going])
        owners.append(np.flatnonzero(going))
        going = going & ~last
    return Transitions.joined(steps)[np.argsort(np.concatenate(owners), kind="stable")]


def _each(function: Callable[..., Any], *batches: Batch) -> Batch:
    """`function` of the matching arrays in batches that have one structure."""
    if isinstance(batches[0], dict):
        return {key: _each(function, *(batch[key] for batch in batches)) for key in batches[0]}
    if isinstance(batches[0], tuple):
        return tuple(_each(function, *parts) for parts in zip(*batches, strict=True))
    return function(*batches)
