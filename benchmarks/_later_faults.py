"""Faults that were written once the diagnoser was finished. It must never be tuned on them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..envs.domains import parse_program
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import Scene
from ..skills.protocol import Belief, Believer, Command, Detections, Observation
from ._demo_tasks import TASKS
from ._faults import (
    BY_COLOR,
    STACKED,
    TOWERS,
    Case,
    Fault,
    healthy,
    in_module,
    loose_block,
    shipped,
    with_block,
)
from ._program_bugs import demos_of


def tossing_place(rng: Generator) -> Case:
    """It lets go as soon as it is called, while the hand is still on its way."""
    module, step = shipped("place"), rng.integers(0, 2)

    def place(seen: Observation) -> Command:
        action, done = module(seen)
        action[:, 4] = np.where(seen.step >= step, seen.goal_opening, action[:, 4])
        return Command(action, done | (seen.step >= step + 5))

    return in_module(rng, "place", place, TOWERS)


def slack_grip(rng: Generator) -> Case:
    """`pick` eases the fingers as it ends, so it is the next module that has no block."""
    module, slack = shipped("pick"), rng.uniform(0.0, 0.01)

    def pick(seen: Observation) -> Command:
        action, done = module(seen)
        action[:, 4] = np.where(done, seen.size + slack, action[:, 4])
        return Command(action, done)

    return in_module(rng, "pick", pick)


def veering_push(rng: Generator) -> Case:
    module, veer = shipped("push"), rng.choice([-1, 1]) * rng.uniform(0.03, 0.05)

    def push(seen: Observation) -> Command:
        action, done = module(seen)
        action[:, :2] += veer * seen.heading[:, ::-1] * (-1, 1) * (seen.hand[:, 2:3] < 0.04)
        return Command(action, done)

    program = parse_program("push(first(blocks), first(pads))\n")
    return replace(
        in_module(rng, "push", push), program=program, scene=SceneSampler(blocks=3, pads=1)(rng)
    )


def early_hand_over(rng: Generator) -> Case:
    """The transition does nothing wrong but stop, and the skill then cuts through what stands."""
    name, steps = str(rng.choice(["to-pick", "to-place"])), rng.integers(0, 4)
    module = shipped(name)

    def hurry(seen: Observation) -> Command:
        action, done = module(seen)
        return Command(action, done | (seen.step >= steps))

    return in_module(rng, name, hurry, (*STACKED, *TOWERS))


class _ColorBlind:
    """It believes that everything of one color has another."""

    def __init__(self, rng: Generator) -> None:
        self._module, self._pair = shipped("perception"), rng.random(2)

    def __call__(self, detections: Detections) -> Array:
        return self._module(detections)

    def believe(self, run: int, scene: Scene) -> Belief:
        assert isinstance(self._module, Believer)
        belief = self._module.believe(run, scene)
        true, believed = belief.colors[(self._pair * len(belief.colors)).astype(int)]
        return belief._replace(colors=np.where(belief.colors == true, believed, belief.colors))


def color_blind(rng: Generator) -> Case:
    return in_module(rng, "perception", _ColorBlind(rng), BY_COLOR)


def lagging_perception(rng: Generator) -> Case:
    share, memory = rng.uniform(0.02, 0.1), dict[int, Array]()

    def perceive(seen: Detections) -> Array:
        for run, step, poses in zip(seen.runs.tolist(), seen.step, seen.poses, strict=True):
            memory[run] = memory[run] + share * (poses - memory[run]) if step else poses.copy()
        return np.array([memory[run] for run in seen.runs.tolist()])

    return in_module(rng, "perception", perceive)


def heavy_or_slippery(rng: Generator) -> Case:
    case, index = loose_block(rng)
    if rng.random() < 0.5:
        return with_block(case, index, mass=rng.uniform(3.5, 10))
    return with_block(case, index, mass=rng.uniform(0.5, 1.5), friction=rng.uniform(0, 0.02))


def another_tasks_program(rng: Generator) -> Case:
    case = healthy(rng, tuple(TASKS), "program")
    other = TASKS[str(rng.choice([task for task in TASKS if task != case.task]))]
    return replace(case, program=other.program, demos=demos_of(case.task, 0))


LATER_FAULTS: tuple[Fault, ...] = (
    tossing_place,
    slack_grip,
    veering_push,
    early_hand_over,
    color_blind,
    lagging_perception,
    heavy_or_slippery,
    another_tasks_program,
)
