"""Find the posture that an arm works from: its hand over the table, pointing down, elbow up."""

import math
from collections.abc import Iterator

import mujoco
import numpy as np

from .gripper import Gripper
from .kinematics import Array

HOME = np.array([0.45, 0.0, 0.35])
SCALES = (1.0, 0.75, 0.5)  # of `HOME`, for arms too short for it
STARTS, ITERATIONS = 24, 60

_HALF_TURN = np.diag([-1.0, -1.0, 1.0])


def hand_frame(data: mujoco.MjData, gripper: Gripper) -> tuple[Array, Array]:
    turn = data.xmat[gripper.palm].reshape(3, 3)
    return data.xpos[gripper.palm] + turn @ gripper.origin, turn @ gripper.axes


def is_at_home(data: mujoco.MjData, gripper: Gripper) -> bool:
    position, turn = hand_frame(data, gripper)
    upright = np.abs(np.abs(turn) - np.eye(3)).max() < 1e-3 and turn[2, 2] > 0
    return bool(upright and np.abs(position - HOME).max() < 0.05)


def postures(
    model: mujoco.MjModel, joints: list[int], gripper: Gripper, hint: Array | None
) -> Iterator[Array]:
    """The joints' angles in ways to be at home, those that start from `hint` first."""
    limits = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf])
    middle = np.clip(limits, -1e3, 1e3).mean(axis=1)
    low, high = np.maximum(limits[:, 0], middle - np.pi), np.minimum(limits[:, 1], middle + np.pi)
    starts = np.random.default_rng(0).uniform(low, high, (STARTS, len(joints)))
    if hint is not None:  # the base may face any way
        starts[:4] = hint + np.outer(np.arange(4) * math.pi / 2, np.eye(len(joints))[0])
    data = mujoco.MjData(model)
    for scale in SCALES:
        found = False
        for start in starts:
            for turn in (np.eye(3), _HALF_TURN):
                angles = start.copy()
                if _solve(data, joints, gripper, angles, scale * HOME, turn, low, high):
                    found = True
                    yield angles
        if found:
            return


def _solve(
    data: mujoco.MjData,
    joints: list[int],
    gripper: Gripper,
    angles: Array,
    position: Array,
    turn: Array,
    low: Array,
    high: Array,
) -> bool:
    model, middle = data.model, (low + high) / 2
    jacobian, error, quaternion = np.zeros((6, model.nv)), np.zeros(6), np.zeros(4)
    start = angles.copy()
    for iteration in range(ITERATIONS):
        angles[:] = np.clip((angles - middle + math.pi) % math.tau - math.pi + middle, low, high)
        data.qpos[model.jnt_qposadr[joints]] = angles
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        at, facing = hand_frame(data, gripper)
        mujoco.mju_mat2Quat(quaternion, (turn @ facing.T).ravel())
        mujoco.mju_quat2Vel(error[3:], quaternion, 1.0)
        error[:3] = position - at
        if np.abs(error).max() < 1e-6:
            return True
        mujoco.mj_jac(model, data, jacobian[:3], jacobian[3:], at, gripper.palm)
        own = jacobian[:, model.jnt_dofadr[joints]]
        # Spare joints stay as they start, so far as the last one can take up the hand's yaw.
        pull = np.append((start - angles)[:-1], 0) * 0.5 * (iteration < ITERATIONS // 2)
        step = pull + own.T @ np.linalg.solve(own @ own.T + 1e-4 * np.eye(6), error - own @ pull)
        angles += step / max(1.0, np.abs(step).max() / 0.5)
    return False
