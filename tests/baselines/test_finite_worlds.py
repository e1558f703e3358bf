"""The corridor and the grid: their rules, their files and their words."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.baselines.tabular import value_iteration
from armlet.envs.corridor.env import CorridorEnv
from armlet.envs.corridor.rules import CASES, Corridor
from armlet.envs.custom.run import run_domain
from armlet.envs.domains import parse_program
from armlet.envs.grid.env import GridEnv
from armlet.errors import InputError


def play(env, actions, **reset):
    env.reset(**reset)
    steps = [env.step(env.unwrapped.action_names.index(name)) for name in actions.split()]
    return [step[1] for step in steps], steps[-1][2]


@pytest.mark.parametrize("name", ["Corridor1", "Corridor2", "Corridor3", "Grid"])
def test_they_pass_gymnasiums_checks(name):
    check_env(gymnasium.make(f"armlet/{name}-v0").unwrapped)


@pytest.mark.parametrize(
    ("case", "start", "actions", "rewards"),
    [
        (1, "R..G..", "jump forward take", [-1, -1, 5]),
        (1, "R..G..", "jump jump jump", [-1, -1, -1]),
        (2, "R.G...", "take", [-1]),
        (2, "R.G...", "back", [-1]),
        (3, "R.G...", "back", [-2]),
        (3, "G..R..", "skip2", [-2]),
    ],
)
def test_the_corridors_rewards(case, start, actions, rewards):
    state = 6 * start.index("R") + start.index("G")
    assert play(CorridorEnv(case), actions, options={"state": state}) == (rewards, True)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from([1, 2, 3]), st.integers(0, 63), st.lists(st.integers(1, 2), max_size=5))
def test_a_program_earns_what_its_actions_do_in_the_env(case, state, moves):
    env, earned = CorridorEnv(case, 8), 0.0
    env.reset(options={"state": state})
    for action in [*moves, 0]:
        _, reward, ended, *_ = env.step(action)
        earned += reward
        if ended:
            break
    calls = "".join(f"{CASES[case].actions[action]}()\n" for action in [*moves, 0])
    program = parse_program(f"domain corridor\n{calls}")
    (run,) = run_domain(program, [env.worlds[state]], task=f"corridor/case{case}")
    assert run.episode_return == earned
    assert run.solved == (earned == value_iteration(env).values[state].max())


def test_stopping_is_no_better_than_a_miss_and_each_case_has_its_own_actions():
    world, task = Corridor(robot=0, gem=3), "corridor/case3"
    (idle,) = run_domain(
        parse_program("domain corridor\nif on_gem:\n    take()"), [world], task=task
    )
    (jump,) = run_domain(parse_program("domain corridor\njump()"), [world], task=task)
    assert idle.episode_return == -1
    assert "case 3 has only take, back, skip2" in jump.failure.reason


def test_a_map_from_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "map.txt").write_bytes(b"\xef\xbb\xbfS#G \r\n..X\r\n\r\n")
    env = GridEnv(tmp_path / "map.txt", render_mode="ansi")
    assert play(env, "right up down") == ([0, 0, 0], False)
    assert env.render() == "S#G\nR.X"
    assert play(env, "down right right") == ([0, 0, -1], True)


def test_slips_follow_their_chance():
    env, moved = GridEnv(".S.\n", slip=0.5), []
    for seed in range(1000):
        env.reset(seed=seed)
        moved.append(env.step(env.action_names.index("right"))[0])
    assert np.bincount(moved) / 1000 == pytest.approx([0.1, 0.3, 0.6], abs=0.04)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S.\n.?\n", r"2:2: unknown sign '\?'"),
        ("S..\n..\n", "2: 2 cells, but the first row has 3"),
        ("##\n#G\n", "no floor"),
        (" \n", "empty"),
        ("four_rooms", "did you mean 'four-rooms'"),
    ],
)
def test_a_bad_map_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        GridEnv(text)
