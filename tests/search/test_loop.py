import _thread
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from armlet.benchmarks import Settings, run_benchmark
from armlet.envs.domains import load_program, parse_program
from armlet.envs.karel.run import run_karel
from armlet.envs.karel.tasks import find_task
from armlet.errors import InputError
from armlet.synthesis.search.annealing import Annealing
from armlet.synthesis.search.choices import task_named
from armlet.synthesis.search.cleanup import without_dead_code
from armlet.synthesis.search.drafts import Improving, diff
from armlet.synthesis.search.loop import Budget, search

EXAMPLES = Path(__file__).parents[2] / "examples"


def armlet_search(*words):
    command = [sys.executable, "-m", "armlet", "search", *map(str, words)]
    return subprocess.run(command, cwd=EXAMPLES / "goals", capture_output=True, text=True)


@pytest.mark.parametrize("name", ["karel/maze", "karel/topoff", "karel/fourcorners"])
def test_what_is_found_on_small_grids_works_on_large_ones(name):
    found, task = search(task_named(name), Budget(evaluations=40_000)), find_task(name)
    rng = np.random.default_rng(5)
    assert found.solved
    assert all(run_karel(found.program, task.start(rng, 100), task).solved for _ in range(3))


def test_evaluations_are_all_spent_and_workers_make_no_difference():
    task, method = task_named("karel/seeder"), Annealing(attempt_size=700)
    one, two = (search(task, Budget(evaluations=2501), method, 3, workers) for workers in (1, 2))
    assert one.evaluations == two.evaluations == 2501
    assert (str(one.program), one.score) == (str(two.program), two.score)


def test_one_evaluation_gives_a_program():
    assert search(task_named("karel/snake"), Budget(evaluations=1)).evaluations == 1


def test_a_perfect_program_ends_a_timed_search():
    found = search(task_named("karel/stairclimber"), Budget(seconds=3600))
    assert found.solved
    assert found.evaluations < Annealing().attempt_size


def test_the_clock_ends_a_timed_search():
    ticks = iter(range(10**9))
    budget = Budget(seconds=100, clock=lambda: next(ticks))
    assert search(task_named("karel/onestroke"), budget).evaluations <= 100 * Annealing().chains


def test_ctrl_c_gives_the_best_so_far():
    @dataclass(frozen=True, kw_only=True)
    class Interrupted(Annealing):
        def search(self, task, judge, rng):
            _thread.interrupt_main()
            super().search(task, judge, rng)

    found = search(task_named("karel/onestroke"), Budget(seconds=3600), Interrupted())
    assert found.interrupted
    assert found.score > 0


def test_dead_code_is_removed():
    task = task_named("karel/fourcorners", size=8)
    live = (
        "repeat 4:\n    while front_is_clear:\n        move()\n    put_marker()\n    turn_left()\n"
    )
    dead = "if markers_present:\n    turn_right()\nelse:\n    pick_marker()\n"
    program = parse_program(f"domain karel\n{dead}{live}move()\n")
    cleaned = without_dead_code(program, task, task.arena(np.random.default_rng(0)))
    assert str(cleaned) == f"domain karel\n{live}"


def test_a_draft_is_mended_with_one_change():
    draft = load_program(EXAMPLES / "karel" / "topoff-draft.arm")
    found = search(task_named("karel/topoff"), Budget(evaluations=3000), Improving(draft=draft))
    changed = [line[0] for line in diff(draft, found.program).splitlines()[3:] if line[0] != " "]
    assert found.solved
    assert changed == ["-", "+"]


def test_a_draft_that_works_is_left_alone():
    draft = load_program(EXAMPLES / "karel" / "maze.arm")
    found = search(
        task_named("karel/maze", size=8), Budget(evaluations=300), Improving(draft=draft)
    )
    assert str(found.program) == str(draft)


@pytest.mark.parametrize(
    "budget", [{}, {"seconds": 0}, {"seconds": np.nan}, {"seconds": 1, "evaluations": 1}]
)
def test_a_senseless_budget_is_refused(budget):
    with pytest.raises(InputError, match="budget"):
        Budget(**budget)


def test_the_command_prints_only_its_program(tmp_path):
    output = tmp_path / "maze.leaps"
    result = armlet_search("karel/maze", "--evaluations", 3000, "--format", "leaps", "-o", output)
    assert result.stdout == output.read_text() == str(load_program(output))
    assert "tried 3,000 programs" in result.stderr


def test_the_command_takes_a_python_reward():
    result = armlet_search("rewards:largest_on_pad", "--scene", "table.toml", "--evaluations", 9000)
    assert result.stdout == "pick(largest(blocks))\nplace(first(pads))\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["karel/dorkey"], 2, "did you mean 'karel/doorkey'"),
        (["karel/maze", "--method", "cme"], 2, "unknown method"),
        (["red-in-bin.arm"], 2, "--scene"),
        (["red-in-bin.arm", "--scene", "table.toml", "--format", "leaps"], 2, "only Karel"),
        (
            ["expect count(blocks) == 0", "--scene", "table.toml", "--evaluations", 50],
            1,
            "does not meet",
        ),
    ],
)
def test_the_command_says_what_went_wrong(words, status, message):
    result = armlet_search(*words)
    assert result.returncode == status
    assert message in result.stderr


def test_the_speed_benchmark_covers_every_task():
    figures = list(run_benchmark("karel-speed", Settings(quick=True)))
    assert len(figures) == 10
    assert all(figure.value > 0 for figure in figures)
