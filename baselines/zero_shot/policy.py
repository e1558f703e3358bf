"""What successor features and forward-backward share: a task vector chooses what to do."""

import copy
from abc import abstractmethod
from typing import Self

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike, NDArray

from ...errors import InputError
from ..experience import Transitions
from ..policy import Policy

Floats = NDArray[np.floating]


class ZeroShotPolicy(Policy):
    """The policy for the reward `features · task`. Another task needs no more training."""

    def __init__(self, observation_space: Space, action_space: Space, dimension: int) -> None:
        super().__init__(observation_space, action_space)
        self.dimension, self.task = dimension, np.zeros(dimension)

    @abstractmethod
    def features(self, steps: Transitions) -> Floats:
        """B of each step. Successor features raise `InputError`, since theirs are given."""

    def for_task(self, task: ArrayLike) -> Self:
        """A copy, with this z or w, that shares all else."""
        other = copy.copy(self)
        other.task = checked(task, "the task", self.dimension)
        return other

    def for_rewards(
        self,
        steps: Transitions,
        rewards: ArrayLike | None = None,
        features: ArrayLike | None = None,
    ) -> Self:
        """The policy for a reward that is known at `steps`: their own, or else `rewards`.

        Forward-backward takes z = E[r B], so `steps` should be like those that it learned from.
        Successor features need the `features` of the steps, and fit w by least squares.
        """
        rewards = checked(steps.rewards if rewards is None else rewards, "rewards", len(steps))
        if not rewards.any():
            raise InputError(f"all {len(steps):,} rewards are 0, so they tell of no task")
        if features is None:
            paid = np.flatnonzero(rewards)
            return self.for_task(rewards[paid] @ self.features(steps[paid]) / len(steps))
        features = checked(features, "features", len(steps), self.dimension)
        return self.for_task(np.linalg.lstsq(features, rewards)[0])

    def _require_task(self) -> None:
        if not self.task.any():
            raise InputError("this policy has no task yet: call for_rewards or for_task")


def checked(values: ArrayLike, name: str, *shape: int | None) -> NDArray[np.float64]:
    """Finite numbers of this shape, in which None is any length above 0."""
    array = np.array(values, np.float64)
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits or not array.size or not np.isfinite(array).all():
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise InputError(f"{name} must be finite numbers of shape ({wanted}), got {array.shape}")
    return array


def without_features() -> InputError:
    return InputError("successor features do not learn their features: pass them as `features`")
