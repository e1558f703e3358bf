"""The corridor and Karel. Programs and policies learn from the reward and the same perceptions."""

from functools import partial

import gymnasium
from gymnasium.wrappers import TimeLimit

from ...baselines.ppo import train_ppo
from ...baselines.q_learning import q_learning
from ...envs.corridor.env import CorridorEnv
from ...envs.corridor.rules import CELLS
from ...envs.custom.run import run_domain
from ...envs.karel.env import KarelEnv
from ...envs.karel.run import run_karel
from ...envs.karel.tasks import KarelTask
from ...synthesis.search.choices import task_named
from ...synthesis.search.karel import KarelSearchTask
from .contest import Contest, Scorer, from_reward, searched

ACTIONS_PER_CELL = 5  # in a Karel episode, for programs and policies alike


def corridor_contest(case: int) -> Contest:
    name, scales = f"corridor/case{case}", case == 3
    perceiving = partial(CorridorEnv, case, observation="perceptions")

    def program(seconds: float, seed: int) -> Scorer:
        found = searched(task_named(name, size=CELLS if scales else None), seconds, seed)

        def score(size: int, seeds: range) -> list[float]:
            env = CorridorEnv(case, size)
            starts = [env.worlds[env.reset(seed=seed)[0]] for seed in seeds]
            return [run.episode_return or 0.0 for run in run_domain(found, starts, task=name)]

        return score

    methods = {
        "program": program,
        "q-learning": from_reward(q_learning, perceiving, CELLS),
        "ppo": from_reward(train_ppo, perceiving, CELLS),
        "q-learning-on-state": from_reward(q_learning, partial(CorridorEnv, case), CELLS),
    }
    return Contest("return", "cells", (CELLS, 2 * CELLS)[: 1 + scales], methods)


def karel_contest(task: KarelTask) -> Contest:
    def make(side: int) -> gymnasium.Env:
        return TimeLimit(KarelEnv(task.name, side, "perceptions"), ACTIONS_PER_CELL * side**2)

    def program(seconds: float, seed: int) -> Scorer:
        found = searched(KarelSearchTask(task, task.side), seconds, seed)

        def earned(env: gymnasium.Env, seed: int) -> float:
            env.reset(seed=seed)
            total = 0.0
            for action in run_karel(found, env.get_wrapper_attr("state"), task).actions.tolist():
                _, reward, terminated, truncated, _ = env.step(action)
                total += float(reward)
                if terminated or truncated:
                    break
            return total

        return lambda side, seeds: [*map(partial(earned, make(side)), seeds)]

    methods = {
        "program": program,
        "q-learning": from_reward(q_learning, make, task.side),
        "ppo": from_reward(train_ppo, make, task.side),
    }
    return Contest("return", "cells a side", (task.side, 2 * task.side)[: 1 + task.scales], methods)
