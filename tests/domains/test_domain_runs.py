"""Running and diagnosing in a user's domain, and diagnosing Karel."""

import json
from dataclasses import dataclass

import pytest

from armlet import Domain, load_program, parse_program
from armlet.diagnosis.domains import diagnose_in_domain

SCENE = '{"floor": 1, "calls": [true, false, true, true]}'


@pytest.fixture
def lift(cli, worlds, tmp_path):
    (tmp_path / "a.json").write_text(SCENE)
    (tmp_path / "b.json").write_text('{"floor": 3, "calls": [false, true, true, false, true]}')
    return lambda *arguments: cli(*arguments, "--use", worlds / "lift.py")


def test_runs_are_recorded_as_demos_that_give_the_program_back(lift, worlds, tmp_path):
    scenes = "--scene", "a.json", "--scene", "b.json"
    status, out, _ = lift("run", worlds / "lift.arm", *scenes, "--record", "shown", "--json")
    assert (status, [json.loads(x)["n_actions"] for x in out.splitlines()]) == (0, [8, 9])
    assert lift("synth", "shown/a.jsonl", "shown/b.jsonl", "-o", "again.arm")[0] == 0
    status, out, _ = lift("run", "again.arm", "--task", "serve", "--size", 20)
    assert (status, "solved 100" in out) == (0, True)


def test_a_refused_action_fails_the_run_at_its_line(lift, tmp_path):
    (tmp_path / "p.arm").write_text("domain lift\ndown()\ndown()\n")
    status, out, err = lift("run", "p.arm", "--scene", "a.json", "--json")
    assert (status, json.loads(out)["status"]) == (1, "failed")
    assert "p.arm:3:1: down() cannot run here: it requires" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.json: the file is empty"),
        (SCENE[:-1], "a.json:1:48: Expecting"),
        ('{"floor": 1}', "calls: Field required"),
        ('{"floor": 1, "calls": [], "cals": []}', "cals: Unexpected"),
        ("[" * 100_000, "a.json: RecursionError"),
    ],
    ids=range(5),
)
def test_a_bad_scene_is_bad_input(text, message, lift, worlds, tmp_path):
    (tmp_path / "a.json").write_text(text)
    status, _, err = lift("run", worlds / "lift.arm", "--scene", "a.json")
    assert (status, message in err) == (2, True), err


@dataclass
class Tank:
    level: int
    room: int = 3


def tank(flaw):
    domain = Domain("tank", steps=50)
    domain.task(name="fill")(lambda world: world.level == 3)

    @domain.action(ensures=lambda world: world.level > 0)
    def pour(world: Tank) -> None:
        world.level += 1 / 0 if flaw == "raises" else flaw != "misses"

    @domain.perception
    def level(world: Tank) -> int:
        seen = world.level
        world.level += flaw == "meddles"
        return None if flaw == "mistyped" else seen

    @domain.perception(fixed=True)
    def room(world: Tank) -> int:
        return world.room - world.level * (flaw == "drifts")

    return domain


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        (None, ("none", None, None)),
        ("raises", ("skill", "pour", 3)),
        ("misses", ("skill", "pour", 3)),
        ("mistyped", ("perception", "level", 2)),
        ("meddles", ("perception", "level", 2)),
        ("drifts", ("perception", "room", 2)),
    ],
)
def test_the_word_at_fault_is_named(flaw, cause):
    program = parse_program("domain tank\nwhile level < room:\n    pour()\n", use=tank(flaw))
    (found,) = diagnose_in_domain(program, [Tank(0)], task="fill")
    assert (found.cause.kind, found.cause.name, found.cause.line) == cause


def test_a_wrong_line_is_found_from_the_task_or_from_demos(lift, worlds, tmp_path):
    lift("run", worlds / "lift.arm", "--scene", "a.json", "--scene", "b.json", "--record", ".")
    text = (worlds / "lift.arm").read_text().replace("\nopen_doors()", "\nup()")
    wrong = parse_program(text, use=worlds / "lift.py")
    for intent in ({"task": "serve"}, {"demos": ["a.jsonl", "b.jsonl"]}):
        (found,) = diagnose_in_domain(wrong, ["a.json"], **intent)
        assert (found.cause.kind, found.cause.line) == ("program", 4)
    (found,) = diagnose_in_domain(wrong, ["a.json"])
    assert found.cause.kind == "none"


def test_karel(worlds):
    maze = worlds.parent / "karel" / "maze.json"
    right = load_program(maze.with_suffix(".arm"))
    endless = parse_program("domain karel\nturn_left()\nwhile true:\n    turn_left()\n")
    (found,) = diagnose_in_domain(endless, [maze])
    assert (found.cause.kind, found.cause.line) == ("program", 3)
    (found,) = diagnose_in_domain(right, [maze], task="karel/maze")
    assert found.cause.kind == "none"
