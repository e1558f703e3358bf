"""The arm with one cube and no task, and a scripted player that moves it about at random."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from ..envs.tabletop.control import ACTION_SIZE, MAX_MOVE, MAX_TURN
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import WORK_AREA
from ..envs.tabletop.world import World
from .experience import Transitions, play
from .spaces import Rows

REPEAT = 4  # control steps for each action, so five actions a second
HAND, CUBE = (0, 1, 2), (3, 4, 5)  # columns of an observation
YAW, TURN, OPENING, HELD, SIZE = range(6, 11)
WIDTH = 22
GOAL_RADIUS = 0.04
HAND_HEIGHTS = (0.06, 0.3)  # of the places that the hand wanders to
RESTLESSNESS = 0.3  # the chance of going on from a place; pauses show how to keep still
STRIDE = np.array([0.09, 0.09, 0.09, 0.7])  # about how far an action of 1 moves and turns it

Reward = Callable[[Rows], ArrayLike]  # of each observation in a batch


def near(goal: ArrayLike, columns: Sequence[int] = CUBE) -> Callable[[Rows], np.ndarray]:
    """The reward of 1 while the cube, or the hand, is within `GOAL_RADIUS` of a point."""
    return lambda seen: np.linalg.norm(seen[:, columns] - np.asarray(goal), axis=1) < GOAL_RADIUS


class CubeEnvs(VectorEnv):
    """Episodes of `steps` actions, as in `armlet/Lift-v0` but repeated, which all end together."""

    metadata = {"autoreset_mode": AutoresetMode.DISABLED}  # noqa: RUF012

    def __init__(self, count: int, steps: int = 40, reward: Reward | None = None) -> None:
        self.num_envs, self.steps, self.reward = count, steps, reward
        self._sample = SceneSampler()
        self.world = World([self._sample(np.random.default_rng(0))] * count)
        self.single_observation_space = Box(-np.inf, np.inf, (WIDTH,))
        self.single_action_space = Box(-1, 1, (ACTION_SIZE,))
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Rows, dict[str, Any]]:
        """`seed` is one for each env, or the first of consecutive ones."""
        if seed is None:
            seed = self.np_random.integers(2**62)
        seeds = seed + np.arange(self.num_envs) if np.ndim(seed) == 0 else seed
        self.world.reset(None, [self._sample(np.random.default_rng(each)) for each in seeds])
        return self._observe(), {}

    def step(self, actions: ArrayLike) -> tuple[Rows, Array, Any, Any, dict[str, Any]]:
        half_open = self.world.robots[0].max_opening / 2
        moves = np.clip(actions, -1, 1) * [MAX_MOVE, MAX_MOVE, MAX_MOVE, MAX_TURN, half_open]
        moves[:, 4] += half_open
        for _ in range(REPEAT):
            self.world.step(moves)
        seen, never = self._observe(), np.zeros(self.num_envs, bool)
        rewards = np.asarray(self.reward(seen) if self.reward else never, np.float64)
        return seen, rewards, never, self.world.steps >= self.steps * REPEAT, {}

    def _observe(self) -> Rows:
        now = self.world.now
        hand, cube = now.hand[:, :3], now.poses[:, 0, :3]
        quarters = 4 * (now.poses[:, 0, 3] - now.hand[:, 3])  # a cube repeats each quarter turn
        turn = np.arctan2(np.sin(quarters), np.cos(quarters)) / 4
        state = hand, cube, now.hand[:, 3], turn, now.opening, now.held >= 0, now.sizes[:, 0]
        offsets = np.tanh((cube - hand) / 0.1), np.tanh((cube - hand) / 0.02)
        extras = now.velocity[:, :3], np.sin(quarters), np.cos(quarters)
        return np.column_stack([*state, *offsets, *extras]).astype(np.float32)


class Player:
    """Carries the cube to one random spot after another, and at times wanders off without it.

    It is noisy, each env by its own amount, so it also misses, drops and knocks the cube.
    """

    def __init__(self, count: int, rng: np.random.Generator, idleness: float) -> None:
        """`idleness` is the chance that it wanders next, and does not fetch the cube."""
        self.idleness = idleness
        self.rng, self.noise = rng, rng.uniform(0.02, 0.2, (count, 1))
        self.spots, self.wandering = self._places(count), rng.random(count) < 0.75 * idleness
        self.arcs, self.releasing = rng.uniform(0.02, 0.1, count), np.zeros(count, bool)

    def __call__(self, seen: Rows) -> Rows:
        rng, count = self.rng, len(seen)
        hand, cube, held = seen[:, HAND], seen[:, CUBE], seen[:, HELD] > 0
        lost = (np.abs(cube[:, :2] - np.mean(WORK_AREA, axis=1)) > [0.25, 0.4]).any(axis=1)
        arrived = self.wandering & (np.linalg.norm(self.spots[:, :3] - hand, axis=1) < 0.025)
        restless = rng.random(count) < RESTLESSNESS
        finished = (arrived & restless) | (self.releasing & ~held)
        self.spots[finished] = self._places(count)[finished]
        self.wandering = (
            np.where(finished, rng.random(count) < self.idleness, self.wandering) | lost
        )

        to_go = np.where(held[:, None], self.spots[:, :3] - cube, cube - hand)
        miss = np.hypot(*to_go[:, :2].T)
        above = np.clip(2 * (miss + 0.05 * np.abs(seen[:, TURN]) - 0.035), 0, 0.07)
        carried = seen[:, SIZE] / 2 + np.clip(miss - 0.05, 0, self.arcs) - cube[:, 2]
        to_go[:, 2] = np.where(held, carried, to_go[:, 2] + above)
        turn = np.where(held, self.spots[:, 3] - seen[:, YAW], seen[:, TURN])
        move = np.column_stack([to_go, turn])
        move[self.wandering] = (self.spots - seen[:, [*HAND, YAW]])[self.wandering]
        among = ~held & (hand[:, 2] < cube[:, 2] + 0.03) & (miss < 0.07)
        move[among & (self.wandering | (miss > 0.03))] = 0, 0, 0.07, 0  # rise clear of the cube

        there = (miss < 0.015) & (np.abs(to_go[:, 2]) < 0.012)
        self.releasing = held & there & restless
        closing = np.where(held, ~self.releasing, there & (seen[:, OPENING] > 0.8 * seen[:, SIZE]))
        actions = np.column_stack([move / STRIDE, np.where(closing & ~self.wandering, -1, 1)])
        actions[:, :2] /= np.maximum(np.abs(actions[:, :2]).max(axis=1, keepdims=True), 1)
        actions = actions.clip(-1, 1) + self.noise * rng.normal(size=actions.shape)
        wild = rng.random(count) < 0.05
        actions[wild] = rng.uniform(-1, 1, actions.shape)[wild]
        return actions.clip(-1, 1).astype(np.float32)

    def _places(self, count: int) -> Array:
        low, high = np.transpose([*WORK_AREA, HAND_HEIGHTS, (-math.pi / 8, math.pi / 3)])
        margin = [0.02, 0.02, 0.02, 0]
        return self.rng.uniform(low - margin, high + margin, (count, 4))


def arm_play(episodes: int, seed: int = 0, idleness: float = 0.4) -> Transitions:
    """Reward-free play, 100 actions an episode, in the scenes of `seed` and those after it."""
    envs = CubeEnvs(min(episodes, 100), steps=100)
    rng = np.random.default_rng(seed)
    return Transitions.joined(
        [
            play(
                envs,
                Player(envs.num_envs, rng, idleness),
                min(envs.num_envs, episodes - at),
                seed + at,
            )
            for at in range(0, episodes, envs.num_envs)
        ]
    )
