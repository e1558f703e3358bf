"""Examples of a skill as rows of numbers, and how the references are watched to collect them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....envs.tabletop.kinematics import Array
from ....envs.tabletop.scene import Scene
from ... import encoding, scripted
from ...encoding import UNIT, State
from ...practice import practise
from ...protocol import Command, Controller, Observation

LEAST_JITTER, MOST_JITTER = 0.0005, 0.03  # metres; each jittered copy draws its own scale
SHAKE = 0.002  # metres of noise on the moves, so that the reference is seen putting errors right


@dataclass(frozen=True)
class Rows:
    """Steps of a skill: where the hand was, what the arm reported, and what it should have done."""

    context: np.ndarray  # (n, CONTEXT)
    state: np.ndarray  # (n, len(State))
    labels: np.ndarray  # (n, OUTPUTS + 1): the outputs, then the opening's excess over the goal's

    @classmethod
    def of(cls, seen: Observation, command: Command) -> Self:
        state = encoding.state_of(seen)
        labels = np.column_stack([encoding.outputs_for(command, state), np.zeros(len(state))])
        return cls(encoding.context_of(seen.hand), state, labels)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column, dtype=np.float32) for column in columns))

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, index: np.ndarray | None) -> Self:
        return type(self)(self.context[index], self.state[index], self.labels[index])

    def misread(self, errors: Array) -> Self:
        """As an arm would give them that overstates x, y, z and opening by `errors`, in units."""
        state, labels = self.state.copy(), self.labels.copy()
        state[..., :3] -= errors[..., :3]
        state[..., [State.OPENING, State.GRIP]] += errors[..., 3:]
        labels[..., -1] += errors[..., 3]
        return type(self)(self.context, state, labels)

    def approach(self) -> Self:
        """The steps in which the hand comes down onto its goal: those that a demo shows."""
        x, y, z, turn = self.state[:, :4].T * UNIT
        coming_down = (np.hypot(x, y) < 0.008) & (z > -0.06) & (z < -0.008) & (abs(turn) < 0.004)
        return self[coming_down & (self.labels[:, 2] < 0) & (self.state[:, State.SPEED] < 0.2)]


def watch_reference(
    skill: str, scenes: Sequence[Scene], rng: np.random.Generator, copies: int
) -> tuple[Rows, Rows]:
    """The steps of the scripted `skill` in `scenes`, and `copies` jittered copies of each.

    The reference has no memory, so it can say what it would do in states that it never got into.
    """
    reference: Controller = getattr(scripted, skill)
    steps: list[Observation] = []

    def shaky(seen: Observation) -> Command:
        steps.append(seen)
        action, done = reference(seen)
        action[:, :3] += rng.normal(0, SHAKE, (len(action), 3)) * (seen.runs % 2)[:, None]
        return Command(action, done)

    practise(skill, shaky, scenes, rng, calibrated=True)
    seen = Observation._make(map(np.concatenate, zip(*steps, strict=True)))
    parts = lessons(reference, seen, rng, copies)
    return Rows.joined(parts[:1]), Rows.joined(parts)


def lessons(
    reference: Controller, seen: Observation, rng: np.random.Generator, copies: int
) -> list[Rows]:
    """What `reference` would do in `seen`, and in each of `copies` jittered copies of it."""
    versions = [seen, *(_jittered(seen, rng) for _ in range(copies))]
    return [Rows.of(version, reference(version)) for version in versions]


def _jittered(seen: Observation, rng: np.random.Generator) -> Observation:
    count = len(seen.hand)

    def noise(share: float, *widths: float) -> Array:
        scales = np.exp(rng.uniform(math.log(LEAST_JITTER), math.log(MOST_JITTER), (count, 1)))
        chosen = rng.random((count, len(widths))) < share
        return rng.normal(0, scales * widths) * chosen

    size = np.clip(seen.size + noise(0.3, 1.0)[:, 0], 0.012, 0.08)
    grown = size - seen.size
    grasping = seen.goal_opening > seen.size
    margin = seen.goal_opening - seen.size
    margin = np.where(rng.random(count) < 0.5, rng.uniform(0.003, 0.018, count), margin)
    wanted = np.where(grasping, size + margin, seen.goal_opening)
    rewidened = (seen.opening > seen.size + 0.003) * (wanted - seen.goal_opening - grown)
    return seen._replace(
        hand=seen.hand + noise(0.7, 1.0, 1.0, 1.0, 1 / UNIT),
        velocity=seen.velocity + noise(0.5, 5.0, 5.0, 0.0, 0.0),
        block=seen.block
        + noise(0.3, 0.5, 0.5, 0.0, 0.0)
        + np.pad(seen.heading, ((0, 0), (0, 2))) * grown[:, None] / 2,
        size=size,
        goal_opening=wanted,
        opening=np.clip(seen.opening + grown + rewidened + noise(0.4, 1.0)[:, 0], 0.0, 0.085),
        grip=np.where(np.isclose(seen.grip, seen.goal_opening), wanted, seen.grip),
        holding=seen.holding ^ ((rng.random(count) < 0.03) & grasping),
    )
