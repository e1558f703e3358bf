"""Tabular Q-learning: compiled on worlds that are tables, and in Python on any other env."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.random import Generator

from ..envs.finite import END, FiniteEnv, Floats
from ..errors import InputError
from ..jit import jit, jit_inner
from ..progress import progress
from .effort import CURVE_POINTS, Effort, Learned
from .experience import MAX_EPISODE_STEPS, EnvSource, single
from .spaces import Indices, as_indices
from .tabular import TablePolicy, discount_for, own_tables, table_shape

_STRETCH = 500  # steps between looks at the clock, in Python; 200 times as many when compiled

# So many steps with this exploration. Gives the episodes that ended, and the sum of their returns.
Stretch = Callable[[int, float], tuple[int, float]]


@dataclass(frozen=True, kw_only=True)
class QSettings:
    discount: float | None = None  # None: the world's own, or 0.99
    exploration: float = 0.05  # the chance of a random action falls from 1 to this
    exploring_share: float = 0.8  # of the effort, over which it falls
    memory: float = 30.0  # an entry's nth update has the rate (memory + 1) / (memory + n)

    def __post_init__(self) -> None:
        if not (0 <= self.exploration <= 1 and 0 < self.exploring_share <= 1 and self.memory >= 0):
            raise InputError("exploration and its share go from 0 to 1, and memory from 0 up")


def q_learning(
    env: EnvSource, effort: Effort | int = 500_000, settings: QSettings | None = None, seed: int = 0
) -> Learned[TablePolicy]:
    """`effort` may be a number of steps. A step that times out still counts on what follows."""
    effort = effort if isinstance(effort, Effort) else Effort(steps=effort)
    env, settings, rng = single(env), settings or QSettings(), np.random.default_rng(seed)
    values, visits = np.zeros((2, *table_shape(env.observation_space, env.action_space)))
    policy = TablePolicy(env.observation_space, env.action_space, values)
    table = values, visits, discount_for(env, settings.discount), float(settings.memory)
    if (world := own_tables(env)) is not None:
        stretch, length = _compiled(world, table, rng), 200 * _STRETCH
    else:
        stretch, length = _Stepper(env, policy, table, rng), _STRETCH
    length = max(1, effort.steps // CURVE_POINTS) if effort.steps else length
    spent, steps, curve = effort.start(), 0, []
    with progress("Q-learning", 1) as report:
        while (share := spent(steps)) < 1:
            exploration = max(settings.exploration, 1 - share / settings.exploring_share)
            count = min(length, effort.steps - steps) if effort.steps else length
            (episodes, total), steps = stretch(count, exploration), steps + count
            curve += [(steps, total / episodes)] if episodes else []
            report(share)
    policy.seed = seed
    return Learned(policy, steps, np.reshape(curve, (-1, 2)))


_Table = tuple[Floats, Floats, float, float]  # values, visits, discount and memory


@jit_inner
def _choose(values: Floats, row: int, exploration: float, luck: float) -> int:
    """One uniform number decides whether to explore, and then picks among equals."""
    actions = values.shape[1]
    if luck < exploration:
        return min(int(luck / exploration * actions), actions - 1)
    best, ties = 0, 1
    for action in range(1, actions):
        if values[row, action] > values[row, best]:
            best, ties = action, 1
        elif values[row, action] == values[row, best]:
            ties += 1
    skipped = int((luck - exploration) / (1 - exploration) * ties) if ties > 1 else 0
    for action in range(best + 1, actions):
        if skipped and values[row, action] == values[row, best]:
            best, skipped = action, skipped - 1
    return best


@jit_inner
def _update(table: _Table, row: int, action: int, reward: float, next_row: int) -> None:
    values, visits, discount, memory = table
    later = 0.0 if next_row == END else values[next_row, 0]
    for other in range(1, 0 if next_row == END else values.shape[1]):
        later = max(later, values[next_row, other])
    visits[row, action] += 1
    rate = (memory + 1) / (memory + visits[row, action])
    values[row, action] += rate * (reward + discount * later - values[row, action])


def _compiled(world: FiniteEnv, table: _Table, rng: Generator) -> Stretch:
    tables, rows = world.tables, as_indices(world.observation_space, world.observations)
    rules = tables.next_states, tables.rewards, *tables.thresholds, rows, tables.steps
    return partial(_run, *rules, table, np.array([END, 0.0, 0.0]), rng)


@jit
def _run(
    next_states: Indices,
    rewards: Floats,
    outcomes: Floats,
    starts: Floats,
    rows: Indices,
    limit: int,
    table: _Table,
    episode: Floats,
    rng: Generator,
    steps: int,
    exploration: float,
) -> tuple[int, float]:
    """`episode` carries the state, its age and the return so far from one call to the next."""
    state, age, earned = int(episode[0]), int(episode[1]), episode[2]
    episodes, total = 0, 0.0
    for _ in range(steps):
        if state == END:
            state, age, earned = int(np.searchsorted(starts, rng.random(), "right")), 0, 0.0
        action, outcome = _choose(table[0], rows[state], exploration, rng.random()), 0
        if outcomes.shape[2] > 1:
            luck = rng.random()
            while outcomes[state, action, outcome] <= luck:
                outcome += 1
        after, reward = next_states[state, action, outcome], rewards[state, action, outcome]
        _update(table, rows[state], action, reward, END if after == END else int(rows[after]))
        state, age, earned = after, age + 1, earned + reward
        if state == END or age >= limit:
            state, episodes, total = END, episodes + 1, total + earned
    episode[0], episode[1], episode[2] = state, age, earned
    return episodes, total


class _Stepper:
    """The same loop as `_run`, through the env's own `reset` and `step`."""

    def __init__(
        self, env: gymnasium.Env, policy: TablePolicy, table: _Table, rng: Generator
    ) -> None:
        self.env, self.policy, self.table, self.rng = env, policy, table, rng
        self.first_action, self.rows = int(getattr(env.action_space, "start", 0)), {}
        self.row = self._row(env.reset(seed=int(rng.integers(2**31)))[0])
        self.age, self.earned = 0, 0.0

    def __call__(self, steps: int, exploration: float) -> tuple[int, float]:
        episodes, total = 0, 0.0
        for luck in self.rng.random(steps).tolist():
            action = _choose(self.table[0], self.row, exploration, luck)
            seen, reward, terminated, truncated, _ = self.env.step(self.first_action + action)
            after = END if terminated else self._row(seen)
            _update(self.table, self.row, action, float(reward), after)
            self.row, self.age, self.earned = after, self.age + 1, self.earned + float(reward)
            if terminated or truncated or self.age >= MAX_EPISODE_STEPS:
                episodes, total = episodes + 1, total + self.earned
                self.row, self.age, self.earned = self._row(self.env.reset()[0]), 0, 0.0
        return episodes, total

    def _row(self, seen: Any) -> int:
        if isinstance(seen, dict | tuple):
            key = np.asarray(gymnasium.spaces.flatten(self.env.observation_space, seen)).tobytes()
        else:
            key = seen.tobytes() if isinstance(seen, np.ndarray) else seen
        if (row := self.rows.get(key)) is None:
            batch = self.policy.batch_of(seen)
            row = self.rows[key] = int(as_indices(self.env.observation_space, batch)[0])
        return row
