from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from armlet.benchmarks import Settings, run_benchmark
from armlet.benchmarks.goals import CASES
from armlet.envs.domains import parse_program
from armlet.envs.tabletop.goals import Goal
from armlet.envs.tabletop.scene_file import read_scene
from armlet.envs.tabletop.twin import Twin
from armlet.errors import InputError
from armlet.synthesis.search.drafts import Improving
from armlet.synthesis.search.loop import Budget, search
from armlet.synthesis.search.tabletop import TabletopTask
from armlet.synthesis.search.task import batch_of, play_all

TABLE = read_scene(Path(__file__).parents[2] / "examples" / "goals" / "table.toml")
RED_IN_BIN = "expect all(blocks where color == red, inside(bins))"


def goal(text):
    return Goal(parse_program(text))


def move(selection, target="first(bins)"):
    return f"for block in {selection}:\n    pick(block)\n    place({target})\n"


@pytest.mark.parametrize(
    ("text", "violations"),
    [
        (RED_IN_BIN, 2),
        ("expect all(blocks, on(table))", 0),
        ("expect all(blocks, on(pads)) and not any(blocks where color == blue)", 5),
        ("expect count(blocks where inside(bins)) >= 3", 4),
        ("expect first(blocks where color == pink).clear", 1),
    ],
)
def test_a_goal_counts_what_is_wrong(text, violations):
    assert goal(text)(Twin(TABLE)) == 1 - violations


def test_returns_rank_programs_as_a_person_would():
    task = TabletopTask(goal(RED_IN_BIN), [TABLE])
    texts = [
        move("blocks where color == red"),
        move("blocks where color == red", "table") + move("blocks where color == red"),
        move("blocks"),
        "pass",
        "pick(first(blocks where color == pink))",
    ]
    batch = batch_of(task, [parse_program(text) for text in texts])
    scores = play_all(task.arena(np.random.default_rng(0)), batch).mean(axis=1)
    assert scores[0] == pytest.approx(1, abs=1e-6)
    assert (np.diff(scores) < 0).all()


@pytest.mark.parametrize("name", ["red-in-bin", "sort-by-color", "tower-by-size"])
def test_a_found_program_solves_larger_scenes_and_moves_nothing_else(name):
    case, rng = CASES[name], np.random.default_rng(1)
    task = TabletopTask(goal(case.goal), [case.scene(3, rng)])
    program = search(task, Budget(evaluations=30_000)).program
    for _ in range(10):
        twin = Twin(scene := case.scene(7, rng))
        picked = [step.target for step in twin.run(program) if step.action == "pick"]
        assert task.reward(twin) == 1
        assert all(case.may_move(scene.objects[block]) for block in picked)


def test_a_goal_may_name_objects_and_colors_of_its_own():
    objects = [replace(o, color="teal") if o.color == "blue" else o for o in TABLE.objects]
    text = 'expect all(blocks where color == "teal", above("pad0"))'
    task = TabletopTask(goal(text), [replace(TABLE, objects=tuple(objects))])
    found = search(task, Budget(evaluations=30_000))
    task.check(found.program)
    assert 'color == "teal"' in str(found.program)


def test_a_draft_keeps_its_names_and_comments():
    text = (
        "# Tidy up.\nbox = first(bins)\n\nfor b in blocks:\n    pick(b)  # gently\n    place(box)\n"
    )
    draft = parse_program(text)
    task = TabletopTask(goal(RED_IN_BIN), [TABLE], draft=draft)
    found = search(task, Budget(evaluations=5000), Improving(draft=draft))
    assert str(found.program) == text.replace("blocks", "blocks where color == red")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: goal("x = 1"), "a goal is a tabletop program like"),
        (lambda: goal("pick(first(blocks))\nexpect holding"), "may not act"),
        (lambda: TabletopTask(goal('expect "blok0".clear'), [TABLE]), "did you mean 'block0'"),
        (lambda: search(TabletopTask(lambda _: 3, [TABLE]), Budget(evaluations=1)), "gave 3"),
    ],
)
def test_a_bad_goal_or_reward_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_found_program_works_in_physics():
    figures = {x.name: x.value for x in run_benchmark("goals", Settings(quick=True))}
    assert figures["red-in-bin/solved"] == 1
