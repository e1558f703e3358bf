"""What happens around each control step: actions become servo targets, and joints become poses."""

import math
from typing import NamedTuple

import numpy as np

from ...jit import jit, jit_inner
from .kinematics import Array, Chain, Indices, finger_gap, forward, interpolate, solve

CONTROL_PERIOD_S = 0.05
MAX_MOVE = 0.04  # metres along each axis, in one action
MAX_TURN = 0.3  # radians in one action
ACTION_SIZE = 5  # dx, dy, dz and dyaw from the measured hand pose, then the opening in metres
GRAVITY = 9.81
HIGHEST_PINCH = 0.0135  # above a thin block's bottom, the fingertips still reach it


class Readings(NamedTuple):
    """The true state of every run. Poses are (x, y, z, yaw); rows past a scene's objects are 0."""

    hand: Array  # (runs, 4)
    velocity: Array  # (runs, 4) of the hand, per second
    opening: Array  # (runs,) the gap between the fingers
    grip: Array  # (runs,) the gap that was last asked for
    held: Indices  # (runs,) the object that the fingers squeeze, or -1
    poses: Array  # (runs, objects, 4)
    sizes: Array  # (runs, objects)
    extents: Array  # (runs, objects, 3), as `SceneObject.extents`
    kinds: Indices  # (runs, objects) into `ALL_KINDS`
    masses: Array  # (runs, objects)
    motion: Array  # (runs,) speed of the fastest block's corner, m/s


class Sims(NamedTuple):
    """Live views of a batch of simulations, one row for each."""

    qpos: Array
    qvel: Array
    ctrl: Array
    inertia: Array  # MuJoCo's sparse mass matrix
    blocks: Indices  # which of the scene's objects the free joints belong to


@jit
def command(
    chain: Chain, batch: Sims, sims: Indices, runs: Indices, actions: Array, now: Readings
) -> None:
    """Set the servos of `sims`, which simulate `runs`, from one action each."""
    count = len(chain.joints)
    pose, angles, acceleration = np.empty(4), np.empty(count), np.empty(count)
    for row in range(len(sims)):
        sim, run = sims[row], runs[row]
        for k in range(4):
            limit = MAX_MOVE if k < 3 else MAX_TURN
            pose[k] = now.hand[run, k] + min(max(actions[row, k], -limit), limit)
        for j in range(count):
            angles[j] = batch.qpos[sim, chain.joints[j]]
        solve(chain, angles, pose, 3)
        # Feed forward the torques for the arm's inertia and for its load. Without them, the heavy
        # joints trail the light ones, and the hand strays by 3 mm whenever it starts or stops.
        for j in range(count):
            move = angles[j] - batch.qpos[sim, chain.joints[j]]
            speed = move * (1 - math.exp(-CONTROL_PERIOD_S / chain.lag[j])) / CONTROL_PERIOD_S
            acceleration[j] = (speed - batch.qvel[sim, chain.dofs[j]]) / CONTROL_PERIOD_S
        weight = GRAVITY * now.masses[run, now.held[run]] if now.held[run] >= 0 else 0.0
        jacobian = forward(chain, angles)[1]
        for j in range(count):
            torque = weight * jacobian[2, j]
            for other in range(count):
                torque += batch.inertia[sim, chain.inertia[j, other]] * acceleration[other]
            batch.ctrl[sim, chain.servos[j]] = angles[j] + torque / chain.stiffness[j]
        batch.ctrl[sim, chain.gripper] = interpolate(
            actions[row, 4], chain.strokes[0], chain.strokes[1]
        )


@jit
def measure(chain: Chain, batch: Sims, sims: Indices, runs: Indices, now: Readings) -> None:
    """Refresh `now` for `runs`, which `sims` simulate."""
    qpos, qvel, ctrl, _, blocks = batch
    angles, pads, count = np.empty(len(chain.joints)), np.empty((3, 2)), blocks.shape[1]
    for row in range(len(sims)):
        sim, run = sims[row], runs[row]
        for j in range(len(angles)):
            angles[j] = qpos[sim, chain.joints[j]]
        frame, jacobian = forward(chain, angles)
        for k in range(4):
            now.hand[run, k] = frame[k, 3] if k < 3 else math.atan2(frame[1, 0], frame[0, 0])
            now.velocity[run, k] = 0.0
            for j in range(len(angles)):
                now.velocity[run, k] += jacobian[k if k < 3 else 5, j] * qvel[sim, chain.dofs[j]]
        opening = finger_gap(chain, qpos[sim], pads)
        grip = interpolate(ctrl[sim, chain.gripper], chain.strokes[2], chain.strokes[3])
        now.opening[run], now.grip[run], now.held[run], now.motion[run] = opening, grip, -1, 0.0
        for slot in range(count):
            block = blocks[sim, slot]
            pose, size = now.poses[run, block], float(now.sizes[run, block])
            _read_pose(qpos[sim, qpos.shape[1] - 7 * (count - slot) :], pose)
            speed = _corner_speed(qvel[sim, qvel.shape[1] - 6 * (count - slot) :], size)
            now.motion[run] = max(now.motion[run], speed)
            if _is_squeezed(pose, now.extents[run, block], now.hand[run], opening, grip):
                now.held[run] = block


@jit_inner
def _read_pose(free_joint: Array, pose: Array) -> None:
    pose[0], pose[1], pose[2] = free_joint[0], free_joint[1], free_joint[2]
    w, x, y, z = free_joint[3], free_joint[4], free_joint[5], free_joint[6]
    if abs(x * z - w * y) < 0.35:
        pose[3] = math.atan2(x * y + w * z, 0.5 - y * y - z * z)
    else:  # the cube has rolled its x axis upright, so its y axis gives the yaw
        pose[3] = math.atan2(w * z - x * y, 0.5 - x * x - z * z)


@jit_inner
def _corner_speed(velocity: Array, size: float) -> float:
    linear = math.sqrt(velocity[0] ** 2 + velocity[1] ** 2 + velocity[2] ** 2)
    return linear + size * math.sqrt(velocity[3] ** 2 + velocity[4] ** 2 + velocity[5] ** 2)


@jit_inner
def _is_squeezed(pose: Array, extents: Array, hand: Array, opening: float, grip: float) -> bool:
    if grip >= opening - 0.002:
        return False
    turn, dx, dy = pose[3] - hand[3], pose[0] - hand[0], pose[1] - hand[1]
    width = extents[0] * abs(math.sin(turn)) + extents[1] * abs(math.cos(turn))
    short, long = min(extents[0], extents[1]), max(extents[0], extents[1])
    cos, sin = math.cos(hand[3]), math.sin(hand[3])
    between = math.hypot((cos * dx + sin * dy) * short / long, cos * dy - sin * dx) < short / 2
    level = -0.004 < hand[2] - pose[2] + extents[2] / 2 < max(extents[2] + 0.004, HIGHEST_PINCH)
    return between and level and 0.6 * short < opening < width + 0.003
