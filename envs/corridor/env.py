"""The corridor as a Gymnasium environment."""

import numpy as np

from ...errors import InputError
from ..finite import END, FiniteEnv, Tables
from .rules import CASES, CELLS, PERCEPTIONS, Corridor, starts_of


class CorridorEnv(FiniteEnv):
    """A state is `robot * size + gem`. "perceptions" observes only what a program can ask."""

    def __init__(
        self,
        case: int = 3,
        size: int = CELLS,
        observation: str = "state",
        render_mode: str | None = None,
    ) -> None:
        if observation not in ("state", "perceptions"):
            raise InputError(f"observation must be 'state' or 'perceptions', not {observation!r}")
        first = [robot * size + gem for robot, gem in starts_of(case, size)]
        self.worlds = [
            Corridor(robot=robot, gem=gem, case=case, cells=size)
            for robot, gem in starts_of(3, size)
        ]
        actions = CASES[case].actions
        outcomes = [
            (END if cell is None else cell * size + world.gem, reward)
            for world in self.worlds
            for cell, reward in map(world.outcome, actions)
        ]
        next_states, rewards = np.transpose(outcomes).reshape(2, -1, len(actions), 1)
        tables = Tables(
            next_states=next_states.astype(np.int64),
            chances=np.ones(rewards.shape),
            rewards=rewards.copy(),
            starts=np.bincount(first, minlength=len(self.worlds)) / len(first),
            discount=1.0,
            steps=5 * size,
        )
        answers = [[getattr(world, word) for word in PERCEPTIONS] for world in self.worlds]
        seen = None if observation == "state" else np.array(answers, np.int8)
        super().__init__(tables, actions, seen, render_mode)

    def label(self, state: int) -> str:
        return str(self.worlds[state])
