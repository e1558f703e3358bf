"""Karel's tasks as Gymnasium environments, on the same rules as programs run on."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ...errors import InputError
from . import picture, rules
from .rules import Verdict
from .state import MAX_MARKERS, WALL, State
from .tasks import find_task
from .vocabulary import KAREL
from .worlds import Worlds

Observation = NDArray[np.int8]

_HEADINGS = 4
_PLANES = np.zeros((256, _HEADINGS + 1 + MAX_MARKERS + 1), np.int8)  # for each value of a cell
_PLANES[WALL:, _HEADINGS] = 1
_MARKERS = np.minimum(np.arange(256) & rules.MARKER_BITS, MAX_MARKERS)
_PLANES[np.arange(256), _HEADINGS + 1 + _MARKERS] = 1


class KarelEnv(gymnasium.Env[Observation, int]):
    """Actions are move, turn left, turn right, pick and put.

    The "grid" observation is (rows, columns, 16): the agent's four headings, wall, and 0 to 10
    markers. The "perceptions" one is the five answers that a program could get. An episode is
    truncated at the call limit. `reset(options={"start": state})` takes a `State` of the same size.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 10}  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(
        self,
        task: str,
        size: int | None = None,
        observation: str = "grid",
        render_mode: str | None = None,
    ) -> None:
        if observation not in ("grid", "perceptions"):
            raise InputError(f"observation must be 'grid' or 'perceptions', not {observation!r}")
        self.task, self.size, self.render_mode = find_task(task), size, render_mode
        self._sees_grid = observation == "grid"
        self._begin(self.task.start(np.random.default_rng(0), size))
        self.action_space = spaces.Discrete(len(KAREL.actions))  # pyright: ignore[reportAttributeAccessIssue]
        self.observation_space = spaces.MultiBinary(self._observe().shape)

    @property
    def state(self) -> State:
        return self._packed.state(0, self._start)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        start = (options or {}).get("start") or self.task.start(self.np_random, self.size)
        self.task.check(start)
        if start.grid.shape != self._start.grid.shape:
            raise InputError(f"{start.source}: this env's grid is {self._start.grid.shape}")
        self._begin(start)
        return self._observe(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < len(KAREL.actions):
            raise InputError(f"an action is a number from 0 to 4, not {action}")
        reward, verdict = rules.step(self._world, self._cells, int(action), False)
        self._calls_left -= 1
        info = {"is_success": verdict == Verdict.SOLVED}
        return self._observe(), reward, verdict != Verdict.GO_ON, self._calls_left <= 0, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return (picture.text if self.render_mode == "ansi" else picture.pixels)(self.state)

    def _begin(self, start: State) -> None:
        self._start, self._packed = start, Worlds.of([start], self.task)
        self._world, self._cells = self._packed.worlds[0], self._packed.cells[0]
        self._grid, self._calls_left = self._packed.grid(0), int(self._world[rules.MAX_CALLS])

    def _observe(self) -> Observation:
        if not self._sees_grid:
            words = range(len(KAREL.perceptions))
            return np.array([rules.perceive(self._world, self._cells, w) for w in words], np.int8)
        planes = _PLANES.take(self._grid, axis=0)
        planes[self._packed.agent(0)] = 1
        return planes
