import json
import math
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from armlet.envs.tabletop.demo_file import read_demo
from armlet.envs.tabletop.scene import Scene, SceneObject
from armlet.envs.tabletop.scene_file import write_scene
from armlet.executors.recording import record_paths

PAD = SceneObject("mark", "pad", "blue", 0.08, (0.5, 0.1, 0.0))
BLOCK = SceneObject("a", "block", "red", 0.04, (0.5, -0.05, 0.02))


@pytest.fixture
def armlet(tmp_path):
    (tmp_path / "move.arm").write_text("pick(first(blocks))\nplace(first(pads))\n")
    write_scene(Scene((PAD, BLOCK)), tmp_path / "near.toml")
    far = replace(BLOCK, position=(0.9, 0.0, 0.02))
    write_scene(Scene((PAD, far)), tmp_path / "other" / "near.toml")
    headless = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "MUJOCO_GL"}

    def call(words):
        command = [sys.executable, "-m", "armlet", *words.split()]
        return subprocess.run(command, cwd=tmp_path, env=headless, capture_output=True, text=True)

    return call


def test_json_has_a_line_for_each_scene_and_records_keep_apart(armlet, tmp_path):
    words = "run move.arm --scene other/near.toml --scene near.toml --json --record"
    first, second = armlet(f"{words} one"), armlet(f"{words} two")
    failed, done = map(json.loads, first.stdout.splitlines())
    assert (first.returncode, failed["status"], done["status"]) == (1, "failed", "done")
    assert "move.arm:1:1: pick failed: a is out of reach" in first.stderr
    assert math.dist(done["objects"]["a"]["position"], (0.5, 0.1, 0.02)) < 0.005
    assert first.stdout == second.stdout
    assert (tmp_path / "one/near-2.csv").read_bytes() == (tmp_path / "two/near-2.csv").read_bytes()
    still, moved = (read_demo(tmp_path / "one" / name) for name in ("near.csv", "near-2.csv"))
    assert still.tracks[0].positions[-1] == pytest.approx((0.9, 0, 0.02), abs=0.001)
    assert moved.tracks[0].positions[-1] == pytest.approx(
        done["objects"]["a"]["position"], abs=1e-4
    )
    assert moved.hand.times[-1] == pytest.approx(done["sim_seconds"])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--scene gone.toml", "gone.toml: cannot read it"),
        ("--view", "needs a display"),
        ("--video film.txt", "film.txt: a video's name ends in"),
        ("--record move.arm", "move.arm: cannot make this folder"),
    ],
)
def test_bad_input_exits_with_2_before_any_run(armlet, option, message):
    result = armlet(f"run move.arm --scene near.toml {option}")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_video_is_made_with_no_display(armlet, tmp_path):
    result = armlet("run move.arm --scene other/near.toml --video film.mp4")
    if "without OpenGL" in result.stderr:
        pytest.skip("this machine has no OpenGL")
    imageio = pytest.importorskip("imageio.v2")
    frames = imageio.mimread(tmp_path / "film.mp4")
    assert len(frames) > 5 and frames[0].std() > 10


def test_modules_are_listed(armlet):
    listed = [json.loads(line) for line in armlet("modules --json").stdout.splitlines()]
    kinds = {module["name"]: module["kind"] for module in listed}
    assert kinds.items() >= {"pick": "skill", "to-pick": "transition"}.items()
    assert all("weights" in module for module in listed)


def test_a_repeated_stem_never_takes_another_scenes_name(tmp_path):
    paths = record_paths(tmp_path, ["a/s.toml", "b/S.toml", "s-2.toml", "c/s.toml"])
    assert [path.name for path in paths] == ["s.csv", "S-3.csv", "s-2.csv", "s-4.csv"]
