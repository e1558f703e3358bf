import json
from pathlib import Path

import numpy as np
import pytest

from armlet.dsl.batch import Batch
from armlet.envs.domains import parse_program
from armlet.envs.karel.driver import Ending
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.state import WALL, State
from armlet.envs.karel.tasks import TASKS, find_task
from armlet.errors import InputError
from armlet.synthesis.search.grammars import usual_grammar
from armlet.synthesis.search.karel import KarelArena
from armlet.synthesis.search.task import play_all

ROOM = State.from_json({"grid": ["....", "....", "....", "...."], "agent": [0, 0, 1]})


def recorded(name):
    lines = Path(__file__).with_name("recorded").joinpath(name).read_text().splitlines()
    return [json.loads(line) for line in lines]


def karel(text):
    return parse_program(f"domain karel\n{text}\n")


@pytest.mark.parametrize("case", recorded("semantics.jsonl"))
def test_runs_match_the_recorded_ones(case):
    run = run_karel(parse_program(case["program"], "case.leaps"), State.from_json(case["start"]))
    assert "".join("mlrkp"[action] for action in run.actions[:64]) == case["actions"]
    assert len(run.actions) == case["n_actions"]
    assert run.final.to_json() == case["final"]
    assert (None if run.failure else run.calls) == case["calls"]


@pytest.mark.parametrize("case", recorded("tasks.jsonl"))
def test_returns_match_the_recorded_ones(case):
    program, start = parse_program(case["program"], "case.leaps"), State.from_json(case["start"])
    run = run_karel(program, start, find_task(f"karel/{case['task'].lower()}"))
    assert (run.episode_return, len(run.actions)) == (case["return"], case["n_actions"])


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_population_scores_as_its_members_do_alone(task):
    rng, grammar = np.random.default_rng(0), usual_grammar("karel")
    starts, tokens = [task.start(rng) for _ in range(3)], grammar.sample(25, rng)
    alone = [
        [run_karel(grammar.program(t), s, task).episode_return for s in starts] for t in tokens
    ]
    assert play_all(KarelArena(task, starts), grammar.compile(tokens)).tolist() == alone


def test_a_program_below_its_floor_is_dropped():
    task = find_task("karel/seeder")
    arena = KarelArena(task, [task.start(np.random.default_rng(0))] * 3)
    batch = Batch.of([karel("move()"), karel("put_marker()")])
    returns = arena.play(batch, np.arange(3), np.full((2, 3), 0.01))
    assert returns.tolist() == [[0, -np.inf, -np.inf], [1 / 36] * 3]


@pytest.mark.parametrize(
    ("text", "ending", "line"),
    [
        ("move()\nwhile true:\n    pass", Ending.REPEATED_STATE, 3),
        ("repeat 20000:\n    turn_left()", Ending.CALL_LIMIT, 3),
        ("move()\nexpect markers_present", Ending.FAULT, 3),
    ],
)
def test_a_failed_run_points_at_its_line(text, ending, line):
    run = run_karel(karel(text), ROOM)
    assert run.ending == ending
    assert run.failure.startswith(f"<program>:{line}:")


def test_the_whole_language_runs_on_karel():
    run = run_karel(karel("def drop(n):\n    repeat n:\n        put_marker()\ndrop(2 + 1)"), ROOM)
    assert run.final.grid[0, 0] == 3
    assert [state.grid[0, 0] for state in run.states()] == [0, 1, 2, 3]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_starts_are_valid_scenes_at_any_size(task):
    rng = np.random.default_rng(1)
    for side in (None,) if task.name == "karel/cleanhouse" else (6, 7, None, 31):
        start = task.start(rng, side)
        task.check(start)
        assert State.from_json(start.to_json()).to_json() == start.to_json()
        assert len(start.grid) == (side or task.side)


def test_a_maze_is_a_tree():
    free = find_task("karel/maze").start(np.random.default_rng(2), 20).grid != WALL
    passages = (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum()
    assert passages == free.sum() - 1 == 2 * (9 * 9 - 1)


def test_a_large_grid_allows_more_calls():
    task = find_task("karel/maze")
    follower = parse_program((Path(__file__).parents[2] / "examples/karel/maze.arm").read_text())
    rng = np.random.default_rng(0)
    runs = [run_karel(follower, task.start(rng, 100), task) for _ in range(5)]
    assert all(run.solved for run in runs)
    assert max(run.calls for run in runs) > 10_000


def test_a_task_refuses_a_scene_that_it_cannot_score():
    with pytest.raises(InputError, match="needs the scene to give 'goal'"):
        run_karel(karel("move()"), ROOM, find_task("karel/maze"))
    with pytest.raises(InputError, match="needs markers"):
        run_karel(karel("move()"), ROOM, find_task("karel/harvester"))
