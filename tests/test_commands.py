"""The commands of the main job, as a user calls them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
DEMOS = " ".join(f"demos/pad_else_bin_{number}.csv" for number in range(1, 5))


@pytest.fixture
def armlet(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)

    def call(words, **variables):
        command = [sys.executable, "-m", "armlet", *words.split()]
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return call


def test_synth_writes_a_program_that_runs_on_a_larger_scene(armlet, tmp_path):
    synth = armlet(f"synth {DEMOS} -o found.arm --json")
    assert (synth.returncode, json.loads(synth.stdout)["set_aside"]) == (0, [])
    written = (tmp_path / "found.arm").read_text()
    assert (tmp_path / "programs/pad_else_bin.arm").read_text().endswith(written)
    run = armlet("run found.arm --scene scenes/seven_blocks.toml --json")
    assert (run.returncode, json.loads(run.stdout)["status"]) == (0, "done")
    again = armlet(f"synth {DEMOS}", PYTHONHASHSEED="1", NUMBA_DEBUG_CACHE="1")
    assert again.stdout.endswith(written)
    assert "data loaded" in again.stdout
    assert "data saved" not in again.stdout


def test_when_nothing_fits_no_program_is_written(armlet, tmp_path):
    rows = (tmp_path / "demos/pad_else_bin_1.csv").read_text().splitlines(keepends=True)
    (tmp_path / "short.csv").write_text("".join(rows[: len(rows) // 30]))
    (tmp_path / "kept.arm").write_text("# mine\n")
    result = armlet("synth demos/pad_else_bin_1.csv short.csv -o kept.arm")
    assert result.returncode == 1
    assert "short.csv: the demo ends after move 0, but line" in result.stderr
    assert (tmp_path / "kept.arm").read_text() == "# mine\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("synth missing.csv -o p.arm", "missing.csv: cannot read it"),
        ("synth demos -o p.arm", "demos: this folder has no"),
        ("synth scenes/six_sizes.toml -o p.arm", "six_sizes.toml: no header found"),
        (f"synth -o {DEMOS}", "-o names the program to write"),
        (f"synth {DEMOS} -o scenes/six_sizes.toml/p.arm", "p.arm: cannot write it"),
        ("check programs/tower_by_size.arm scenes/six_sizes.toml", "six_sizes.toml:1:9"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(armlet, words, said):
    result = armlet(words)
    assert result.returncode == 2
    assert said in result.stderr
    assert "Traceback" not in result.stderr


def test_fmt_rewrites_only_when_asked(armlet, tmp_path):
    messy = tmp_path / "messy.arm"
    messy.write_text("pick( first(blocks) )#go\nplace(table)")
    assert armlet("fmt --check messy.arm").returncode == 1
    assert armlet("fmt messy.arm").returncode == 0
    assert messy.read_text() == "pick(first(blocks))  #go\nplace(table)\n"
    assert armlet("fmt --check messy.arm programs/dig_out_red.arm").returncode == 0


@pytest.mark.parametrize(
    "words", ["--help", "check programs/dig_out_red.arm", "fmt programs/dig_out_red.arm"]
)
def test_light_commands_load_no_heavy_library(armlet, words):
    result = armlet(words, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "mujoco"}


@pytest.mark.parametrize(
    ("program", "scene"), [("tower_by_size", "six_sizes"), ("dig_out_red", "buried_red")]
)
def test_the_examples_meet_their_expectations(armlet, program, scene):
    result = armlet(f"run programs/{program}.arm --scene scenes/{scene}.toml")
    assert (result.returncode, "done in" in result.stdout) == (0, True)
