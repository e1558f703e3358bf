import json

import pytest
from demonstrator import Demonstrator, layout
from typer.testing import CliRunner

import armlet
from armlet.cli.app import app
from armlet.cli.commands import moves, synth  # noqa: F401 (they attach themselves)

ALL = "for block in blocks:\n    pick(block)\n    place(first(bins))\n"
ONLY_RED = ALL.replace("blocks:", "blocks where color == red:")
REDS = layout("red", "red", "red", "white bin")


def shown(text, scene):
    return Demonstrator(scene).follow(armlet.parse_program(text)).demo()


@pytest.mark.parametrize("meant", [ALL, ONLY_RED])
def test_the_demo_that_is_asked_for_settles_the_question(meant):
    demos = [shown(meant, REDS)]
    question = armlet.synthesize(demos).question()
    assert question.sentence.startswith("All blocks, or only the ")
    assert str(armlet.synthesize([*demos, shown(meant, question.scene)]).program) == meant


def test_six_varied_demos_leave_nothing_to_ask():
    colors = ["red", "green", "blue", "yellow", "orange", "purple"] * 2
    demos = [shown(ALL, layout(*colors[n : n + 3], f"{colors[2 * n]} bin")) for n in range(6)]
    assert armlet.synthesize(demos).question() is None


def test_another_seed_asks_for_another_scene():
    found = armlet.synthesize([shown(ALL, REDS)])
    assert found.question(0) == found.question(0) != found.question(1)


def call(*words):
    result = CliRunner().invoke(app, [*map(str, words)])
    assert result.exit_code == 0, result.output
    return result


def test_synth_says_the_question_and_writes_a_scene_that_the_arm_can_do(tmp_path):
    armlet.write_demo(shown(ALL, REDS), tmp_path / "d.csv")
    result = call("synth", tmp_path / "d.csv", "-o", tmp_path / "p.arm", "--json")
    record = json.loads(result.stdout)
    assert f"ambiguous: {record['question']}" in result.stderr
    assert record["scene"] == str(tmp_path / "p.ask.toml")
    assert armlet.run_scene(armlet.parse_program(ONLY_RED), record["scene"]).status == "done"


def test_moves_lists_and_draws_what_was_found(tmp_path):
    scene = layout("red", "green/blue", "white bin")
    armlet.write_demo(
        Demonstrator(scene).move(0, -1).move(2, -1).move(0, 3).demo(), tmp_path / "d.csv"
    )
    listing = call("moves", tmp_path / "d.csv", "--plot", tmp_path / "d.svg").stdout.splitlines()
    assert listing[2].endswith("puts red block o0 into white bin o3")
    assert listing[3].endswith("puts red block o0 onto the table; that was taken for a slip")
    assert "Heights of the blocks" in (tmp_path / "d.svg").read_text()
    found = json.loads(call("moves", tmp_path / "d.csv", "--json").stdout)["moves"]
    assert [(move["object"], move["target"]) for move in found] == [("o2", None), ("o0", "o3")]
