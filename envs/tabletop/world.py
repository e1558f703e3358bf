"""Many scenes in MuJoCo at once, each with its own arm, stepped by moves of the hand."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import mujoco
import numba
import numpy as np
from mujoco.batch import Batch, SimulationError
from numpy.typing import ArrayLike

from .arm_errors import ArmErrors
from .control import ACTION_SIZE, CONTROL_PERIOD_S, Readings, Sims, command, measure
from .kinematics import Array, Indices
from .model import build_model, robot_of
from .robot import HOME_KEY
from .scene import ALL_KINDS, Kind, Scene

BLOW = 5.0  # N of the arm on an obstacle; less is a graze

_NO_STAGE = mujoco.mjtStage.mjSTAGE_NONE.value
_POSITION_STAGE = mujoco.mjtStage.mjSTAGE_POS.value  # as far as the mass matrix


class World:
    """One simulation, or run, for each scene. No run's numbers depend on the others.

    `now` holds the true state, and is updated in place. A run whose physics blows up is marked in
    `diverged`, keeps its last sound readings, and is stepped no further. `struck` is the latest
    obstacle that each run's arm has hit, or -1.
    """

    def __init__(self, scenes: Sequence[Scene], threads: int | None = None) -> None:
        """`threads` defaults to the number of cores that this process may use."""
        self.scenes = list(scenes)
        self.robots = [robot_of(scene) for scene in scenes]
        count, width = len(scenes), max((len(scene.objects) for scene in scenes), default=0)
        self.now = Readings(
            hand=np.zeros((count, 4)),
            velocity=np.zeros((count, 4)),
            opening=np.zeros(count),
            grip=np.zeros(count),
            held=np.full(count, -1, np.int64),
            poses=np.zeros((count, width, 4)),
            sizes=np.zeros((count, width)),
            extents=np.zeros((count, width, 3)),
            kinds=np.zeros((count, width), np.int64),
            masses=np.zeros((count, width)),
            motion=np.zeros(count),
        )
        self.steps = np.zeros(count, np.int64)
        self.diverged = np.zeros(count, bool)
        self.struck = np.full(count, -1, np.int64)
        self.arm_errors = ArmErrors(count)
        self._all = np.arange(count)
        self._shoved = np.zeros(count, bool)
        alike = defaultdict(list)
        for run, scene in enumerate(scenes):
            alike[_layout(scene)].append(run)
        threads = threads or numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self._groups: list[_Group] = []
        self._group_of, self._sim_of = np.zeros((2, count), np.int64)
        for runs in alike.values():
            self._group_of[runs], self._sim_of[runs] = len(self._groups), range(len(runs))
            self._groups.append(_Group([scenes[run] for run in runs], threads))
        self.reset()

    def __len__(self) -> int:
        return len(self.scenes)

    def step(self, actions: ArrayLike, runs: ArrayLike | None = None) -> None:
        """Apply one action to each of `runs` (ascending; default all) for one control period.

        An action is (dx, dy, dz, dyaw, opening), in metres and radians. The move is from the
        hand's measured pose, and is clipped to `MAX_MOVE` and `MAX_TURN`.
        """
        runs, actions = self._indices(runs), np.asarray(actions, np.float64)
        if actions.shape != (len(runs), ACTION_SIZE) or not np.isfinite(actions).all():
            raise ValueError(f"actions must be finite numbers of shape {len(runs), ACTION_SIZE}")
        sound = ~self.diverged[runs]
        runs, actions = runs[sound], self.arm_errors.made(runs[sound], actions[sound])
        for run in runs[self._shoved[runs]].tolist():
            self._shove(run)
        for group, rows, sims in self._split(runs):
            self.diverged[runs[rows]] = group.step(sims, runs[rows], actions[rows], self.now)
            group.note_blows(sims, runs[rows], self.struck)
        self.steps[runs] += 1

    def reset(self, runs: ArrayLike | None = None, scenes: Sequence[Scene] = ()) -> None:
        """Start `runs` again with the arm at home, in their own scenes or in new ones.

        A new scene has the same robot and as many objects of each kind as the one it replaces.
        """
        runs = self._indices(runs)
        for run, scene in zip(runs, scenes, strict=False):
            old = self.scenes[run]
            if _layout(scene) != _layout(old) or len(scene.objects) != len(old.objects):
                raise ValueError(f"{scene.source} differs from {old.source} in robot or in counts")
            self.scenes[run] = scene
        for run in runs:
            for index, thing in enumerate(self.scenes[run].objects):
                self.now.poses[run, index] = (*thing.position, thing.yaw)
                self.now.sizes[run, index], self.now.masses[run, index] = thing.size, thing.weight
                self.now.extents[run, index] = thing.extents
                self.now.kinds[run, index] = ALL_KINDS.index(thing.kind)
        self.steps[runs], self.diverged[runs], self.struck[runs] = 0, False, -1
        self._shoved[runs] = [bool(self.scenes[run].shoves) for run in runs]
        for group, rows, sims in self._split(runs):
            if scenes:
                group.load(sims, [self.scenes[run] for run in runs[rows]])
            group.go_home(sims)
            group.measure(sims, runs[rows], self.now)
        arms = [self.scenes[run].arm for run in runs]
        self.arm_errors.reset(runs.tolist(), arms, self.now.grip[runs])

    def save(self, run: int) -> Array:
        """The state of a run, from which `restore` repeats what follows bit for bit.

        MuJoCo's state does not say which blocks sleep, so saving wakes them, as restoring does.
        """
        group, sim = self._locate(run)
        state = group.batch.state[sim].copy()
        group.restore(sim, state)
        return np.concatenate([state, self.arm_errors.save(run)])

    def restore(self, run: int, state: Array) -> None:
        group, sim = self._locate(run)
        physics, pending = np.split(state, [len(group.batch.state[sim])])
        group.restore(sim, physics)
        self.arm_errors.restore(run, pending)
        group.measure(np.array([sim]), np.array([run]), self.now)
        self.steps[run] = round(group.batch.time[sim] / CONTROL_PERIOD_S)
        self.diverged[run], self.struck[run] = False, -1

    def qpos(self, run: int) -> Array:
        """A live view of a run's joint positions: the arm's, then seven for each block."""
        group, sim = self._locate(run)
        return group.views.qpos[sim]

    def _shove(self, run: int) -> None:
        scene, (group, sim) = self.scenes[run], self._locate(run)
        blocks = _of_kind(scene, "block")
        velocities = group.views.qvel[sim, -6 * len(blocks) :].reshape(-1, 6)
        for shove in scene.shoves:
            if round(shove.time / CONTROL_PERIOD_S) == self.steps[run]:
                velocities[blocks.index(scene.names.index(shove.block)), :3] += shove.velocity

    def _indices(self, runs: ArrayLike | None) -> Indices:
        return self._all if runs is None else np.asarray(runs, np.int64)

    def _locate(self, run: int) -> tuple["_Group", int]:
        return self._groups[self._group_of[run]], int(self._sim_of[run])

    def _split(self, runs: Indices) -> Iterator[tuple["_Group", Indices, Indices]]:
        """Each group among `runs`, with its rows of `runs` and their simulations."""
        owners = self._group_of[runs]
        for index, group in enumerate(self._groups):
            rows = (owners == index).nonzero()[0]
            if len(rows):
                yield group, rows, self._sim_of[runs[rows]]


class _Group:
    """Scenes whose models have the same shape, as one MuJoCo batch needs.

    Padding all scenes to one shape instead would make a scene's rounding depend on its batch.
    """

    def __init__(self, scenes: list[Scene], threads: int) -> None:
        self.robot = robot_of(scenes[0])
        self.models = [build_model(scene) for scene in scenes]
        self.batch = Batch(self.models[0], len(scenes), min(threads, len(scenes)), persistent=True)
        self.batch.set_models(self.models)
        qpos, qvel, ctrl, inertia = map(self.batch.bind, ("qpos", "qvel", "ctrl", "M"))
        blocks = np.array([_of_kind(scene, "block") for scene in scenes], np.int64)
        self.views = Sims(qpos, qvel, ctrl, inertia, blocks)
        self.obstacles = np.array([_of_kind(scene, "obstacle") for scene in scenes], np.int64)
        self.forces = self.batch.bind("sensordata") if self.obstacles.size else None
        self.substeps = round(CONTROL_PERIOD_S / self.models[0].opt.timestep)

    def load(self, sims: Indices, scenes: list[Scene]) -> None:
        for sim, scene in zip(sims, scenes, strict=True):
            self.models[sim], self.views.blocks[sim] = build_model(scene), _of_kind(scene, "block")
            self.obstacles[sim] = _of_kind(scene, "obstacle")
        self.batch.set_models(self.models)

    def go_home(self, sims: Indices) -> None:
        self.batch.reset(sims, self.models[0].key(HOME_KEY).id, _POSITION_STAGE)

    def restore(self, sim: int, state: Array) -> None:
        self.batch.reset([sim], stage=_NO_STAGE)
        self.batch.state[sim] = state
        self.batch.forward([sim], _POSITION_STAGE)

    def step(self, sims: Indices, runs: Indices, actions: Array, now: Readings) -> np.ndarray:
        """Returns which of `sims` diverged."""
        command(self.robot.chain, self.views, sims, runs, actions, now)
        with contextlib.suppress(SimulationError):  # `status` says which ones raised it
            self.batch.step(sims, self.substeps)
        # MuJoCo resets a simulation that blows up, and only its warning counters tell.
        diverged = self.batch.warning[sims, :, 1].any(axis=1) | (self.batch.status[sims] != 0)
        self.measure(sims[~diverged], runs[~diverged], now)
        return diverged

    def note_blows(self, sims: Indices, runs: Indices, struck: Indices) -> None:
        if self.forces is not None:
            rows, slots = (self.forces[sims, ::3] > BLOW).nonzero()
            struck[runs[rows]] = self.obstacles[sims[rows], slots]

    def measure(self, sims: Indices, runs: Indices, now: Readings) -> None:
        measure(self.robot.chain, self.views, sims, runs, now)


def _of_kind(scene: Scene, kind: Kind) -> list[int]:
    return [index for index, thing in enumerate(scene.objects) if thing.kind == kind]


def _layout(scene: Scene) -> tuple[str, int, int, int]:
    kinds = [thing.kind for thing in scene.objects]
    return scene.robot, kinds.count("block"), kinds.count("bin"), kinds.count("obstacle")
