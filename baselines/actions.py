"""Actions as networks see them: a choice's number from 0, or a box's numbers from -1 to 1."""

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator

from ..errors import InputError
from .spaces import as_indices, as_rows, width


class Actions:
    def __init__(self, space: Space) -> None:
        if not isinstance(space, Discrete) and not (isinstance(space, Box) and space.is_bounded()):
            raise InputError(f"the actions must be Discrete or a bounded Box, but they are {space}")
        self.space, self.width, self.discrete = space, width(space), isinstance(space, Discrete)

    def encode(self, actions: np.ndarray) -> np.ndarray:
        if isinstance(self.space, Discrete):
            return as_indices(self.space, actions)
        low, span = self.space.low.ravel(), (self.space.high - self.space.low).ravel()
        return (2 * (as_rows(self.space, actions) - low) / np.where(span, span, 1) - 1).astype("f4")

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """From a network's outputs: a score for each choice, or the box's numbers."""
        if isinstance(self.space, Discrete):
            return outputs.argmax(axis=1) + self.space.start
        low, high = self.space.low, self.space.high
        shares = (outputs.reshape(-1, *self.space.shape) + 1) / 2
        return (low + shares * (high - low)).clip(low, high).astype(self.space.dtype)

    def perturb(self, actions: np.ndarray, amount: float, rng: Generator) -> np.ndarray:
        """`amount` is the chance of a random choice, or the noise's standard deviation."""
        if not self.discrete:
            encoded = self.encode(actions)
            return self.decode(encoded + amount * rng.normal(size=encoded.shape))
        random = self.decode(rng.random((len(actions), self.width)))
        return np.where(rng.random(len(actions)) < amount, random, actions)
