"""Successor features on four rooms, for mixtures of features that training never saw."""

from collections.abc import Iterator

import numpy as np

from ..baselines.zero_shot.network import Shape
from ..baselines.zero_shot.recipe import Recipe
from ..baselines.zero_shot.shipped import walk_four_rooms
from ..baselines.zero_shot.tables import tabular_successor_features
from ..baselines.zero_shot.training import train_successor_features
from ..envs.grid.env import GridEnv
from . import Figure, Settings
from ._grid_rewards import GridTask

FEATURES, CELLS_EACH = 4, 3  # kinds of cell, and how many there are of each
SAMPLES = 500  # of the reward, to fit w from


def run(settings: Settings) -> Iterator[Figure]:
    rng, (count, updates) = (
        np.random.default_rng(settings.seed),
        (5, 50) if settings.quick else (100, 3000),
    )
    states = len(GridEnv().cells)
    features = np.zeros((states, FEATURES))
    marked = rng.choice(states, (CELLS_EACH, FEATURES), replace=False)
    features[marked, np.arange(FEATURES)] = 1
    steps = walk_four_rooms(200 if settings.quick else 2000, settings.seed)
    seen, axes = features[steps.next_observations], np.eye(FEATURES)
    table = tabular_successor_features(steps, seen, axes)
    recipe = Recipe(shape=Shape(hidden=(128, 128)), updates=updates)
    network = train_successor_features(steps, seen, None, recipe, settings.seed)
    improved = network.for_task(axes[0])
    improved.others = axes
    singles = [tabular_successor_features(steps, seen, [w]).for_task(w) for w in axes]
    shares: dict[str, list[float]] = {}
    for _ in range(count):
        weights = rng.permutation([1, *rng.uniform(-1, 1, FEATURES - 1)])
        task = GridTask("four-rooms", "mixture", features @ weights)
        known = rng.choice(len(steps), SAMPLES, replace=False)
        samples = steps[known], task.rewards[steps.next_observations[known]], seen[known]
        for name, policy in (("table", table), ("network", network), ("network/gpi", improved)):
            shares.setdefault(name, []).append(task.share(policy.for_rewards(*samples)))
        shares.setdefault("best-old-policy", []).append(max(map(task.share, singles)))
    for name, each in shares.items():
        note = f"of the optimal return; {count} rewards, the worst {min(each):.3f}"
        yield Figure(name, float(np.mean(each)), note)
