"""Q-learning and program search in the corridor, against the exact answer."""

import time
from collections.abc import Iterator

import numpy as np

from ..baselines.display import greedy_path
from ..baselines.q_learning import q_learning
from ..baselines.tabular import TablePolicy, value_iteration
from ..envs.corridor.env import CorridorEnv
from ..envs.custom.run import run_domain
from ..synthesis.search.choices import task_named
from ..synthesis.search.loop import Budget, search
from . import Figure, Settings

STEPS = 200_000
SEARCH_SECONDS = 120


def run(settings: Settings) -> Iterator[Figure]:
    env, policy, (start,) = _learn(1, settings.seed)
    for action in ("forward", "jump", "take"):
        value = policy.values[start, env.action_names.index(action)]
        yield Figure(f"q/{action}", round(value, 9), f"case 1, at {env.label(start)}")

    env, policy, starts = _learn(2, settings.seed)
    best = value_iteration(env).values.max(axis=1)
    for name, start in zip(("near", "far"), starts, strict=True):
        path, earned = greedy_path(env, policy, options={"state": start})
        note = f"return from {env.label(start)}, of a possible {best[start]:g}: {' '.join(path)}"
        yield Figure(f"case2/{name}", earned, note)

    seeds = range(settings.seed, settings.seed + (2 if settings.quick else 20))
    best, optimal = value_iteration(CorridorEnv(3)).values.max(axis=1), []
    for env, policy, starts in (_learn(3, seed) for seed in seeds):
        optimal += [greedy_path(env, policy, options={"state": x})[1] == best[x] for x in starts]
    note = f"share of the {len(best)} starts, for each of {len(seeds)} seeds"
    yield Figure("case3/optimal", float(np.mean(optimal)), note)

    budget = Budget(seconds=3 if settings.quick else SEARCH_SECONDS, clock=time.process_time)
    found = search(task_named("corridor/case3"), budget, seed=settings.seed)
    runs = run_domain(found.program, env.worlds, task="corridor/case3")
    optimal = [
        not run.failure and run.episode_return == x for run, x in zip(runs, best, strict=True)
    ]
    lines = len(str(found.program).splitlines()) - 1
    note = f"share of the {len(best)} starts; {lines} lines, in {found.seconds:.1f} CPU s"
    yield Figure("case3/program/optimal", float(np.mean(optimal)), note)


def _learn(case: int, seed: int) -> tuple[CorridorEnv, TablePolicy, list[int]]:
    env = CorridorEnv(case)
    policy = q_learning(env, STEPS, seed=seed).policy
    return env, policy, np.flatnonzero(env.tables.starts).tolist()
