import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from armlet.errors import InputError, JobError
from armlet.weights import Weights, load_weights, save_weights

WEIGHTS = Weights(
    kind="skill", arrays={"w": np.ones((2, 3))}, config={"sizes": (2, 3)}, command="train", seed=7
)
METADATA = {"format_version": "1", "kind": "skill", "config": "{}", "command": "", "seed": "0"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "w.safetensors"


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    arrays.arrays(np.float32, arrays.array_shapes(min_dims=0), elements=st.integers(-9, 9)),
    st.text(),
)
def test_what_is_saved_comes_back(tmp_path_factory, array, command):
    path = tmp_path_factory.mktemp("weights") / "w.safetensors"
    save_weights(path, replace(WEIGHTS, arrays={"transposed": array.T}, command=command))
    loaded = load_weights(path, "skill")
    np.testing.assert_array_equal(loaded.arrays["transposed"], array.T, strict=True)
    assert (loaded.command, loaded.seed) == (command, 7)


def test_another_process_writes_the_same_bytes_without_torch(path, tmp_path):
    save_weights(path, WEIGHTS)
    script = (
        "import sys; from armlet.weights import *;"
        "save_weights(sys.argv[2], load_weights(sys.argv[1])); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, path, tmp_path / "copy"], check=True)
    assert (tmp_path / "copy").read_bytes() == path.read_bytes()


def test_a_file_cut_anywhere_is_refused(path):
    save_weights(path, WEIGHTS)
    data = path.read_bytes()
    for length in range(0, len(data), 7):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match="cut short"):
            load_weights(path)


@pytest.mark.parametrize(
    ("value", "metadata", "message"),
    [
        (1.0, None, "not written by armlet"),
        (1.0, METADATA | {"format_version": "2"}, "format 2"),
        (1.0, METADATA | {"kind": "vae"}, "expected 'skill' weights, but these are 'vae'"),
        (1.0, METADATA | {"config": "[" * 10_000}, "damaged"),
        (1.0, METADATA | {"seed": "x"}, "damaged"),
        (np.nan, METADATA, "'w' holds NaN"),
    ],
)
def test_a_wrong_file_is_refused_by_name(path, value, metadata, message):
    safetensors.numpy.save_file({"w": np.full(2, value)}, path, metadata)
    with pytest.raises(InputError, match=f"w.safetensors: .*{message}"):
        load_weights(path, "skill")


def test_folders_pickles_and_bfloat16_are_refused(tmp_path):
    torch.save({"w": torch.ones(2)}, tmp_path / "pickle")
    safetensors.torch.save_file({"w": torch.ones(2).bfloat16()}, tmp_path / "bfloat16")
    for name in (".", "absent", "pickle", "bfloat16"):
        with pytest.raises(InputError):
            load_weights(tmp_path / name)


def test_non_finite_weights_do_not_replace_good_ones(path):
    save_weights(path, WEIGHTS)
    with pytest.raises(JobError):
        save_weights(path, replace(WEIGHTS, arrays={"w": np.array([np.inf])}))
    assert load_weights(path).arrays["w"].shape == (2, 3)


def test_the_config_comes_back_as_its_dataclass(path):
    @dataclass
    class Config:
        sizes: tuple[int, ...]

    save_weights(path, WEIGHTS)
    assert load_weights(path).config_as(Config) == Config((2, 3))
    with pytest.raises(InputError, match="sizes"):
        replace(WEIGHTS, config={"sizes": "wide"}).config_as(Config)
