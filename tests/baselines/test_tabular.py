"""Q-learning and value iteration."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics, TransformReward

from armlet.baselines.display import greedy_path
from armlet.baselines.q_learning import QSettings, q_learning
from armlet.baselines.tabular import expected_return, finite, value_iteration
from armlet.envs.corridor.env import CorridorEnv
from armlet.envs.grid.env import GridEnv
from armlet.errors import InputError, JobError

# Any wrapper but those of `gymnasium.make` sends Q-learning through the env's own `step`.
BOTH_LOOPS = pytest.mark.parametrize("wrap", [lambda env: env, RecordEpisodeStatistics])


@BOTH_LOOPS
def test_case_1_has_the_known_values(wrap):
    learned = q_learning(wrap(CorridorEnv(1)), 5000)
    assert learned.policy.values[3] == pytest.approx([-1, 3, 3])
    assert learned.curve[-1, 1] > 2 > learned.curve[0, 1]


def test_case_2_and_3_are_optimal_from_every_start():
    for env in (CorridorEnv(2), CorridorEnv(3)):
        policy, best = q_learning(env, 100_000).policy, value_iteration(env).values.max(axis=1)
        for state in np.flatnonzero(env.tables.starts):
            assert greedy_path(env, policy, options={"state": state})[1] == best[state]
    assert greedy_path(env, policy, options={"state": 2}) == (["skip2", "back", "take"], 3)


@BOTH_LOOPS
def test_a_time_out_is_not_the_end(wrap):
    env = GridEnv("..\n", rewards=1, steps=1, discount=0.5)
    assert q_learning(wrap(env), 3000).policy.values == pytest.approx(2)


def test_a_wrappers_rewards_are_the_ones_learned():
    doubled = TransformReward(CorridorEnv(1), lambda reward: 2 * reward)
    assert q_learning(doubled, 5000).policy.values[3] == pytest.approx([-2, 6, 6])
    with pytest.raises(InputError, match="wrapper"):
        value_iteration(doubled)


def test_it_nears_the_exact_values_where_moves_slip():
    lake = finite("FrozenLake-v1")
    exact = value_iteration(lake)
    assert exact.start_value == pytest.approx(0.542, abs=1e-3)  # the well-known figure at 0.99
    policy = q_learning(lake, 3_000_000).policy
    assert expected_return(lake, policy) > 0.95 * expected_return(lake, exact.policy)


def test_tuples_of_observations():
    policy = q_learning("Blackjack-v1", 20_000, QSettings(discount=1)).policy
    assert policy((20, 10, 0)) == 0  # stick


@pytest.mark.parametrize("discount", [0.5, 1.0])
def test_value_iteration_finds_a_far_goal(discount):
    env = GridEnv("S" + "." * 300 + "G\n", discount=discount)
    assert greedy_path(env, value_iteration(env).policy) == (["right"] * 301, 1)


def test_what_cannot_be_a_table_is_refused():
    with pytest.raises(InputError, match="finite space"):
        q_learning(gymnasium.make("CartPole-v1"))
    with pytest.raises(JobError, match="do not settle"):
        value_iteration(GridEnv("..\n", rewards=1), discount=1)
