import math
from dataclasses import replace

import pytest
from demonstrator import layout

import armlet
from armlet.envs.tabletop.scene import Camera, Shove

# o0 and o1 go on the pad o4, in that order; o2 stays; o3 stands on it.
SCENE = layout("red:0.05", "red", "blue/green", "white pad")
TOWER = armlet.parse_program(
    "for b in blocks where color == red by size descending:\n    pick(b)\n    place(first(pads))\n"
)


def run_with(*shoves, retries=2):
    scene = replace(SCENE, shoves=shoves)
    return next(armlet.run_scenes(TOWER, [scene], retries=retries))


def second_pick_time():
    return next(call.step for call in run_with().calls[4:] if call.module == "pick") * 0.05


@pytest.mark.parametrize(
    "shove",
    [
        lambda: Shove(0.3, "o0", (0, 0.7, 0)),  # while the hand is on its way to it
        lambda: Shove(0.3, "o1", (0, -0.7, 0)),  # before its turn
        lambda: Shove(1.0, "o3", (0, -0.7, 0)),  # a bystander, off its stack
        lambda: Shove(second_pick_time(), "o0", (0, 1.2, 0)),  # off the pad, where it had been put
    ],
    ids=["target", "waiting", "bystander", "placed"],
)
def test_a_run_goes_on_after_a_knock_and_ends_as_it_should(shove):
    run = run_with(shove())
    assert (run.status, run.retries > 0) == ("done", True)
    assert armlet.Twin(SCENE, [*run.positions.values()]).support[:4].tolist() == [4, 0, -1, 2]
    for thing in SCENE.objects[2:4]:
        assert math.dist(run.positions[thing.name], thing.position) < 0.012


def test_with_no_retries_a_knock_fails_the_run_with_the_reason():
    failure = run_with(Shove(1.0, "o3", (0, -0.7, 0)), retries=0).failure
    assert failure.reason.startswith("something was knocked meanwhile: o")


def test_a_block_knocked_out_of_reach_fails_the_run_with_both_reasons():
    reason = run_with(Shove(0.3, "o1", (0, -4, 1))).failure.reason
    assert "something was knocked meanwhile: o1" in reason
    assert "and then o1 is out of reach" in reason


def test_a_scene_file_keeps_its_camera_and_shoves(tmp_path):
    scene = replace(SCENE, camera=Camera(noise=0.005), shoves=(Shove(1.0, "o3", (0.0, -0.7, 0.0)),))
    armlet.write_scene(scene, tmp_path / "s.toml")
    assert replace(armlet.read_scene(tmp_path / "s.toml"), source=scene.source) == scene


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[camera]\nnoise = 5", "camera.noise: input should be less than"),
        ("[camera]\nmising = 0.1", "did you mean 'missing'"),
        ("[[shoves]]\ntime = 1\nblock = 'o4'\nvelocity = [0, 1, 0]", "no block is called 'o4'"),
        ("[shoves]\ntime = 1", r"expected a table such as \[\[shoves\]\]"),
    ],
)
def test_bad_cameras_and_shoves_are_refused(tmp_path, text, said):
    armlet.write_scene(SCENE, path := tmp_path / "s.toml")
    path.write_text(f"{path.read_text()}\n{text}\n")
    with pytest.raises(armlet.InputError, match=said):
        armlet.read_scene(path)


def test_a_block_can_be_taken_from_under_one_that_a_full_bin_heaped_on_it():
    scene = layout("red", "white bin:0.07/blue", "green pad")
    text = 'pick("o0")\nplace("o1")\npick("o2")\nplace("o3")\n'
    run = armlet.run_scene(armlet.parse_program(text), scene)
    assert run.status == "done"
    assert armlet.Twin(scene, [*run.positions.values()]).support[[0, 2]].tolist() == [1, 3]
