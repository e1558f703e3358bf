import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.dsl.source import ProgramError
from armlet.envs.domains import format_program, parse_program
from armlet.envs.karel.leaps import format_leaps
from armlet.envs.karel.state import load_state
from armlet.errors import InputError
from armlet.synthesis.search.grammars import usual_grammar

SCENE = {"grid": ["#..", ".1A"], "agent": [0, 1, 2]}


@given(st.integers(0, 2**32))
@settings(max_examples=50, derandomize=True, deadline=None)
def test_leaps_tokens_survive_a_round_trip(seed):
    grammar = usual_grammar("karel")
    text = format_leaps(grammar.program(grammar.sample(1, np.random.default_rng(seed))[0]))
    assert format_program(parse_program(text.replace(" ", "\n  "), "p.leaps")) == text


def test_both_spellings_give_one_tree():
    tokens = "DEF run m( WHILE c( not c( leftIsClear c) c) w( REPEAT R=2 r( move r) w) m)"
    text = "domain karel\nwhile not left_is_clear:\n    repeat 2:\n        move()\n"
    assert parse_program(tokens, "p.leaps").module == parse_program(text).module


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        ("", r"1:1: the program ends too early"),
        ("DEF run m( mvoe m)", r"1:12: unexpected 'mvoe'[\s\S]*did you mean 'move'"),
        ("DEF run m( REPEAT R=20 r( move r) m)", "from R=0 to R=19"),
        ("DEF run m( IF c( frontIsClear c) i( move w) m)", r"expected 'i\)'"),
        ("DEF run m( move m) move", "already ended"),
        ("DEF run m( " + "REPEAT R=1 r( " * 5000, "nested more than"),
    ],
    ids=range(6),
)
def test_mistakes_in_tokens_are_located(tokens, message):
    with pytest.raises(ProgramError, match=message):
        parse_program(tokens, "p.leaps")


@pytest.mark.parametrize(
    "text", ["n = 1", "repeat 20:\n    move()", "if left_is_clear or right_is_clear:\n    move()"]
)
def test_what_leaps_cannot_say_is_refused(text):
    with pytest.raises(ProgramError, match="cannot say"):
        format_leaps(parse_program(f"domain karel\n{text}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: a Karel scene is one JSON object"),
        ("[" * 100_000, "too deep"),
        (json.dumps(SCENE | {"gaol": [1, 1]}), "did you mean 'goal'"),
        (json.dumps(SCENE | {"agent": [0, 0, 1]}), "is a wall"),
        (json.dumps(SCENE | {"agent": [0, 3, 1]}), "outside the grid"),
        (json.dumps(SCENE | {"agent": [0, 1, 4]}), "the heading is"),
        (json.dumps(SCENE | {"agent": [0, 1.5, 1]}), r"agent\[1\]"),
        (json.dumps(SCENE | {"grid": ["...", ".."]}), "row 1 has 2 cells"),
        (json.dumps(SCENE | {"grid": ["..x"]}), "row 0 has 'x'"),
    ],
    ids=range(9),
)
def test_a_bad_scene_is_named_with_its_cause(tmp_path, text, message):
    (path := tmp_path / "scene.json").write_text(text)
    with pytest.raises(InputError, match=rf"scene\.json.*{message}"):
        load_state(path)
