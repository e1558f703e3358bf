from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from armlet import InputError, JobError, Scene, SceneObject, parse_program, write_scene
from armlet.benchmarks.transitions_black_box import SKILL
from armlet.cli.app import app
from armlet.cli.commands import transitions  # noqa: F401  (it adds its commands to the app)
from armlet.executors.drills import Drill, drill_for, first_sight
from armlet.skills import scripted
from armlet.skills.learning import training
from armlet.skills.learning.ppo import PPO
from armlet.skills.learning.proximity import ProximityPredictor, proximity_rewards
from armlet.skills.transitions.learned import transition_from
from armlet.skills.transitions.plot import plot_proximity
from armlet.skills.transitions.training import Recipe, own_skill_recipe, train_transitions

TINY = Recipe(skills=("pick",), warm_rounds=1, rounds=2, imitation_updates=100, hidden=(32,))
BLOCK = SceneObject("a", "block", "red", 0.04, (0.5, 0.0, 0.02))


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    torch.set_num_threads(1)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1), st.booleans()), min_size=1))
def test_unsmoothed_advantages_are_returns_less_values(steps):
    rewards, values, last = map(torch.tensor, zip(*steps, strict=True))
    last[-1] = True
    ends = [start + last[start:].tolist().index(True) for start in range(len(last))]
    returns = [
        sum(0.9**k * r for k, r in enumerate(rewards[a : b + 1])) for a, b in enumerate(ends)
    ]
    advantages = PPO(discount=0.9, smoothing=1).advantages(rewards, values, last)
    assert advantages == pytest.approx(torch.tensor(returns) - values, abs=1e-4)


def test_the_reward_is_the_rise_in_proximity_and_then_the_last_proximity():
    proximity, last = torch.tensor([0.1, 0.4, 0.9, 0.5, 0.2]), torch.tensor([0, 0, 1, 0, 1]).bool()
    assert proximity_rewards(proximity, last).tolist() == pytest.approx([0.3, 0.5, 0.9, -0.3, 0.2])


def test_the_predictor_learns_its_targets_from_the_newest_states():
    predictor, states = ProximityPredictor(3, (16,), capacity=2), torch.eye(3)
    predictor.remember(states, torch.zeros(3), torch.ones(3, dtype=torch.bool))  # to be replaced
    predictor.remember(states, torch.tensor([10, 0, 0]), torch.tensor([True, True, False]))
    schedule = training.Schedule(steps=30, learning_rate=0.03)
    run = training.Run(kind="test", config={}, command="", seed=0)
    training.train(predictor, lambda step: {"loss": predictor.fit(step, 10)}, schedule, run)
    assert predictor(states).tolist() == pytest.approx([0.95**10, 1, 0], abs=0.05)


def test_a_transition_into_a_black_box_is_learned_and_drawn(tmp_path):
    drill = drill_for(SKILL)
    recipe = replace(own_skill_recipe("pick"), survey_rounds=5, warm_rounds=3, rounds=2)
    learned = transition_from(train_transitions(recipe, drill, seed=0), "to-pick")
    assert drill.successes("pick", None, 0, batches=1) == (0, 128)
    assert drill.successes("pick", learned, 0, batches=1)[0] > 100
    write_scene(Scene((BLOCK,)), tmp_path / "scene.toml")
    seen = first_sight("pick", tmp_path / "scene.toml", 0)
    x, y, z, _ = plot_proximity(tmp_path / "picture.png", learned, seen)
    assert -0.15 < x < -0.05 and abs(y) < 0.05 and z < 0.05
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_a_stopped_training_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    drill, rounds = replace(drill_for("pick=scripted"), scenes=6), []

    def stopping(tried, rng):
        rounds.append(1)
        if len(rounds) == 3:
            raise KeyboardInterrupt
        return drill(tried, rng)

    monkeypatch.setattr(training.train, "__defaults__", (None, 0.0))  # a checkpoint every round
    train_transitions(TINY, drill, 0, whole := tmp_path / "whole.safetensors")
    with pytest.raises(KeyboardInterrupt):
        train_transitions(TINY, stopping, 0, broken := tmp_path / "broken.safetensors")
    train_transitions(TINY, stopping, 0, broken)
    assert len(rounds) == 4
    assert broken.read_bytes() == whole.read_bytes()
    assert "success" in training.curve_path(broken).read_text()


def test_a_skill_that_never_succeeds_ends_the_training_with_its_reason():
    drill = replace(drill_for("pick=scripted"), scenes=3, use={"pick": lambda seen: 1 / 0})
    with pytest.raises(JobError, match=r"none of the starts.*ZeroDivisionError"):
        train_transitions(replace(TINY, survey_rounds=1), drill, 0)


def test_a_transition_is_not_blamed_for_an_action_that_geometry_refuses():
    scene = Scene((BLOCK, replace(BLOCK, name="far", position=(0.95, 0.0, 0.02))))
    drill = Drill(parse_program('reach("a")\npick("far")\n'), [lambda _: scene], 1)
    report = drill({"reach": scripted.transition}, np.random.default_rng(0))
    assert [outcome.failure for outcome in report.outcomes[0]] == [None]
    with pytest.raises(JobError, match="never got as far as pick"):
        train_transitions(TINY, drill, 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train transition my.skills:pick", "expected NAME=WHAT"),
        ("train transition pik=scripted", "did you mean 'pick'"),
        ("train transition pick=no_such_module:pick", "No module named"),
        ("train transition pick=scripted --scene missing.toml", "missing.toml"),
        ("plot proximity --skill throw", "holds no to-throw"),
        ("plot proximity -o picture.txt", "must end in .png"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_file(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(app, words.split(), catch_exceptions=False)
    assert list(tmp_path.iterdir()) == []
