from dataclasses import replace

import numpy as np
import pytest
from demonstrator import Demonstrator, layout
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import InputError, segment

SCENE = layout("red", "green/blue", "yellow pad", "white bin")
RED, GREEN, BLUE, PAD, BIN, TABLE = 0, 1, 2, 3, 4, -1


def moves(demo):
    return [(move.way, move.block, move.support) for move in segment(demo).moves]


def hidden(demo, index, start, end):
    track = demo.tracks[index]
    seen = (track.times < start) | (track.times > end)
    tracks = list(demo.tracks)
    tracks[index] = replace(track, times=track.times[seen], positions=track.positions[seen])
    return replace(demo, tracks=tuple(tracks))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    noise=st.floats(0, 0.003),
    missing=st.floats(0, 0.15),
    period=st.sampled_from([0.005, 0.033, 0.1]),
    speed=st.floats(0.1, 0.6),
    hand=st.booleans(),
)
def test_moves_do_not_depend_on_the_tracker(seed, noise, missing, period, speed, hand):
    person = Demonstrator(SCENE, speed, period)
    person.move(BLUE, PAD).move(RED, PAD).move(RED, TABLE).move(GREEN, BIN)
    demo = person.demo(seed, noise=noise, missing=missing, hand=hand)
    ends = [(BLUE, PAD), (RED, BLUE), (RED, TABLE), (GREEN, BIN)]
    assert moves(demo) == [("place", *end) for end in ends]
    assert segment(demo).supports[:3] == (TABLE, TABLE, GREEN)


def test_a_block_put_back_where_it_was_is_no_move():
    person = Demonstrator(SCENE)
    person.visit(SCENE.objects[RED].position)
    person.visit(SCENE.objects[RED].position, RED)
    assert moves(person.move(BLUE, BIN).demo()) == [("place", BLUE, BIN)]


def test_one_stray_detection_is_no_move():
    demo = Demonstrator(SCENE).move(BLUE, BIN).demo()
    demo.tracks[RED].positions[[0, 40, -1]] = (0.6, -0.3, 0.02)
    assert moves(demo) == [("place", BLUE, BIN)]


def test_the_hand_tells_where_a_block_went_that_is_never_seen_again():
    demo = Demonstrator(SCENE).move(RED, BIN).demo()
    assert moves(hidden(demo, RED, 1.0, np.inf)) == [("place", RED, BIN)]


def test_a_block_lost_from_sight_over_a_bin_is_in_it():
    demo = Demonstrator(SCENE).move(RED, BIN).demo(hand=False)
    track = demo.tracks[RED]
    sinking = track.times[(track.positions[:, 1] > 0.2) & (track.positions[:, 2] < 0.15)][0]
    assert moves(hidden(demo, RED, sinking, np.inf)) == [("place", RED, BIN)]


@pytest.mark.parametrize("hand", [True, False])
def test_a_block_that_slides_was_pushed(hand):
    assert moves(Demonstrator(SCENE).push(RED, PAD).demo(hand=hand)) == [("push", RED, PAD)]


def test_a_block_hidden_on_its_way_was_not_pushed():
    demo = Demonstrator(SCENE).move(RED, PAD).demo(hand=False)
    track = demo.tracks[RED]
    aloft = track.times[track.positions[:, 2] > 0.026]
    assert moves(hidden(demo, RED, aloft[0], aloft[-1])) == [("place", RED, PAD)]


def test_a_halt_at_an_object_is_a_reach():
    demo = Demonstrator(SCENE).reach(BLUE).move(RED, BIN).reach(PAD).demo()
    assert moves(demo) == [("reach", BLUE, BLUE), ("place", RED, BIN), ("reach", PAD, PAD)]


def test_a_demo_cut_off_in_mid_air_is_refused():
    person = Demonstrator(SCENE)
    person.visit(SCENE.objects[RED].position)
    person.go(np.array([0.4, -0.2, 0.3]), RED)
    with pytest.raises(InputError, match=r"cut\.csv: o0 rests on nothing when last seen"):
        segment(person.demo(source="cut.csv"))


def test_pulling_a_block_from_under_another_is_refused():
    with pytest.raises(InputError, match="o1 moves while o2 is on it"):
        segment(Demonstrator(SCENE).move(GREEN, BIN).demo())


def test_overlapping_objects_are_refused():
    twice = replace(SCENE, objects=(*SCENE.objects, replace(SCENE.objects[RED], name="copy")))
    with pytest.raises(InputError, match="o0 and copy overlap"):
        segment(Demonstrator(twice).demo())


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    start=st.floats(0, 12),
    seconds=st.floats(0.1, 2),
    shift=st.tuples(*[st.floats(-1, 1)] * 3),
)
def test_swapped_names_and_a_shifted_origin_change_no_move(start, seconds, shift):
    demo = Demonstrator(SCENE).move(BLUE, PAD).move(RED, BIN).demo(hand=False, missing=0)
    swapped = (demo.tracks[RED].times >= start) & (demo.tracks[RED].times < start + seconds)
    red, blue = demo.tracks[RED].positions, demo.tracks[BLUE].positions
    red[swapped], blue[swapped] = blue[swapped], red[swapped]
    for track in demo.tracks:
        track.positions[:] += shift
    assert moves(demo) == [("place", BLUE, PAD), ("place", RED, BIN)]
    remarks = " ".join(segment(demo).remarks)
    assert "the tracker swaps o0 and o2" in remarks
    assert abs(shift[2]) < 0.01 or "the table's top is at z = " in remarks


def test_a_knocked_camera_moves_no_block():
    demo = Demonstrator(SCENE).move(BLUE, PAD).move(RED, BIN).demo(hand=False)
    for track in demo.tracks:
        track.positions[track.times > 1] += (0.05, 0.0, 0.03)
    assert moves(demo) == [("place", BLUE, PAD), ("place", RED, BIN)]
    assert "the origin jumps" in segment(demo).remarks[0]


def test_a_lone_block_that_is_mostly_under_way_is_not_taken_for_noise():
    person = Demonstrator(layout("red"), speed=0.25)
    for point in ((0.34, -0.12, 0.02), (0.34, 0.3, 0.4), (0.6, -0.3, 0.02)):
        person.go(point, RED if point[1] != -0.12 else None, wait=0.25)
    assert moves(person.demo(hand=False)) == [("place", RED, TABLE)]


def test_a_clean_demo_gets_no_remark():
    assert segment(Demonstrator(SCENE).move(BLUE, PAD).move(RED, PAD).demo()).remarks == ()


def test_too_much_noise_is_refused():
    with pytest.raises(InputError, match=r"jitter by 2\d mm"):
        segment(Demonstrator(SCENE).move(RED, BIN).demo(noise=0.022))
