import math
import os
import re
import shutil
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from armlet import SceneSampler, parse_program, run_scene, run_scenes
from armlet.envs.tabletop.kinematics import forward
from armlet.envs.tabletop.robot import load_robot
from armlet.envs.tabletop.robot_file import ROBOTS, robot_files, unpack_robot
from armlet.envs.tabletop.scene_file import parse_scene, read_scene, scene_text
from armlet.envs.tabletop.world import World
from armlet.errors import InputError

STACK = parse_program("for block in blocks:\n    pick(block)\n    place(first(pads))\n")
OBJECTS = """
[objects.a]
kind = "block"
color = "red"
size = 0.04
position = [0.55, -0.2, 0.02]
yaw = 0.5

[objects.mark]
kind = "pad"
color = "blue"
size = 0.08
position = [0.45, 0.2, 0.0]
"""
NAMES = {
    "mjcf": '"model/arm.xml"',
    "joints": str([f"joint{n}" for n in range(1, 8)]),
    "hand": '"hand"',
    "gripper": '"gripper"',
}
# Two parallelograms, shut by a control that rises to 255, as in most grippers that are sold.
LINKAGE = """
<mujoco>
  <compiler angle="radian"/>
  <default><joint axis="1 0 0" armature="0.005" damping="0.1"/><geom type="box"/></default>
  <worldbody>
    <body name="palm">
      <geom pos="0 0 0.03" size="0.02 0.05 0.03"/>
      <body pos="0 0.04 0.06">
        <joint name="left"/><geom pos="0 0.008 0.03" size="0.008 0.004 0.03"/>
        <body pos="0 0 0.06">
          <joint name="left_tip"/><geom pos="0 0.005 0.025" size="0.01 0.005 0.025"/>
        </body>
      </body>
      <body pos="0 -0.04 0.06" euler="0 0 3.14159265">
        <joint name="right"/><geom pos="0 0.008 0.03" size="0.008 0.004 0.03"/>
        <body pos="0 0 0.06">
          <joint name="right_tip"/><geom pos="0 0.005 0.025" size="0.01 0.005 0.025"/>
        </body>
      </body>
    </body>
  </worldbody>
  <equality>
    <joint joint1="right" joint2="left" solref="0.005 1"/>
    <joint joint1="left_tip" joint2="left" polycoef="0 -1 0 0 0" solref="0.005 1"/>
    <joint joint1="right_tip" joint2="right" polycoef="0 -1 0 0 0" solref="0.005 1"/>
  </equality>
  <actuator>
    <general name="shut" joint="left" ctrlrange="0 255" biastype="affine" gainprm="0.286"
             biasprm="0 -100 -10"/>
  </actuator>
</mujoco>
"""


def published_panda():
    """As model libraries have it: a floor, a mesh, no gravity compensation, other servos."""
    text = (ROBOTS / "panda.xml").read_text()
    text = re.sub(r' gravcomp="1"|<option .*|<keyframe>(?s:.*)</keyframe>', "", text)
    text = re.sub(r'kp="\d+" kv="[\d.]+"', 'kp="4500" kv="450"', text)
    text = text.replace(
        '<position name="gripper" tendon="gap" kp="400" ctrlrange="0 0.08"',
        '<general name="gripper" tendon="gap" biastype="affine" gainprm="0.0156863" '
        'biasprm="0 -50" ctrlrange="0 255"',
    )
    text = re.sub(r'<geom name="palm" .*', '<geom type="mesh" mesh="palm"/>', text)
    return text.replace(
        "<worldbody>",
        '<asset><mesh file="../meshes/palm.obj"/></asset>'
        '<worldbody><geom type="plane" size="1 1 1"/>'
        '<body pos="1 1 1"><freejoint/><geom size="0.1"/></body>',
    )


@pytest.fixture
def cell(tmp_path):
    """Gives a function that writes an arm's files with some changes, and reads a scene with it."""
    for folder in ("model", "meshes"):
        (tmp_path / folder).mkdir()
    corners = [(x, y, z) for x in (-0.022, 0.022) for y in (-0.1, 0.1) for z in (0.02, 0.066)]
    faces = "f 1 2 3\nf 2 4 3\nf 5 7 6\nf 6 7 8\nf 1 5 2\nf 2 5 6\nf 3 4 7\nf 4 8 7\n"
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
    (tmp_path / "meshes/palm.obj").write_text(vertices + faces)
    (tmp_path / "model/linkage.xml").write_text(LINKAGE)
    (tmp_path / "scene.toml").write_text('robot = "My Arm.toml"\n' + OBJECTS)

    def write(xml=None, **names):
        (tmp_path / "model/arm.xml").write_text(xml or published_panda())
        lines = (f"{key} = {value}\n" for key, value in (NAMES | names).items() if value)
        (tmp_path / "My Arm.toml").write_text("".join(lines))
        return read_scene(tmp_path / "scene.toml")

    return write


def is_on_the_pad(run):
    return run.status == "done" and math.dist(run.positions["a"], (0.45, 0.2, 0.02)) < 0.004


def test_the_ur5e_has_its_published_kinematics():
    d, a = (0.1625, 0, 0, 0.1333, 0.0997, 0.0996), (0, -0.425, -0.3922, 0, 0, 0)
    alpha = np.radians((90, 0, 0, 90, -90, 0))
    angles, frame = np.random.default_rng(0).uniform(-3, 3, 6), np.diag([-1.0, -1, 1, 1])
    for theta, along, out, twist in zip(angles, d, a, alpha, strict=True):
        c, s, ct, st = math.cos(theta), math.sin(theta), math.cos(twist), math.sin(twist)
        rows = [c, -s * ct, s * st, out * c], [s, c * ct, -c * st, out * s], [0, st, ct, along]
        frame = frame @ np.array([*rows, [0, 0, 0, 1]])
    hand = forward(load_robot("ur5e").chain, angles)[0][:, 3]
    np.testing.assert_allclose(hand, (frame @ [0, 0, 0.145, 1])[:3], atol=1e-6)


def test_the_ur5e_builds_towers_with_the_learned_modules():
    sampler, rng = SceneSampler(blocks=4, pads=1, robot="ur5e"), np.random.default_rng(7)
    for run in run_scenes(STACK, [sampler(rng) for _ in range(2)]):
        assert run.status == "done"
        spots = np.array([*run.positions.values()])[:, :2]
        assert np.ptp(spots, axis=0).max() < 0.006


def test_a_published_model_works_as_it_is(cell):
    scene = cell()
    assert load_robot(scene.robot).max_opening == pytest.approx(0.08, abs=2e-4)
    assert is_on_the_pad(run_scene(STACK, scene))


def test_a_models_own_names_and_defaults_leave_the_scene_alone(cell):
    ghostly = '<default><geom contype="0" conaffinity="0"/>'
    xml = published_panda().replace('name="back"', 'name="table"').replace("<default>", ghostly, 1)
    assert is_on_the_pad(run_scene(STACK, cell(xml)))


def test_a_linkage_from_another_file_is_mounted_and_measured(cell):
    bare = re.sub(
        r'<body name="hand"(?s:.*)</body>\s*</body>(?=(\s*</body>){8})',
        '<site name="flange" pos="0 0 0.107"/>',
        re.sub(r"<tendon>(?s:.*)</equality>|<general name=.gripper.*", "", published_panda()),
    )
    names = {"gripper_mjcf": '"model/linkage.xml"', "flange": '"flange"'}
    scene = cell(bare, hand='"palm"', gripper='"shut"', **names)
    world = World([scene])
    for wanted in (0.06, 0.025):
        for _ in range(15):
            world.step([[0, 0, 0, 0, wanted]])
        model = load_robot(scene.robot).spec().compile()
        data = mujoco.MjData(model)
        data.qpos[:] = world.qpos(0)[: model.nq]
        mujoco.mj_kinematics(model, data)
        gap = mujoco.mj_geomDistance(model, data, model.ngeom - 1, model.ngeom - 3, 1.0, None)
        assert (gap, world.now.opening[0]) == pytest.approx((wanted, wanted), abs=0.001)
    assert is_on_the_pad(run_scene(STACK, scene))


def test_an_arm_travels_as_files_and_runs_the_same(cell, tmp_path, tmp_path_factory):
    scene = cell()
    assert parse_scene(scene_text(scene), scene.source) == scene
    files, before = robot_files(scene.robot), run_scene(STACK, scene).positions
    assert [*files] == ["My Arm.toml", "meshes/palm.obj", "model/arm.xml"]
    shutil.rmtree(tmp_path)
    moved = replace(scene, robot=unpack_robot(files, tmp_path_factory.mktemp("elsewhere")))
    assert run_scene(STACK, moved).positions == before
    assert robot_files("ur5e") == {}
    with pytest.raises(InputError, match="outside its folder"):
        unpack_robot({"../arm.toml": b""}, tmp_path)


def test_an_edited_model_is_read_again(cell, tmp_path):
    robot = cell().robot
    assert load_robot(robot).max_opening > 0.07
    cell(published_panda().replace('ctrlrange="0 255"', 'ctrlrange="0 160"'))
    os.utime(tmp_path / "model/arm.xml", (1, 1))
    assert load_robot(robot).max_opening == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize(
    ("names", "edit", "message"),
    [
        ({"mjcf": '"arm.xml"'}, None, "there is no file"),
        ({"hand": None}, None, "the key 'hand' is missing"),
        ({"griper": '"g"'}, None, "did you mean 'gripper'"),
        ({"joints": '"joint1"'}, None, "expected a list of names"),
        ({"joints": NAMES["joints"].replace("t3", "t_3")}, None, "did you mean 'joint3'"),
        ({"joints": NAMES["joints"].replace("'joint2', ", "")}, None, "in order: 'joint1', 'j"),
        ({"joints": NAMES["joints"].replace("]", ", 'finger_joint1']")}, None, "not a hinge"),
        ({"joints": NAMES["joints"].replace(", 'joint7'", "")}, None, "'joint7' is missing"),
        ({"hand": '"link3"'}, None, "not fixed to what the last joint"),
        ({"hand": '"hnad"'}, None, "no site or body called 'hnad'"),
        ({"gripper": '"servo7"'}, None, "does not move two fingers"),
        ({"home": '"rest"'}, None, "no key called 'rest'"),
        ({"flange": '"grip"'}, None, "go together"),
        ({"reach": "[0.8, 0.3]"}, None, r"expected \[nearest, farthest\]"),
        ({}, ("../meshes", "gone"), "MuJoCo cannot load .*gone/palm.obj"),
        ({}, ("</mujoco>", ""), "MuJoCo cannot load"),
        ({}, ('biasprm="0 -50"', ""), "must be a position servo"),
        ({}, ('name="link0"', 'name="link0" pos="0.5 0 0"'), "0.50 m from the origin"),
        ({}, ('name="link0"', 'name="link0" pos="0 0 3"'), "cannot point down over the table"),
    ],
)
def test_a_mistake_in_an_arm_is_explained(cell, names, edit, message):
    scene = cell(edit and published_panda().replace(*edit), **names)
    with pytest.raises(InputError, match=rf"scene\.toml: .*My Arm\.toml: .*{message}"):
        run_scenes(STACK, [scene])


def test_a_scene_that_names_the_model_itself_is_told_what_to_name():
    with pytest.raises(InputError, match=r"give the \.toml file"):
        run_scenes(STACK, [parse_scene('robot = "xarm7.xml"\n' + OBJECTS)])
