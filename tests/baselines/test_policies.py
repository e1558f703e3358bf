"""PPO and cloning, the policies' files, and their commands."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.baselines.cloning import clone
from armlet.baselines.experience import play
from armlet.baselines.policy import load_policy
from armlet.baselines.ppo import train_ppo
from armlet.baselines.spaces import as_rows, describe, rebuild
from armlet.baselines.tabular import expected_return, value_iteration
from armlet.benchmarks._comparing.display import table
from armlet.benchmarks._comparing.results import Result
from armlet.cli.main import main
from armlet.envs.corridor.env import CorridorEnv
from armlet.envs.domains import load_program, parse_program
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.state import load_state, write_states
from armlet.envs.tabletop.scene_file import read_scene
from armlet.envs.tabletop.twin import Twin
from armlet.errors import InputError
from armlet.progress import show_progress
from armlet.weights import load_weights, save_weights

EXAMPLES = Path(__file__).parents[2] / "examples"
SPACES = st.recursive(
    st.one_of(
        st.builds(spaces.Discrete, st.integers(1, 4), start=st.integers(-2, 2)),
        st.builds(spaces.MultiBinary, st.sampled_from([(3,), (2, 2)])),
        st.just(spaces.MultiDiscrete([2, 3], start=[1, 0])),
        st.just(spaces.Box(np.float32([0.1, -np.inf]), np.float32([0.7, np.inf]))),
        st.just(spaces.Box(0, 255, (2, 2), np.uint8)),
    ),
    lambda parts: (
        st.lists(parts, min_size=1, max_size=2).map(spaces.Tuple)
        | st.tuples(parts, parts).map(lambda two: spaces.Dict([("z", two[0]), ("a", two[1])]))
    ),
    max_leaves=4,
)


@pytest.fixture
def armlet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(words):
        monkeypatch.setattr(sys, "argv", ["armlet", *shlex.split(words)])
        with pytest.raises(SystemExit) as ending:
            main()
        show_progress(False)
        out, err = capsys.readouterr()
        return ending.value.code, out or err

    return call


@settings(max_examples=40, derandomize=True, deadline=None)
@given(SPACES)
def test_spaces_survive_json_and_read_as_gymnasium_flattens_them(space):
    again = rebuild(json.loads(json.dumps(describe(space), sort_keys=True, allow_nan=False)))
    space.seed(0)
    one = space.sample()
    utils = gymnasium.vector.utils
    batch = utils.concatenate(space, [one], utils.create_empty_array(space, 1))
    assert again == space
    assert as_rows(again, batch)[0] == pytest.approx(spaces.flatten(space, one))


class Echo(gymnasium.Env):
    """One step, which pays for saying 10 more than what is observed."""

    observation_space = spaces.Dict({"x": spaces.Box(100, 104, (1,))})
    action_space = spaces.Box(110, 114, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen = {"x": self.np_random.uniform(100, 104, 1).astype("f4")}
        return self.seen, {}

    def step(self, action):
        return self.seen, -abs(float(action[0] - self.seen["x"][0]) - 10), True, False, {}


def test_ppo_and_its_clone_act_in_the_envs_units_after_loading(tmp_path):
    state = np.random.get_state()[1].copy()
    train_ppo(Echo, 6000).policy.save(tmp_path / "ppo.safetensors")
    assert (np.random.get_state()[1] == state).all()
    demos = play(Echo, load_policy(tmp_path / "ppo.safetensors").act, 100)
    assert demos.rewards.mean() > -0.3  # the best constant action gets -1
    assert play(Echo, clone(demos, 200).act, 100, seed=100).rewards.mean() > -0.3


def test_ppo_solves_the_corridor(armlet):
    status, out = armlet("train ppo armlet/Corridor1-v0 --steps 5000")
    assert (status, out[:14]) == (0, "mean return 3 ")
    assert expected_return(CorridorEnv(1), load_policy("ppo.safetensors")) == 3


def test_train_q_prints_plots_and_saves(armlet, tmp_path):
    status, out = armlet("train q armlet/Corridor2-v0 -o q.safetensors --plot q.png")
    assert status == 0
    assert "R.G...   -1.000    -1.000     3.000*" in out
    assert "from R.G...: skip2 back take; return 3" in out
    assert (tmp_path / "q.png").read_bytes().startswith(b"\x89PNG")
    _, out = armlet("evaluate q.safetensors armlet/Corridor2-v0 --json")
    assert 1 < json.loads(out)["mean"] < 3
    status, out = armlet("evaluate q.safetensors armlet/Corridor3-v0 --set size=12")
    assert (status, "Discrete(144)" in out) == (2, True)


def test_a_reward_free_policy_takes_the_task_of_the_env_it_is_tried_in(armlet):
    assert armlet("train fb armlet/Grid-v0 --set map=ring --set rewards=0 --episodes 20")[0] == 0
    rewards = "--set rewards=[0,0,0,0,0,0,1,0] --set steps=20"
    _, out = armlet(f"evaluate fb.safetensors armlet/Grid-v0 --set map=ring {rewards} --json")
    assert json.loads(out)["mean"] > 18


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train q Nope-v0", "cannot make the env Nope-v0"),
        ("train q armlet/Grid-v0 --set mop=ring", "mop"),
        ("train q armlet/Grid-v0 -o map.txt", "ends in .safetensors"),
        ("train q armlet/Grid-v0 --plot curve.txt", "must end in .png"),
        ("train q Pendulum-v1", "Discrete actions"),
        ("compare karel/maize", "did you mean 'karel/maze'"),
        ("compare karel/maze --method cloning", "no method 'cloning'"),
    ],
)
def test_bad_input(armlet, words, message):
    status, out = armlet(words)
    assert (status, message in out) == (2, True), out


@pytest.mark.parametrize(
    "damage",
    [{"arrays": {"values": np.zeros((2, 2))}}, {"arrays": {}}, {"config": {"spaces": [1]}}],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    value_iteration(CorridorEnv(1)).policy.save(path := tmp_path / "q.safetensors")
    save_weights(path, replace(load_weights(path), **damage))
    with pytest.raises(InputError, match=r"q\.safetensors: this policy's file is damaged"):
        load_policy(path)


def test_a_clone_of_the_example_demos_sorts_a_larger_scene(armlet):
    demos = shlex.join(map(str, sorted(EXAMPLES.glob("demos/pad_else_bin_*.csv"))))
    path = EXAMPLES / "scenes/seven_blocks.toml"
    status, out = armlet(f"train clone {demos} --scene {shlex.quote(str(path))}")
    copied, meant = Twin(read_scene(path)), Twin(read_scene(path))
    list(copied.run(parse_program(out)))
    list(meant.run(load_program(EXAMPLES / "programs/pad_else_bin.arm")))
    assert status == 0
    assert (copied.support == meant.support).mean() >= 0.8


def test_a_clone_of_a_karel_demo_repeats_it(armlet):
    program = parse_program(
        "domain karel\nrepeat 20:\n  if front_is_clear:\n    move()\n  else:\n    turn_left()"
    )
    run = run_karel(program, load_state(EXAMPLES / "karel/maze.json"))
    write_states(run.states(), "demo.jsonl")
    assert armlet("train clone demo.jsonl --updates 100")[0] == 0
    policy = load_policy("clone.safetensors")
    assert [policy(np.int8([front, 0, 0, 0, 1])) for front in (1, 0)] == [0, 1]


def test_compare_tests_at_both_sizes_where_a_policy_can_read_both(armlet, tmp_path):
    methods = "--method q-learning --method q-learning-on-state"
    _, out = armlet(f"compare corridor/case3 {methods} --seconds 0.1 --seeds 2 --json --plot c.svg")
    rows = {(row["method"], row["size"]): row for row in map(json.loads, out.splitlines())}
    assert set(rows) == {("q-learning", 6), ("q-learning", 12), ("q-learning-on-state", 6)}
    assert all(row["low"] < row["mean"] < row["high"] for row in rows.values())
    assert rows["q-learning-on-state", 6]["mean"] == pytest.approx(3.1, abs=0.5)
    assert "<svg" in (tmp_path / "c.svg").read_text()


@pytest.mark.parametrize(("rival", "verdict"), [(0.1, "wins"), (0.45, "ties"), (0.9, "loses")])
def test_the_verdict_needs_intervals_that_do_not_overlap(rival, verdict):
    means = {"program": 0.5, "ppo": rival}
    results = [Result("t", "m", 1, "u", False, k, x, x - 0.1, x + 0.1) for k, x in means.items()]
    assert table(results).splitlines()[-1].split("|")[-2].strip() == verdict
