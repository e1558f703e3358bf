"""Domains over Gymnasium environments, programs as policies, and Minari datasets."""

import json

import gymnasium
import minari
import numpy as np
import pytest

import armlet
from armlet import Episode, GymDomain, InputError, JobError, Policy, export_minari, parse_program

STACK = "for block in blocks:\n    pick(block)\n    place(first(pads))\n"


def play(policy, env, seed=0, steps=2000):
    """The usual loop. Gives the return, and whether the episode terminated."""
    (observation, info), total = env.reset(seed=seed), 0
    policy.reset()
    for _ in range(steps):
        action = policy(observation, info)
        assert env.action_space.contains(action)
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        if terminated or truncated:
            break
    return total, terminated


def lake(make=None, **options):
    """The way across Gymnasium's 4 by 4 FrozenLake is down 2, right 2, down 1, right 1."""
    make = make or (lambda: gymnasium.make("FrozenLake-v1", is_slippery=False))
    domain = GymDomain("lake", make, **options)
    domain.key(lambda world: world.observation)
    domain.task(name="cross", starts=2, steps=12)(lambda world: world.observation / 15)

    @domain.action
    def down(world: Episode, cells: int):
        yield from [1] * cells

    @domain.action
    def right(world: Episode):
        return 2

    @domain.action(searched=False)
    def jump(world: Episode):
        return 9

    return domain


def on_lake(text, **options):
    return parse_program(f"domain lake\n{text}\n", use=lake(**options))


@pytest.mark.parametrize("copyable", [False, True])
def test_a_search_in_an_environment(copyable):
    task = armlet.task_named("lake/cross", use=lake(copyable=copyable))
    program = armlet.search(task, armlet.Budget(evaluations=5000)).program
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert play(Policy(program, env), env) == (1, True)


def test_an_environment_that_does_not_repeat_itself_is_not_searched():
    class Drifting(gymnasium.Wrapper):
        resets = 0

        def reset(self, **options):
            self.resets += 1
            return self.resets % 2, super().reset(**options)[1]

    domain = lake(lambda: Drifting(gymnasium.make("FrozenLake-v1", is_slippery=False)))
    with pytest.raises(InputError, match="cannot be searched"):
        armlet.search(armlet.task_named("lake/cross", use=domain), armlet.Budget(evaluations=500))


def test_an_episode_that_ends_stops_the_action_and_the_program():
    (run,) = armlet.run_domain(on_lake("down(9)\nright()"), 1)
    assert (run.status, run.actions, run.final.steps) == ("done", ("down(9)",), 3)


def test_an_environment_error_is_the_fault_of_the_word():
    (run,) = armlet.run_domain(on_lake("right()\njump()"), 1)
    assert (run.failure.word, run.failure.line) == ("jump", 3)


def test_after_its_program_a_policy_idles_or_says_that_it_cannot():
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    policy = Policy(on_lake("right()\nexpect false", idle=3), env)
    assert play(policy, env) == (0, False)
    assert policy.done and "expectation does not hold" in policy.failure
    with pytest.raises(JobError, match="idle"):
        play(Policy(on_lake("right()"), env), env)
    with pytest.raises(InputError, match="armlet/Stack-v0"):
        Policy(parse_program(STACK), env)


def test_policies_for_the_tabletop_and_karel(worlds):
    env = gymnasium.make("armlet/Stack-v0", blocks=2)
    policy = Policy(parse_program(STACK), env)
    assert [play(policy, env, seed) for seed in (0, 1)] == [(1, True)] * 2
    env = gymnasium.make("armlet/KarelMaze-v0")
    assert play(Policy(armlet.load_program(worlds.parent / "karel/maze.arm"), env), env) == (
        1,
        True,
    )


def test_the_cubes_are_stacked(worlds):
    program = armlet.load_program(worlds / "cubes.arm", [worlds / "cubes.py"])
    (run,) = armlet.run_domain(program, 1, task="stack", seed=7)
    heights = sorted(run.final.info[f"privileged/block_{n}_pos"][2] for n in range(3))
    assert run.solved and heights == pytest.approx([0.02, 0.06, 0.1], abs=0.002)


def test_doorkey_exports_what_the_environment_gave(cli, worlds, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command = "export", worlds / "doorkey.arm", "mine/key-v0", "--use", worlds / "doorkey.py"
    status, out, _ = cli(*command, "--size", 16, "--episodes", 3, "--seed", 5, "--json")
    assert (status, json.loads(out)["terminated"]) == (0, 3)
    assert "mine/key-v0" in minari.list_local_datasets()
    dataset = minari.load_dataset("mine/key-v0")
    env = dataset.recover_environment()
    for seed, episode in enumerate(dataset, 5):
        steps = [env.reset(seed=seed), *(env.step(action) for action in episode.actions)]
        assert np.array_equal(episode.observations["image"], [x[0]["image"] for x in steps])
        assert episode.observations["mission"] == [x[0]["mission"] for x in steps]
        assert episode.rewards.tolist() == [x[1] for x in steps[1:]] and episode.rewards[-1] > 0
        assert episode.terminations.tolist() == [x[2] for x in steps[1:]]
        assert not episode.truncations.any()
    status, _, err = cli(*command)
    assert (status, "exists already" in err) == (2, True)


@pytest.mark.parametrize(("text", "steps"), [("down(2)", 2), ("while true:\n    right()", 100)])
def test_an_early_end_and_a_time_limit_are_truncations(text, steps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = export_minari(on_lake(text), "lake-v0", episodes=1, root="datasets")
    (episode,) = minari.MinariDataset(written.path)
    assert (len(episode.observations), len(episode.actions)) == (steps + 1, steps)
    assert episode.truncations.tolist() == [False] * (steps - 1) + [True]
    assert not episode.terminations.any()


@pytest.mark.parametrize(
    ("text", "name", "error"),
    [
        ("pass", "lake-v0", JobError),
        ("right()", "lake", InputError),
        ("right()", "../x-v0", InputError),
    ],
)
def test_a_failed_export_leaves_nothing(text, name, error, tmp_path):
    with pytest.raises(error):
        export_minari(on_lake(text), name, root=tmp_path)
    assert not list(tmp_path.iterdir())
