"""The table as one run sees it at one moment, in the terms that planning needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..envs.tabletop.kinematics import Array, can_reach
from ..envs.tabletop.model import bin_walls
from ..envs.tabletop.robot import WRIST_TURN, Robot
from ..envs.tabletop.scene import BIN_WALL_HEIGHT, Scene
from ..errors import JobError
from .protocol import HOVER, Goal

HEADROOM = 0.03  # between the lowest thing that travels and the highest that it passes
WRIST_HEIGHT = 0.12  # the arm behind the hand stays at least this far above the fingertips


class Infeasible(JobError):
    """The scene does not allow an action, whichever module tries it."""


@dataclass(frozen=True)
class Workspace:
    scene: Scene
    robot: Robot
    poses: Array  # (objects, 4), as perceived
    hand: Array  # (4,) pose
    block: int  # the block to pick or push, the one in hand, or the object to reach for

    @property
    def size(self) -> float:
        return self.scene.objects[self.block].size

    @property
    def name(self) -> str:
        return self.scene.objects[self.block].name

    @cached_property
    def obstacles(self) -> Array:
        """Bins' walls and the other blocks, as `clearance` takes them."""
        rows = []
        for index, thing in enumerate(self.scene.objects):
            if thing.kind == "bin":
                rows += [(*wall, BIN_WALL_HEIGHT) for wall in bin_walls(thing)]
            elif thing.kind == "block" and index != self.block:
                x, y, z, yaw = self.poses[index].tolist()
                rows.append((x, y, thing.size / 2, thing.size / 2, yaw, z + thing.size / 2))
        return np.array(rows).reshape(-1, 6)

    def obstacles_above(self, level: float) -> Array:
        """Those that matter to a block whose bottom is at `level`."""
        return self.obstacles[self.obstacles[:, 5] > level + 0.003]

    def hand_parts(self, opening: float) -> Array:
        boxes = self.robot.hand_boxes
        parts = boxes[:, :5].copy()
        parts[:, 1] += boxes[:, 5] * opening
        return parts

    def wrist_yaw(self, yaw: float, x: float, y: float) -> float:
        """The nearest hand yaw that grips along the same line, and that the wrist allows there."""
        bearing = math.atan2(y, x)
        options = [
            bearing + math.remainder(yaw - bearing, math.pi) + k * math.pi for k in (-1, 0, 1)
        ]
        allowed = [option for option in options if abs(option - bearing) < WRIST_TURN]
        return min(allowed, key=lambda option: abs(option - self.hand[3]))

    def within_reach(self, spots: Array, margin: float = 0.0) -> np.ndarray:
        near, far = self.robot.reach
        distance = np.hypot(spots[..., 0], spots[..., 1])
        return (near + margin <= distance) & (distance <= far - margin)

    def goal(self, pose: Array, opening: float, hanging: float, what: str) -> Goal:
        """The goal at `pose`, for a hand whose load, if any, ends `hanging` below it."""
        x, y, z, yaw = pose.tolist()
        chain, above = self.robot.chain, np.array([x, y, z + HOVER / 2, yaw])
        if not (self.within_reach(pose) and can_reach(chain, pose) and can_reach(chain, above)):
            raise self.out_of_reach(pose, what)
        return Goal(self.block, (x, y, z, yaw), opening, self._travel_z(pose, hanging))

    def out_of_reach(self, pose: Array, what: str) -> Infeasible:
        near, far = self.robot.reach
        return Infeasible(
            f"{what} is out of reach: {math.hypot(*pose[:2]):.2f} m from the arm's base and "
            f"{pose[2]:.2f} m up, where the arm works from {near} to at most {far} m"
        )

    def _travel_z(self, pose: Array, hanging: float) -> float:
        start, way = self.hand[:2], pose[:2] - self.hand[:2]
        boxes = self.robot.hand_boxes
        offsets = self.obstacles[:, :2] - start
        along = np.clip((offsets * way).sum(axis=1) / max((way * way).sum(), 1e-12), 0, 1)
        distance = np.hypot(*(offsets - along[:, None] * way).T)
        distance -= np.hypot(self.obstacles[:, 2], self.obstacles[:, 3])
        swept = np.hypot(boxes[:, 2], boxes[:, 3]).max() + HEADROOM
        lowest = np.where(distance < swept, min(-hanging, boxes[:, 4].min()), WRIST_HEIGHT)
        return float(np.max(self.obstacles[:, 5] - lowest + HEADROOM, initial=pose[2] + HOVER))
