"""Random rewards on a grid, and how near a policy comes to the best return for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np
from numpy.random import Generator

from ..baselines.policy import Policy
from ..baselines.tabular import expected_return, value_iteration
from ..envs.finite import Floats
from ..envs.grid.env import GridEnv

KINDS = ("goal", "goals", "avoid")
_LONG = 1000  # steps, after which the discount leaves nothing


@dataclass(frozen=True)
class GridTask:
    map: str
    kind: str
    rewards: Floats  # for arriving in each state

    def env(self, steps: int = _LONG) -> GridEnv:
        return GridEnv(self.map, self.rewards, steps=steps)

    @cached_property
    def best(self) -> float:
        return value_iteration(self.env()).start_value

    def share(self, policy: Policy) -> float:
        """Of the best discounted return, as a mean over every start."""
        return expected_return(self.env(), policy) / self.best


def grid_tasks(map: str, rng: Generator) -> Iterator[GridTask]:
    """In turn: a goal; two to five of unequal worth; a goal and one or two regions that cost 1."""
    cells = GridEnv(map).cells
    for kind in cycle(KINDS):
        rewards = np.zeros(len(cells))
        for centre in rng.choice(cells, rng.integers(1, 3) if kind == "avoid" else 0):
            rewards[np.abs(cells - centre).max(axis=1) <= 1] = -1
        count = rng.integers(2, 6) if kind == "goals" else 1
        goals = rng.choice(np.flatnonzero(rewards == 0), count, replace=False)
        rewards[goals] = [1, *rng.uniform(0.3, 1, count - 1)]
        yield GridTask(map, kind, rewards)
