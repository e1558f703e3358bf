"""One task of the comparison, and the ways of learning it from a reward."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import gymnasium
import numpy as np

from ...baselines.effort import Effort, Learned
from ...baselines.experience import play
from ...baselines.policy import Policy
from ...dsl.program import Program
from ...synthesis.search.loop import Budget, search
from ...synthesis.search.task import Task

VALIDATION_EPISODES = 20
VALIDATION_SEED, TEST_SEED = 2**33, 2**34  # beyond those that any learner draws

Scorer = Callable[[int, range], list[float] | None]  # at a size, from each seed; None if it cannot
Method = Callable[[float, int], Scorer]  # learns, for so many CPU seconds, with a seed
MakeEnv = Callable[[int], gymnasium.Env]  # at a size


@dataclass(frozen=True)
class Contest:
    measure: str
    unit: str  # of the sizes
    sizes: tuple[int, ...]  # the first is that of training
    methods: Mapping[str, Method]


def searched(task: Task, seconds: float, seed: int) -> Program:
    search(task, Budget(evaluations=200), seed=seed)  # compiling is no part of anyone's budget
    return search(task, Budget(seconds=seconds, clock=time.process_time), seed=seed).program


def from_reward(learn: Callable[..., Learned[Policy]], make: MakeEnv, size: int) -> Method:
    """The policy acts greedily or with chance, whichever does better at the training size."""

    def method(seconds: float, seed: int) -> Scorer:
        learn(lambda: make(size), 1)  # loads and compiles
        policy = learn(lambda: make(size), Effort(seconds=seconds), seed=seed).policy
        rng = np.random.default_rng(seed)
        act = max(
            (policy.act, lambda seen: policy.explore(seen, rng)),
            key=lambda act: sum(returns(act, size, VALIDATION_EPISODES, VALIDATION_SEED)),
        )

        def score(at: int, seeds: range) -> list[float] | None:
            if make(at).observation_space != policy.observation_space:
                return None
            return returns(act, at, len(seeds), seeds.start)

        return score

    def returns(act: Callable, at: int, episodes: int, first: int) -> list[float]:
        return play(lambda: make(at), act, episodes, first).returns().tolist()

    return method
