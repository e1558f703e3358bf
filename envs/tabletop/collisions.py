"""How near the whole arm comes to things, with its hand at a given pose."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from ...errors import InputError
from .kinematics import Array, reach_angles, settle
from .mjcf import joints_above
from .model import robot_of, scene_spec, yaw_quaternion
from .scene import Scene

SIGHT = 0.04  # gaps are measured up to this
SWAY = 0.012  # counted off the gaps of the links before the hand, whose posture depends on the way


class Probe:
    """The arm, with its fingers `opening` apart, among things that stand still at `poses`.

    If it carries the block `held`, then `hand` is the pose from which that block is where it is.
    """

    def __init__(
        self,
        scene: Scene,
        poses: Array,
        opening: float,
        held: int | None = None,
        hand: Array | None = None,
    ) -> None:
        robot = robot_of(scene)
        self._chain, self._load = robot.chain, None
        things = (
            replace(
                thing,
                kind="obstacle" if thing.is_solid and index != held else thing.kind,
                position=tuple(pose[:3]),
                yaw=pose[3],
            )
            for index, (thing, pose) in enumerate(zip(scene.objects, poses.tolist(), strict=False))
        )
        spec = scene_spec(replace(scene, objects=tuple(things)))
        spec.delete(spec.geom("table"))
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
        spec.option.o_margin = SIGHT + SWAY
        if held is not None and hand is not None:
            spec.geom(f"object{held}").contype = 2  # as the arm's parts, which it may touch
            self._load = poses[held, 2] - hand[2], poses[held, 3] - hand[3]
        model = spec.compile()
        self._data = mujoco.MjData(model)
        own = robot.qpos_at(opening)
        self._data.qpos[: len(own)] = own
        owners = (model.geom(geom).name.partition("/")[0] for geom in range(model.ngeom))
        indices = {f"object{index}": index for index in range(len(scene.objects)) if index != held}
        self._owners = np.array([indices.get(owner, -1) for owner in owners])
        joints = [len(joints_above(model, body)) for body in model.geom_bodyid]
        self._sway = np.array([SWAY * (1 < count < len(robot.chain.joints)) for count in joints])
        self._count = len(scene.objects)

    def gaps(self, pose: Array) -> Array | None:
        """To each object, negative where they overlap; None if the hand cannot get to `pose`."""
        angles = self._chain.home.copy()
        if not reach_angles(self._chain, pose, angles):
            return None
        settle(self._chain, pose, angles)
        data, gaps = self._data, np.full(self._count, SIGHT)
        data.qpos[self._chain.joints] = angles
        if self._load:
            x, y, z, yaw = pose.tolist()
            data.qpos[-7:] = x, y, z + self._load[0], *yaw_quaternion(yaw + self._load[1])
        mujoco.mj_kinematics(data.model, data)
        mujoco.mj_collision(data.model, data)
        if data.ncon:
            pairs = data.contact.geom
            nearest = data.contact.dist - self._sway[pairs].max(axis=1)
            np.minimum.at(gaps, self._owners[pairs].max(axis=1), nearest)
        return gaps


def check_room(scene: Scene) -> None:
    """Refuse a scene whose arm is unknown, or starts inside an obstacle."""
    robot = robot_of(scene)
    if not any(thing.kind == "obstacle" for thing in scene.objects):
        return
    poses = np.array([(*thing.position, thing.yaw) for thing in scene.objects])
    gaps = Probe(scene, poses, math.inf).gaps(np.append(robot.chain.hand, 0.0))
    for thing, gap in zip(scene.objects, [] if gaps is None else gaps, strict=False):
        if gap < -SWAY and thing.kind == "obstacle":
            x, y, z = robot.chain.hand.round(2) + 0.0
            raise InputError(
                f"{scene.source}: {thing.name} overlaps the arm, which starts with its hand at "
                f"[{x:g}, {y:g}, {z:g}]; move {thing.name}, or make it lower"
            )
