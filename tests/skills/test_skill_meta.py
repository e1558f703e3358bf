"""Skills from play, a meta-trained policy over them, and its adaptation to unseen tasks."""

import numpy as np
import pytest
from commands import armlet_command
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.envs.maze.world import CELLS, PLAN, START, Mazes, distances
from armlet.errors import InputError
from armlet.skills.learning.skill_meta.adaptation import Adaptation
from armlet.skills.learning.skill_meta.arm import Arm
from armlet.skills.learning.skill_meta.catalog import problem_named, shipped_weights
from armlet.skills.learning.skill_meta.meta_training import Recipe, agent_from, meta_train
from armlet.weights import load_weights


class Line:
    """A user's own problem: find one spot on a line."""

    name, subgoals, steps, action_size, repeat = "line", 1, 60, 1, 10
    horizon, discount = 10, 0.9
    training = np.array([[-3.0], [-2.0], [2.0], [3.0]]).repeat(4, axis=0)

    class worlds:
        def __init__(self, count):
            self.at = np.zeros((count, 1))

        def reset(self, _):
            self.at[:] = 0
            return self.at.copy()

        def step(self, actions, runs):
            self.at[runs] += 0.1 * actions.clip(-1, 1)
            return self.at[runs]

    def play(self, rng):
        actions = rng.choice([-1.0, 1.0], (50, 8, 1)).repeat(10, axis=1)
        return 0.1 * (actions.cumsum(axis=1) - actions), actions

    def features(self, states):
        return np.concatenate([states / 2, np.sin(states), np.cos(states)], axis=-1)

    def posture(self, states):
        return np.ones_like(states)

    def progress(self, states, tasks):
        return (np.abs(states - tasks)[..., 0] < 0.55).astype(int)


def test_a_users_own_problem_is_learned_from_nothing():
    weights = meta_train(Line(), Recipe(skill_updates=100, updates=300, steps=10_000))
    adaptation = Adaptation(agent_from(Line(), weights), np.array([[-2.8], [2.8]]).repeat(3, 0))
    for _ in range(6):
        adaptation.practise()
    assert np.mean([adaptation.test() for _ in range(5)]) > 0.9


def test_the_ball_never_goes_through_a_wall():
    rng, mazes = np.random.default_rng(0), Mazes(20)
    visited = {tuple(CELLS[START])}
    mazes.reset(rng)
    for push in rng.choice([-1.0, 0.0, 1.0], (20, 20, 2)).repeat(20, axis=0):
        visited |= {(x, y) for x, y in mazes.step(push, np.arange(20))[:, :2].round().astype(int)}
    assert len(visited) > 10
    assert all(PLAN[x][y] != "#" for x, y in visited)
    assert np.isfinite(distances()).all()


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.permutations(range(6)), st.sets(st.integers(0, 5)))
def test_only_the_next_blocks_of_the_order_are_progress(order, pushed):
    state = np.array([0.0] * 6 + [0.04 * (block in pushed) for block in range(6)])
    expected = len(pushed) if pushed == set(order[:4][: len(pushed)]) else -1
    assert Arm().progress(state, np.array(order[:4])) == expected


@pytest.mark.parametrize(("name", "episodes"), [("maze", 8), ("arm", 20)])
def test_the_shipped_policy_learns_tasks_that_it_never_saw(name, episodes):
    problem = problem_named(name)
    every = np.concatenate([problem.training, problem.validation, problem.unseen])
    assert len(np.unique(every, axis=0)) == len(every)
    agent = agent_from(problem, load_weights(shipped_weights(name)))
    adaptation = Adaptation(agent, problem.validation[:4])
    before = adaptation.test().mean()
    for _ in range(episodes):
        adaptation.practise()
    assert adaptation.test().mean() >= max(0.75, before + 0.25)


def test_the_command_writes_weights_that_fit_only_their_problem(tmp_path):
    file = tmp_path / "maze.safetensors"
    assert (
        armlet_command(f"train skill-meta-rl maze --no-skills --share 0.001 -o {file}").status == 0
    )
    assert agent_from(problem_named("maze"), load_weights(file)).skills.count == 9
    with pytest.raises(InputError, match="another network"):
        agent_from(Arm(), load_weights(file))
    assert "did you mean 'maze'" in armlet_command("train skill-meta-rl mase").stderr
