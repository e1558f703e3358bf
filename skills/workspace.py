"""The table as one run sees it at one moment, in the terms that planning needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..envs.tabletop.collisions import Probe
from ..envs.tabletop.kinematics import Array, can_reach
from ..envs.tabletop.model import bin_walls
from ..envs.tabletop.robot import WRIST_TURN, Robot
from ..envs.tabletop.scene import BIN_WALL_HEIGHT, Scene, SceneObject
from ..envs.tabletop.support import TOLERANCE
from ..errors import JobError
from .protocol import HOVER, Goal

HEADROOM = 0.03  # between the lowest thing that travels and the highest that it passes
ARM_GAP = 0.002  # the least between the arm and a fixed obstacle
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
    opening: float = 0.0  # the gap between the fingers

    @property
    def thing(self) -> SceneObject:
        return self.scene.objects[self.block]

    @property
    def height(self) -> float:
        return self.thing.height

    def footprint(self, yaw: float) -> tuple[float, float]:
        """The block's lengths along and across the nearest of its sides to the direction `yaw`."""
        (length, width, _), turn = self.thing.extents, yaw - self.poses[self.block, 3]
        return (length, width) if abs(math.cos(turn)) >= abs(math.sin(turn)) else (width, length)

    @property
    def name(self) -> str:
        return self.thing.name

    @property
    def grasp_height(self) -> float:
        """Of the hand above the centre of the block that it holds."""
        return float(self.hand[2] - self.poses[self.block, 2])

    @cached_property
    def fixed(self) -> list[int]:
        """The scene's objects of the kind "obstacle"."""
        return [i for i, thing in enumerate(self.scene.objects) if thing.kind == "obstacle"]

    def probe(self, opening: float, loaded: bool = False) -> Probe:
        return Probe(self.scene, self.poses, opening, self.block if loaded else None, self.hand)

    def blocker(self, pose: Array) -> str | None:
        """The fixed obstacle that the arm would hit, as its hand came down to `pose`."""
        for rise in (0.0, HOVER / 2, HOVER) if self.fixed else ():
            gaps = self._bare_arm.gaps(pose + np.array([0, 0, rise, 0]))
            if gaps is not None and gaps[self.fixed].min() < ARM_GAP:
                return self.scene.objects[self.fixed[gaps[self.fixed].argmin()]].name
        return None

    @cached_property
    def _bare_arm(self) -> Probe:
        return self.probe(0.0)  # the planners see to the fingers and the load themselves

    @cached_property
    def obstacles(self) -> Array:
        """Bins' walls, fixed obstacles and the other blocks, as `clearance` takes them."""
        return self._obstacles(fixed=True)

    def _obstacles(self, fixed: bool) -> Array:
        rows, kinds = [], ("block", "obstacle") if fixed else ("block",)
        for index, thing in enumerate(self.scene.objects):
            if thing.kind == "bin":
                rows += [(*wall, BIN_WALL_HEIGHT, 0) for wall in bin_walls(thing)]
            elif thing.kind in kinds and index != self.block:
                (x, y, z, yaw), (length, width, height) = self.poses[index].tolist(), thing.extents
                rows.append((x, y, length / 2, width / 2, yaw, z + height / 2, thing.is_round))
        return np.array(rows, float).reshape(-1, 7)

    def obstacles_above(self, level: float) -> Array:
        """Those that matter to a block whose bottom is at `level`."""
        return self.obstacles[self.obstacles[:, 5] > level + 0.003]

    def check_upright(self) -> None:
        """A pose has no tilt, but a block that has toppled is lower than it could stand."""
        if self.thing.sides and self.poses[self.block, 2] < self.height / 2 - TOLERANCE:
            raise Infeasible(f"{self.name} lies on its side, and the arm cannot stand it up")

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

    def goal(
        self, pose: Array, opening: float, hanging: float = 0.0, what: str = "", width: float = 0.0
    ) -> Goal:
        """The goal at `pose`, for a hand whose load, if any, ends `hanging` below it."""
        x, y, z, yaw = pose.tolist()
        chain, above = self.robot.chain, np.array([x, y, z + HOVER / 2, yaw])
        if not (self.within_reach(pose) and can_reach(chain, pose) and can_reach(chain, above)):
            raise self.out_of_reach(pose, what or self.name)
        if blocker := self.blocker(pose):
            raise Infeasible(
                f"there is no room for the arm at {what or self.name}: {blocker} is in the way"
            )
        travel_z, width = self._travel_z(pose, hanging), width if self.thing.sides else 0.0
        return Goal(self.block, (x, y, z, yaw), opening, travel_z, width=width)

    def out_of_reach(self, pose: Array, what: str) -> Infeasible:
        near, far = self.robot.reach
        return Infeasible(
            f"{what} is out of reach: {math.hypot(*pose[:2]):.2f} m from the arm's base and "
            f"{pose[2]:.2f} m up, where the arm works from {near} to at most {far} m"
        )

    def _travel_z(self, pose: Array, hanging: float) -> float:
        """Over blocks and bins. A route gets the arm past fixed obstacles."""
        start, way = self.hand[:2], pose[:2] - self.hand[:2]
        boxes = self.robot.hand_boxes
        things = self._obstacles(fixed=False) if self.fixed else self.obstacles
        offsets = things[:, :2] - start
        along = np.clip((offsets * way).sum(axis=1) / max((way * way).sum(), 1e-12), 0, 1)
        distance = np.hypot(*(offsets - along[:, None] * way).T)
        distance -= np.hypot(things[:, 2], things[:, 3])
        load = math.hypot(*self.thing.extents[:2]) / 2 if hanging else 0.0
        swept = max(np.hypot(boxes[:, 2], boxes[:, 3]).max(), load) + HEADROOM
        lowest = np.where(distance < swept, min(-hanging, boxes[:, 4].min()), WRIST_HEIGHT)
        return float(np.max(things[:, 5] - lowest + HEADROOM, initial=pose[2] + HOVER))
