"""Many balls, each in its own copy of a maze whose cells are a metre wide."""

import re
from functools import cache

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

Array = NDArray[np.float64]

PLAN = (
    "#####################",
    "#...........#.......#",
    "#.###.#####.#######.#",
    "#.#...#...#.....#.#.#",
    "###.#.###.#####.#.#.#",
    "#...#.#.#.....#.....#",
    "#.###.#.###.#######.#",
    "#.#.......#.#.#...#.#",
    "#.#.#.###.#.#.#.###.#",
    "#.#.#...#S......#...#",
    "#.###.#.###.#######.#",
    "#...#.#...#.#.......#",
    "###.#.#######.#.#####",
    "#...#.........#.....#",
    "#.#.#####.#.#######.#",
    "#.#.....#.#.#...#...#",
    "#.#.#.#.#.###.###.###",
    "#.#...#.........#...#",
    "#.#.#.#.#######.###.#",
    "#...#...#...........#",
    "#####################",
)
CELLS = np.argwhere(np.array([list(row) for row in PLAN]) != "#")  # (n, 2): each one's x and y
START = next(i for i, (x, y) in enumerate(CELLS) if PLAN[x][y] == "S")
RADIUS = 0.25
TIMESTEP_S, SUBSTEPS = 0.05, 2
FORCE = 5.0  # newtons on a kilogram, and its damping: the top speed along an axis is 1 m/s


class Mazes:
    """A state is the ball's x and y and their rates. An action is two forces from -1 to 1."""

    def __init__(self, count: int) -> None:
        self._batch = Batch(_model(), count, 1)
        self._qpos, self._qvel, self._ctrl = map(self._batch.bind, ("qpos", "qvel", "ctrl"))

    def reset(self, rng: np.random.Generator, cells: NDArray[np.int64] | int = START) -> Array:
        self._batch.reset()
        self._qpos[:] = CELLS[cells] + rng.uniform(-0.1, 0.1, self._qpos.shape)
        return np.hstack([self._qpos, self._qvel])

    def step(self, actions: Array, runs: NDArray[np.int64]) -> Array:
        """Move the balls `runs` for a tenth of a second, and give their states."""
        self._ctrl[runs] = np.clip(actions, -1, 1)
        self._batch.step(runs, SUBSTEPS)
        return np.hstack([self._qpos[runs], self._qvel[runs]])


@cache
def distances() -> Array:
    """The moves on a shortest way between any two cells, (n, n)."""
    apart = np.abs(CELLS[:, None] - CELLS).sum(axis=2)
    moves = np.where(apart <= 1, apart, np.inf)
    for via in range(len(CELLS)):
        moves = np.minimum(moves, moves[:, via, None] + moves[via])
    return moves


@cache
def _model() -> mujoco.MjModel:
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity = TIMESTEP_S, (0, 0, 0)
    spec.memory = 1 << 16
    for x, row in enumerate(PLAN):
        for first, end in (wall.span() for wall in re.finditer("#+", row)):
            centre, half = (x, (first + end - 1) / 2, 0), (0.5, (end - first) / 2, 0.5)
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre, size=half, condim=1)
    ball = spec.worldbody.add_body()
    ball.add_geom(size=(RADIUS, 0, 0), mass=1.0, condim=1)
    for name, axis in (("x", (1, 0, 0)), ("y", (0, 1, 0))):
        ball.add_joint(name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, damping=FORCE)
        motor = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.gear[0] = FORCE
    return spec.compile()
