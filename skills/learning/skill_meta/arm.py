"""Push four of six blocks forward, in an order that only the rewards tell."""

import itertools

import numpy as np

from ....envs.tabletop.control import ACTION_SIZE
from ....envs.tabletop.kinematics import Array, Indices
from ....envs.tabletop.scene import COLORS, Scene, SceneObject
from ....envs.tabletop.world import World

SPOTS = np.array([*itertools.product((0.42, 0.58), (-0.14, 0.0, 0.14))])
EDGE = 0.04
PUSHED = 0.025  # metres forward, from which a block counts as pushed
STRIDE = 0.04  # of the hand, in one step
LOW, HIGH, BEHIND = 0.02, 0.08, 0.05  # where the player's hand pushes, travels and comes down
PLAY_EPISODES, PLAY_STEPS, PLAY_NOISE = 128, 160, 0.15
_MIDDLE, _SPAN = np.array([0.48, 0.0, 0.05]), np.array([0.08, 0.1, 0.04])


class Tables:
    """A state is the hand's position and velocity, and how far forward each block has gone."""

    def __init__(self, count: int) -> None:
        blocks = (
            SceneObject(color, "block", color, EDGE, (x, y, EDGE / 2))
            for color, (x, y) in zip(COLORS, SPOTS.tolist(), strict=False)
        )
        self._world = World([Scene(tuple(blocks))] * count, threads=1)

    def reset(self, _: np.random.Generator) -> Array:
        self._world.reset()
        return self._states(np.arange(len(self._world)))

    def step(self, actions: Array, runs: Indices) -> Array:
        """The fingers stay shut, and clear of the table."""
        hand, moves = self._world.now.hand[runs], np.zeros((len(runs), ACTION_SIZE))
        moves[:, :3], moves[:, 3] = STRIDE * np.clip(actions, -1, 1), -hand[:, 3]
        moves[:, 2] = np.maximum(moves[:, 2], LOW - 0.004 - hand[:, 2])
        self._world.step(moves, runs)
        return self._states(runs)

    def _states(self, runs: Indices) -> Array:
        now = self._world.now
        gone = now.poses[runs, :, 0] - SPOTS[:, 0]
        return np.hstack([now.hand[runs, :3], now.velocity[runs, :3], gone])


class Arm:
    """Pushing a block out of turn ends the episode."""

    name = "arm"
    subgoals, steps, action_size = 4, 240, 3
    horizon, discount, repeat = 20, 0.85, 4

    def __init__(self) -> None:
        orders = [*itertools.permutations(range(len(SPOTS)), self.subgoals)]
        orders = np.random.default_rng(0).permutation(orders)
        self.training, self.validation, self.unseen = orders[:100], orders[100:110], orders[110:120]

    def worlds(self, count: int) -> Tables:
        return Tables(count)

    def play(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """A scripted player pushes the blocks unsteadily, in a random order."""
        tables, runs = Tables(PLAY_EPISODES), np.arange(PLAY_EPISODES)
        liking = rng.random((PLAY_EPISODES, len(SPOTS)))
        now, states, actions = tables.reset(rng), [], []
        for _ in range(PLAY_STEPS):
            spot = SPOTS[(liking * (now[:, 6:] < 1.4 * PUSHED)).argmax(axis=1)]
            states.append(now)
            actions.append(np.clip(rng.normal(_push(now[:, :3], spot), PLAY_NOISE), -1, 1))
            now = tables.step(actions[-1], runs)
        return np.stack(states, axis=1), np.stack(actions, axis=1)

    def features(self, states: Array) -> Array:
        pushed = 2.0 * (states[..., 6:] > PUSHED) - 1
        parts = [self.posture(states), 2 * states[..., 3:6], pushed]
        return np.concatenate(parts, axis=-1, dtype=np.float64)

    def posture(self, states: Array) -> Array:
        hand = np.clip((states[..., :3] - _MIDDLE) / _SPAN, -3, 3)
        angles = 2 * np.pi * (states[..., :2] - SPOTS[0]) / (SPOTS[4] - SPOTS[0])
        low = np.tanh((states[..., 2:3] - 2 * LOW) / 0.015)
        apart = np.square(states[..., None, :2] - SPOTS).sum(axis=-1)
        near = 2 * np.exp(-apart / (2 * BEHIND**2))
        done = (near * np.clip(states[..., 6:] / PUSHED - 0.5, 0, 1)).sum(axis=-1, keepdims=True)
        return np.concatenate([hand, np.sin(angles), np.cos(angles), low, near, done], axis=-1)

    def progress(self, states: Array, tasks: np.ndarray) -> Indices:
        pushed = (states[..., 6:] > PUSHED) @ (1 << np.arange(len(SPOTS)))
        matches = (1 << tasks).cumsum(axis=-1) == pushed[..., None]
        return np.where(matches.any(axis=-1), matches.argmax(axis=-1) + 1, -1 * (pushed > 0))


def _push(hand: Array, spot: Array) -> Array:
    """Up, across to behind the block at `spot`, down, and forward."""
    way = spot - (BEHIND, 0) - hand[:, :2]
    miss, height = np.linalg.norm(way, axis=1), hand[:, 2]
    in_lane = (np.abs(way[:, 1]) < 0.02) & (way[:, 0] < 0.015) & (way[:, 0] > -2 * BEHIND)
    pushing = in_lane & (height < LOW + 0.012)
    rising = ~pushing & (miss > 0.03) & (height < HIGH - 0.025)
    way[:, 0] = np.where(pushing, 0.7 * STRIDE, way[:, 0])
    way[rising] = 0
    way *= STRIDE / np.maximum(np.abs(way).max(axis=1, keepdims=True), STRIDE)
    up = np.where(pushing | (miss < 0.02), LOW, HIGH) - height
    return np.clip(np.column_stack([way, up]) / STRIDE, -1, 1)
