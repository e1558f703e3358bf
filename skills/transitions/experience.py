"""Try a behaviour as the transition, and keep what it saw and did as episodes laid end to end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...envs.tabletop.kinematics import Array
from ...errors import JobError
from ..protocol import HOVER, Command, Observation
from . import encoding
from .encoding import DONE, MOVES
from .terrain import MARGIN, floors
from .trials import Trials

MAX_STEPS = 70  # after which a transition is made to hand over, ready or not
LEAVING, ARRIVING = 0.003, 0.02  # this near the start or the goal, the hand may be among things
OPEN_MISS, CROWDED_MISS = 0.09, 0.05  # at most, as the last step before the usual skills begins
USUAL_HEIGHTS = (HOVER - 0.02, HOVER + 0.05)
STRAYING_UNIT = 0.08  # straying grows without bound, or handing over at once would pay

# From what is seen, the skill and the features: outputs to act on, and outputs to note down.
Behaviour = Callable[[Observation, str, Array], tuple[Array, Array]]


class Experience(NamedTuple):
    """One row for each step. An episode is one call of a transition."""

    features: Tensor
    outputs: Tensor  # with 0 or 1 for each logit
    brushing: Tensor  # from 0 to 1: how far the hand is into the margin around things
    straying: Tensor  # from 0 up: how far it is from where the usual skills start
    steps_left: Tensor  # 0 at an episode's last step
    succeeded: Tensor  # the episode, with the skill after it
    skill_steps: Tensor
    simulated_steps: int
    failures: list[str]

    @property
    def last(self) -> Tensor:
        return self.steps_left == 0


def gather(
    trials: Trials, skills: Sequence[str], behaviour: Behaviour, rng: np.random.Generator
) -> Experience:
    notes = _Notes(behaviour, [], [])
    report = trials({skill: partial(notes.act, skill) for skill in skills}, rng)
    failures = [each.failure for run in report.outcomes for each in run if each.failure]
    if not notes.rows:
        raise JobError(f"the program never got as far as {' or '.join(skills)} in these scenes")
    order = np.argsort(np.concatenate(notes.runs), kind="stable")
    steps, *columns = (np.concatenate(part)[order] for part in zip(*notes.rows, strict=True))
    episode = np.cumsum(steps == 0) - 1
    outcomes = [outcome for run in report.outcomes for outcome in run]
    lengths = np.bincount(episode)
    succeeded = np.array([not outcome.failure for outcome in outcomes]) & (lengths < MAX_STEPS)
    skill_steps = np.array([outcome.skill_steps for outcome in outcomes])
    features, outputs, brushing, straying = (torch.tensor(x, dtype=torch.float32) for x in columns)
    return Experience(
        *(features, outputs, brushing, straying),
        steps_left=torch.tensor(lengths[episode] - 1 - steps),
        succeeded=torch.tensor(succeeded[episode]),
        skill_steps=torch.tensor(skill_steps[episode]),
        simulated_steps=report.steps,
        failures=failures,
    )


@dataclass(frozen=True)
class _Notes:
    behaviour: Behaviour
    runs: list[np.ndarray]
    rows: list[tuple[np.ndarray, ...]]

    def act(self, skill: str, seen: Observation) -> Command:
        features = encoding.features(seen, skill)
        acted, noted = self.behaviour(seen, skill, features)
        way = np.linspace(seen.hand[:, :2], seen.goal[:, :2], 5, axis=1)
        ground = floors(seen, way)
        depth = ground[:, 0] - seen.hand[:, 2]
        come, left = (encoding.miss(seen.hand, pose) for pose in (seen.start, seen.goal))
        # Fingers that opened wider while they are down among other things would push them.
        opens = ~seen.holding & ((depth < 0) | (come > ARRIVING))
        brushing = _ramp(depth) * _ramp(come - LEAVING) * _ramp(left - ARRIVING)
        straying = _straying(seen, ground.max(axis=1))
        self.runs.append(seen.runs)
        noted = np.column_stack([noted[:, :MOVES], opens, noted[:, DONE]])
        self.rows.append((seen.step, features, noted, brushing, straying))
        done = (acted[:, DONE] > 0) | (seen.step + 1 >= MAX_STEPS)
        outputs = np.column_stack([acted[:, :MOVES], opens, done]).astype(np.float64)
        return encoding.command_of(outputs, seen)


def _straying(seen: Observation, highest_floor: Array) -> Array:
    """The usual skills do not look around: they close in on their goal at `HOVER` above it."""
    is_open = highest_floor - MARGIN / 2 < seen.goal[:, 2] + HOVER
    aside = encoding.miss(seen.hand, seen.goal) - np.where(is_open, OPEN_MISS, CROWDED_MISS)
    height, (low, high) = seen.hand[:, 2] - seen.goal[:, 2], USUAL_HEIGHTS
    beyond = np.max([aside, height - high, low - height], axis=0)
    return _ramp(beyond) + np.maximum(beyond, 0) / STRAYING_UNIT


def _ramp(excess: Array) -> Array:
    return np.clip(excess / 0.01, 0, 1)
