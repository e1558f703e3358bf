import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from faults import BINNING, EXAMPLES, aside, binning_scene
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import Arm, Camera, InputError, Shove, diagnose_record, read_record, replay, write_scene
from armlet.benchmarks._faults import write_noisy
from armlet.executors.recording import recorded_runs
from armlet.executors.tabletop import jobs_for

SAMPLE = Path(__file__).parent / "version-1.record"
ROUGH = replace(
    binning_scene(),
    arm=Arm(delay=1, gain=0.9, offset=(0.001, 0.0, 0.0)),
    camera=Camera(noise=0.003, missing=0.1),
    shoves=(Shove(1.0, "b", (0.0, 0.5, 0.0)),),
)


def record(folder, scene=ROUGH, **options):
    (run,) = recorded_runs(jobs_for(BINNING, [scene], seed=3, **options), folder)
    return run, folder / "scene.record"


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    return record(tmp_path_factory.mktemp("records"))


def armlet(folder, words):
    command = [sys.executable, "-m", "armlet", *words.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_record_holds_the_whole_run(rough):
    run, path = rough
    opened = read_record(path)
    assert opened.is_whole and opened.job.scene == ROUGH and str(opened.job.program) == str(BINNING)
    assert opened.run.summary() == run.summary()
    assert opened.run.frames().frames.tobytes() == run.frames().frames.tobytes()
    assert [vars(x) for x in opened.run.looks] == [vars(x) for x in run.looks]
    for read, made in zip(opened.run.calls, run.calls, strict=True):
        assert np.array_equal(read.state, made.state)
        assert vars(read) | {"state": 0} == vars(made) | {"state": 0}
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    conditions = [line["conditions"] for line in lines if line.get("conditions")]
    assert len(conditions) == len(run.calls)


def test_replay_is_exact_from_every_call(rough):
    run, path = rough
    opened = read_record(path)
    for call in range(len(run.calls)):
        again = replay(opened, call)
        assert again.parted_at is None and not again.by_actions
        assert again.run.frames().frames.tobytes() == run.frames().frames.tobytes()


def test_replay_with_another_module_parts_where_that_first_acts(rough):
    run, path = rough
    last = max(n for n, call in enumerate(run.calls) if call.module == "pick")
    again = replay(read_record(path, ["pick=scripted"]), last)
    assert again.parted_at == pytest.approx((run.calls[last].step + 2) * 0.05, abs=0.051)


def test_weights_travel_in_the_record(tmp_path):
    weights = write_noisy("pick", 0.5, np.random.default_rng(0), tmp_path / "noisy.safetensors")
    run, path = record(tmp_path, binning_scene(), use={"pick": weights})
    weights.unlink()
    assert run.failure and replay(read_record(path)).parted_at is None
    assert diagnose_record(read_record(path)).cause.name == "pick"


def test_a_users_arm_travels_in_the_record(tmp_path):
    mine = shutil.copytree(EXAMPLES.parent / "envs" / "tabletop" / "robots", tmp_path / "mine")
    run, path = record(tmp_path, replace(binning_scene(), robot=str(mine / "ur5e.toml")))
    shutil.rmtree(mine)
    assert str(tmp_path) not in path.read_text()
    again = replay(read_record(path), 3)
    assert again.parted_at is None and again.run.status == run.status == "done"


def test_a_python_module_is_named_and_never_imported(tmp_path):
    _, path = record(tmp_path, binning_scene(), use={"pick": aside})
    (tmp_path / "faults.py").write_text("raise SystemExit('imported')")
    repeated = armlet(tmp_path, "replay scene.record --from 2")
    assert repeated.returncode == 0 and "recorded actions gave the recorded run" in repeated.stdout
    found = armlet(tmp_path, "diagnose scene.record --json")
    assert json.loads(found.stdout)["cause"].items() >= {"name": "pick", "line": 2}.items()
    _, path = record(tmp_path, binning_scene(), use={"pick": aside, "place": lambda x: aside(x)})
    with pytest.raises(InputError, match=r"place was Python code .* --use place="):
        diagnose_record(read_record(path))


def test_a_killed_run_leaves_a_record_that_opens_and_goes_on(tmp_path):
    BINNING.save(tmp_path / "bin.arm")
    write_scene(binning_scene(), tmp_path / "s.toml")
    (tmp_path / "hangs.py").write_text(
        "import pathlib, time\ndef place(seen):\n"
        "    pathlib.Path('hung').touch()\n    time.sleep(99)\n"
    )
    words = "-m armlet run bin.arm --scene s.toml --use place=hangs:place --record out"
    with subprocess.Popen([sys.executable, *words.split()], cwd=tmp_path) as process:
        while not (tmp_path / "hung").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    opened = read_record(tmp_path / "out" / "s.record", ["place=scripted"])
    assert not opened.is_whole and opened.run.status == "failed"
    assert (opened.run.calls[-1].module, opened.run.calls[-1].ending) == ("place", "unfinished")
    assert replay(opened, len(opened.run.calls) - 1).run.status == "done"
    listed = armlet(tmp_path, "replay out/s.record --list")
    assert listed.stdout.splitlines()[-1].split()[-2:] == ["place", "a"]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(0, 1, exclude_max=True))
def test_a_record_cut_anywhere_after_its_first_line_is_never_taken_for_whole(rough, share):
    run, path = rough
    head, rest = path.read_bytes().split(b"\n", 1)
    cut = path.with_name("cut.record")
    cut.write_bytes(head + b"\n" + rest[: int(share * (len(rest) - 1))])
    opened = read_record(cut)
    assert not opened.is_whole and opened.run.status == "failed"
    found = diagnose_record(opened)
    assert found.run.summary() == run.summary() and "cut off" in found.notes[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: ["time,object"], "not a run record"),
        (lambda lines: [], "not a run record"),
        (lambda lines: [lines[0][:5000]], r":1: this line is damaged"),
        (lambda x: [x[0].replace('"version":1', '"version":2', 1)], "reads version 1 of records"),
        (lambda x: [*x[:3], *x[5:]], r":5: this line is damaged: lines are missing"),
        (lambda x: [x[0], x[1].replace('"frames":"e', '"frames":"A'), *x[2:]], ":2: .* damaged"),
        (lambda x: [*x[:2], x[2].replace('"block":0', '"block":9'), *x[3:]], ":3: .* does not fit"),
        (lambda x: [*x, x[-1]], "after the end"),
    ],
)
def test_a_damaged_record_is_refused(rough, tmp_path, spoil, message):
    path = tmp_path / "bad.record"
    path.write_text("\n".join(spoil(rough[1].read_text().splitlines())) + "\n")
    with pytest.raises(InputError, match=message):
        read_record(path)


def test_a_record_of_version_1_opens():
    opened = read_record(SAMPLE)
    assert opened.is_whole and opened.run.status == "done"
    assert [call.module for call in opened.run.calls] == ["to-pick", "pick"]
    again = replay(opened, 1).run
    assert again.positions["a"] == pytest.approx(opened.run.positions["a"], abs=1e-3)
