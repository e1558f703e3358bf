import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import InputError, SceneObject, SceneSampler, read_scene, write_scene

CLEAN = """robot = "panda"

[objects.b1]
kind = "block"
color = "red"
size = 0.04
position = [0.45, 0.10, 0.02]

[objects.left]
kind = "bin"
color = "blue"
size = 0.18
position = [0.55, -0.20, 0]
"""
OBJECTS = (
    SceneObject("b1", "block", "red", 0.04, (0.45, 0.1, 0.02)),
    SceneObject("left", "bin", "blue", 0.18, (0.55, -0.2, 0.0)),
)


def block_at(x, y, z=0.02, yaw=0.0):
    return f'[objects.b2]\nkind="block"\ncolor="red"\nsize=0.04\nposition={[x, y, z]}\nyaw={yaw}'


def read(tmp_path, text):
    path = tmp_path / "s.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_scene(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "version = 1\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('"red"', '" Red"').replace('"block"', '"BLOCK"').replace("panda", "Panda"),
        CLEAN.replace("color", "Colour").replace("objects", "Objects"),
        CLEAN.replace('robot = "panda"', ""),
    ],
)
def test_a_scene_as_people_type_it(tmp_path, text):
    scene = read(tmp_path, text)
    assert (scene.objects, scene.robot) == (OBJECTS, "panda")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "the file is empty"),
        ('robot = "panda"', "'objects' is missing"),
        (
            CLEAN.replace("position = [0.45", "postion = [0.45"),
            "objects.b1: unknown key 'postion'; did you mean 'position'",
        ),
        (CLEAN.replace("robot", "robt"), "unknown key 'robt'; did you mean 'robot'"),
        (
            CLEAN.replace("0.45, 0.10, 0.02", "450, 100, 20"),
            "objects.b1.position: 450 .* millimetres",
        ),
        (CLEAN.replace("0.04", "40"), "objects.b1.size: 40 .* millimetres"),
        (CLEAN.replace("0.45", "nan"), "objects.b1.position: .*finite number, not nan"),
        (CLEAN.replace("0.04", "-0.04"), "too small"),
        (CLEAN.replace("0.04", "true"), "objects.b1.size"),
        (CLEAN.replace(", 0.02]", "]"), r"expected \[x, y, z\]"),
        (CLEAN.replace(", 0.02]", ", 0]"), "b1 overlaps the table"),
        (CLEAN.replace('"red"', '"rde"'), "did you mean 'red'"),
        (CLEAN.replace('"block"', '"blok"'), "did you mean 'block'"),
        (CLEAN.replace('"red"', "red"), "not valid TOML.*line 5"),
        (CLEAN.replace("left", "B1"), "too alike"),
        (CLEAN + "yaw = 45", "radians, not degrees"),
        (CLEAN + block_at(0.48, 0.1), "b1 and b2 overlap"),
        (CLEAN + block_at(0.495, 0.1, yaw=math.pi / 4), "b1 and b2 overlap"),
        (CLEAN + block_at(0.55, -0.1), "left and b2 overlap"),
        ("version = 2\nnew = 1\n" + CLEAN, "reads version 1"),
        ("objects = " + "[" * 5000, "nested too deeply"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "bytes",
)
def test_a_bad_scene_is_refused_with_the_file_and_the_cause(tmp_path, text, said):
    with pytest.raises(InputError, match=rf"s\.toml.*{said}"):
        read(tmp_path, text)


@pytest.mark.parametrize("where", [(0.495, 0.1), (0.45, 0.1, 0.06), (0.6, -0.25), (0.55, -0.08)])
def test_objects_may_stand_close_together(tmp_path, where):
    assert len(read(tmp_path, CLEAN + block_at(*where)).objects) == 3


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["a.b", 'say "x"', "=1+1", "旧", "a\\b"]))
def test_a_written_scene_reads_back_the_same(tmp_path_factory, seed, name):
    scene = SceneSampler(blocks=4, pads=1, bins=1, tower=2)(np.random.default_rng(seed))
    first, *others = scene.objects
    scene = replace(scene, objects=(replace(first, name=name, mass=0.2), *others))
    path = tmp_path_factory.mktemp("scene") / "s.toml"
    write_scene(scene, path)
    assert read_scene(path).objects == scene.objects
