"""What each run's camera reports of its blocks. Bins and pads stay where the scene puts them."""

from collections.abc import Sequence

import numpy as np

from ...dsl.types import symbol_code
from .kinematics import Array, Indices
from .scene import Scene

YAW_LEVER = 0.05  # metres: an error of position over this length gives the error of yaw
NOISE_SCALE = np.array([1, 1, 1, 1 / YAW_LEVER])


class Cameras:
    """A missed block keeps its latest detection. The first frame of a run misses none."""

    def __init__(self, scenes: Sequence[Scene], rngs: Sequence[np.random.Generator]) -> None:
        self._scenes, self._rngs = scenes, rngs
        shape = len(scenes), max((len(scene.objects) for scene in scenes), default=0)
        self.poses, self.seen = np.zeros((*shape, 4)), np.ones(shape, bool)
        self.true_colors = np.zeros(shape, np.int64)
        for colors, scene in zip(self.true_colors, scenes, strict=True):
            colors[: len(scene.objects)] = [symbol_code(thing.color) for thing in scene.objects]
        self.colors = self.true_colors.copy()
        self.noise = np.array([scene.camera.noise for scene in scenes])
        self.confusion = np.array([scene.camera.confusion for scene in scenes])
        self._flawed = np.array([not scene.camera.is_perfect for scene in scenes], bool)

    def detect(self, runs: Indices, true_poses: Array, steps: Indices) -> None:
        """Take a frame in each of `runs`. `true_poses` and `steps` have a row for each of them."""
        flawed = self._flawed[runs]
        self.poses[runs[~flawed]] = true_poses[~flawed]
        for run, poses, step in zip(runs[flawed], true_poses[flawed], steps[flawed], strict=True):
            scene, rng = self._scenes[run], self._rngs[run]
            camera, count = scene.camera, len(scene.objects)
            is_block = np.array([thing.kind == "block" for thing in scene.objects])
            errors = rng.normal(0, camera.noise, (count, 4)) * NOISE_SCALE * is_block[:, None]
            missed, confused = (
                rng.random((2, count)) < [[camera.missing], [camera.confusion]]
            ) & is_block
            colors = self.true_colors[run, :count]
            reported = np.where(confused, colors[rng.integers(count, size=count)], colors)
            self.seen[run, :count] = seen = ~missed | (step == 0)
            self.poses[run, :count][seen] = (poses[:count] + errors)[seen]
            self.colors[run, :count][seen] = reported[seen]
