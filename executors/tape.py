"""A run's state at every control step: taken down as it goes, and played back without physics."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..envs.tabletop.control import ACTION_SIZE
from ..envs.tabletop.kinematics import Array, Indices
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.world import World

Frames = NDArray[np.void]  # of a `frame_type`

_READINGS = ("hand", "velocity", "opening", "grip", "held", "motion")


@cache
def frame_type(objects: int, joints: int) -> np.dtype[np.void]:
    """Run records store frames in this layout."""
    shapes = {
        "hand": (4,),  # the true readings, as in `Readings`
        "velocity": (4,),
        "opening": (),
        "grip": (),
        "held": (),
        "motion": (),
        "action": (ACTION_SIZE,),  # that led to this frame
        "reported": (4,),  # the hand's x, y, z and opening, as the arm reports them
        "poses": (objects, 4),
        "perceived": (objects, 4),
        "qpos": (joints,),
    }
    return np.dtype([(name, "<f8", shape) for name, shape in shapes.items()])


class TapedWorld(World):
    """A run that has a tape takes its steps from that, until the tape ends or it is restored."""

    def __init__(
        self, scenes: Sequence[Scene], threads: int | None, tapes: Mapping[int, Frames]
    ) -> None:
        super().__init__(scenes, threads)
        self.actions = np.zeros((len(scenes), ACTION_SIZE))  # each run's latest
        self._tapes = tapes
        self._ends = np.array([len(tapes.get(run, ())) - 1 for run in range(len(scenes))])

    def step(self, actions: ArrayLike, runs: ArrayLike | None = None) -> None:
        runs = self._indices(runs)
        self.actions[runs] = actions
        taped = self.steps[runs] < self._ends[runs]
        if not taped.all():
            super().step(self.actions[runs[~taped]], runs[~taped])
        for run in runs[taped].tolist():
            self.steps[run] += 1
            frame = self._tapes[run][self.steps[run]]
            for name in _READINGS:
                getattr(self.now, name)[run] = frame[name]
            self.now.poses[run, : len(frame["poses"])] = frame["poses"]
            self.qpos(run)[:], self.actions[run] = frame["qpos"], frame["action"]


class Recorder:
    """Takes a frame of each run that it is called with. `perceived` is updated in place."""

    def __init__(self, world: TapedWorld, perceived: Array) -> None:
        self._world, self._perceived = world, perceived
        self._rows: Sequence[list[Array]] = [[] for _ in world.scenes]
        self(np.arange(len(world)))

    def __call__(self, runs: Indices) -> None:
        world, now = self._world, self._world.now
        runs = runs[~world.diverged[runs]]
        reported = np.column_stack([now.hand[runs, :3], now.opening[runs]])
        if world.arm_errors.misreads:
            reported += world.arm_errors.misreading(runs, reported)[:, [0, 1, 2, 4]]
        readings = [getattr(now, name)[runs] for name in _READINGS]
        heads = np.column_stack([*readings, world.actions[runs], reported])
        for run, head in zip(runs.tolist(), heads, strict=True):
            count = len(world.scenes[run].objects)
            parts = head, now.poses[run, :count], self._perceived[run, :count], world.qpos(run)
            self._rows[run].append(np.concatenate(parts, axis=None))

    def frames(self, run: int, start: int = 0) -> Frames:
        layout = frame_type(len(self._world.scenes[run].objects), len(self._world.qpos(run)))
        return np.array(self._rows[run][start:], "<f8").ravel().view(layout)
