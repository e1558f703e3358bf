"""The grid as a Gymnasium environment."""

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...files import StrPath
from ..finite import END, FiniteEnv, Tables
from .maps import FLOOR, GOAL, PIT, START, WALL, read_map

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1), "stay": (0, 0)}


class GridEnv(FiniteEnv):
    """States are the cells that are no walls, row by row. A move into a wall or the edge stays.

    A goal pays 1 and a pit -1, and both end the episode. With `rewards`, one for each state or
    one for all, arriving there pays that instead, nothing ends, and every cell is a start.
    With the chance `slip`, a random action is done in place of the one chosen.
    """

    def __init__(
        self,
        map: StrPath = "four-rooms",
        rewards: ArrayLike | None = None,
        slip: float = 0.0,
        steps: int | None = None,
        discount: float = 0.95,
        render_mode: str | None = None,
    ) -> None:
        if not 0 <= slip <= 1:
            raise InputError(f"slip is a chance, from 0 to 1, not {slip}")
        self.signs = read_map(map)
        self.cells = np.argwhere(self.signs != WALL)  # each state's row and column
        signs, states = self.signs[self.signs != WALL], np.arange(len(self.cells))
        numbers = np.full(np.add(self.signs.shape, 2), END)
        numbers[1:-1, 1:-1][self.signs != WALL] = states
        beside = np.column_stack([numbers[*(self.cells + 1 + move).T] for move in MOVES.values()])
        arrivals = np.where(beside == END, states[:, None], beside)[:, :, None]
        chances = np.ones(1)
        if slip:
            arrivals = np.tile(arrivals.swapaxes(1, 2), (1, len(MOVES), 1))
            chances = (1 - slip) * np.eye(len(MOVES)) + slip / len(MOVES)
        if rewards is None:
            pay, ends = 1.0 * (signs == GOAL) - (signs == PIT), np.isin(signs, [GOAL, PIT])
            starts = signs == (START if START in signs else FLOOR)
        else:
            if np.shape(rewards) not in ((), states.shape):
                raise InputError(f"give one reward, or one for each of the {len(states)} states")
            pay, ends = np.full(len(states), rewards, float), np.zeros(len(states), bool)
            starts = ~ends
        tables = Tables(
            next_states=np.where(ends[arrivals], END, arrivals),
            chances=np.broadcast_to(chances, arrivals.shape).copy(),
            rewards=pay[arrivals],
            finals=arrivals,
            starts=starts / starts.sum(),
            discount=discount,
            steps=max(100, 10 * len(states)) if steps is None else steps,
        )
        super().__init__(tables, list(MOVES), render_mode=render_mode)

    def label(self, state: int) -> str:
        return ",".join(map(str, self.cells[state]))

    def picture(self, state: int) -> str:
        signs = self.signs.copy()
        signs[*self.cells[state]] = "R"
        return "\n".join(map("".join, signs))
