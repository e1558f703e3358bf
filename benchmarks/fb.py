"""Forward-backward on unseen rewards: on grids against the exact answer, and on the arm."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch

from ..baselines.experience import play
from ..baselines.tabular import value_iteration
from ..baselines.zero_shot.adaptation import adapt
from ..baselines.zero_shot.network_policy import SuccessorNetworkPolicy
from ..baselines.zero_shot.shipped import shipped_policy, train_shipped, walk_four_rooms
from ..baselines.zero_shot.tables import tabular_forward_backward
from ..envs.finite import FiniteEnv
from ..envs.grid.env import GridEnv
from . import Figure, Settings
from ._fb_arm import ADAPTING_EPISODES, TEST_SEED, arm_figures, gap_closed
from ._grid_rewards import KINDS, grid_tasks

EXACT_TASKS = 3000  # the z that F is solved for, on the small grid
ADAPTING_STEPS = 50  # in each episode


def run(settings: Settings) -> Iterator[Figure]:
    torch.set_num_threads(1)
    yield _exact(settings)
    yield from _four_rooms(settings)
    yield from arm_figures(partial(_network, settings), settings)


def _network(settings: Settings, name: str) -> SuccessorNetworkPolicy:
    if not settings.retrain:
        return shipped_policy(name)
    return train_shipped(name, settings.seed, None, *((20, 20) if settings.quick else ()))


def _exact(settings: Settings) -> Figure:
    """With d = |S||A|, and a random reward for each state and action."""
    env, rng = GridEnv("ring", rewards=0), np.random.default_rng([settings.seed, TEST_SEED])
    steps = play(env, None, 20, settings.seed)
    tasks, count = (300, 10) if settings.quick else (EXACT_TASKS, 100)
    table, states = (
        tabular_forward_backward(steps, tasks=tasks, seed=settings.seed),
        env.observations,
    )
    optimal = 0
    for rewards in rng.normal(size=(count, *env.tables.rewards.shape)):
        best = value_iteration(FiniteEnv(replace(env.tables, rewards=rewards))).values
        policy = table.for_rewards(steps, rewards[steps.observations, steps.actions, 0])
        optimal += np.allclose(best[states, policy.act(states)], best.max(axis=1), 0, 1e-9)
    note = f"{optimal} of {count} rewards get the best action in every state; d = {table.dimension}"
    return Figure("small-grid/optimal", optimal / count, note)


def _four_rooms(settings: Settings) -> Iterator[Figure]:
    count, episodes, adapted_count = (6, 300, 1) if settings.quick else (100, 5000, 30)
    rng = np.random.default_rng([settings.seed, TEST_SEED])
    tasks = list(islice(grid_tasks("four-rooms", rng), count))
    steps = walk_four_rooms(episodes, settings.seed)
    table = tabular_forward_backward(steps, 100, of="arrivals", seed=settings.seed)
    samples, shares, policies = walk_four_rooms(episodes, TEST_SEED + settings.seed), [], []
    models = {"four-rooms": table, "four-rooms/network": _network(settings, "four-rooms")}
    for name, model in models.items():
        policies = [model.for_rewards(samples, x.rewards[samples.next_observations]) for x in tasks]
        shares = [task.share(policy) for task, policy in zip(tasks, policies, strict=True)]
        yield Figure(f"{name}/zero-shot", float(np.mean(shares)), _spread(shares))
        for at, kind in enumerate(KINDS):
            own = shares[at :: len(KINDS)]
            yield Figure(f"{name}/zero-shot/{kind}", float(np.mean(own)), _spread(own))
    after = [
        task.share(adapt(policy, partial(task.env, ADAPTING_STEPS), ADAPTING_EPISODES, at))
        for at, (task, policy) in enumerate(zip(tasks[:adapted_count], policies, strict=False))
    ]
    yield Figure("four-rooms/network/adapted", float(np.mean(after)), _spread(after))
    yield gap_closed("four-rooms/network", shares[:adapted_count], after)


def _spread(shares: list[float]) -> str:
    spread = f"median {np.median(shares):.3f}, worst {min(shares):.3f}"
    return f"of the optimal return; {len(shares)} rewards, {spread}"
