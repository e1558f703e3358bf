import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import Scene, SceneObject, parse_program, run_scene
from armlet.skills import scripted

PUSH = parse_program('push("a", "mark")\n')
PAD = SceneObject("mark", "pad", "blue", 0.08, (0.5, 0.25, 0.0))
BIN = SceneObject("box", "bin", "blue", 0.18, (0.5, 0.28, 0.0))


def block(name="a", size=0.04, x=0.5, y=-0.25, level=0, **options):
    return SceneObject(name, "block", "red", size, (x, y, size * (level + 0.5)), **options)


spots = st.tuples(st.floats(0.34, 0.64), st.floats(-0.3, 0.3))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(spots, spots, st.floats(-math.pi, math.pi), st.floats(0.03, 0.05))
def test_a_block_slides_from_anywhere_to_a_pad_anywhere(start, end, yaw, size):
    scene = Scene((block("a", size, *start, yaw=yaw), replace(PAD, position=(*end, 0.0))))
    run = run_scene(PUSH, scene)
    assert run.status == "done"
    assert math.dist(run.positions["a"][:2], end) < 0.011
    assert run.frames().positions[:, 0, 2].max() < size / 2 + 0.008


@pytest.mark.parametrize("skills", ["scripted", None])
def test_a_push_goes_round_what_is_in_its_way(skills):
    tower = [block(f"t{level}", y=0.0, level=level) for level in range(2)]
    use = {"skills": skills} if skills else {}
    run = run_scene(PUSH, Scene((block(), PAD, *tower)), use=use)
    assert run.status == "done"
    assert math.dist(run.positions["t1"], tower[1].position) < 0.001
    assert sum(call.module == "push" for call in run.calls) >= 3


def test_a_block_too_wide_to_pick_can_be_pushed():
    assert run_scene(PUSH, Scene((block(size=0.085, friction=0.6), PAD))).status == "done"


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        ([block(), replace(PAD, position=(0.9, 0.0, 0.0))], "mark is out of reach"),
        ([block(x=0.85), PAD], "a is out of reach"),
        ([block(), PAD, block("b", y=0.25)], "b is on mark"),
        (
            [block(), PAD, *(block(f"w{k}", 0.05, 0.2 + 0.06 * k, 0.0) for k in range(11))],
            "there is no way to push a to mark",
        ),
    ],
)
def test_an_impossible_push_is_refused_before_anything_moves(objects, reason):
    run = run_scene(PUSH, Scene(tuple(objects)))
    assert run.failure.module == "push" and reason in run.failure.reason
    assert not run.calls


def stop_early(seen):
    action, done = scripted.push(seen)
    return action, done | (seen.step > 3)


@pytest.mark.parametrize("push", ["none", stop_early])
def test_a_push_that_falls_short_is_not_done(push):
    failure = run_scene(PUSH, Scene((block(), PAD)), use={"push": push}).failure
    assert (failure.module, failure.reason) == ("push", "a is on the table, not on mark")


@pytest.mark.parametrize(
    ("objects", "top"),
    [
        ([block("x", yaw=1.0)], 0.04),
        ([block("x"), block("upper", level=1)], 0.08),
        ([replace(PAD, name="x"), block(size=0.05, y=0.15)], 0.0),
        ([replace(BIN, name="x"), block()], 0.04),
    ],
)
def test_a_reach_stays_just_above_the_top_and_moves_nothing(objects, top):
    run = run_scene(parse_program('reach("x")\n'), Scene(tuple(objects)))
    assert run.status == "done"
    away = run.frames().hand[:, :3] - (*objects[0].position[:2], top)
    there = (np.hypot(*away[:, :2].T) < 0.005) & (away[:, 2] > 0.009) & (away[:, 2] < 0.02)
    assert there.sum() >= 15
    assert all(math.dist(run.positions[o.name], o.position) < 0.001 for o in objects)


def test_a_reach_that_stops_short_is_not_done():
    run = run_scene(parse_program('reach("a")\n'), Scene((block(),)), use={"reach": "none"})
    assert run.failure.module == "reach" and "mm above a's top" in run.failure.reason
