"""A world with few enough states to list, as tables, and the Gymnasium env that follows them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..errors import InputError

END = -1  # the next state, when there is none

Floats = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True, eq=False)
class Tables:
    """The first three are (states, actions, outcomes). An outcome may have a chance of 0."""

    next_states: NDArray[np.int64]
    chances: Floats
    rewards: Floats
    starts: Floats  # the chance of each state
    discount: float  # the one that the world is meant to be solved with
    steps: int  # after which an episode times out
    finals: NDArray[np.int64] | None = None  # the state shown at an END; by default, the last one

    def __post_init__(self) -> None:
        shape = self.next_states.shape
        if len(shape) != 3 or not self.chances.shape == self.rewards.shape == shape:
            raise InputError("next_states, chances and rewards must be (states, actions, outcomes)")
        if self.next_states.min() < END or self.next_states.max() >= shape[0]:
            raise InputError(f"next states go from 0 to {shape[0] - 1}, and {END} is the end")
        if self.starts.shape != shape[:1] or not np.isfinite(self.rewards).all():
            raise InputError("each state needs a chance of being the start, and finite rewards")
        for chances in (self.chances, self.starts):
            if chances.min() < 0 or not np.allclose(chances.sum(axis=-1), 1):
                raise InputError("chances must be 0 or more, and add up to 1")
        if not 0 <= self.discount <= 1 or self.steps < 1:
            raise InputError("the discount must be from 0 to 1, and steps 1 or more")

    @cached_property
    def thresholds(self) -> tuple[Floats, Floats]:
        """Of outcomes and of starts: a uniform number picks the first that is above it."""
        outcomes, starts = self.chances.cumsum(axis=2), self.starts.cumsum()
        return outcomes / outcomes[..., -1:], starts / starts[-1]


class FiniteEnv(gymnasium.Env[Any, int]):
    """It observes the state's number, unless `observations` has a row of 0s and 1s for each.

    `reset(options={"state": number})` starts where you like.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(
        self,
        tables: Tables,
        action_names: Sequence[str] = (),
        observations: NDArray[np.int8] | None = None,
        render_mode: str | None = None,
    ) -> None:
        states, actions, _ = tables.next_states.shape
        self.tables, self.render_mode, self.state, self._age = tables, render_mode, 0, 0
        self.action_names = tuple(action_names or map(str, range(actions)))
        self.action_space = spaces.Discrete(actions)  # pyright: ignore[reportAttributeAccessIssue]
        if observations is None:
            self.observations, self.observation_space = np.arange(states), spaces.Discrete(states)
        else:
            self.observations = observations
            self.observation_space = spaces.MultiBinary(observations.shape[1])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        drawn = bisect_right(self.tables.thresholds[1], self.np_random.random())
        if not 0 <= (state := (options or {}).get("state", drawn)) < len(self.observations):
            raise InputError(f"states go from 0 to {len(self.observations) - 1}, not {state}")
        self.state, self._age = int(state), 0
        return self.observations[self.state].copy(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < len(self.action_names):
            raise InputError(f"actions go from 0 to {len(self.action_names) - 1}, not {action}")
        tables, at = self.tables, (self.state, int(action), 0)
        if tables.chances.shape[2] > 1:
            at = *at[:2], bisect_right(tables.thresholds[0][at[:2]], self.np_random.random())
        ended, self._age = tables.next_states.item(at) == END, self._age + 1
        if (shown := tables.finals if ended else tables.next_states) is not None:
            self.state = shown.item(at)
        seen = self.observations[self.state].copy()
        return seen, tables.rewards.item(at), ended, self._age >= tables.steps and not ended, {}

    def render(self) -> Any:
        return self.picture(self.state) if self.render_mode else None

    def label(self, state: int) -> str:
        """A state in a few characters."""
        return str(state)

    def picture(self, state: int) -> str:
        return self.label(state)
