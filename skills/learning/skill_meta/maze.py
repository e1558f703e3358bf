"""Reach one cell of a maze from its middle, with a reward only for getting there."""

import numpy as np

from ....envs.maze.world import CELLS, PLAN, START, Mazes, distances
from ....envs.tabletop.kinematics import Array, Indices

GOAL_RADIUS = 0.5
NEAREST_GOAL = 6  # cells from the start
PLAY_EPISODES, PLAY_STEPS, PLAY_NOISE = 400, 400, 0.2
_LANDMARKS = np.arange(1, len(PLAN), 2)


class Maze:
    name = "maze"
    subgoals, steps, action_size = 1, 1000, 2
    horizon, discount, repeat = 10, 0.95, 10

    def __init__(self) -> None:
        goals = np.random.default_rng(0).permutation(CELLS[distances()[START] >= NEAREST_GOAL])
        self.training, self.validation, self.unseen = goals[:40], goals[40:50], goals[50:60]

    def worlds(self, count: int) -> Mazes:
        return Mazes(count)

    def play(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """A scripted player rolls unsteadily from one random cell to another."""
        mazes, runs = Mazes(PLAY_EPISODES), np.arange(PLAY_EPISODES)
        heading, goals = rng.integers(len(CELLS), size=(2, PLAY_EPISODES))
        now, states, actions = mazes.reset(rng, heading), [], []
        for _ in range(PLAY_STEPS):
            there = np.linalg.norm(CELLS[heading] - now[:, :2], axis=1) < 0.35
            new = rng.integers(len(CELLS), size=len(goals))
            goals = np.where(there & (heading == goals), new, goals)
            onward = np.where(distances()[heading] == 1, distances()[goals], np.inf).argmin(axis=1)
            heading = np.where(there, onward, heading)
            push = np.clip(3 * (CELLS[heading] - now[:, :2]), -1, 1)
            states.append(now)
            actions.append(np.clip(rng.normal(push, PLAY_NOISE), -1, 1))
            now = mazes.step(actions[-1], runs)
        return np.stack(states, axis=1), np.stack(actions, axis=1)

    def features(self, states: Array) -> Array:
        near = np.exp(-np.square(states[..., :2, None] - _LANDMARKS) / 2)
        grid = (near[..., 0, :, None] * near[..., 1, None, :]).reshape(*states.shape[:-1], -1)
        place = states[..., :2] / (len(PLAN) // 2) - 1
        return np.concatenate([3 * grid, 2 * place, _waves(states, 2), states[..., 2:]], axis=-1)

    def posture(self, states: Array) -> Array:
        return np.concatenate([_waves(states, 1), _waves(states, 2)], axis=-1)

    def progress(self, states: Array, tasks: np.ndarray) -> Indices:
        x, y = (states[..., axis] - tasks[..., axis] for axis in range(2))
        return (x * x + y * y < GOAL_RADIUS**2).astype(np.int64)


def _waves(states: Array, period: float) -> Array:
    angles = 2 * np.pi / period * states[..., :2]
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
