import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import parse_program, run_scene
from armlet.envs.tabletop.layout import layout_problem
from armlet.envs.tabletop.model import build_model
from armlet.envs.tabletop.scene import Camera, Scene, SceneObject
from armlet.envs.tabletop.scene_file import parse_scene, scene_text
from armlet.envs.tabletop.twin import Twin
from armlet.errors import InputError
from armlet.skills import scripted

PAD = SceneObject("mark", "pad", "blue", 0.08, (0.5, 0.25, 0.0))
BIN = SceneObject("box", "bin", "blue", 0.18, (0.5, 0.28, 0.0))
ALL_TO = "for block in blocks by size descending:\n    pick(block)\n    place({})\n"
TO_PAD = 'pick("a")\nplace("mark")\n'
seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def solid(name, size, x=0.5, y=-0.2, level=0.0, kind="block", **options):
    shape = "cylinder" if np.size(size) == 2 else "box"
    thing = SceneObject(name, kind, "red", 0, (x, y, 0), **options).sized(size, shape)
    return replace(thing, position=(x, y, level + thing.height / 2))


def obstacle(name, size, x, y, **options):
    return solid(name, size, x, y, kind="obstacle", **options)


def run(text, *objects, camera=None, **use):
    return run_scene(parse_program(text), Scene(objects, camera=camera or Camera()), use=use)


@pytest.mark.parametrize("camera", [Camera(), Camera(noise=0.002, missing=0.1)])
def test_boxes_and_cylinders_make_a_tower(camera):
    things = (
        solid("plank", (0.12, 0.04, 0.02), 0.4, yaw=1.0),
        solid("post", (0.035, 0.035, 0.08), 0.6),
        solid("can", (0.04, 0.06), 0.45, -0.03),
        solid("disc", (0.05, 0.012), 0.62, 0.0),
    )
    result = run(ALL_TO.format("first(pads)"), PAD, *things, camera=camera)
    assert result.status == "done"
    for thing, z in zip(things, (0.01, 0.06, 0.13, 0.166), strict=True):
        assert math.dist(result.positions[thing.name], (0.5, 0.25, z)) < 0.008


def test_a_pile_of_thin_plates_goes_into_a_bin_one_by_one():
    plates = [solid(f"p{n}", (0.05, 0.04, 0.005), level=0.005 * n) for n in (1, 0, 2)]
    assert Twin(Scene(tuple(plates))).support.tolist() == [1, -1, 0]
    result = run("for block in blocks:\n    pick(block)\n    place(first(bins))\n", BIN, *plates)
    assert result.status == "done"
    for plate in plates:
        x, y, z = result.positions[plate.name]
        assert BIN.beyond(x, y) < 0 and z < 0.004


@pytest.mark.parametrize("size", [(0.1, 0.03, 0.02), (0.05, 0.03)])
def test_they_can_be_pushed(size):
    result = run('push("a", "mark")\n', PAD, solid("a", size, 0.55, 0.0, yaw=0.3))
    assert result.status == "done"
    assert math.dist(result.positions["a"][:2], PAD.position[:2]) < 0.02


def test_a_post_that_topples_is_not_done():
    def swiping(seen):
        action, done = scripted.place(seen)
        action[~seen.holding] = 0.04, 0.04, 0, 0, 0.03
        return action, done | (seen.step > 25)

    result = run(TO_PAD, PAD, solid("a", (0.02, 0.02, 0.12)), place=swiping)
    assert result.positions["a"][2] < 0.02
    assert "a lies on its side" in result.failure.reason


def hand_path(result):
    return result.frames().frames["hand"]


def test_the_arm_goes_over_a_wall():
    result = run(TO_PAD, PAD, solid("a", 0.04), obstacle("wall", (0.5, 0.02, 0.25), 0.55, 0.03))
    assert result.status == "done"
    hand = hand_path(result)
    assert hand[np.abs(hand[:, 1] - 0.03) < 0.03, 2].min() > 0.25


def test_the_arm_goes_round_a_pillar_too_tall_to_cross():
    pad, pillar = replace(PAD, position=(0.66, 0.25, 0)), obstacle("post", (0.06, 1.0), 0.66, 0)
    result = run(TO_PAD, pad, solid("a", 0.04, 0.66, -0.25), pillar)
    assert result.status == "done"
    assert min(pillar.beyond(x, y) for x, y, *_ in hand_path(result)) > 0.04


def test_a_block_comes_off_a_shelf_and_another_goes_on_a_free_spot_of_it():
    shelf = obstacle("shelf", (0.15, 0.3, 0.12), 0.55, -0.15)
    things = solid("a", 0.04, 0.55, -0.25, 0.12), solid("b", 0.04, 0.4, 0.15), shelf
    text = 'pick("b")\nplace("shelf")\npick("a")\nplace(table)\nexpect count(objects) == 2\n'
    result = run(text, *things, camera=Camera(noise=0.001))
    assert result.status == "done"
    heights = [result.positions[name][2] for name in ("a", "b", "shelf")]
    assert heights == pytest.approx([0.02, 0.14, 0.06], abs=0.001)


@pytest.mark.parametrize(
    ("text", "things", "reason"),
    [
        (TO_PAD, [solid("a", (0.1, 0.09, 0.02))], "a is too wide: 0.09 m"),
        (TO_PAD, [solid("a", (0.09, 0.02))], "a is too wide"),
        ('push("a", "mark")\n', [solid("a", (0.02, 0.1))], "too tall to push"),
        ('pick("w")\n', [obstacle("w", 0.04, 0.5, 0)], "w is not a block"),
        (TO_PAD, [solid("a", 0.04, 0.6, -0.3), obstacle("w", (0.08, 0.9), 0.4, -0.2)], "w is in"),
        (TO_PAD, [solid("a", 0.04), obstacle("w", (0.2, 0.2, 0.02), 0.5, -0.2, level=0.1)], "room"),
        (
            TO_PAD,
            [solid("a", 0.04, 0.0, -0.55), obstacle("w", (0.04, 1.2), 0.28, -0.16)],
            "no way for the arm to get there: w is in the way",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(text, things, reason):
    result = run(text, PAD, *things)
    assert reason in result.failure.reason and not result.calls


def test_an_arm_that_hits_an_obstacle_fails_the_run():
    def wild(seen):
        if seen.step[0] < 25:
            return np.array([[0.03, 0, -0.01, 0, 0.05]]), [False]
        return scripted.transition(seen)

    things = PAD, solid("a", 0.04, 0.4), obstacle("wall", (0.02, 0.2, 0.5), 0.7, 0.0)
    assert run(TO_PAD, *things).status == "done"
    failure = run(TO_PAD, *things, **{"to-pick": wild}).failure
    assert (failure.module, failure.reason) == ("to-pick", "the arm hit wall")


def test_an_obstacle_where_the_arm_starts_is_bad_input():
    with pytest.raises(InputError, match="post overlaps the arm"):
        run(TO_PAD, PAD, solid("a", 0.04), obstacle("post", (0.05, 0.6), 0.45, 0))


lengths = st.floats(0.01, 0.2)
sizes = lengths | st.tuples(lengths, lengths) | st.tuples(lengths, lengths, lengths)
yaws = st.floats(-3, 3)


@seeded
@given(sizes, yaws, st.sampled_from(["block", "obstacle"]), st.sampled_from([(), ("a", "b-c")]))
def test_a_scene_survives_being_text(size, yaw, kind, tags):
    scene = Scene((solid("a", size, kind=kind, yaw=yaw, tags=tags), PAD))
    assert parse_scene(scene_text(scene)) == scene


@seeded
@given(sizes, sizes, yaws, yaws, st.floats(0, 0.15), st.floats(0, 0.15))
def test_overlaps_are_those_that_mujoco_finds(one, other, yaw, turn, x, y):
    things = solid("a", one, 1, 1, yaw=yaw), solid("b", other, 1 + x, 1 + y, yaw=turn)
    model = build_model(Scene(things))
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    gap = mujoco.mj_geomDistance(model, data, model.ngeom - 2, model.ngeom - 1, 1.0, None)
    if abs(gap) > 0.002:
        assert bool(layout_problem(things)) == (gap < 0)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('kind = "block"\nsize = [0.04, 0.05]', r"a\.size: a box's size is \[x, y, z\]"),
        ('kind = "block"\nshape = "cylinder"\nsize = [0.1, 0.1, 0.1]', r"\[diameter, height\]"),
        ('kind = "cylinder"\nsize = 0.04', "with the shape 'cylinder'"),
        ('kind = "block"\nshape = "sphere"\nsize = 0.04', "unknown shape 'sphere'"),
        ('kind = "block"\nsize = [40, 20, 20]', "not millimetres"),
        ('kind = "block"\nsize = [0.04, "x", 0.04]', "a list of numbers"),
        ('kind = "bin"\nsize = [0.2, 0.1, 0.1]', "a bin is square"),
        ('kind = "obstacle"\nsize = [0.2, 0.1, 0.3]', "so z is at least 0.15"),
        ('kind = "block"\nsize = 0.04\ntags = "soft"', "expected a list of words"),
    ],
)
def test_a_mistake_in_a_shape_is_explained(lines, message):
    with pytest.raises(InputError, match=message):
        parse_scene(f'[objects.a]\ncolor = "red"\nposition = [0.5, 0, 0.02]\n{lines}\n')


def test_a_cube_seeds_a_run_as_it_always_did():
    assert repr(solid("a", (0.04, 0.04, 0.04))) == (
        "SceneObject(name='a', kind='block', color='red', size=0.04, position=(0.5, -0.2, 0.02), "
        "yaw=0.0, mass=None, friction=None)"
    )
