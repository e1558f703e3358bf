"""Successor features on four rooms, for mixtures of features that training never saw."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator

from ..baselines.zero_shot.network import Shape
from ..baselines.zero_shot.recipe import Recipe
from ..baselines.zero_shot.shipped import walk_four_rooms
from ..baselines.zero_shot.tables import tabular_successor_features
from ..baselines.zero_shot.training import train_successor_features
from ..envs.grid.env import GridEnv
from . import Figure, Settings
from ._grid_rewards import GridTask

CELLS = (1, 1, 1, 15, 15)  # that have each feature: three goals, and two kinds of rough ground
GOALS = 3
TRAINING_TASKS = 8
SAMPLES = 1000  # of the reward, to fit w from


def run(settings: Settings) -> Iterator[Figure]:
    torch.set_num_threads(1)
    rng, states = np.random.default_rng(settings.seed), len(GridEnv().cells)
    count, episodes, updates = (5, 500, 50) if settings.quick else (100, 2000, 3000)
    kinds = np.repeat(np.arange(len(CELLS) + 1), [*CELLS, states - sum(CELLS)])
    features = np.eye(len(CELLS) + 1)[rng.permutation(kinds), :-1]
    steps = walk_four_rooms(episodes, settings.seed)
    seen, old = features[steps.next_observations], [_weights(rng) for _ in range(TRAINING_TASKS)]
    recipe = Recipe(shape=Shape(hidden=(128, 128)), updates=updates, target_rate=0.1)
    models = {
        "table": tabular_successor_features(steps, seen, old),
        "network": train_successor_features(steps, seen, old, recipe, settings.seed),
    }
    singles = [models["table"].for_task(w) for w in old]
    shares: dict[str, list[float]] = {name: [] for name in (*models, "best-old-policy")}
    for _ in range(count):
        task = GridTask("four-rooms", "mixture", features @ _weights(rng))
        known = rng.choice(len(steps), SAMPLES, replace=False)
        samples = steps[known], task.rewards[steps.next_observations[known]], seen[known]
        for name, model in models.items():
            shares[name].append(task.share(model.for_rewards(*samples)))
        shares["best-old-policy"].append(max(map(task.share, singles)))
    for name, each in shares.items():
        note = f"of the optimal return; {count} rewards, the worst {min(each):.3f}"
        yield Figure(name, float(np.mean(each)), note)


def _weights(rng: Generator) -> np.ndarray:
    """One goal pays 1 and the others less, and rough ground costs up to 1."""
    goals = rng.permutation([1, *rng.uniform(-1, 1, GOALS - 1)])
    return np.append(goals, -rng.uniform(size=len(CELLS) - GOALS))
