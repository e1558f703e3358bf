"""What skill-based meta-RL needs to know of a world and of its family of tasks."""

from typing import Protocol

import numpy as np

from ....envs.tabletop.kinematics import Array, Indices


class Worlds(Protocol):
    """Simulations side by side. Actions are from -1 to 1."""

    def reset(self, rng: np.random.Generator, /) -> Array:
        """Start them all, and give their states, (count, state)."""
        ...

    def step(self, actions: Array, runs: Indices, /) -> Array:
        """Move those in `runs`, and give their states."""
        ...


class Problem(Protocol):
    """A task is a row of numbers. It pays 1 for each of its subgoals, and nothing else."""

    name: str
    subgoals: int
    steps: int  # in an episode, at most
    action_size: int
    horizon: int  # the steps of a skill
    discount: float  # for each horizon
    repeat: int  # for how many steps the baseline without skills holds an action
    training: np.ndarray  # the tasks to meta-train on

    def worlds(self, count: int, /) -> Worlds: ...

    def play(self, rng: np.random.Generator, /) -> tuple[Array, Array]:
        """Play with no labels: states (episodes, steps, state), and the action taken in each."""
        ...

    def features(self, states: Array, /) -> Array:
        """What skills are chosen by, (..., features)."""
        ...

    def posture(self, states: Array, /) -> Array:
        """What a skill sees. With a velocity in it, skills would learn only to keep going."""
        ...

    def progress(self, states: Array, tasks: np.ndarray, /) -> Indices:
        """How many subgoals are met, or -1 if the task is spoilt. The two broadcast."""
        ...
