"""Faults to inject. The diagnoser was developed on these; `_later_faults` came after it."""

import math
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ..dsl.program import Program
from ..envs.domains import parse_program
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Camera, Scene
from ..skills import scripted
from ..skills.protocol import Command, Detections, Observation
from ..skills.registry import Choice, Implementation, load_modules
from ..weights import load_weights, save_weights
from ._demo_tasks import TASKS
from ._program_bugs import EXPECTS, demos_of, slips_in, with_goal

TOWERS = ("tower-for-each-pad", "green-out-then-tower", "rebuild-on-the-pad")
STACKED = ("dig-out-blue", "dig-out-largest", "rebuild-on-the-pad", "unstack-to-other-bin")
BY_COLOR = ("all-but-blue", "neither-red-nor-green", "green-out-then-tower", "tower-for-each-pad")


@dataclass(frozen=True)
class Case:
    """A run with a fault in it, which need not show. `culprits` are modules, or kinds of cause."""

    culprits: tuple[str, ...]
    task: str
    scene: Scene
    use: Mapping[str, Choice] = field(default_factory=dict)
    program: Program | None = None  # in place of the task's own
    demos: list[Demo] = field(default_factory=list)


Fault = Callable[[Generator], Case]


def healthy(rng: Generator, tasks: tuple[str, ...] = tuple(TASKS), *culprits: str) -> Case:
    task = str(rng.choice(tasks))
    return Case(culprits, task, TASKS[task].scene(rng, int(rng.integers(4, 7))))


def in_module(
    rng: Generator, name: str, module: Choice, tasks: tuple[str, ...] = tuple(TASKS)
) -> Case:
    return replace(healthy(rng, tasks, name), use={name: module})


def shipped(name: str) -> Implementation:
    module = load_modules()[name].implementation
    assert module
    return module


def misled(name: str, change: Callable[[Observation], Observation]) -> Implementation:
    module = shipped(name)
    return lambda seen: module(change(seen))


def sideways(rng: Generator, least: float, most: float) -> Array:
    angle = rng.uniform(0, math.tau)
    return rng.uniform(least, most) * np.array([math.cos(angle), math.sin(angle), 0, 0])


def write_noisy(name: str, share: float, rng: Generator, path: Path) -> Path:
    """A module's shipped weights, with noise of `share` times each array's spread."""
    weights = load_weights(load_modules()[name].weights or "")
    arrays = {
        key: (x + share * x.std() * rng.standard_normal(x.shape)).astype(x.dtype)
        for key, x in weights.arrays.items()
    }
    save_weights(path, replace(weights, arrays=arrays))
    return path


def noisy(name: str, share: float, rng: Generator) -> Implementation:
    with tempfile.TemporaryDirectory() as folder:
        path = write_noisy(name, share, rng, Path(folder) / "noisy.safetensors")
        module = load_modules({name: path})[name].implementation
    assert module
    return module


def with_block(case: Case, index: int, **changes: object) -> Case:
    objects = list(case.scene.objects)
    objects[index] = replace(objects[index], **changes)
    return replace(case, scene=replace(case.scene, objects=tuple(objects)))


def loose_block(rng: Generator) -> tuple[Case, int]:
    """A case that blames the scene, and a block in it that stands alone."""
    case = healthy(rng, BY_COLOR, "scene")
    blocks = [n for n, thing in enumerate(case.scene.objects) if thing.kind == "block"]
    return case, int(rng.choice(blocks))


def noisy_skill(rng: Generator) -> Case:
    name = str(rng.choice(["pick", "place"]))
    return in_module(rng, name, noisy(name, rng.uniform(0.1, 0.5), rng))


def noisy_transition(rng: Generator) -> Case:
    name = str(rng.choice(["to-pick", "to-place"]))
    return in_module(rng, name, noisy(name, rng.uniform(0.15, 0.6), rng))


def noisy_perception(rng: Generator) -> Case:
    case = in_module(rng, "perception", noisy("perception", rng.uniform(0.5, 1.5), rng))
    return replace(case, scene=replace(case.scene, camera=Camera(noise=0.002)))


def pick_aims_aside(rng: Generator) -> Case:
    shift = sideways(rng, 0.012, 0.04)
    return in_module(rng, "pick", misled("pick", lambda x: x._replace(goal=x.goal + shift)))


def crooked_place(rng: Generator) -> Case:
    shift = sideways(rng, 0.008, 0.016)
    return in_module(
        rng, "place", misled("place", lambda x: x._replace(goal=x.goal + shift)), TOWERS
    )


def low_transition(rng: Generator) -> Case:
    """It flies straight, at a height that takes no account of what is in the way."""
    name, height = str(rng.choice(["to-pick", "to-place"])), rng.uniform(0.0, 0.03)

    def fly(seen: Observation) -> Command:
        action, done = scripted.transition(seen._replace(travel_z=0 * seen.travel_z))
        far = np.hypot(*(seen.goal - seen.hand)[:, :2].T) > 0.06
        action[far, 2] = 0.02 + height - seen.hand[far, 2]
        action[far, :2] = (seen.goal - seen.hand)[far, :2] / 3
        return Command(action, done)

    return in_module(rng, name, fly)


def dropping_transition(rng: Generator) -> Case:
    module, step = shipped("to-place"), rng.integers(1, 4)

    def carry(seen: Observation) -> Command:
        action, done = module(seen)
        action[seen.step >= step, 4] = 0.08
        return Command(action, done)

    return in_module(rng, "to-place", carry)


def biased_perception(rng: Generator) -> Case:
    shift = sideways(rng, 0.012, 0.04)

    def perceive(detections: Detections) -> Array:
        return detections.poses + shift * (detections.poses[..., 2:3] > 0)

    return in_module(rng, "perception", perceive)


def slip_against_demos(rng: Generator) -> Case:
    case = healthy(rng, tuple(TASKS), "program")
    slips = [text for _, text in slips_in(TASKS[case.task].text)]
    program = parse_program(slips[rng.integers(len(slips))])
    return replace(case, program=program, demos=demos_of(case.task, 0))


def slip_against_expect(rng: Generator) -> Case:
    case = healthy(rng, tuple(EXPECTS), "program")
    slips = [text for _, text in slips_in(TASKS[case.task].text)]
    return replace(case, program=with_goal(case.task, slips[rng.integers(len(slips))]))


def wide_block(rng: Generator) -> Case:
    case, index = loose_block(rng)
    size, (x, y, _) = round(rng.uniform(0.08, 0.095), 3), case.scene.objects[index].position
    return with_block(case, index, size=size, position=(x, y, size / 2), yaw=0.0)


def far_block(rng: Generator) -> Case:
    case, index = loose_block(rng)
    _, y, z = case.scene.objects[index].position
    return with_block(case, index, position=(rng.uniform(0.82, 1.0), y, z))


def two_faults(rng: Generator) -> Case:
    first, second = pick_aims_aside(rng), dropping_transition(rng)
    shift = sideways(rng, 0.04, 0.05)
    pick = misled("pick", lambda x: x._replace(goal=x.goal + shift))
    return replace(first, culprits=("pick", "to-place"), use={"pick": pick, **second.use})


FAULTS: tuple[Fault, ...] = (
    noisy_skill,
    pick_aims_aside,
    crooked_place,
    noisy_transition,
    low_transition,
    dropping_transition,
    noisy_perception,
    biased_perception,
    slip_against_demos,
    slip_against_expect,
    wide_block,
    far_block,
)
