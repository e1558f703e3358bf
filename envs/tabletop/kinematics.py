"""Forward and inverse kinematics of a chain of hinges that keeps its hand pointing down.

A hand pose is (x, y, z, yaw). At yaw 0 the fingers open along y.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import jit, jit_inner

Array = NDArray[np.float64]
Indices = NDArray[np.int64]

DAMPING = 0.03
POSTURE_GAIN = 0.1  # share of the way to the rest posture that spare joints go in one solve


class Chain(NamedTuple):
    """The joints as they stand at home, in the world's frame, and their places in MuJoCo."""

    axes: Array  # (joints, 3)
    anchors: Array  # (joints, 3)
    home: Array  # (joints,) radians
    limits: Array  # (joints, 2) radians
    stiffness: Array  # (joints,) of the servos, N m/rad
    lag: Array  # (joints,) their damping over their stiffness, seconds
    hand: Array  # (3,)
    joints: Indices  # into qpos
    dofs: Indices  # into qvel
    inertia: Indices  # (joints, joints) into the sparse mass matrix
    pads: Array  # (2, 3) a point on each finger's inner face, in the hand's frame, at `qpos0`
    # The fingers' joints, from the tips inwards, (joints, 10): which finger, the index into qpos,
    # 1 for a slide, its `qpos0`, and its axis and its anchor in the hand's frame.
    linkage: Array
    strokes: Array  # (4, stops): rising gaps and their controls; rising controls and their gaps
    servos: Indices  # into ctrl
    gripper: int  # into ctrl
    max_opening: float


@jit
def forward(chain: Chain, angles: Array) -> tuple[Array, Array]:
    """The hand's frame (3, 4), as its turn from home and its position, and the Jacobian (6, n)."""
    count = len(angles)
    frame, jacobian = np.zeros((3, 4)), np.empty((6, count))
    for k in range(3):
        frame[k, k], frame[k, 3] = 1.0, chain.hand[k]
    # From the hand inwards, so that each joint is still where it is at home when it turns.
    for j in range(count - 1, -1, -1):
        axis, anchor = chain.axes[j], chain.anchors[j]
        turn = (axis, math.cos(angles[j] - chain.home[j]), math.sin(angles[j] - chain.home[j]))
        for k in range(3):
            frame[k, 3] -= anchor[k]
        for k in range(3):
            after, last = (k + 1) % 3, (k + 2) % 3
            jacobian[k, j] = axis[after] * frame[last, 3] - axis[last] * frame[after, 3]
            jacobian[3 + k, j] = axis[k]
        for column in range(4):
            _rotate(frame, 0, column, *turn)
        for column in range(j, count):
            _rotate(jacobian, 0, column, *turn)
            _rotate(jacobian, 3, column, *turn)
        for k in range(3):
            frame[k, 3] += anchor[k]
    return frame, jacobian


@jit
def solve(chain: Chain, angles: Array, pose: Array, iterations: int) -> float:
    """Move `angles` towards the hand `pose` by damped least squares.

    Returns the error (metres and radians alike) that stood before the last iteration.
    """
    error = np.zeros(6)
    for iteration in range(iterations):
        frame, jacobian = forward(chain, angles)
        _pose_error(frame, pose, error)
        wanted = error.copy()
        if iteration == 0:  # later iterations undo whatever of this pull moves the hand
            for j in range(len(angles)):
                pull = POSTURE_GAIN * (chain.home[j] - angles[j])
                angles[j] += pull
                for k in range(6):
                    wanted[k] -= jacobian[k, j] * pull
        _solve_damped(jacobian, wanted)
        for j in range(len(angles)):
            for k in range(6):
                angles[j] += jacobian[k, j] * wanted[k]
            angles[j] = min(max(angles[j], chain.limits[j, 0]), chain.limits[j, 1])
    return math.sqrt((error * error).sum())


@jit
def can_reach(chain: Chain, pose: Array) -> bool:
    """Whether the hand gets to `pose`, to a millimetre, along a straight line from home."""
    return reach_angles(chain, pose, chain.home.copy())


@jit
def reach_angles(chain: Chain, pose: Array, angles: Array) -> bool:
    """As `can_reach`, and moves `angles` from home to where that leaves them."""
    waypoint, stages = np.empty(4), 8
    for stage in range(1, stages + 1):
        for k in range(4):
            start = chain.hand[k] if k < 3 else 0.0
            waypoint[k] = start + (pose[k] - start) * stage / stages
        solve(chain, angles, waypoint, 2)
    return solve(chain, angles, pose, 8) < 0.001


@jit
def settle(chain: Chain, pose: Array, angles: Array) -> None:
    """Move spare joints to where they drift while the hand stays at `pose`."""
    for _ in range(20 if len(angles) > 6 else 0):
        solve(chain, angles, pose, 2)


@jit_inner
def finger_gap(chain: Chain, qpos: Array, pads: Array) -> float:
    """`pads` is scratch, (3, 2)."""
    for k in range(3):
        pads[k, 0], pads[k, 1] = chain.pads[0, k], chain.pads[1, k]
    for joint in chain.linkage:
        side, moved = int(joint[0]), qpos[int(joint[1])] - joint[3]
        for k in range(3):
            pads[k, side] += joint[4 + k] * moved if joint[2] else -joint[7 + k]
        if not joint[2]:
            _rotate(pads, 0, side, joint[4:7], math.cos(moved), math.sin(moved))
            for k in range(3):
                pads[k, side] += joint[7 + k]
    return pads[1, 0] - pads[1, 1]


@jit_inner
def interpolate(x: float, xs: Array, ys: Array) -> float:
    """As `np.interp`, which allocates."""
    if x <= xs[0]:
        return ys[0]
    for k in range(1, len(xs)):
        if x < xs[k]:
            return ys[k - 1] + (x - xs[k - 1]) * ((ys[k] - ys[k - 1]) / (xs[k] - xs[k - 1]))
    return ys[-1]


@jit_inner
def _rotate(vectors: Array, row: int, column: int, axis: Array, cos: float, sin: float) -> None:
    x, y, z = vectors[row, column], vectors[row + 1, column], vectors[row + 2, column]
    along = (axis[0] * x + axis[1] * y + axis[2] * z) * (1 - cos)
    vectors[row, column] = x * cos + (axis[1] * z - axis[2] * y) * sin + axis[0] * along
    vectors[row + 1, column] = y * cos + (axis[2] * x - axis[0] * z) * sin + axis[1] * along
    vectors[row + 2, column] = z * cos + (axis[0] * y - axis[1] * x) * sin + axis[2] * along


@jit_inner
def _pose_error(frame: Array, pose: Array, error: Array) -> None:
    for k in range(3):
        error[k] = pose[k] - frame[k, 3]
    error[3], error[4] = frame[1, 2], -frame[0, 2]
    turn = pose[3] - math.atan2(frame[1, 0], frame[0, 0])
    error[5] = (turn + math.pi) % math.tau - math.pi


@jit
def _solve_damped(jacobian: Array, vector: Array) -> None:
    """Replace `vector` by (J Jᵀ + λ² I)⁻¹ `vector`. Numba's own solver would need SciPy."""
    matrix = np.zeros((6, 6))
    for row in range(6):
        matrix[row, row] = DAMPING**2
        for column in range(6):
            for j in range(jacobian.shape[1]):
                matrix[row, column] += jacobian[row, j] * jacobian[column, j]
    for pivot in range(6):
        for row in range(6):
            if row != pivot:
                factor = matrix[row, pivot] / matrix[pivot, pivot]
                vector[row] -= factor * vector[pivot]
                for column in range(pivot, 6):
                    matrix[row, column] -= factor * matrix[pivot, column]
    for row in range(6):
        vector[row] /= matrix[row, row]
