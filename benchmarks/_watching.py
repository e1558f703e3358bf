"""Two tasks to learn by watching: their scenes, a Panda's demos of them, and the true test."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..envs.domains import parse_program
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.kinematics import Indices
from ..envs.tabletop.sampling import PAD_SIZE
from ..envs.tabletop.scene import Scene, SceneObject
from ..envs.tabletop.tracker import Tracker
from ..envs.tabletop.world import World
from ..executors.caller import REST_STEPS
from ..executors.tabletop import run_scenes
from ..skills import scripted
from ..skills.grasping import plan_pick
from ..skills.protocol import Goal
from ..skills.pushing import plan_push
from ..skills.rollout import Call, Rollout, Steps

WORDS = {"pick": "hold_over", "push": "slide"}
BLOCKS, PADS = (0.5, -0.1), (0.5, 0.1)  # the middles of their regions
NARROW = 0.05  # from the middle to the edge, in demos
SIZES = (0.035, 0.045)
HEIGHT = 0.1  # of a picked block's bottom, over the pad
TOLERANCE = 0.03  # from the goal to the block's centre


def scene(rng: np.random.Generator, spread: float, robot: str = "panda") -> Scene:
    while True:
        (x, y), (u, v) = ([BLOCKS, PADS] + spread * NARROW * rng.uniform(-1, 1, (2, 2))).tolist()
        if math.dist((x, y), (u, v)) > PAD_SIZE:
            break
    size, yaw = round(rng.uniform(*SIZES), 3), rng.uniform(-math.pi, math.pi)
    block = SceneObject("block", "block", "red", size, (x, y, size / 2), yaw)
    return Scene((block, SceneObject("pad", "pad", "green", PAD_SIZE, (u, v, 0.0))), robot)


def demos(task: str, count: int, seed: int, hand: bool = True) -> list[Demo]:
    """By the scripted skills on a Panda, as a noisy tracker sees them."""
    rng = np.random.default_rng([seed, 2])
    scenes = [_facing_its_pad(scene(rng, 1)) for _ in range(count)]
    rollout, frames = Rollout(World(scenes)), [[] for _ in scenes]
    now = rollout.world.now

    def film(runs: Indices) -> None:
        for run in runs:
            frames[run].append(
                (now.poses[run, :, :3].copy(), [*now.hand[run, :3], now.opening[run]])
            )

    rollout.play({run: _demonstrate(task, rollout, run, rng) for run in range(count)}, film)
    shown = []
    for at, seen in zip(scenes, frames, strict=True):
        times, (positions, hands) = np.arange(len(seen)) * CONTROL_PERIOD_S, zip(*seen, strict=True)
        shown.append(Tracker(hand=hand)(Demo.from_frames(at.objects, times, positions, hands), rng))
    return shown


def trial(task: str, weights: Path, scenes: list[Scene]) -> tuple[int, int]:
    """How many runs of the word, with no retries, truly succeed, and how many only say so."""
    use = [str(weights)]
    program = parse_program(f'{WORDS[task]}("block", "pad")', use=use)
    right = wrong = 0
    for run in run_scenes(program, scenes, use=use, retries=0, trace=True):
        block, pad = run.scene.objects
        goal = (*pad.position[:2], block.size / 2 + HEIGHT * (task == "pick"))
        if run.status == "done":
            # Once the skill's block is at rest, and before the run ends by raising the hand.
            settled = run.calls[-1].step + run.calls[-1].steps + 2 * REST_STEPS
            there = math.dist(run.frames().frames["poses"][settled, 0, :3], goal) < TOLERANCE
            right, wrong = right + there, wrong + (not there)
    return right, wrong


def _facing_its_pad(scene: Scene) -> Scene:
    """So that the scripted push takes one stroke."""
    block, pad = scene.objects
    x, y, _ = np.subtract(pad.position, block.position)
    return replace(scene, objects=(replace(block, yaw=math.atan2(y, x)), pad))


def _demonstrate(task: str, rollout: Rollout, run: int, rng: np.random.Generator) -> Steps[None]:
    space = rollout.workspace(run, 0)
    goal = plan_pick(space) if task == "pick" else plan_push(space, 1)
    assert goal
    yield Call(scripted.transition, goal, rng)
    yield Call(getattr(scripted, task), goal, rng)
    x, y, z, yaw = rollout.world.now.hand[run].tolist()
    if task == "pick":
        (x, y), z = space.poses[1, :2].tolist(), goal.pose[2] + HEIGHT
    yield Call(scripted.hold, Goal(0, (x, y, z, yaw), goal.opening * (task == "push"), z), rng, 20)
