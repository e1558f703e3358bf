"""The way between `State`s and the arrays that the compiled rules work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import rules as r
from .state import WALL, Cell, State
from .tasks import KarelTask, Reward

MIN_CALLS = 10_000
CALLS_PER_CELL = 10  # so a grid of 100 by 100 allows 100,000


@dataclass(frozen=True)
class Worlds:
    """A row of `worlds` and a row of `cells` for each start."""

    worlds: r.World
    cells: r.Grid

    @staticmethod
    def of(starts: Sequence[State], task: KarelTask | None = None) -> "Worlds":
        room = max((start.grid.shape[0] + 2) * (start.grid.shape[1] + 2) for start in starts)
        packed = Worlds(
            np.zeros((len(starts), r.FOOD + max(len(start.food) for start in starts)), np.int64),
            np.full((len(starts), room), WALL, np.uint8),
        )
        for start, world, cells in zip(starts, packed.worlds, packed.cells, strict=True):
            _pack(start, task.reward if task else Reward.NONE, world, cells)
        return packed

    def grid(self, index: int) -> r.Grid:
        """A view of the cells, with the marks that the rules keep in them."""
        return _grid(self.worlds[index], self.cells[index])

    def agent(self, index: int) -> tuple[int, int, int]:
        world = self.worlds[index]
        row, column = divmod(world.item(r.PLACE), world.item(r.STRIDE))
        return row - 1, column - 1, world.item(r.HEADING)

    def state(self, index: int, start: State) -> State:
        """What has become of `start`, which was packed at `index`."""
        grid = self.grid(index) & np.uint8(WALL | r.MARKER_BITS)
        eaten = self.worlds[index, r.NEXT_FOOD]
        food = start.food[eaten:] + start.food[:eaten]
        return replace(start, grid=grid, agent=self.agent(index), food=food)


def _grid(world: r.World, cells: r.Grid) -> r.Grid:
    """A view of `cells` as a grid, without the added ring of walls."""
    return cells[: world[r.ROWS] * world[r.STRIDE]].reshape(-1, world[r.STRIDE])[1:-1, 1:-1]


def _pack(start: State, reward: Reward, world: r.World, cells: r.Grid) -> None:
    stride = start.grid.shape[1] + 2

    def place(cell: Cell | None) -> int:
        return (cell[0] + 1) * stride + cell[1] + 1 if cell else 0

    world[r.REWARD], world[r.ROWS], world[r.STRIDE] = reward, len(start.grid) + 2, stride
    world[r.MAX_CALLS] = max(MIN_CALLS, CALLS_PER_CELL * start.grid.size)
    world[r.PLACE] = world[r.BODY] = place(start.agent[:2])
    world[r.HEADING] = start.agent[2]
    world[r.GOAL], world[r.KEY] = place(start.goal), place(start.key)
    markers = start.grid & r.MARKER_BITS
    world[r.MARKERS] = world[r.FIRST_MARKERS] = markers.sum()
    world[r.OFFSETS : r.BODY] = -stride, 1, stride, -1
    world[r.FOODS] = len(start.food)
    world[r.FOOD : r.FOOD + len(start.food)] = [place(cell) for cell in start.food]
    _grid(world, cells)[:] = start.grid
    if reward == Reward.TOP_OFF:
        _grid(world, cells)[markers > 0] |= r.TARGET_BIT
    elif reward == Reward.SNAKE:
        cells[world[r.PLACE]] |= r.SNAKE_BIT
