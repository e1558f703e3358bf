"""Successor features and forward-backward, on rewards that training never saw."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box

from armlet.baselines.arm_play import CUBE, HAND, HELD, CubeEnvs, arm_play, near
from armlet.baselines.experience import play
from armlet.baselines.policy import load_policy
from armlet.baselines.tabular import expected_return, value_iteration
from armlet.baselines.zero_shot.adaptation import adapt
from armlet.baselines.zero_shot.network import Shape
from armlet.baselines.zero_shot.recipe import Recipe
from armlet.baselines.zero_shot.shipped import shipped_policy, walk_four_rooms
from armlet.baselines.zero_shot.tables import tabular_forward_backward, tabular_successor_features
from armlet.baselines.zero_shot.training import train_forward_backward, train_successor_features
from armlet.envs.corridor.env import CorridorEnv
from armlet.envs.grid.env import GridEnv
from armlet.errors import InputError

SMALL = Recipe(
    shape=Shape(dimension=8, hidden=(48,), backward_hidden=(16,), discount=0.7),
    updates=300,
    batch=64,
    learning_rate=1e-2,
    target_rate=0.3,
)


@pytest.fixture(scope="module")
def ring():
    return play(GridEnv("ring", rewards=0), episodes=20)


def share(policy, rewards, map="ring", discount=0.95):
    env = GridEnv(map, rewards, steps=1000, discount=discount)
    return expected_return(env, policy) / value_iteration(env).start_value


def test_a_full_table_is_optimal_for_any_reward(ring, tmp_path):
    tabular_forward_backward(ring, tasks=1000).save(tmp_path / "fb.safetensors")
    table = load_policy(tmp_path / "fb.safetensors")
    assert table.dimension == 8 * 5
    for rewards in np.random.default_rng(0).uniform(size=(10, 8)):
        policy = table.for_rewards(ring, rewards[ring.next_observations])
        assert share(policy, rewards) == pytest.approx(1)


def test_a_table_knows_that_episodes_end():
    env = CorridorEnv(2)
    steps = play(env, episodes=1500)
    policy = tabular_forward_backward(steps, discount=0.99).for_rewards(steps)
    assert expected_return(env, policy) == value_iteration(env).start_value


def test_successor_features_fit_w_and_improve_on_their_policies(ring):
    features = np.eye(8)[:, [0, 7]]
    seen, rewards = features[ring.next_observations], features @ [1, 0.95]
    table = tabular_successor_features(ring, seen, np.eye(2))
    policy = table.for_rewards(ring, rewards[ring.next_observations], seen)
    assert policy.task == pytest.approx([1, 0.95])
    assert share(policy, rewards) == pytest.approx(1)
    assert max(share(table.for_task(w), rewards) for w in np.eye(2)) < 0.99
    with pytest.raises(InputError, match="pass them as `features`"):
        table.for_rewards(ring, rewards[ring.next_observations])


def test_a_network_of_successor_features(ring, tmp_path):
    features, path = np.eye(8)[:, [0, 7]], tmp_path / "sf.safetensors"
    train_successor_features(ring, features[ring.next_observations], np.eye(2), SMALL, output=path)
    for w in ([1, -1], [0.2, 1]):
        assert share(load_policy(path).for_task(w), features @ w, discount=0.7) > 0.9


def test_a_forward_backward_network_reaches_goals(ring):
    model = train_forward_backward(ring, SMALL)
    shares = [share(model.for_goal(at), np.eye(8)[at], discount=0.7) for at in range(8)]
    assert np.mean(shares) > 0.9
    with pytest.raises(InputError, match="no task yet"):
        model(0)


class Slider(gymnasium.Env):
    observation_space, action_space = Box(-1, 1, (1,)), Box(10, 20, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.age = self.np_random.uniform(-1, 1, 1).astype("f4"), 0
        return self.x, {}

    def step(self, action):
        self.x, self.age = (self.x + (action - 15) / 10).clip(-1, 1), self.age + 1
        return self.x, 0.0, False, self.age >= 10, {}


def test_continuous_actions_in_the_envs_own_units():
    steps = play(Slider, episodes=200)
    model = train_forward_backward(steps, SMALL)
    for goal in (-0.6, 0.5):
        policy = model.for_rewards(steps, np.abs(steps.next_observations[:, 0] - goal) < 0.15)
        tried = play(Slider, policy.act, 10, seed=999)
        assert tried.next_observations[tried.last] == pytest.approx(goal, abs=0.2)


def test_adapting_changes_only_z_and_earns_more():
    model, samples, rewards = shipped_policy("four-rooms"), walk_four_rooms(500, 1), np.zeros(104)
    rewards[[20, 21, 30, 31]], rewards[90] = -1, 1
    policy = model.for_rewards(samples, rewards[samples.next_observations])
    before = share(policy, rewards, "four-rooms")
    better = adapt(policy, partial(GridEnv, "four-rooms", rewards, steps=50))
    assert share(better, rewards, "four-rooms") > (1 + before) / 2
    assert share(better.for_task(policy.task), rewards, "four-rooms") == before


@pytest.mark.parametrize(
    ("name", "columns", "goal"),
    [("arm-reach", HAND, (0.55, -0.2, 0.15)), ("arm-cube", CUBE, (0.45, 0.2, 0.02))],
)
def test_the_shipped_arm_models_get_there(name, columns, goal):
    policy = shipped_policy(name).for_goal(goal)
    steps = play(CubeEnvs(8, 30, near(goal, columns)), policy.act, 8, seed=10**6)
    assert steps.rewards[steps.last].sum() >= 7


def test_adapting_makes_up_for_an_arm_that_drifts():
    class Drifting(CubeEnvs):
        def step(self, actions):
            return super().step(actions + np.array([0, 0.6, 0, 0, 0]))

    goal = (0.5, 0.1, 0.15)
    policy, envs = shipped_policy("arm-reach").for_goal(goal), Drifting(2, 16, near(goal, HAND))
    before, after = (play(envs, x.act, 2, 77).returns() for x in (policy, adapt(policy, envs, 10)))
    assert after.mean() > before.mean() + 4


def test_play_moves_the_cube_and_has_no_rewards():
    steps = arm_play(2)
    assert not steps.rewards.any()
    assert 0.2 < steps.observations[:, HELD].mean() < 0.8
    assert np.ptp(steps.observations[:100, CUBE[1]]) > 0.2


def test_a_goal_that_ends_the_episode_is_a_state_to_arrive_in():
    env = GridEnv("ring")
    steps = play(env, episodes=50)
    policy = tabular_forward_backward(steps, of="arrivals").for_rewards(steps)
    assert expected_return(env, policy) == pytest.approx(value_iteration(env).start_value)
