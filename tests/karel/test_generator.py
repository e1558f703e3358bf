"""The demo2program benchmark's programs, runs and measures."""

from collections import Counter

import numpy as np
import pytest

from armlet.benchmarks._karel_demos import problems
from armlet.dsl.grammar import padded, spelling_of
from armlet.dsl.recognition import tokens_of
from armlet.envs.domains import parse_program
from armlet.envs.karel.generator import (
    chances,
    distinct_programs,
    draw_programs,
    karel_grammar,
    keys_of,
)
from armlet.envs.karel.leaps import format_leaps
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.trials import NO_RUN, behaviours, draw_worlds


def leaps(body):
    return parse_program(f"DEF run m( {body} m)", "test.leaps")


def tokens(body):
    return tokens_of(leaps(body), karel_grammar())[None]


@pytest.fixture(scope="module")
def programs():
    return next(distinct_programs(np.random.default_rng(7)))


def test_programs_are_grown_as_often_as_their_chances_say():
    draws = 100_000
    counts = Counter(map(spelling_of, draw_programs(draws, np.random.default_rng(0))))
    spellings, seen = zip(*counts.most_common(150), strict=True)
    expected = draws * chances(padded(spellings), 4)[:, -1]
    assert np.abs((np.array(seen) - expected) / np.sqrt(expected)).max() < 4.5


def test_chances_worked_out_by_hand():
    choice = "IFELSE c( not c( leftIsClear c) c) i( move i) ELSE e( putMarker e)"
    assert chances(tokens(choice), 2)[0] == pytest.approx([0, 0.01 * 0.1 * 0.1 * 0.7 * 0.05])
    assert (chances(tokens(" ".join(["move"] * 9)), 5)[0] > 0).tolist() == [False] * 4 + [True]


def test_demos_are_what_the_program_does_and_keep_the_benchmarks_limits(programs):
    assert len({*keys_of(programs)}) == len(programs) > 1000
    for task in problems(programs[:25], np.random.default_rng(1)):
        assert len(format_leaps(task.program).split()) <= 50
        for demo in task.seen:
            again = run_karel(task.program, demo[0]).states()
            assert [state.to_json() for state in again] == [state.to_json() for state in demo]
            assert 8 <= len(demo) <= 20


@pytest.mark.parametrize(
    ("body", "share"),
    [
        ("REPEAT R=6 r( turnLeft r)", 0),
        ("REPEAT R=7 r( turnLeft r)", 1),
        ("REPEAT R=19 r( turnLeft r)", 1),
        ("REPEAT R=19 r( turnLeft r) turnLeft", 0),
        ("REPEAT R=7 r( move r)", 0),
        ("REPEAT R=10 r( putMarker r)", 0),
        ("pickMarker REPEAT R=7 r( turnLeft r)", 0.1),
        ("move REPEAT R=7 r( turnLeft r)", 0.9 * 5 / 6),
    ],
)
def test_which_runs_count(body, share):
    worlds = draw_worlds(4000, np.random.default_rng(0))
    runs = behaviours(karel_grammar().compile(tokens(body)), worlds)
    assert (runs != NO_RUN).mean() == pytest.approx(share, abs=0.02)


def test_the_three_accuracies_tell_programs_apart():
    meant = "REPEAT R=7 r( turnLeft r) IF c( noMarkersPresent c) i( putMarker i)"
    (task,) = problems(tokens(meant), np.random.default_rng(0))

    def scores(body):
        program = leaps(body)
        tests = task.has_sequence_of, task.has_program_of, task.has_execution_of
        return [test(program) for test in tests]

    assert scores(meant) == [True, True, True]
    unrolled = "turnLeft " * 7 + "IF c( not c( markersPresent c) c) i( putMarker i)"
    assert scores(unrolled) == [False, True, True]
    assert scores(meant.replace("IF", "WHILE").replace(" i", " w")) == [False, False, True]
    assert scores(meant.replace("turnLeft", "turnRight")) == [False, False, False]
