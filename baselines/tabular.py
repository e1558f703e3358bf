"""A table of Q values as a policy, and value iteration, which gives the exact one."""

from dataclasses import dataclass
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from ..envs.finite import END, FiniteEnv, Floats, Tables
from ..errors import InputError, JobError
from ..jit import jit
from ..weights import Weights
from .actions import Actions
from .experience import MAX_EPISODE_STEPS, EnvSource, single
from .policy import Policy, Stored
from .spaces import Batch, Indices, as_indices, count

DISCOUNT = 0.99  # for an env that names none
MAX_SWEEPS = 200_000
_SWEEPS_AT_ONCE = 100  # between which Ctrl-C is heard
_ALMOST_ONE = 1 - 1e-7


class TablePolicy(Policy):
    """`values` has a row for each observation, and a column for each action."""

    kind = "policy/table"

    def __init__(self, observation_space: Space, action_space: Space, values: Floats) -> None:
        super().__init__(observation_space, action_space)
        if values.shape != table_shape(observation_space, action_space):
            raise ValueError(f"a table of shape {values.shape} does not fit the spaces")
        self.values, self._actions = values, Actions(action_space)

    def act(self, observations: Batch) -> np.ndarray:
        return self._actions.decode(self.values[as_indices(self.observation_space, observations)])

    def _stored(self) -> Stored:
        return {}, {"values": self.values}

    @classmethod
    def _restored(cls, observation_space: Space, action_space: Space, weights: Weights) -> Self:
        return cls(observation_space, action_space, weights.arrays["values"])


def table_shape(observation_space: Space, action_space: Space) -> tuple[int, int]:
    if not isinstance(action_space, Discrete):
        raise InputError(f"a table needs Discrete actions, but these are {action_space}")
    return count(observation_space), int(action_space.n)


@dataclass(frozen=True)
class Solution:
    policy: TablePolicy
    values: Floats  # the best Q of each state and action, with no time limit
    start_value: float  # the best expected return of an episode


def value_iteration(env: EnvSource, discount: float | None = None) -> Solution:
    """For a corridor, a grid, or an env with a table `P`, as Gymnasium's toy text ones have."""
    world = finite(env)
    if not isinstance(world.observation_space, Discrete):
        raise InputError("value iteration needs an env that observes its whole state")
    tables, discount = world.tables, discount_for(world, discount)
    rewards = (tables.chances * tables.rewards).sum(axis=2)
    ranks = values = best_values(tables.next_states, tables.chances, rewards, discount)
    if discount == 1:  # where waiting costs nothing, it ties with the way to the goal
        ranks = best_values(tables.next_states, tables.chances, rewards, _ALMOST_ONE)
    policy = TablePolicy(world.observation_space, world.action_space, ranks)
    return Solution(policy, values, float(tables.starts @ values.max(axis=1)))


def expected_return(env: EnvSource, policy: Policy, discount: float | None = None) -> float:
    """Exactly, over all starts and outcomes, within the env's time limit."""
    world = finite(env)
    tables, discount = world.tables, discount_for(world, discount)
    chosen = np.arange(len(tables.starts)), policy.act(world.observations)
    chances, arrivals = tables.chances[chosen], tables.next_states[chosen]
    rewards, values = (chances * tables.rewards[chosen]).sum(axis=1), np.zeros(len(chances) + 1)
    for _ in range(tables.steps):  # the last of `values` is that of END
        updated = rewards + discount * (chances * values[arrivals]).sum(axis=1)
        if np.allclose(updated, values[:-1], rtol=1e-13, atol=0):
            break
        values[:-1] = updated
    return float(tables.starts @ values[:-1])


def discount_for(env: gymnasium.Env, given: float | None) -> float:
    if given is None:
        return env.unwrapped.tables.discount if isinstance(env.unwrapped, FiniteEnv) else DISCOUNT
    if not 0 <= given <= 1:
        raise InputError(f"the discount must be from 0 to 1, got {given}")
    return float(given)


def finite(env: EnvSource) -> FiniteEnv:
    """The env as tables. Q-learning on the result is compiled, toy text envs included."""
    env = single(env)
    if (world := own_tables(env)) is not None:
        return world
    inner: Any = env.unwrapped
    listed = hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")
    if not listed or (limit := _time_limit(env)) is None:
        raise InputError(f"{env} does not list its transitions, or a wrapper may change them")
    states, actions = table_shape(env.observation_space, env.action_space)
    most = max(len(outcomes) for row in inner.P.values() for outcomes in row.values())
    cells = np.zeros((states, actions, most, 4))
    for state, action in np.ndindex(states, actions):
        cells[state, action, : len(inner.P[state][action])] = inner.P[state][action]
    chances, arrivals, rewards, ends = np.moveaxis(cells, 3, 0).copy()
    tables = Tables(
        next_states=np.where(ends, END, arrivals).astype(np.int64),
        finals=arrivals.astype(np.int64),
        chances=chances,
        rewards=rewards,
        starts=np.asarray(inner.initial_state_distrib, float),
        discount=DISCOUNT,
        steps=int(min(limit, MAX_EPISODE_STEPS)),
    )
    return FiniteEnv(tables)


def own_tables(env: gymnasium.Env) -> FiniteEnv | None:
    """The corridor, grid or other `FiniteEnv` inside, if nothing changes what its tables say."""
    inner = env.unwrapped
    if not isinstance(inner, FiniteEnv) or (_time_limit(env) or 0) < inner.tables.steps:
        return None
    unchanged = type(inner).step is FiniteEnv.step and type(inner).reset is FiniteEnv.reset
    return inner if unchanged else None


def _time_limit(env: gymnasium.Env) -> float | None:
    """None if there are other wrappers than those of `gymnasium.make`."""
    limit = np.inf
    while isinstance(env, gymnasium.Wrapper):
        if not isinstance(env, TimeLimit | OrderEnforcing | PassiveEnvChecker):
            return None
        limit = min(limit, env._max_episode_steps) if isinstance(env, TimeLimit) else limit
        env = env.env
    return limit


def best_values(next_states: Indices, chances: Floats, rewards: Floats, discount: float) -> Floats:
    """The best Q, from each action's mean reward. An action whose reward is -inf is never taken."""
    values, best = np.zeros(rewards.shape), np.zeros(len(rewards) + 1)
    for _ in range(MAX_SWEEPS // _SWEEPS_AT_ONCE):
        if _sweep(next_states, chances, rewards, discount, values, best):
            return values
    raise JobError("the values do not settle, as when a loop pays for ever; lower the discount")


@jit
def _sweep(
    next_states: Indices,
    chances: Floats,
    rewards: Floats,
    discount: float,
    values: Floats,
    best: Floats,
) -> bool:
    """Whether the values have settled, each by its own scale: far from a goal, they are tiny."""
    states, actions, outcomes = next_states.shape
    for sweep in range(_SWEEPS_AT_ONCE):
        settled = True
        for turn in range(states):
            state, highest = states - 1 - turn if sweep % 2 else turn, -np.inf
            for action in range(actions):
                value, scale = rewards[state, action], abs(rewards[state, action])
                for at in range(outcomes):
                    later = discount * chances[state, action, at]
                    later *= best[next_states[state, action, at]]
                    value, scale = value + later, scale + abs(later)
                if abs(value - values[state, action]) > 1e-13 * scale:
                    settled = False
                values[state, action], highest = value, max(highest, value)
            best[state] = highest if highest > -np.inf else 0.0
        if settled:
            return True
    return False
