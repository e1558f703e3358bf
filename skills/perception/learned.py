"""The learned perception module, run in numpy."""

from pathlib import Path

import numpy as np

from ...envs.tabletop.cameras import YAW_LEVER
from ...envs.tabletop.kinematics import Array, Indices
from ...envs.tabletop.scene import ALL_KINDS, Scene
from ...envs.tabletop.support import NOTHING
from ...weights import Weights
from ..inference import assembling, forward, layers_of, sized
from ..protocol import Belief, Detections
from . import resting, tracking
from .tracking import Sighting, Tracks

KIND = "perception"
PALETTE = 4  # colors that are counted for each object
SHIPPED = Path(__file__).parents[1] / "learning" / "trained" / "perception.safetensors"


class LearnedPerception:
    def __init__(self, weights: Weights) -> None:
        with assembling(weights, "a perception"):
            self._motion = sized(layers_of(weights, "motion"), tracking.FEATURES, tracking.OUTPUTS)
            self._support = sized(layers_of(weights, "support"), resting.FEATURES, 1)
            self._vote = float(weights.arrays["vote"])
        self._make_room(0, 0)

    def __call__(self, detections: Detections) -> Array:
        runs, starting = detections.runs, detections.step == 0
        if runs.max() >= len(self._fingers) or detections.seen.shape[1] != self._palettes.shape[1]:
            self._make_room(runs.max() + 1, detections.seen.shape[1])
        frame = sighting(detections)
        before = Tracks(*self._tracks[:, runs])
        tracks = np.array(tracking.advance(before, frame, lambda x: forward(self._motion, x)))
        if starting.any():
            tracks[:, starting] = np.array(tracking.first_tracks(frame))[:, starting]
            self._palettes[runs[starting]], self._votes[runs[starting]] = 0, 0
        fixed = detections.kinds != ALL_KINDS.index("block")
        tracks[0, fixed] = frame.pose[fixed]
        self._tracks[:, runs] = tracks
        self._fingers[runs] = np.column_stack([detections.opening, detections.grip])
        self._count_colors(detections)
        return tracks[0] / (1, 1, 1, YAW_LEVER)

    def believe(self, run: int, scene: Scene) -> Belief:
        count = len(scene.objects)
        pose, variance, _, hand = self._tracks[:, run, :count]
        is_block = np.array([thing.kind == "block" for thing in scene.objects])
        spreads = np.sqrt(variance[:, :3].max(axis=1)) * is_block
        poses = pose / (1, 1, 1, YAW_LEVER)
        features, ruled_out = resting.support_features(
            scene, poses, spreads, hand[0], *self._fingers[run]
        )
        scores = forward(self._support, features)[..., 0] + ruled_out
        chosen, sure = _most_likely(np.pad(scores, ((0, 0), (0, 1))))
        supports = np.full(count, NOTHING)
        supports[is_block] = resting.candidates(scene)[chosen]
        shade, sure_of_color = _most_likely(self._vote * self._votes[run, :count])
        colors = self._palettes[run, np.arange(count), shade]
        doubted = sure_of_color[is_block & self._may_confuse[run]]
        return Belief(
            supports, colors, float(np.append(sure, doubted).min(initial=1.0)), float(spreads.max())
        )

    def _make_room(self, runs: int, objects: int) -> None:
        """Every run of a batch starts in one call, so nothing that is dropped here is in use."""
        self._tracks = np.zeros((len(Tracks._fields), runs, objects, 4))
        self._fingers, self._may_confuse = np.zeros((runs, 2)), np.zeros(runs, bool)
        self._palettes, self._votes = np.zeros((2, runs, objects, PALETTE), np.int64)

    def _count_colors(self, detections: Detections) -> None:
        """Count each object's reported colors. A new one takes the place of the rarest."""
        runs, colors = detections.runs, detections.colors[..., None]
        palettes, votes = self._palettes[runs], self._votes[runs]
        known = palettes == colors
        new = ~known.any(axis=-1, keepdims=True) & (
            np.arange(PALETTE) == votes.argmin(-1)[..., None]
        )
        self._palettes[runs] = np.where(new, colors, palettes)
        self._votes[runs] = np.where(new, 1, votes + (known & detections.seen[..., None]))
        self._may_confuse[runs] = detections.confusion > 0


def sighting(detections: Detections) -> Sighting:
    """With the axes (runs, objects, ...)."""
    extents, turn = detections.extents, detections.poses[..., 3] - detections.hand[:, None, 3]
    width = np.where(np.abs(np.sin(turn)) > np.abs(np.cos(turn)), extents[..., 0], extents[..., 1])
    is_block = detections.kinds == ALL_KINDS.index("block")
    return Sighting(
        pose=tracking.in_metres(detections.poses),
        seen=detections.seen[..., None] * 1.0,
        noise=detections.noise[:, None, None],
        size=width[..., None],
        height=np.where(is_block, resting.grasped_height(extents), width)[..., None],
        hand=tracking.in_metres(detections.hand)[:, None],
        opening=detections.opening[:, None, None],
        grip=detections.grip[:, None, None],
    )


def _most_likely(scores: np.ndarray) -> tuple[Indices, Array]:
    """For each row of logits, the largest one's index and its probability."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return scores.argmax(axis=1), 1 / odds.sum(axis=1)
