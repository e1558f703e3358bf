"""Scenes, programs and faulty skills that the tests of records and diagnosis share."""

from pathlib import Path

import numpy as np

from armlet import Scene, SceneObject, load_program, parse_program, read_scene
from armlet.examples.modules.crooked import place as crooked
from armlet.skills import scripted

__all__ = ["BINNING", "EXAMPLES", "TOWER", "aside", "binning_scene", "crooked", "tower_scene"]

EXAMPLES = Path(__file__).parents[1] / "examples"
BINNING = parse_program(
    "for block in blocks:\n    pick(block)\n    place(first(bins))\n", "bin.arm"
)
TOWER = load_program(EXAMPLES / "programs" / "tower_by_size.arm")


def binning_scene():
    return Scene(
        (
            SceneObject("a", "block", "red", 0.04, (0.5, -0.05, 0.02)),
            SceneObject("b", "block", "blue", 0.04, (0.45, 0.1, 0.02)),
            SceneObject("box", "bin", "gray", 0.18, (0.5, -0.3, 0.0)),
            SceneObject("mark", "pad", "white", 0.08, (0.55, 0.25, 0.0)),
        )
    )


def tower_scene():
    return read_scene(EXAMPLES / "scenes" / "six_sizes.toml")


def aside(seen):
    return scripted.pick(seen._replace(goal=seen.goal + np.array([0.05, 0, 0, 0])))
