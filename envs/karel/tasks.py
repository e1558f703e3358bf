"""The ten tasks, and how each draws its start. `rules` has their rewards.

They are those of Carvalho, Tjhia and Lelis, "Reclaiming the Source of Programmatic Policies".
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...errors import InputError, suggest
from .state import EAST, MAX_SIDE, SOUTH, WALL, Cell, State, grid_of

Grid = NDArray[np.uint8]

PREFIX = "karel/"
MIN_SIDE = 6
FOOD_DRAWS = 32

_HOUSE = [
    "######################",
    "#..##########.#......#",
    "#..#..........#####.##",
    "##.#................##",
    "##........#.........##",
    "###.#.###.#..###.#.###",
    "#...#...#....#...#..##",
    "#...#...#....#...#...#",
    "#...#...#....#...##..#",
    "#...#...##..##...##.##",
    "#...#...##..##...#..##",
    "#...#...##..##...#..##",
    "#...#...##..##...#..##",
    "######################",
]
_HOUSE_START, _HOUSE_DUSTBIN = (1, 13), (2, 12)
_HOUSE_KEPT_CLEAN = (_HOUSE_START, _HOUSE_DUSTBIN, (3, 10), (4, 11), (5, 11), (6, 10))
_HOUSE_LITTER = 10


class Reward(IntEnum):
    """Which rule pays for an action."""

    NONE = 0
    STAIRS = 1
    GOAL = 2
    CORNERS = 3
    TOP_OFF = 4
    HARVEST = 5
    DOOR_KEY = 6
    STROKE = 7
    SEED = 8
    SNAKE = 9


@dataclass(frozen=True)
class KarelTask:
    name: str
    reward: Reward
    side: int  # of the usual grid, border included
    lay_out: Callable[[Grid, Generator], State]  # fills an empty room
    needs: tuple[str, ...] = ()  # keys of a scene that the reward reads
    scales: bool = False  # a program for it is expected to work on grids of any size

    def start(self, rng: Generator, side: int | None = None) -> State:
        side = self.side if side is None else side
        if not MIN_SIDE <= side <= MAX_SIDE:
            raise InputError(f"a grid's size must be from {MIN_SIDE} to {MAX_SIDE}, not {side}")
        room = np.full((side, side), WALL, np.uint8)
        room[1:-1, 1:-1] = 0
        return replace(self.lay_out(room, rng), source="a random start")

    def starts(self, rng: Generator, side: int | None, most: int) -> list[State]:
        """Fewer on large grids, so that they hold about a million cells in all."""
        first = self.start(rng, side)
        count = min(most, max(16, 1_000_000 // first.grid.size))
        return [first, *(self.start(rng, side) for _ in range(count - 1))]

    def best_return(self, start: State) -> float:
        inner_cells = (start.grid.shape[0] - 2) * (start.grid.shape[1] - 2)
        return 1 - 1 / inner_cells if self.reward == Reward.STROKE else 1.0

    def check(self, start: State) -> None:
        """Raise `InputError` if the task cannot be scored from `start`."""
        if missing := [key for key in self.needs if not getattr(start, key)]:
            raise InputError(f"{start.source}: {self.name} needs the scene to give {missing[0]!r}")
        if min(start.grid.shape) < 4:
            raise InputError(f"{start.source}: {self.name} needs a grid of 4 by 4 or more")
        most = (start.grid % WALL).max()
        if self.reward in (Reward.TOP_OFF, Reward.HARVEST) and most == 0:
            raise InputError(f"{start.source}: {self.name} needs markers on the grid")
        if self.reward in (Reward.TOP_OFF, Reward.SEED) and most > 1:
            raise InputError(f"{start.source}: {self.name} starts with at most one marker a cell")


def find_task(name: str) -> KarelTask:
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}; {suggest(name, TASKS)}")
    return TASKS[name]


def _draw(cells: NDArray[np.bool_], rng: Generator) -> Cell:
    row, column = divmod(int(rng.choice(np.flatnonzero(cells))), cells.shape[1])
    return row, column


def _draw_other(grid: Grid, taken: Cell, rng: Generator) -> Cell:
    """Put a marker on a free cell other than `taken`."""
    free = grid != WALL
    free[taken] = False
    grid[cell := _draw(free, rng)] = 1
    return cell


def _middle_column(grid: Grid, rng: Generator) -> int:
    return int(rng.integers(2, len(grid) - 2))


def _stairs(grid: Grid, rng: Generator) -> State:
    last = len(grid) - 1
    for step in range(1, last - 1):
        grid[last - step, step + 1 : step + 3] = WALL
    first = int(rng.integers(1, last - 1))
    goal = int(rng.integers(first + 1, last))
    grid[last - goal, goal] = 1
    return State(grid, (last - first, first, EAST), goal=(last - goal, goal))


def _maze(grid: Grid, rng: Generator) -> State:
    side = len(grid)
    start = (side - 2, 1)
    closed = {(row, column) for row in range(side - 2, 0, -2) for column in range(1, side - 1, 2)}
    orders = iter(rng.random((len(closed), 4)).argsort().tolist())
    closed.remove(start)
    grid[:], grid[start], pending = WALL, 0, [start]
    while pending:
        row, column = pending.pop()
        for way in next(orders):
            down, right = ((-1, 0), (1, 0), (0, -1), (0, 1))[way]
            if (cell := (row + 2 * down, column + 2 * right)) in closed:
                closed.remove(cell)
                grid[cell] = grid[row + down, column + right] = 0
                pending.append(cell)
    return State(grid, (*start, EAST), goal=_draw_other(grid, start, rng))


def _bottom_row(grid: Grid, rng: Generator) -> State:
    return State(grid, (len(grid) - 2, _middle_column(grid, rng), EAST))


def _top_off(grid: Grid, rng: Generator) -> State:
    side = len(grid)
    grid[-2, 2 + rng.choice(side - 3, rng.integers(1, side - 3), replace=False)] = 1
    return State(grid, (side - 2, 1, EAST))


def _field(grid: Grid, rng: Generator) -> State:
    grid[1:-1, 1:-1] = 1
    return _bottom_row(grid, rng)


def _house(room: Grid, rng: Generator) -> State:
    if len(room) != len(_HOUSE):
        raise InputError(f"{PREFIX}cleanhouse has one floor plan, so it takes no size")
    grid = grid_of(_HOUSE)
    walls = grid == WALL
    beside_wall = np.any([np.roll(walls, by, axis) for by in (-1, 1) for axis in (0, 1)], axis=0)
    beside_wall[tuple(zip(*_HOUSE_KEPT_CLEAN, strict=True))] = False
    grid.flat[rng.choice(np.flatnonzero(beside_wall & ~walls), _HOUSE_LITTER, replace=False)] = 1
    grid[_HOUSE_DUSTBIN] = 1
    return State(grid, (*_HOUSE_START, SOUTH))


def _two_rooms(grid: Grid, rng: Generator) -> State:
    door = (len(grid) + 1) // 2
    grid[:, door] = WALL
    left = np.arange(len(grid)) < door
    grid[key := _draw((grid == 0) & left, rng)] = 1
    grid[goal := _draw((grid == 0) & ~left, rng)] = 1
    return State(grid, (*_draw((grid == 0) & left, rng), EAST), goal=goal, key=key)


def _anywhere(grid: Grid, rng: Generator) -> State:
    return State(grid, (*_draw(grid == 0, rng), EAST))


def _any_row(grid: Grid, rng: Generator) -> State:
    return State(grid, (int(rng.integers(1, len(grid) - 1)), _middle_column(grid, rng), EAST))


def _snake(grid: Grid, rng: Generator) -> State:
    agent = _any_row(grid, rng).agent
    later = rng.integers(1, len(grid) - 1, (FOOD_DRAWS - 1, 2)).tolist()
    return State(grid, agent, food=(_draw_other(grid, agent[:2], rng), *map(tuple, later)))


TASKS = {
    task.name: task
    for task in (
        KarelTask(f"{PREFIX}stairclimber", Reward.STAIRS, 12, _stairs, ("goal",), scales=True),
        KarelTask(f"{PREFIX}maze", Reward.GOAL, 12, _maze, ("goal",), scales=True),
        KarelTask(f"{PREFIX}fourcorners", Reward.CORNERS, 12, _bottom_row, scales=True),
        KarelTask(f"{PREFIX}topoff", Reward.TOP_OFF, 12, _top_off, scales=True),
        KarelTask(f"{PREFIX}harvester", Reward.HARVEST, 8, _field, scales=True),
        KarelTask(f"{PREFIX}cleanhouse", Reward.HARVEST, len(_HOUSE), _house),
        KarelTask(f"{PREFIX}doorkey", Reward.DOOR_KEY, 8, _two_rooms, ("goal", "key")),
        KarelTask(f"{PREFIX}onestroke", Reward.STROKE, 8, _anywhere),
        KarelTask(f"{PREFIX}seeder", Reward.SEED, 8, _any_row),
        KarelTask(f"{PREFIX}snake", Reward.SNAKE, 8, _snake, ("food",)),
    )
}
