"""The true state of the table at every step, while the references move blocks at random."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ....envs.tabletop.kinematics import Array, Indices
from ....envs.tabletop.sampling import SceneSampler
from ....envs.tabletop.scene import Scene, Shove
from ....envs.tabletop.twin import Twin
from ....envs.tabletop.vocabulary import TABLE
from ....envs.tabletop.world import World
from ... import scripted
from ...grasping import plan_pick
from ...placing import plan_place
from ...protocol import Controller, Goal
from ...pushing import plan_push
from ...rollout import Call, Rollout, Steps
from ...workspace import Infeasible

BLOCKS = 5
STEPS = 240
PUSH_SHARE, SHOVED_SHARE = 0.15, 0.5


@dataclass(frozen=True)
class Films:
    """Arrays are (steps, films, ...). In every scene, the first `BLOCKS` objects are the blocks."""

    scenes: list[Scene]
    poses: Array
    hand: Array
    opening: Array
    grip: Array
    held: Indices  # -1 for none


def shoot(count: int, rng: np.random.Generator) -> Films:
    world = World([_scene(rng) for _ in range(count)], threads=1)
    rollout, now = Rollout(world), world.now
    parts = now.poses, now.hand, now.opening, now.grip, now.held
    reels: list[np.ndarray] = [np.tile(part, (STEPS, *[1] * part.ndim)) for part in parts]

    def note(runs: Indices) -> None:
        runs = runs[world.steps[runs] < STEPS]
        for reel, part in zip(reels, parts, strict=True):
            reel[world.steps[runs], runs] = part[runs]

    rollout.play({run: _play(rollout, run, one) for run, one in enumerate(rng.spawn(count))}, note)
    sound = ~world.diverged
    scenes = [scene for scene, keep in zip(world.scenes, sound, strict=True) if keep]
    return Films(scenes, *(reel[:, sound] for reel in reels))


def _scene(rng: np.random.Generator) -> Scene:
    tower = int(rng.integers(BLOCKS))
    scene = SceneSampler(blocks=BLOCKS, pads=2, bins=1, tower=tower, sizes=(0.02, 0.06))(rng)
    heading, speed = rng.uniform(-math.pi, math.pi), rng.uniform(0.3, 1.0)
    velocity = (speed * math.cos(heading), speed * math.sin(heading), 0.0)
    shove = Shove(rng.uniform(1, 10), scene.objects[rng.integers(BLOCKS)].name, velocity)
    return replace(scene, shoves=(shove,) * (rng.random() < SHOVED_SHARE))


def _play(rollout: Rollout, run: int, rng: np.random.Generator) -> Steps[None]:
    world = rollout.world
    scene = world.scenes[run]

    def do(skill: Controller, goal: Goal) -> Steps[None]:
        yield Call(scripted.transition, goal, rng, 40)
        yield Call(skill, goal, rng, 40)

    while world.steps[run] < STEPS and not world.diverged[run]:
        x, y, z, yaw = world.now.hand[run].tolist()
        pause = Goal(0, (x, y, z, yaw), float(world.now.grip[run]), z)
        yield Call(scripted.hold, pause, rng, int(rng.choice([1, 1, 4, 15])))
        held = int(world.now.held[run])
        twin = Twin(scene, world.now.poses[run, :, :3], held if held >= 0 else None)
        block, target = int(rng.integers(BLOCKS)), int(rng.integers(TABLE, len(scene.objects)))
        with suppress(Infeasible):
            if held >= 0 and target != held:
                surface = None if target == TABLE else twin.ask("top", target)
                yield from do(scripted.place, plan_place(rollout.workspace(run, held), surface))
            elif rng.random() < PUSH_SHARE and not twin.refusal("push", block, BLOCKS):
                if goal := plan_push(rollout.workspace(run, block), BLOCKS):
                    yield from do(scripted.push, goal)
            elif not twin.refusal("pick", block):
                yield from do(scripted.pick, plan_pick(rollout.workspace(run, block)))
