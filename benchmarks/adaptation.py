"""`pick` on changed arms: unadapted, and after five demos or twenty trials, by four methods."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ..envs.domains import parse_program
from ..envs.tabletop.scene import WORK_AREA, Arm, Scene
from ..envs.tabletop.tracker import Tracker
from ..executors.tabletop import run_scenes
from ..skills.learned import skill_from
from ..skills.learning.methods import Method
from ..skills.learning.primitives.adaptation import TRIALS, adapt_from_demos, adapt_from_trials
from ..skills.practice import Variety, practise
from ..weights import Weights
from . import Figure, Settings, _from_scratch
from ._skills import weights_for

SKILL = "pick"
CHANGES = {
    "turn": Arm(turn=0.07),
    "sag": Arm(sag=0.02),
    "opening": Arm(opening=0.025),
    "offset": Arm(offset=(0.02, -0.02, 0.01)),  # the one kind that meta-training draws
}
METHODS = (Method.MMAML, Method.MAML, Method.MULTITASK)
SCRATCH_STEPS = 1200
# Where the five blocks stand, as shares of the work area: one in each quarter, and one anywhere.
REGIONS = (*(((x, y), (x + 0.5, y + 0.5)) for x in (0, 0.5) for y in (0, 0.5)), ((0, 0), (1, 1)))


def run(settings: Settings) -> Iterator[Figure]:
    torch.set_num_threads(1)
    repeats, tests = (1, 3) if settings.quick else (5, 100)
    trained = {method: weights_for(settings, method) for method in METHODS}
    longest = 0.0
    for change, arm in [*CHANGES.items()][: 1 if settings.quick else None]:
        shares = defaultdict(list)
        for seed in range(settings.seed, settings.seed + repeats):
            rng = np.random.default_rng([seed, 3])
            scenes = [_scene(arm, rng) for _ in range(tests)]
            for name, adapt in _ways(trained, arm, rng, seed, settings.quick).items():
                started = time.process_time()
                skill = skill_from(adapt(), SKILL)
                if name == f"{Method.MMAML}/demos":
                    longest = max(longest, time.process_time() - started)
                shares[name].append(
                    practise(SKILL, skill, scenes, np.random.default_rng(seed)).mean()
                )
        for name, values in shares.items():
            note = f"{repeats} seeds of {tests} new scenes; {min(values):.2f} to {max(values):.2f}"
            yield Figure(f"{change}/{name}", float(np.mean(values)), note)
    yield Figure("seconds", longest, "the longest CPU time that MMAML took to adapt from demos")


def _ways(
    trained: Mapping[Method, Weights], arm: Arm, rng: np.random.Generator, seed: int, quick: bool
) -> dict[str, Callable[[], Weights]]:
    """Every method gets the same five scenes, and the same demos in them."""
    scenes = [_lone_block(arm, region, rng) for region in REGIONS]
    program, use = (
        parse_program("pick(first(blocks))\n"),
        ["skills=scripted", "transitions=scripted"],
    )
    runs = run_scenes(program, scenes, use=use, trace=True)
    demos = [Tracker()(shown.demo(), rng) for shown in runs]
    ways: dict[str, Callable[[], Weights]] = {"unadapted": lambda: trained[Method.MMAML]}
    for method, weights in trained.items():
        if method != Method.MULTITASK:
            ways[f"{method}/demos-unfinished"] = partial(
                adapt_from_demos, weights, SKILL, demos, seed, 0
            )
        ways[f"{method}/demos"] = partial(adapt_from_demos, weights, SKILL, demos, seed)
        ways[f"{method}/trials"] = partial(adapt_from_trials, weights, SKILL, scenes, TRIALS, seed)
    steps = 4 if quick else SCRATCH_STEPS
    ways["scratch/demos"] = partial(_from_scratch.from_demos, SKILL, scenes, steps, seed)
    ways["scratch/trials"] = partial(_from_scratch.from_trials, SKILL, scenes, TRIALS, steps, seed)
    return ways


def _scene(arm: Arm, rng: np.random.Generator) -> Scene:
    """The change is the arm's only error of calibration. Its gain and delay vary as usual."""
    scene = Variety()(rng)
    return replace(scene, arm=replace(arm, gain=scene.arm.gain, delay=scene.arm.delay))


def _lone_block(arm: Arm, region: tuple, rng: np.random.Generator) -> Scene:
    scene, (low, high) = _scene(arm, rng), np.transpose(WORK_AREA)
    block, (x, y) = scene.objects[0], (low + rng.uniform(*region) * (high - low)).tolist()
    return replace(scene, objects=(replace(block, position=(x, y, block.size / 2)),))
