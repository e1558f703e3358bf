"""The tabletop as Gymnasium environments: a vector of them on one `World`, and a single one."""

from collections.abc import Sequence
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError, suggest
from .control import ACTION_SIZE, CONTROL_PERIOD_S, MAX_MOVE, MAX_TURN
from .gym_tasks import TASKS, Task, judge, observe
from .kinematics import Array
from .rendering import Camera
from .sampling import SceneSampler
from .world import World

Observations = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]

OBSERVATION_BOUND = 20.0

_METADATA = {"render_modes": ["rgb_array"], "render_fps": round(1 / CONTROL_PERIOD_S)}


class _Episodes:
    """What the single and the vector environment share: `count` episodes of one task."""

    def __init__(
        self,
        count: int,
        task: Task,
        blocks: int = 1,
        reward: Literal["sparse", "dense"] = "sparse",
        robot: str = "panda",
        threads: int | None = None,
    ) -> None:
        for what, given, known in (("task", task, TASKS), ("reward", reward, ("sparse", "dense"))):
            if given not in known:
                raise InputError(f"unknown {what} {given!r}; {suggest(given, known)}")
        most = {"lift": 1, "bin": 6, "stack": 7}[task]
        if not 1 <= blocks <= most:
            raise InputError(f"the task {task!r} takes from 1 to {most} blocks, not {blocks}")
        self._task, self._blocks, self._dense = TASKS.index(task), blocks, reward == "dense"
        pads, bins = int(task == "stack"), int(task == "bin")
        self._sample = SceneSampler(blocks=blocks, pads=pads, bins=bins, robot=robot)
        self.world = World([self._sample(np.random.default_rng(0))] * count, threads)
        half_open = self.world.robots[0].max_opening / 2
        self._scale = np.array([MAX_MOVE, MAX_MOVE, MAX_MOVE, MAX_TURN, half_open])
        self._centre = np.array([0, 0, 0, 0, half_open])
        self._cameras: dict[int, Camera] = {}
        self.action_space = Box(-1, 1, (ACTION_SIZE,), np.float32)
        self.observation_space = Box(
            -OBSERVATION_BOUND, OBSERVATION_BOUND, self.observe().shape[1:]
        )

    def reset(self, runs: Sequence[int], rngs: Sequence[np.random.Generator]) -> None:
        self.world.reset(runs, [self._sample(rng) for rng in rngs])
        self.close()

    def observe(self) -> Observations:
        seen = observe(self.world.now)
        return np.minimum(np.maximum(seen, -OBSERVATION_BOUND), OBSERVATION_BOUND)

    def step(self, actions: ArrayLike, runs: ArrayLike | None = None) -> tuple[Array, Flags]:
        """The rewards and the successes of all runs."""
        world = self.world
        world.step(actions * self._scale + self._centre, runs)
        success, remaining = judge(world.now, self._task, self._blocks)
        return success - self._dense * remaining, success

    def draw(self, run: int) -> NDArray[np.uint8]:
        if run not in self._cameras:
            self._cameras[run] = Camera(self.world.scenes[run])
        return self._cameras[run].draw(self.world.qpos(run))

    def close(self) -> None:
        while self._cameras:
            self._cameras.popitem()[1].close()


class TabletopEnv(gymnasium.Env):
    """One arm and one task, in a new random scene at each reset."""

    metadata = _METADATA

    def __init__(self, task: Task, render_mode: str | None = None, **options: Any) -> None:
        self._episodes, self.render_mode = _Episodes(1, task, **options), render_mode
        self.world = self._episodes.world
        self.action_space = self._episodes.action_space
        self.observation_space = self._episodes.observation_space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        super().reset(seed=seed)
        self._episodes.reset([0], [self.np_random])
        return self._episodes.observe()[0], {}

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, Info]:
        reward, success = self._episodes.step(np.asarray(action)[None])
        info = {"is_success": bool(success[0]), "diverged": bool(self.world.diverged[0])}
        seen = self._episodes.observe()[0]
        return seen, float(reward[0]), info["is_success"], info["diverged"], info

    def render(self) -> Any:
        return self._episodes.draw(0) if self.render_mode else None

    def close(self) -> None:
        self._episodes.close()


class TabletopVectorEnv(VectorEnv):
    """Many at once. With the seed s, environment i gives what a single one gives with s + i."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int,
        task: Task,
        render_mode: str | None = None,
        max_episode_steps: float = np.inf,
        **options: Any,
    ) -> None:
        self._max_steps = max_episode_steps
        self._episodes = episodes = _Episodes(num_envs, task, **options)
        self.num_envs, self.render_mode, self.world = num_envs, render_mode, episodes.world
        self.single_action_space = episodes.action_space
        self.single_observation_space = episodes.observation_space
        self.action_space = batch_space(episodes.action_space, num_envs)
        self.observation_space = batch_space(episodes.observation_space, num_envs)
        self._rngs = [np.random.default_rng() for _ in range(num_envs)]
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        if seed is not None:
            seeds = seed if isinstance(seed, Sequence) else range(seed, seed + self.num_envs)
            self._rngs = [np.random.default_rng(seeds[run]) for run in range(self.num_envs)]
        self._restart((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        return self._episodes.observe(), {}

    def step(self, actions: ArrayLike) -> tuple[Observations, Array, Flags, Flags, Info]:
        going = ~self._ended
        reward, success = self._episodes.step(np.asarray(actions)[going], *going.nonzero())
        if not going.all():
            self._restart(~going)
        success &= going
        truncated = self.world.diverged | (self.world.steps >= self._max_steps)
        self._ended = success | truncated
        info = {"is_success": success.copy(), "diverged": self.world.diverged.copy()}
        info |= {f"_{key}": going for key in info}
        return self._episodes.observe(), np.where(going, reward, 0.0), success, truncated, info

    def render(self) -> Any:
        return tuple(map(self._episodes.draw, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()

    def _restart(self, chosen: Flags) -> None:
        runs = np.flatnonzero(chosen).tolist()
        self._episodes.reset(runs, [self._rngs[run] for run in runs])
        self._ended[runs] = False
