"""A point in the plane must find a goal that it cannot see, from the reward alone.

Goals lie in clusters, evenly spaced on the unit circle. The point starts at the origin, observes
its position, and is rewarded at each step with minus its distance from the goal.
"""

from typing import Any

import gymnasium
import numpy as np

from ...errors import InputError

GOAL_SPREAD = 0.15  # standard deviation about the cluster's centre, on each axis
STRIDE = 0.2  # the furthest that one step moves, on each axis
MAX_STEPS = 12


def draw_goals(rng: np.random.Generator, modes: np.ndarray, clusters: int) -> np.ndarray:
    """One goal (tasks, 2) from each of the clusters that `modes` (tasks,) names."""
    angles = 2 * np.pi * modes / clusters
    centres = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return rng.normal(centres, GOAL_SPREAD)


class PointMasses:
    """Many episodes at once for each of `goals` (tasks, 2). Arrays are (tasks, episodes, ...)."""

    max_steps = MAX_STEPS

    def __init__(self, goals: np.ndarray) -> None:
        self.goals = goals
        self.tasks = len(goals)
        self.positions = np.zeros((self.tasks, 0, 2))

    def reset(self, episodes: int, rng: np.random.Generator) -> np.ndarray:
        self.positions = np.zeros((self.tasks, episodes, 2))
        return self.positions

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions, rewards, and whether each episode has ended, which none does early."""
        self.positions = self.positions + STRIDE * np.clip(actions, -1, 1)
        rewards = -np.linalg.norm(self.positions - self.goals[:, None], axis=-1)
        return self.positions, rewards, np.zeros(rewards.shape, bool)


class PointNavigation(gymnasium.Env[np.ndarray, np.ndarray]):
    """One task at a time, whose goal stays the same from one episode to the next.

    The first reset draws a goal, as does one with a seed or with `options={"new_task": True}`.
    """

    def __init__(self, clusters: int = 4) -> None:
        if clusters < 1:
            raise InputError(f"clusters must be 1 or more, got {clusters}")
        self.clusters = clusters
        reach = STRIDE * (MAX_STEPS + 1)
        self.observation_space = gymnasium.spaces.Box(-reach, reach, (2,))
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))
        self._world: PointMasses | None = None
        self._steps = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if self._world is None or seed is not None or (options or {}).get("new_task"):
            mode = self.np_random.integers(self.clusters, size=1)
            self._world = PointMasses(draw_goals(self.np_random, mode, self.clusters))
        self._steps = 0
        position = self._world.reset(1, self.np_random)[0, 0]
        return position.astype(np.float32), {"goal": self._world.goals[0].copy()}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._world is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if np.shape(action) != (2,) or not np.isfinite(action).all():
            raise InputError(f"an action is two finite numbers, got {action!r}")
        positions, rewards, _ = self._world.step(np.asarray(action))
        self._steps += 1
        truncated = self._steps >= MAX_STEPS
        return positions[0, 0].astype(np.float32), rewards.item(), False, truncated, {}
