"""ogbench's cube environment as a domain, with scripted skills on its own state and actions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import gymnasium
import numpy as np

from armlet import Episode, GymDomain

EDGE, TRAVEL_Z = 0.04, 0.2  # metres
REACH = np.array([0.05, 0.05, 0.05, 0.3])  # the move and the turn that an action of 1 asks for
OPEN, CLOSE = -1.0, 1.0
Moves = Iterator[np.ndarray]


@dataclass
class Cube:
    number: int
    goal: np.ndarray


@dataclass
class Table(Episode):
    cubes: list[Cube] = field(default_factory=list)
    held: Cube | None = None

    def see(self, action: np.ndarray | None) -> None:
        if action is None:  # the goal is an observation: 19 numbers, then 9 for each cube
            goals = self.info["goal"][19:].reshape(-1, 9)[:, :3] / 10 + (0.425, 0, 0)
            self.cubes = [Cube(number, goal) for number, goal in enumerate(goals)]

    @property
    def hand(self) -> np.ndarray:
        return np.append(self.info["proprio/effector_pos"], self.info["proprio/effector_yaw"])

    def pose(self, cube: Cube) -> np.ndarray:
        name = f"privileged/block_{cube.number}"
        return np.append(self.info[f"{name}_pos"], self.info[f"{name}_yaw"])


def make() -> gymnasium.Env:
    """Task 5 is a stack. ogbench would end it within 4 cm, with the last cube still in hand."""
    return gymnasium.make("ogbench:cube-triple-v0", reward_task_id=5, terminate_at_goal=False)


domain = GymDomain("cubes", make, episode=Table)


def move(world: Table, pose: np.ndarray, grip: float, within: float) -> Moves:
    for _ in range(40):
        error = pose - world.hand
        error[3] = (error[3] + np.pi / 4) % (np.pi / 2) - np.pi / 4  # a cube has four like sides
        if np.linalg.norm(error[:3]) < within and abs(error[3]) < 0.05:
            return
        step = error / REACH
        yield np.append(step / max(1, np.abs(step).max()), grip).astype(np.float32)


def visit(world: Table, pose: np.ndarray, before: float, after: float) -> Moves:
    """Come down to `pose`, change the grip, and go up again."""
    above = np.array([*pose[:2], TRAVEL_Z, pose[3]])
    yield from move(world, above, before, within=0.01)
    yield from move(world, pose, before, within=0.004)
    yield from [np.array([0, 0, 0, 0, after], np.float32)] * 6
    yield from move(world, above, after, within=0.03)


def put_down(world: Table, pose: np.ndarray) -> Moves:
    offset, world.held = world.hand - world.pose(world.held), None
    yield from visit(world, pose + offset, CLOSE, OPEN)


@domain.objects
@domain.perception
def cubes(world: Table) -> list[Cube]:
    return world.cubes


@domain.perception
def goal_height(world: Table, cube: Cube) -> float:
    return cube.goal[2]


@domain.perception
def on(world: Table, cube: Cube, other: Cube) -> bool:
    gap = world.pose(cube) - world.pose(other)
    return np.linalg.norm(gap[:2]) < EDGE / 2 and abs(gap[2] - EDGE) < 0.003


def lifted(world: Table, cube: Cube) -> bool:
    return np.linalg.norm(world.hand[:3] - world.pose(cube)[:3]) < EDGE


@domain.action(requires=lambda world, cube: not world.held, ensures=lifted)
def pick(world: Table, cube: Cube) -> Moves:
    world.held = cube
    yield from visit(world, world.pose(cube), OPEN, CLOSE)


@domain.action(requires=lambda world: world.held)
def place_at_goal(world: Table) -> Moves:
    yield from put_down(world, np.append(world.held.goal, 0))


@domain.action(requires=lambda world, other: world.held)
def place_on(world: Table, other: Cube) -> Moves:
    yield from put_down(world, world.pose(other) + np.array([0, 0, EDGE, 0]))


@domain.task
def stack(world: Table) -> bool:
    """ogbench calls it a success, the hand is empty, and each cube rests on the one before."""
    order = sorted(world.cubes, key=lambda cube: cube.goal[2])
    stands = all(on(world, upper, lower) for lower, upper in pairwise(order))
    return bool(world.info["success"] and stands and not world.held)
