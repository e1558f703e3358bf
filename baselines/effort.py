"""How long a learner may take, and the curve of how it did."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..errors import InputError
from .policy import Policy

CURVE_POINTS = 200

Kind = TypeVar("Kind", bound=Policy, covariant=True)


@dataclass(frozen=True)
class Effort:
    """Steps of the env, which repeat exactly, or CPU seconds, which compare across methods."""

    steps: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if (self.steps is None) == (self.seconds is None):
            raise InputError("give a number of steps or of seconds, and not both")
        if not 0 < (self.steps or self.seconds or 0) < math.inf:
            raise InputError("the steps or the seconds must be a number above 0")

    def start(self) -> Callable[[int], float]:
        """A function from the steps so far to the share that is spent."""
        began = time.process_time()
        return lambda steps: (
            steps / self.steps
            if self.steps
            else (time.process_time() - began) / (self.seconds or 1)
        )


class Learned(NamedTuple, Generic[Kind]):
    policy: Kind
    steps: int
    curve: np.ndarray  # rows of steps so far, and the mean return of the latest training episodes
