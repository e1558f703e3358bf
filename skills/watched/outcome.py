"""Where demos leave their block, which is a watched skill's goal and its test of success."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...envs.tabletop.kinematics import Array, Indices
from ...envs.tabletop.scene import ALL_KINDS, Kind
from ..grasping import plan_pick
from ..protocol import STANDOFF, Flags, Goal
from ..pushing import push_height, push_opening
from ..workspace import Workspace

Manner = Literal["slid", "held", "put"]  # along the table; lifted and kept; lifted and let go

SHORTEST_STROKE = 0.005  # a shorter way has no direction to speak of
_SOLIDS = [ALL_KINDS.index("block"), ALL_KINDS.index("obstacle")]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """It is measured from the anchor: another object, or else the spot where the block began."""

    manner: Manner
    anchor: Kind | None
    offset: tuple[float, float]  # of the block's centre from the anchor's, along x and y
    rise: float  # of the block's bottom above whatever stands there
    tolerance: float  # along the table
    rise_tolerance: float

    def is_met(self, miss: Array, holding: Flags, margin: float = 1.0) -> Flags:
        """`miss` (n, 3) is from each block to where it should be."""
        near = np.hypot(miss[:, 0], miss[:, 1]) < margin * self.tolerance
        level = np.abs(miss[:, 2]) < margin * self.rise_tolerance
        return near & level & (holding == (self.manner == "held"))

    def target(
        self, spot: Array, block: Flags, poses: Array, extents: Array, kinds: Indices
    ) -> Array:
        """Where the centre of each `block` (n, objects; a mask) belongs, if that is over `spot`."""
        heights = extents[..., 2]
        under = np.abs(poses[..., :2] - spot[:, None]).max(axis=2) < extents[..., :2].min(2) / 2
        tops = (poses[..., 2] + heights / 2) * (under & ~block & np.isin(kinds, _SOLIDS))
        return np.column_stack([spot, tops.max(axis=1) + self.rise + heights[block] / 2])

    def aim(self, space: Workspace, anchor: Array) -> Goal:
        """At a grasp of the block, or behind one that slides. The stroke ends at the target."""
        block, spot = space.poses[space.block, :2], anchor[:2] + self.offset
        if self.manner == "slid":
            heading = heading_of(spot - block)
            (x, y), middle = (
                block - heading * (space.thing.size * 0.6 + STANDOFF),
                (block + spot) / 2,
            )
            yaw = space.wrist_yaw(math.atan2(heading[1], heading[0]), *middle)
            pose = np.array([x, y, push_height(space.height), yaw])
            opening = min(push_opening(space.thing.size), space.robot.max_opening)
            goal = space.goal(pose, opening, what=f"the far side of {space.name}")
        else:
            goal = plan_pick(space)
        if not space.within_reach(spot):
            raise space.out_of_reach(np.array([*spot, self.rise]), f"where {space.name} should go")
        x, y = (spot - goal.pose[:2]).tolist()
        return replace(goal, stroke=(x, y))


def heading_of(way: Array) -> Array:
    """The direction of each of `way` (..., 2); x where it is too short to have one."""
    length = np.linalg.norm(way, axis=-1, keepdims=True)
    return np.where(length > SHORTEST_STROKE, way / np.maximum(length, 1e-9), (1.0, 0.0))
