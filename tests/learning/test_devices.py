"""`--device`, on a stand-in for a GPU."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from commands import armlet_command

from armlet.weights import load_weights

TRAIN = ["train", "meta", "regression", "--steps", "3"]


def test_training_on_another_device_gives_the_cpus_weights(tmp_path):
    script, there = Path(__file__).with_name("stand_in_device.py"), tmp_path / "mock.safetensors"
    command = [sys.executable, script, *TRAIN, "--device", "mock", "-o", there]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert int(result.stderr.split()[-1]) > 1000  # operations on the device
    here = tmp_path / "cpu.safetensors"
    assert armlet_command([*TRAIN, "-o", str(here)]).status == 0
    for name, array in load_weights(here).arrays.items():
        np.testing.assert_allclose(load_weights(there).arrays[name], array, atol=1e-3)


def test_a_device_that_is_not_there_is_refused_before_any_work(tmp_path):
    for device in ("cuda:99", "gpu", "meta"):
        result = armlet_command([*TRAIN, "--device", device, "-o", str(tmp_path / "x.safetensors")])
        assert result.status == 2 and f"--device {device}" in result.stderr
    assert not list(tmp_path.iterdir())
