import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from armlet import InputError, Scene, SceneObject, parse_program, run_scene, write_scene
from armlet.benchmarks import Settings, run_benchmark
from armlet.envs.tabletop.scene import Arm
from armlet.envs.tabletop.tracker import Tracker
from armlet.skills.encoding import SKILLS
from armlet.skills.learned import skill_from
from armlet.skills.learning.embeddings import separation
from armlet.skills.learning.primitives.adaptation import adapt_from_demos, adapt_skills
from armlet.skills.learning.primitives.training import Recipe, embed_tasks, train_skills
from armlet.skills.learning.training import Schedule
from armlet.skills.practice import practise
from armlet.weights import load_weights

OBJECTS = (
    SceneObject("a", "block", "red", 0.04, (0.45, -0.15, 0.02), yaw=0.4),
    SceneObject("mark", "pad", "blue", 0.08, (0.55, 0.1, 0.0)),
)
PROGRAMS = {
    "pick": 'pick("a")\nplace("mark")\n',
    "place": 'pick("a")\nplace("mark")\n',
    "push": 'push("a", "mark")\n',
    "reach": 'reach("a")\nreach("mark")\n',
}
SHIFTED = Scene(OBJECTS, arm=Arm(offset=(0.025, -0.025, -0.02)))
PADDED = Scene(OBJECTS, arm=Arm(opening=0.03))


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def demos_of(skill, scene, count=3):
    use = {"skills": "scripted", "transitions": "scripted"}
    demo = run_scene(parse_program(PROGRAMS[skill]), scene, use=use).demo()
    return [Tracker()(demo, rng) for rng in np.random.default_rng(0).spawn(count)]


@pytest.mark.parametrize("shown", [True, False])
@pytest.mark.parametrize(
    ("skill", "scene"),
    [("pick", SHIFTED), ("place", PADDED), ("push", SHIFTED), ("reach", SHIFTED)],
)
def test_demos_or_trials_mend_one_skill_and_leave_the_others(shipped, skill, scene, shown):
    demos = demos_of(skill, scene) if shown else []
    weights, (change,) = adapt_skills(shipped, [skill], [scene], demos, tests=10)
    assert change.before <= 0.4 and change.after >= 0.9
    changed = [name for name, x in weights.arrays.items() if (x != shipped.arrays[name]).any()]
    assert all(name.startswith(f"calibrations.{skill}.") for name in changed)


def test_the_meta_learner_alone_handles_a_kind_of_change_that_it_has_met(shipped):
    weights = adapt_from_demos(shipped, "pick", demos_of("pick", SHIFTED), seed=0, finish=0)
    rng = np.random.default_rng(0)
    assert practise("pick", skill_from(weights, "pick"), [SHIFTED] * 10, rng).all()


def test_demos_on_a_sound_arm_do_no_harm(shipped):
    scene = Scene(OBJECTS)
    _, changes = adapt_skills(
        shipped, ["pick", "place"], [scene], demos_of("pick", scene), tests=10
    )
    assert [change.after for change in changes] == [1, 1]


def test_what_cannot_teach_a_skill_is_refused(shipped):
    (demo,) = demos_of("pick", Scene(OBJECTS, source="one"), 1)
    for skill, scene, demos, message in [
        ("pik", SHIFTED, [], "did you mean 'pick'"),
        ("push", SHIFTED, [demo], "one: this demo never shows push, only pick and place"),
        ("pick", SHIFTED, [replace(demo, hand=None)], "needs the hand's rows"),
        ("push", Scene(OBJECTS[:1]), [], "needs a block that stands alone, and an empty pad"),
    ]:
        with pytest.raises(InputError, match=message):
            adapt_skills(shipped, [skill], [scene], demos, tests=1)


def test_record_adapt_and_run_on_the_command_line(tmp_path):
    def armlet(words):
        command = [sys.executable, "-m", "armlet", *words.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    write_scene(SHIFTED, tmp_path / "mine.toml")
    (tmp_path / "move.arm").write_text(PROGRAMS["pick"])
    run = "run move.arm --scene mine.toml"
    assert (
        armlet(f"{run} --use skills=scripted --use transitions=scripted --record .").returncode == 0
    )
    adapt = "adapt pick --scene mine.toml --demo mine.csv -o mine.safetensors --tests 10 --json"
    assert json.loads(armlet(adapt).stdout) == {
        "skill": "pick",
        "before": 0,
        "after": 1,
        "tests": 10,
    }
    assert load_weights(tmp_path / "mine.safetensors").command == f"armlet {adapt}"
    assert armlet(f"{run} --use pick=mine.safetensors --use transitions=scripted").returncode == 0


def test_training_lowers_its_losses_and_follows_its_seed(tmp_path):
    recipe = Recipe(episodes=4, copies=2, schedule=Schedule(steps=60))
    first, second = (train_skills(recipe, 3, tmp_path / f"{k}.safetensors") for k in "ab")
    assert (tmp_path / "a.safetensors").read_bytes() == (tmp_path / "b.safetensors").read_bytes()
    curve = np.genfromtxt(tmp_path / "a.curve.csv", delimiter=",", names=True)
    assert curve["imitation"][-1] < curve["imitation"][0] / 2
    assert curve["calibration_mm"][-5:].mean() < curve["calibration_mm"][0]
    assert first.command == second.command and all(skill_from(first, name) for name in SKILLS)


def test_the_embeddings_tell_place_and_push_from_the_skills_that_come_down_empty(shipped):
    embeddings, skills = embed_tasks(shipped, 200, seed=0)
    skills[skills == SKILLS.index("reach")] = SKILLS.index("pick")
    assert separation(embeddings, skills) == 1


@pytest.mark.parametrize(
    ("name", "row"),
    [("skills", "push/learned"), ("skills-speed", "ratio"), ("adaptation", "turn/maml/trials")],
)
def test_the_benchmarks_run(name, row):
    figures = {figure.name: figure.value for figure in run_benchmark(name, Settings(quick=True))}
    assert figures[row] > 0.5
