"""Skills that are learned from demos with no actions, and called by programs."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import armlet_command
from hypothesis import given, settings
from hypothesis import strategies as st

import armlet
from armlet.benchmarks import Settings, run_benchmark
from armlet.benchmarks.observation import SHIPPED
from armlet.envs.tabletop.demonstrator import Demonstrator
from armlet.envs.tabletop.scene import Scene, SceneObject
from armlet.envs.tabletop.scene_file import write_scene
from armlet.errors import InputError
from armlet.skills.learning.observation.lesson import lesson_of
from armlet.skills.learning.observation.training import LEAST_STEPS, learn_skill
from armlet.weights import load_weights, save_weights

NUDGES = Path(armlet.__file__).parent / "examples" / "watching"
SLIDE = str(SHIPPED / "watched-push.safetensors")


def table(seed=0, robot="panda"):
    (x, y), (u, v), (p, q) = np.random.default_rng(seed).uniform(-0.04, 0.04, (3, 2)).tolist()
    things = (
        SceneObject("a", "block", "red", 0.04, (0.5 + x, y - 0.1, 0.02), 0.4),
        SceneObject("pad", "pad", "green", 0.08, (0.5 + u, v + 0.1, 0.0)),
        SceneObject("b", "block", "blue", 0.05, (0.4 + p, q - 0.28, 0.025)),
    )
    return Scene(things, robot)


def lift(person, by=0.1):
    person.visit(person.positions[0])
    person.go(person.positions[0] + (0, 0, by), 0)
    return person


ACTS = {
    ("slid", "pad"): lambda person: person.push(0, 1),
    ("put", "pad"): lambda person: person.move(0, 1),
    ("put", "block"): lambda person: person.move(0, 2),
    ("held", None): lift,
}


def shown(act, count=4, seed=0, speed=0.3, **tracker):
    people = (act(Demonstrator(table(seed + n), speed)) for n in range(count))
    return [person.demo(n, f"demo{n}", **tracker) for n, person in enumerate(people)]


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.sampled_from(list(ACTS)), st.integers(0, 999), st.floats(0.1, 0.5), st.booleans())
def test_the_goal_is_read_from_demos_at_any_pace_with_or_without_a_hand(kind, seed, speed, hand):
    lesson = lesson_of(shown(ACTS[kind], seed=seed, speed=speed, hand=hand, missing=0.1))
    outcome = lesson.outcome
    assert (outcome.manner, outcome.anchor, outcome.offset) == (*kind, (0, 0))
    assert outcome.rise == pytest.approx(0.1 * (kind[0] == "held"), abs=0.004)
    for path in lesson.paths:
        assert np.abs(path[-1, :3]).max() < 0.01 < np.abs(path[0, :3]).max()


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (lambda person: person.push(0, 1), "odd: the block is slid here, but lifted and kept"),
        (lambda person: person.move(0, 1).move(2, 1), "odd: a and b all move"),
        (lambda person: person.reach(0), "odd: no block ends"),
        (lambda person: lift(person, 0.35), "odd: the block ends 20 cm from"),
    ],
)
def test_a_demo_of_something_else_is_named(odd, message):
    with pytest.raises(InputError, match=message):
        lesson_of([*shown(lift), odd(Demonstrator(table())).demo(source="odd")])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("pick demos", "cannot name a new skill"),
        ("while demos", "cannot name a new skill"),
        ("my-skill demos", "use one word"),
        ("nudge empty", "holds no .csv"),
        ("nudge nothing.csv", "nothing.csv"),
        ("nudge demos --robot pnda", "panda"),
        ("nudge demos --steps 10", "too few"),
        ("nudge demos -o demos/nudge_1.csv", "ends in .safetensors"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(NUDGES, "demos")
    Path("empty").mkdir()
    result = armlet_command(f"train from-demos {words}")
    assert (result.status, message in result.stderr) == (2, True), result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["demos", "empty"]


@pytest.mark.parametrize("method", ["proximity", "bco", "gaifo"])
def test_an_unpractised_skill_keeps_to_its_budget_and_claims_no_success(method, tmp_path):
    file = tmp_path / "raise.safetensors"
    weights = learn_skill(
        "hoist", shown(ACTS["put", "block"]), file, method=method, steps=LEAST_STEPS
    )
    assert 0 < weights.config["steps"] <= LEAST_STEPS
    program = armlet.parse_program('hoist("a", "b")', use=[file])
    (run,) = armlet.run_scenes(program, [table()], use=[file], retries=0)
    assert run.failure.module == "hoist"


@pytest.mark.parametrize(("robot", "label"), [("panda", ""), ("ur5e", "-ur5e-no-hand")])
def test_watched_words_work_among_the_built_in_ones(robot, label):
    use = [str(SHIPPED / f"watched-{task}{label}.safetensors") for task in ("push", "pick")]
    text = 'slide("a", "pad")\nhold_over("b", "pad")\nplace("a")\nexpect "b".above("pad")'
    scene = table(robot=robot)
    run = armlet.run_scene(armlet.parse_program(text, use=use), scene, use=use)
    assert run.status == "done", run.failure
    assert [call.module for call in run.calls][:4] == [
        "to-slide",
        "slide",
        "to-hold_over",
        "hold_over",
    ]
    assert run.positions["b"] == pytest.approx((*scene.objects[1].position[:2], 0.065), abs=0.025)


def test_the_word_is_checked_recorded_and_replayed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(table(), "one.toml")
    Path("slide.arm").write_text('slide("a", "pad")\n')
    Path("wrong.arm").write_text("slide(first(blocks), first(bins))\n")
    assert armlet_command("check slide.arm").status != 0
    assert "pad" in "".join(armlet_command(["check", "wrong.arm", "--use", SLIDE])[1:])
    ran = armlet_command(f"run slide.arm --scene one.toml --use {SLIDE} --record out --json")
    assert json.loads(ran.stdout)["status"] == "done"
    (record,) = (path for path in Path("out").iterdir() if path.suffix != ".csv")
    assert armlet_command(["replay", str(record), "--use", SLIDE]).status == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "skill"}, "add no word"),
        ({"config": {"name": "slide"}}, "outcome"),
        ({"arrays": {}}, "do not make a skill"),
    ],
)
def test_a_file_that_is_no_such_skill_is_refused(change, message, tmp_path):
    save_weights(file := tmp_path / "odd.safetensors", replace(load_weights(SLIDE), **change))
    with pytest.raises(InputError, match=message):
        armlet.run_scene(armlet.parse_program('reach("a")', use=[file]), table(), use=[file])


def test_the_benchmark_s_rows():
    rows = {row.name: row.value for row in run_benchmark("observation", Settings(quick=True))}
    assert min(rows["pick/2x"], rows["push/2x"]) >= 0.8
    assert max(rows["pick/steps"], rows["push/steps"]) <= 2_500_000
