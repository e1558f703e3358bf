import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from armlet.envs.domains import parse_program
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.tasks import TASKS, find_task

IDS = [name for name in gymnasium.registry if name.startswith("armlet/Karel")]


def test_every_task_is_registered():
    assert {gymnasium.spec(name).kwargs["task"] for name in IDS} == set(TASKS)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("observation", ["grid", "perceptions"])
def test_it_follows_the_gymnasium_api(name, observation):
    check_env(gymnasium.make(name, observation=observation).unwrapped)


def test_an_episode_pays_what_the_same_actions_earn_in_a_program():
    task = find_task("karel/onestroke")
    start = task.start(np.random.default_rng(0), 10)
    run = run_karel(
        parse_program("domain karel\nrepeat 9:\n  move()\n  move()\n  turn_left()"), start, task
    )
    env = gymnasium.make("armlet/KarelOneStroke-v0", size=10)
    env.reset(options={"start": start})
    steps = [env.step(action) for action in run.actions]
    assert sum(reward for _, reward, *_ in steps) == run.episode_return > 0
    observation = steps[-1][0]
    assert np.argwhere(observation[..., :4]).tolist() == [list(run.final.agent)]
    assert np.array_equal(observation[..., 4], run.final.grid > 10)
