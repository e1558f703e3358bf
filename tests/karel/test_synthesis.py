"""Karel programs from demos."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.benchmarks._karel_demos import problems
from armlet.envs.domains import load_program, parse_program
from armlet.envs.karel.generator import distinct_programs
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.state import State, write_states
from armlet.envs.karel.tasks import find_task
from armlet.errors import InputError, JobError
from armlet.synthesis.from_steps.karel import synthesize_karel

EXAMPLES = Path(__file__).parents[2] / "examples" / "karel"
ROOM = State.from_json({"grid": ["#####", "#.1.#", "#...#", "#####"], "agent": [1, 1, 1]})


def leaps(body):
    return parse_program(f"DEF run m( {body} m)", "test.leaps")


def demos_of(program, task, count, seed=0):
    rng, task = np.random.default_rng(seed), find_task(task)
    return [[*run_karel(program, task.start(rng)).states()] for _ in range(count)]


def reproduces(program, demo):
    again = run_karel(program, demo[0]).states()
    return [state.to_json() for state in again] == [state.to_json() for state in demo]


@pytest.fixture(scope="module")
def branching():
    rng = np.random.default_rng(11)
    return [x for x in problems(next(distinct_programs(rng))[-80:], rng) if x.branches][:20]


@pytest.mark.parametrize("method", ["both", "search"])
def test_programs_fit_their_demos_and_nearly_all_fit_further_ones(branching, method):
    found = [synthesize_karel(task.seen, method=method) for task in branching]
    for task, one in zip(branching, found, strict=True):
        assert not one.set_aside
        assert all(reproduces(one.program, demo) for demo in task.seen)
    right = [task.has_execution_of(one.program) for task, one in zip(branching, found, strict=True)]
    assert sum(right) >= 18


def test_the_network_alone_says_which_demos_it_misses(branching):
    found = [synthesize_karel(task.seen, method="network") for task in branching]
    for task, one in zip(branching, found, strict=True):
        missed = [n for n, demo in enumerate(task.seen, 1) if not reproduces(one.program, demo)]
        assert [x.demo for x in one.set_aside] == [f"demo {n}" for n in missed]
    assert sum(not one.set_aside for one in found) >= 12


def test_a_maze_solver_from_long_demos_solves_a_larger_maze():
    demos = demos_of(load_program(EXAMPLES / "maze.arm"), "karel/maze", 4)
    task = find_task("karel/maze")
    start = task.start(np.random.default_rng(5), side=30)
    assert run_karel(synthesize_karel(demos).program, start, task).solved


def test_wrong_demos_among_many_are_named_wherever_they_come():
    demos = demos_of(load_program(EXAMPLES / "corners.leaps"), "karel/fourcorners", 20)
    for at, body in ((1, "turnLeft move move turnRight"), (15, "turnRight turnRight move")):
        demos[at] = [*run_karel(leaps(body), demos[at][0]).states()]
    found = synthesize_karel(demos)
    assert "repeat 4:" in str(found.program)
    assert [x.demo for x in found.set_aside] == ["demo 2", "demo 16"]
    assert "step 1 is turn_left(), but line 4 of the program does move()" in str(found.set_aside[0])


def test_two_demos_that_contradict_each_other_give_no_program():
    demos = [[*run_karel(leaps(body), ROOM).states()] for body in ("move move", "move turnLeft")]
    with pytest.raises(JobError, match=r"(?s)no program fits.*step 2 is"):
        synthesize_karel(demos)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(["move", "turnLeft", "pickMarker", "putMarker"]), min_size=1, max_size=8
    )
)
def test_any_one_demo_is_reproduced_even_with_bumps_and_empty_picks(actions):
    demo = [*run_karel(leaps(" ".join(actions)), ROOM).states()]
    assert reproduces(synthesize_karel([demo]).program, demo)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[:1] + lines[2:], r"demo.jsonl:2: no single action"),
        (lambda lines: [lines[0], lines[1][:-5]], r"demo.jsonl:2:\d+: a Karel demo has one state"),
        (
            lambda lines: [lines[0], lines[1].replace('"#####", ', "")],
            r"demo.jsonl:2: this grid is",
        ),
        (lambda lines: lines[:1], "never acts"),
        (lambda lines: [], "has 1 to"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, edit, message):
    path = tmp_path / "demo.jsonl"
    write_states(run_karel(leaps("move move turnRight"), ROOM).states(), path)
    path.write_text("\n".join(edit(path.read_text().splitlines())))
    with pytest.raises(InputError, match=message):
        synthesize_karel(path)


def test_the_command_writes_leaps_tokens_without_importing_torch(tmp_path, branching):
    paths = [tmp_path / f"{number}.jsonl" for number in range(10)]
    for demo, path in zip(branching[0].seen, paths, strict=True):
        write_states(demo, path)
    words = ["synth", *paths, "-o", tmp_path / "p.leaps", "--format", "leaps", "--json"]
    command = [sys.executable, "-X", "importtime", "-m", "armlet", *words]
    result = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(result.stdout)["set_aside"] == []
    assert branching[0].has_execution_of(load_program(tmp_path / "p.leaps"))
    assert not {"torch", "mujoco"} & {x.rpartition(" ")[2] for x in result.stderr.splitlines()}
