import json
import subprocess
import sys
from pathlib import Path

import imageio.v3 as imageio

from armlet.envs.karel.state import State

EXAMPLES = Path(__file__).parents[2] / "examples" / "karel"


def run(*words):
    command = [sys.executable, "-m", "armlet", "run", *map(str, words)]
    return subprocess.run(command, cwd=EXAMPLES, capture_output=True, text=True)


def test_a_run_is_scored_drawn_filmed_and_recorded(tmp_path):
    outputs = ["--view", "--video", tmp_path / "run.gif", "--record", tmp_path, "--json"]
    result = run("maze.arm", "--scene", "maze.json", "--task", "karel/maze", *outputs)
    line = json.loads(result.stdout)
    assert (result.returncode, line["status"], line["return"]) == (0, "done", 1.0)
    assert "# > . . . . 1 . #     # + + + + + > . #" in result.stderr
    assert imageio.imread(tmp_path / "run.gif").shape[0] == line["n_actions"] + 1
    states = (tmp_path / "maze.jsonl").read_text().splitlines()
    assert State.from_json(json.loads(states[-1])).agent[:2] == (7, 6)


def test_a_broken_rule_fails_the_run_and_keeps_its_return():
    result = run("corners.leaps", "--scene", "maze.json", "--task", "karel/fourcorners", "--json")
    assert (result.returncode, json.loads(result.stdout)["return"]) == (1, -1.0)
    assert "corners.leaps:1:" in result.stderr


def test_a_task_alone_is_scored_on_random_starts():
    result = run("corners.leaps", "--task", "karel/fourcorners", "--size", 30)
    assert result.returncode == 0
    assert "mean return 1.0000" in result.stdout


def test_bad_input_exits_with_2():
    result = run("maze.arm", "--scene", "maze.json", "--task", "karel/maez")
    assert result.returncode == 2
    assert "did you mean 'karel/maze'" in result.stderr
