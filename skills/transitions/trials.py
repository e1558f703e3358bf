"""What the learner needs of the world: try these transitions, and say how each call went."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..protocol import Transition


class Outcome(NamedTuple):
    """Of one call of a transition, and of the skill after it."""

    failure: str | None  # why one of the two failed
    skill_steps: int


@dataclass(frozen=True)
class Report:
    outcomes: list[list[Outcome]]  # for each run, of its calls of the transitions tried, in order
    steps: int  # control steps simulated in all, the skills' included


class Trials(Protocol):
    def __call__(self, transitions: Mapping[str, Transition], rng: np.random.Generator) -> Report:
        """Run one batch of scenes, with `transitions` before the skills that are their keys."""
        ...
