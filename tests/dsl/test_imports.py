"""Programs that import procedures from other files."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from armlet import InputError, JobError, SceneSampler, Twin, format_program, load_program
from armlet.envs.domains import program_from_files

MOVES = (
    "def grab(block):\n    pick(block)\n\ndef move(block, to):\n    grab(block)\n    place(to)\n"
)
SCENE = SceneSampler(blocks=2, bins=1)(np.random.default_rng(0))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(main, **others):
    for name, text in {"main": main, **others}.items():
        path = Path(name.replace("__", "/") + ".arm")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return load_program("main.arm")


def steps(program):
    return [(step.action, step.target, step.span.line) for step in Twin(SCENE).run(program)]


def test_each_file_has_its_own_names_and_only_procedures_are_imported():
    program = load(
        "from lib.tidy import tidy\n\ndef move():\n    tidy()\n\ngrab = 1\nmove()\n",
        lib__tidy='from "../moves.arm" import move\n\ndef tidy():\n'
        "    move(first(blocks), first(bins))\n\npick(last(blocks))\n",
        moves=MOVES,
    )
    assert steps(program) == [("pick", 0, 4), ("place", 2, 4)]
    assert list(program.files) == ["main.arm", "lib/tidy.arm", "moves.arm"]
    assert steps(pickle.loads(pickle.dumps(program))) == steps(program)


def test_a_program_is_rebuilt_from_its_files_with_no_disk():
    program = load("from moves import move\nmove(last(blocks), table)\n", moves=MOVES)
    Path("moves.arm").write_text("broken(")
    assert steps(program_from_files(program.files)) == steps(program)
    assert steps(program.edited(program.module)) == [("pick", 1, 2), ("place", -1, 2)]
    with pytest.raises(InputError, match="not among the program's files"):
        program_from_files({"main.arm": str(program)})


def test_a_file_reached_twice_is_read_once():
    names = [f"f{n}" for n in range(40)]
    files = {
        name: f"from {after} import a{after}\nfrom {after} import b{after}\n"
        f"def a{name}(): pass\ndef b{name}(): pass\n"
        for name, after in zip(names, [*names[1:], "end"], strict=True)
    }
    program = load("from f0 import af0\n", **files, end="def aend(): pass\ndef bend(): pass\n")
    assert len(program.files) == 42


@pytest.mark.parametrize(
    ("main", "lib", "start", "words"),
    [
        ("from nope import f", "", "main.arm:1:6", "nope.arm: cannot read it"),
        ("from lib import mvoe", MOVES, "main.arm:1:17", "did you mean 'move'"),
        ("from lib import f", "def f(:\n", "lib.arm:1:6", "reached from main.arm:1:6"),
        ("from lib import f", "def f():\n  pik(1)", "lib.arm:2:3", "reached from main.arm:1:17"),
        ("from lib import move\nmove(1, 2)", MOVES, "lib.arm:2:10", "reached from main.arm:2:1"),
        ("from lib import f\nf()", "def f(): place(table)", "lib.arm:1:10", "nothing is in hand"),
        ("from lib import f\nx = 1\nf()", "def f(): y = x", "lib.arm:1:14", "unknown name 'x'"),
        ("from lib import f", "from main import g", "lib.arm:1:6", "main.arm imports lib.arm imp"),
        ("from main import f", "", "main.arm:1:6", "circle"),
        ("from lib import f", "domain karel\ndef f(): move()", "main.arm:1:6", "is for karel"),
        ("from lib import move\ndef move(): pass", MOVES, "main.arm:2:5", "already has a meaning"),
        ('from "lib.txt" import f', "", "main.arm:1:6", "only .arm files"),
        ("pass\nfrom lib import move", MOVES, "main.arm:2:1", "top of the file"),
        ("import lib", MOVES, "main.arm:1:8", "from moves import"),
        ("from lib import *", MOVES, "main.arm:1:17", "name each procedure"),
        ("from lib use move", MOVES, "main.arm:1:10", "expected 'import'"),
    ],
)
def test_a_mistake_is_located_in_its_own_file(main, lib, start, words):
    with pytest.raises(InputError) as caught:
        load(main, lib=lib)
    assert str(caught.value).startswith(f"{start}: ") and words in str(caught.value)


def test_a_run_that_fails_in_an_imported_file_names_both_places():
    lib = 'def f():\n    pick(first(blocks where size > 1))\ndef g():\n    pick("gone")\n'
    with pytest.raises(JobError, match=r"(?s)^lib.arm:2:10: .*reached from main.arm:3:1$"):
        steps(load("from lib import f\n\nf()\n", lib=lib))
    with pytest.raises(InputError, match=r"(?s)^lib.arm:4:10: .*reached from main.arm:2:1$"):
        steps(load("from lib import g\ng()\n", lib=lib))


def test_imports_are_formatted_and_their_words_stay_free():
    text = "from   lib  import move,grab # mine\nfrom=1\nimport=from\n"
    tidy = "from lib import move, grab  # mine\nfrom = 1\nimport = from\n"
    assert format_program(load(text, lib=MOVES)) == tidy
