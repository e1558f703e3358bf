"""Demos by ogbench's scripted cube policy on its UR5e, saved by Minari, to a program on our arm."""

import itertools
import math
import os
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import numpy as np

from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.twin import Twin
from ..errors import import_extra
from ..executors.tabletop import run_scenes
from ..synthesis.from_demos.synthesizer import synthesize
from ..synthesis.from_demos.traces import under
from . import Figure, Settings

COLORS = ("red", "blue", "orange")  # of ogbench's cubes
EDGE = 0.04
SUCCESS = 0.04  # metres from its goal, within which ogbench counts a cube as there
TARGET_KEY = "privileged/target_block_pos"
# In an observation, each cube has nine numbers after the arm's 19, in decimetres from x = 0.425.
CUBE = """[objects.{color}]
kind = "block"
color = "{color}"
size = 0.04
position = "observations[{first}:{after}]"
scale = 0.1
offset = [0.425, 0, 0]
"""
TARGET = """[objects.target]
kind = "pad"
color = "white"
size = 0.08
position = "infos/privileged/target_block_pos"
offset = [0, 0, -0.02]
"""


def run(settings: Settings) -> Iterator[Figure]:
    episodes, scenes = (2, 1) if settings.quick else (6, 20)
    rng = np.random.default_rng(settings.seed)
    for name, cubes in (("to-target", 1), ("tower-on-red", 3))[: 1 if settings.quick else 2]:
        with tempfile.TemporaryDirectory() as folder:
            mapping = Path(folder, "mapping.toml")
            parts = [
                CUBE.format(color=color, first=19 + 9 * index, after=22 + 9 * index)
                for index, color in enumerate(COLORS[:cubes])
            ]
            mapping.write_text("".join(parts) + TARGET * (cubes == 1), encoding="utf-8")
            found = synthesize(_collect(folder, cubes, episodes, settings.seed), mapping=mapping)
        tests = [_scene(cubes, rng) for _ in range(scenes)]
        runs = zip(tests, run_scenes(found.program, tests), strict=True)
        solved = [run.status == "done" and _is_solved(scene, run.positions) for scene, run in runs]
        program = " ".join(str(found.program).split())
        aside = f"{len(found.set_aside)} of {episodes} episodes set aside"
        yield Figure(name, float(np.mean(solved)), f"of {scenes} scenes; {aside}; {program}")


def _collect(folder: str, cubes: int, episodes: int, seed: int) -> Path:
    """With one cube, ogbench chooses the target. With three, each is told to go on the last."""
    minari = import_extra("minari", "datasets")
    oracles = import_extra("ogbench.manipspace.oracles.markov.cube_markov", "worlds")
    name = "cube-single-v0" if cubes == 1 else "cube-triple-v0"
    with mock.patch.dict(os.environ, MINARI_DATASETS_PATH=folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the author and the description of the dataset
        env = gymnasium.make(name, mode="data_collection", terminate_at_goal=False)
        oracle = oracles.CubeMarkovOracle(env=env, min_norm=0.4)
        played = (_episode(env, oracle, cubes, 1000 * seed + n) for n in itertools.count())
        kept = itertools.islice(filter(None, played), episodes)
        buffers = [minari.data_collector.EpisodeBuffer(**episode) for episode in kept]
        minari.create_dataset_from_buffers("ogbench/cubes-v0", buffers, env, data_format="hdf5")
    return Path(folder, "ogbench", "cubes-v0")


def _episode(env: gymnasium.Env, oracle: Any, cubes: int, seed: int) -> dict[str, Any] | None:
    """None if the policy fails, by ogbench's own measure. It often knocks a tower over."""
    np.random.seed(seed)  # ogbench's policy draws from the global generator
    observation, info = env.reset(seed=seed)
    seen, steps = [(observation, info[TARGET_KEY])], []
    order = [0, *np.random.permutation(range(1, cubes)).tolist()]
    goals = []
    for below, cube in zip(order, order[1:] or order, strict=False):
        goal = _goal(info, cube, below) if cubes > 1 else {}
        goals.append((cube, (info | goal)[TARGET_KEY]))
        oracle.reset(observation, info)
        while not oracle.done:
            action = oracle.select_action(observation, info | goal)
            observation, *outcome, info = env.step(action)
            seen.append((observation, info[TARGET_KEY]))
            steps.append((action, *outcome))
    if any(math.dist(info[f"privileged/block_{n}_pos"], goal) > SUCCESS for n, goal in goals):
        return None
    observations, targets = map(np.array, zip(*seen, strict=True))
    names = ("actions", "rewards", "terminations", "truncations")
    arrays = dict(zip(names, map(np.array, zip(*steps, strict=True)), strict=True))
    return arrays | {"observations": observations, "infos": {TARGET_KEY: targets}}


def _goal(info: dict[str, Any], cube: int, below: int) -> dict[str, Any]:
    on_top = info[f"privileged/block_{below}_pos"] + (0, 0, EDGE)
    return {"privileged/target_block": cube, TARGET_KEY: on_top}


def _scene(cubes: int, rng: np.random.Generator) -> Scene:
    """One red block and a pad, or five blocks of which one is red."""
    scene = SceneSampler(blocks=1 if cubes == 1 else 5, pads=cubes == 1, sizes=(EDGE, EDGE))(rng)
    colors = ["red", *rng.choice(["blue", "orange", "green", "purple"], 4).tolist()]
    painted = [replace(o, color=color) for o, color in zip(scene.objects, colors, strict=False)]
    return replace(scene, objects=tuple(painted[i] for i in rng.permutation(len(painted))))


def _is_solved(scene: Scene, positions: dict[str, Any]) -> bool:
    """Whether all blocks are in one stack: on the pad if there is one, else on the red block."""
    supports = Twin(scene, [positions[name] for name in scene.names]).support.tolist()
    feet = {scene.objects[under(supports, index)[-1]] for index in range(len(supports))}
    return len(feet) == 1 and all(foot.kind == "pad" or foot.color == "red" for foot in feet)
