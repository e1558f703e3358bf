"""Compiled Q-learning against the usual Python loop over the same Gymnasium env."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np

from ..baselines.q_learning import q_learning
from ..baselines.tabular import finite
from . import Figure, Settings

ENVS = {
    "corridor": ("armlet/Corridor3-v0", {}),
    "four-rooms": ("armlet/Grid-v0", {}),
    "grid-100": ("armlet/Grid-v0", {"map": ("." * 100 + "\n") * 99 + "." * 99 + "G"}),
    "taxi": ("Taxi", {}),
}
COMPILED_FACTOR = 100  # it gets so many times the steps, to take a time that can be measured


def run(settings: Settings) -> Iterator[Figure]:
    steps, rounds = (2000, 1) if settings.quick else (40_000, 5)
    ratios = []
    for name, (env_id, options) in ENVS.items():
        env = gymnasium.make(_latest(env_id), **options)
        world = finite(env)
        q_learning(world, 1)
        usual, ours = (
            statistics.median(_rate(learn, on, count, settings.seed + at) for at in range(rounds))
            for learn, on, count in (
                (usual_loop, env, steps),
                (q_learning, world, COMPILED_FACTOR * steps),
            )
        )
        ratios.append(ours / usual)
        note = f"{ours:,.0f} against {usual:,.0f} steps per CPU second; medians of {rounds}"
        yield Figure(f"{name}/ratio", ratios[-1], note)
    yield Figure("ratio", min(ratios), "the least of them")


def usual_loop(env: Any, steps: int, seed: int) -> np.ndarray:
    """As textbooks write it."""
    rng, values = (
        np.random.default_rng(seed),
        np.zeros((env.observation_space.n, env.action_space.n)),
    )
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        explore = rng.random() < max(0.05, 1 - step / (0.8 * steps))
        action = env.action_space.sample() if explore else int(np.argmax(values[state]))
        after, reward, terminated, truncated, _ = env.step(action)
        later = 0.0 if terminated else 0.95 * np.max(values[after])
        values[state, action] += 0.1 * (reward + later - values[state, action])
        state = env.reset()[0] if terminated or truncated else after
    return values


def _rate(learn: Callable[..., object], env: gymnasium.Env, steps: int, seed: int) -> float:
    began = time.process_time()
    learn(env, steps, seed=seed)
    return steps / (time.process_time() - began)


def _latest(env_id: str) -> str:
    """Gymnasium drops an env's old versions."""
    return max(name for name in gymnasium.registry if name.startswith(env_id))
