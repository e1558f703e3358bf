"""The executor of the tabletop, with a Gymnasium environment making its steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dsl.program import Program
from ..envs.tabletop.control import MAX_MOVE, MAX_TURN
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.world import World
from ..skills.rollout import Rollout
from ..skills.scripted import latest_detections
from .caller import Caller
from .episode import Episode
from .streams import Streams
from .tabletop import jobs_for


class TabletopDriver:
    """Its modules sense the environment's own world, just as they do in `armlet run`."""

    def __init__(self, program: Program, env: Any, use: Any, seed: int) -> None:
        self._world: World = env.world
        (self._job,) = jobs_for(program, self._world.scenes, seed=seed, use=use)
        self.failure: str | None = None

    def moves(self) -> Iterator[NDArray[np.float32]]:
        """One episode's actions. The environment must make each before the next is asked for."""
        job, world = self._job, self._world
        streams = Streams(job.seed, world.scenes[0])
        perception = job.modules["perception"].implementation or latest_detections
        rollout = Rollout(world, perception, [streams.next("perception")])
        episode = Episode(job.program, Caller(rollout, 0, job.modules, streams), job.retries)
        for runs, actions in rollout.moves({0: episode.script()}):
            if len(runs):
                yield self._scaled(actions[0])
        self.failure = episode.failure and episode.failure.message

    def still(self) -> NDArray[np.float32]:
        return self._scaled(np.array([0, 0, 0, 0, self._world.now.grip[0]]))

    def _scaled(self, action: Array) -> NDArray[np.float32]:
        half = self._world.robots[0].max_opening / 2
        scaled = (action - (0, 0, 0, 0, half)) / (MAX_MOVE, MAX_MOVE, MAX_MOVE, MAX_TURN, half)
        return np.clip(scaled, -1, 1).astype(np.float32)
