import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from faults import BINNING, aside, binning_scene, tower_scene
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import (
    InputError,
    JobError,
    SceneSampler,
    Twin,
    load_modules,
    load_program,
    parse_program,
    repair,
    write_scene,
)
from armlet.benchmarks._faults import write_noisy
from armlet.diagnosis import retraining
from armlet.diagnosis.fresh_scenes import rearranged
from armlet.envs.tabletop.layout import layout_problem

GOAL = "expect all(blocks, inside(bins) == (color == red))\n"
RIGHT = "# Only red.\nfor b in blocks where color == red:\n    pick(b)\n    place(first(bins))\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [("== red", "== blue"), ("==", "!="), (" where color == red", ""), ("first(bins)", "table")],
)
def test_one_slip_is_undone_and_the_comments_stay(old, new):
    done = repair(parse_program(RIGHT.replace(old, new) + GOAL), [binning_scene()], tests=2)
    assert str(done.mended) == RIGHT + GOAL
    assert [(x.before.count, x.after.count) for x in done.comparisons] == [(0, 1), (0, 2)]


def test_the_goal_is_never_what_gets_edited():
    goal = "target = first(pads)\nexpect count(blocks where on(target)) == 5\n"
    with pytest.raises(JobError, match="no one edit mends it"):
        repair(parse_program(RIGHT + goal), [binning_scene()])


def test_what_cannot_be_mended_is_refused():
    scene = binning_scene()
    heavy = replace(scene, objects=(replace(scene.objects[0], mass=9.0), *scene.objects[1:]))
    with pytest.raises(JobError, match=r"scene is at fault.*too heavy"):
        repair(BINNING, [heavy])
    with pytest.raises(JobError, match="pick is at fault, and has no weights"):
        repair(BINNING, [scene], use={"pick": aside})
    assert repair(BINNING, [scene]) is None


def test_a_degraded_skill_is_retrained_alone(tmp_path, monkeypatch):
    for name, less in {"ROUNDS": 2, "SCENES": 4, "STEPS": 250, "PRACTICE": 40}.items():
        monkeypatch.setattr(retraining, name, less)
    noisy = write_noisy("pick", 0.3, np.random.default_rng(0), tmp_path / "noisy.safetensors")
    done = repair(BINNING, [binning_scene()], use={"pick": noisy}, tests=6)
    fresh = done.comparisons[1]
    assert done.cause.name == "pick" and fresh.before.count <= 2 and fresh.after.count >= 5
    done.save(path := tmp_path / "mended.safetensors")
    assert load_modules({"pick": path})["pick"].weights == path
    with pytest.raises(InputError, match="holds no place"):
        load_modules({"skills": path})


def test_the_command_overwrites_nothing(tmp_path):
    wrong = RIGHT.replace("== red", "== blue") + GOAL
    (tmp_path / "p.arm").write_text(wrong)
    (tmp_path / "p.repaired.arm").write_text("mine")
    write_scene(binning_scene(), tmp_path / "s.toml")

    def armlet(words):
        command = [sys.executable, "-m", "armlet", "repair", "p.arm", "--scene", "s.toml", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    refused, made = armlet(["-o", "p.arm"]), armlet(["--tests", "2", "--json"])
    assert refused.returncode == 2 and "overwrites nothing" in refused.stderr
    assert str(load_program(tmp_path / json.loads(made.stdout)["output"])) == RIGHT + GOAL
    assert [(tmp_path / name).read_text() for name in ("p.arm", "p.repaired.arm")] == [
        wrong,
        "mine",
    ]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(0, 4))
def test_a_fresh_scene_is_valid_and_keeps_its_stacks(seed, tower):
    rng = np.random.default_rng(seed)
    scene = SceneSampler(blocks=5, tower=tower, pads=1, bins=1)(rng) if tower else tower_scene()
    fresh = rearranged(scene, rng)
    assert layout_problem(fresh.objects) is None and fresh.objects != scene.objects
    assert Twin(fresh).support.tolist() == Twin(scene).support.tolist()
    assert sorted(o.color for o in fresh.objects) == sorted(o.color for o in scene.objects)
