"""What the Gymnasium environments observe and reward. Their scenes list the blocks first."""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ...jit import jit, jit_inner
from .control import Readings
from .kinematics import Array, Indices
from .scene import BIN_WALL_HEIGHT
from .support import TOLERANCE

Task = Literal["lift", "bin", "stack"]

TASKS: tuple[Task, ...] = get_args(Task)
LIFT, BIN, STACK = range(3)
LIFT_HEIGHT = 0.1
REST_SPEED = 0.01  # m/s
HAND_FEATURES, OBJECT_FEATURES = 10, 6


@jit
def observe(now: Readings) -> NDArray[np.float32]:
    """The hand's pose, velocity, opening and whether it holds a block; then each object."""
    runs, objects = now.sizes.shape
    seen = np.empty((runs, HAND_FEATURES + OBJECT_FEATURES * objects), np.float32)
    for run in range(runs):
        for k in range(4):
            seen[run, k], seen[run, 4 + k] = now.hand[run, k], now.velocity[run, k]
        seen[run, 8], seen[run, 9] = now.opening[run], now.held[run] >= 0
        for index in range(objects):
            at = HAND_FEATURES + OBJECT_FEATURES * index
            for k in range(3):
                seen[run, at + k] = now.poses[run, index, k]
            turn = 4 * now.poses[run, index, 3]  # a square looks the same each quarter turn
            seen[run, at + 3], seen[run, at + 4] = math.cos(turn), math.sin(turn)
            seen[run, at + 5] = now.sizes[run, index]
    return seen


@jit
def judge(now: Readings, task: int, blocks: int) -> tuple[NDArray[np.bool_], Array]:
    """For each run, whether the task is done, and how many metres of moves it still needs."""
    success, remaining = np.zeros(len(now.held), np.bool_), np.zeros(len(now.held))
    placed = np.zeros(blocks, np.int64)
    for run in range(len(success)):
        poses, sizes, held = now.poses[run], now.sizes[run], now.held[run]
        height = _mark_placed(poses, sizes, task, held, placed)
        nearest, left = math.inf, 0
        for block in range(blocks):
            if not placed[block]:
                left += 1
                nearest = min(nearest, _distance(poses[block], now.hand[run], now.hand[run, 2]))
                goal = poses[block] if task == LIFT else poses[blocks]
                remaining[run] += _distance(poses[block], goal, height + sizes[block] / 2)
        success[run] = left == 0 and (task == LIFT or now.motion[run] < REST_SPEED)
        remaining[run] += nearest if left else 0.0
    return success, remaining


@jit_inner
def _mark_placed(poses: Array, sizes: Array, task: int, held: int, placed: Indices) -> float:
    """Flag the blocks that are where they belong. Gives the height that the next one goes to."""
    blocks = len(placed)
    for block in range(blocks):
        bottom = poses[block, 2] - sizes[block] / 2
        if task == LIFT:
            placed[block] = block == held and bottom > LIFT_HEIGHT
        else:
            inside = _over(poses, sizes, block, blocks) and bottom < BIN_WALL_HEIGHT - TOLERANCE
            placed[block] = task == BIN and inside and block != held
    if task != STACK:
        return LIFT_HEIGHT if task == LIFT else 0.0
    top, height = blocks, 0.0
    for _ in range(blocks):
        for block in range(blocks):
            level = abs(poses[block, 2] - sizes[block] / 2 - height) < TOLERANCE
            if level and block != held and _over(poses, sizes, block, top):
                top, height, placed[block] = block, poses[block, 2] + sizes[block] / 2, 1
    return height


@jit_inner
def _over(poses: Array, sizes: Array, block: int, other: int) -> bool:
    dx, dy = poses[block, 0] - poses[other, 0], poses[block, 1] - poses[other, 1]
    return max(abs(dx), abs(dy)) < sizes[other] / 2


@jit_inner
def _distance(pose: Array, other: Array, z: float) -> float:
    return math.sqrt((pose[0] - other[0]) ** 2 + (pose[1] - other[1]) ** 2 + (pose[2] - z) ** 2)
