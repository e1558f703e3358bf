import json
import re

import h5py
import numpy as np
import pytest
from demonstrator import Demonstrator, layout

import armlet
from armlet.benchmarks import Settings, run_benchmark

MAPPING = """
[objects.cubeA]
kind = "block"
color = "red"
size = 0.04
position = "obs/object[0:3]"

[objects.cubeB]
kind = "block"
color = "green"
size = 0.05
position = "obs/object[7:10]"
"""


@pytest.fixture
def dataset(tmp_path):
    """Laid out as robomimic's Stack task is, on a table 0.8 m high. The last one is cut short."""
    demo = Demonstrator(layout("red", "green:0.05"), period=0.1).move(0, 1).demo(missing=0)
    a, b = (track.positions + np.array([-0.4, 0, 0.8]) for track in demo.tracks)
    columns = np.hstack([a, np.zeros((len(a), 4)), b])
    with h5py.File(tmp_path / "stack.hdf5", "w") as file:
        for number in (0, 1, 2, 3, 10):
            end = a[:, 2].argmax() if number == 10 else None
            file[f"data/demo_{number}/obs/object"] = columns[:end]
        file["data"].attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 10}})
        file["data/demo_0/obs/elsewhere"] = h5py.ExternalLink("other.hdf5", "/positions")
    (tmp_path / "map.toml").write_text(MAPPING)
    return tmp_path / "stack.hdf5", tmp_path / "map.toml"


def test_a_robomimic_file_gives_a_program_and_names_the_episode_that_is_cut_short(dataset):
    found = armlet.synthesize(dataset[0], mapping=dataset[1])
    assert [
        (x.action, x.target) for x in armlet.Twin(layout("green:0.05", "red")).run(found.program)
    ] == [("pick", 1), ("place", 0)]
    (mismatch,) = found.set_aside
    assert mismatch.demo == f"{dataset[0]}#demo_10"
    assert mismatch.description.startswith("cubeA rests on nothing when last seen")


def test_without_a_mapping_the_columns_are_listed(dataset):
    with pytest.raises(armlet.InputError, match=re.escape("holds: obs/object[0:10]")):
        armlet.synthesize(dataset[0])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[7:10]", "[8:11]", "obs/object has only 10 columns"),
        ("[7:10]", "[7:9]", "objects.cubeB.position: expected three columns"),
        ("[7:10]", "", "obs/object has 10 columns; choose three"),
        ("object[7:10]", "elsewhere", "there is no array 'obs/elsewhere' in this file"),
        ("size = 0.05", "sise = 0.05", "objects.cubeB.sise: unknown key; did you mean 'size'"),
        ("size = 0.05", "", "objects.cubeB: the key 'size' is missing"),
        ("size = 0.05", "size = 0.05\nscale = 1000", "is far off the table"),
        ("[objects.cubeA]", "version = 2\n[objects.cubeA]", "map.toml: version: "),
    ],
)
def test_a_wrong_mapping_is_refused_with_the_cause(dataset, old, new, said):
    dataset[1].write_text(MAPPING.replace(old, new))
    with pytest.raises(armlet.InputError, match=re.escape(said)):
        armlet.synthesize(dataset[0], mapping=dataset[1])


def test_a_damaged_file_is_refused(dataset):
    dataset[0].write_bytes(dataset[0].read_bytes()[:3000])
    with pytest.raises(armlet.InputError, match=r"stack\.hdf5: cannot read it as HDF5"):
        armlet.synthesize(dataset[0], mapping=dataset[1])


def test_ogbench_through_minari_gives_a_program_for_our_arm():
    assert [x.value for x in run_benchmark("synth-ogbench", Settings(quick=True))] == [1]
