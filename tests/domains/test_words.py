"""Defining words and domains, and finding them by `--use` and by entry points."""

import os
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum

import pytest
from yard import Crate, Yard, yard

from armlet import Domain, InputError, Words, load_program, parse_program, run_domain

SORT = """domain yard
for crate in crates by weight descending:
    load(crate, first(trucks where cargo == crate.cargo))
"""


def test_types_come_from_the_annotations():
    assert all(run.solved for run in run_domain(parse_program(SORT, use=yard), 5, task="sort"))
    for line, message in [
        ("load(first(trucks), first(trucks))", "load needs a crate, not a truck"),
        ("expect first(crates).cargo == 1", "a cargo never equals a number"),
        ("expect first(crates).cargo == fod", "did you mean 'food'"),
    ]:
        with pytest.raises(InputError, match=message):
            parse_program(f"domain yard\n{line}\n", use=yard)


def test_words_extend_a_domain():
    more = Words("yard")

    @more.perception
    def heavier(world: Yard, crate: Crate, limit: int) -> bool:
        assert type(limit) is int
        return crate.weight > limit

    text = "domain yard\nfor c in crates where heavier(1):\n    load(c, first(trucks))\n"
    for run in run_domain(parse_program(text, use=[yard, more]), 5):
        assert all((x.place != "yard") == (x.weight > 1) for x in run.final.crates)
    with pytest.raises(InputError, match="unknown name 'heavier'"):
        parse_program(text, use=yard)


class Clash(Enum):
    WHILE = 1


def untyped(world, x): ...
def no_result(world): ...
def no_world(): ...
def text(world) -> str: ...
def maybe(world) -> Crate | None: ...
def numbers(world) -> list[int]: ...
def count(world) -> int: ...
def many(world, *xs: int) -> int: ...
def listed(world, xs: list[Crate]) -> int: ...
def clash(world) -> Clash: ...
def unknown(world) -> "Missing": ...  # noqa: F821


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (untyped, "'x' has no type"),
        (no_result, "its result has no type"),
        (no_world, "first parameter must be the world"),
        (text, "has the type str"),
        (maybe, "needs one of"),
        (numbers, "needs one of"),
        (count, "own use for 'count'"),
        (many, "fixed number"),
        (listed, "cannot take a list"),
        (clash, "own use for 'while'"),
        (unknown, "cannot read the type"),
    ],
)
def test_a_bad_word_is_refused_at_its_line(function, message):
    with pytest.raises(InputError, match=rf"test_words.py:\d+: {function.__name__}: .*{message}"):
        Words("any_name").perception(function)


def test_an_action_may_give_a_new_world():
    @dataclass(frozen=True)
    class Dial:
        value: float

    dial = Domain("dial")

    @dial.action
    def turn(world: Dial, by_: float) -> Dial:
        return Dial(world.value + by_)

    program = parse_program("domain dial\nrepeat 3:\n    turn(0.5)\n", use=dial)
    (run,) = run_domain(program, [Dial(1)])
    assert (run.final, run.actions) == (Dial(2.5), ("turn(0.5)",) * 3)


def test_a_program_file_never_causes_an_import(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "nearby.py").write_text("open('imported', 'w').close()\n")
    (tmp_path / "p.arm").write_text("domain nearby\npass\n")
    with pytest.raises(InputError, match=r"(?s)p.arm:1:8: unknown domain 'nearby'.*--use"):
        load_program("p.arm")
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("raises", "x = 1\n1 / 0\n", r"ZeroDivisionError.*raises.py:2"),
        ("unclosed", "def f(:\n", r"SyntaxError.*unclosed.py"),
        ("wordless", "x = 1\n", "holds no armlet.Domain"),
        ("json", "x = 1\n", "holds no armlet.Domain"),
        ("twin_lift", "import armlet\nd = armlet.Domain('lift')\n", "two domains are called"),
    ],
)
def test_a_bad_file_of_words_is_bad_input(name, source, message, tmp_path, worlds):
    (file := tmp_path / f"{name}.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_program(worlds / "lift.arm", [worlds / "lift.py", file])


def test_an_installed_package_gives_its_domain_and_only_when_asked(tmp_path, worlds):
    (tmp_path / "hoist.py").write_text((worlds / "lift.py").read_text())
    (info := tmp_path / "hoist-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: hoist\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[armlet.domains]\nlift = hoist:lift\ncrane = gone\n")
    (tmp_path / "crane.arm").write_text("domain crane\npass\n")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "armlet", "check", worlds / "lift.arm", tmp_path / "crane.arm"],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert "lift.arm: no mistakes found" in result.stdout
    assert (result.returncode, "hoist offers words for crane, but" in result.stderr) == (2, True)
