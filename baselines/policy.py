"""The one interface of baseline policies, and their files."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import Space
from gymnasium.vector.utils import concatenate, create_empty_array
from numpy.random import Generator

from ..errors import InputError
from ..files import StrPath
from ..weights import Weights, load_weights, save_weights
from .actions import Actions
from .spaces import Batch, describe, rebuild

EXPLORATION = 0.1

Stored = tuple[Mapping[str, Any], Mapping[str, np.ndarray]]  # settings and arrays

# Imported when needed, so that a table opens without torch.
_KINDS = {
    "policy/table": ("tabular", "TablePolicy"),
    "policy/network": ("network_policy", "NetworkPolicy"),
    "policy/successor-table": ("zero_shot.tables", "SuccessorTable"),
    "policy/successor-network": ("zero_shot.network_policy", "SuccessorNetworkPolicy"),
}


class Policy(ABC):
    """Call it with one observation to get one action, or give `act` a vector env's batch."""

    kind: ClassVar[str]
    command = "from Python"  # what made it, and with which seed, for its file
    seed = 0

    def __init__(self, observation_space: Space, action_space: Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    @abstractmethod
    def act(self, observations: Batch) -> np.ndarray:
        """The best action for each observation. It draws no random numbers."""

    def explore(self, observations: Batch, rng: Generator) -> np.ndarray:
        """Like `act`, with some chance in it, which can get a policy out of a loop."""
        return Actions(self.action_space).perturb(self.act(observations), EXPLORATION, rng)

    def __call__(self, observation: Any) -> Any:
        return self.act(self.batch_of(observation))[0]

    def batch_of(self, observation: Any) -> Batch:
        space = self.observation_space
        try:
            return concatenate(space, [observation], create_empty_array(space, 1))
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise InputError(f"this policy needs an observation of {space}: {error}") from error

    def save(self, path: StrPath) -> None:
        settings, arrays = self._stored()
        spaces = [describe(space) for space in (self.observation_space, self.action_space)]
        config = {"spaces": spaces, "settings": settings}
        save_weights(
            path,
            Weights(
                kind=self.kind, arrays=arrays, config=config, command=self.command, seed=self.seed
            ),
        )

    @abstractmethod
    def _stored(self) -> Stored: ...

    @classmethod
    @abstractmethod
    def _restored(cls, observation_space: Space, action_space: Space, weights: Weights) -> Self:
        """`weights.config` holds the settings that `_stored` gave."""


def load_policy(path: StrPath) -> Policy:
    """Any policy that `save` wrote. The file holds numbers and JSON, and no code."""
    weights = load_weights(path)
    if weights.kind not in _KINDS:
        raise InputError(f"{path}: these are {weights.kind!r} weights, not a baseline policy's")
    module, name = _KINDS[weights.kind]
    kind = getattr(importlib.import_module(f".{module}", __package__), name)
    try:
        spaces = map(rebuild, weights.config["spaces"])
        policy = kind._restored(*spaces, replace(weights, config=weights.config["settings"]))
    except (KeyError, TypeError, ValueError, IndexError, AssertionError) as error:
        raise InputError(f"{path}: this policy's file is damaged ({error!r})") from error
    policy.command, policy.seed = weights.command, weights.seed
    return policy
