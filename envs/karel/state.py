"""A state of Karel's world, and its file: a JSON object with `grid` and `agent`."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, StrictInt, ValidationError

from ...errors import InputError, suggest
from ...files import StrPath, read_text, write_text

Cell = tuple[int, int]  # row and column, from the top left

NORTH, EAST, SOUTH, WEST = range(4)
MAX_MARKERS = 10
WALL = 0x80  # in a grid, whose other cells count their markers
MAX_SIDE = 1000
MAX_FILE_BYTES = 2_000_000

_LETTERS = {**dict(enumerate(".123456789A")), WALL: "#"}
_VALUES = {letter: value for value, letter in _LETTERS.items()}


@dataclass(frozen=True, eq=False)
class State:
    """`goal`, `key` and `food` are for the tasks that have them."""

    grid: NDArray[np.uint8]  # (rows, columns)
    agent: tuple[int, int, int]  # row, column, heading
    goal: Cell | None = None
    key: Cell | None = None
    food: tuple[Cell, ...] = ()
    source: str = "state"  # the file that it came from, for messages

    @staticmethod
    def from_json(data: Any, source: str = "state") -> "State":
        """Raises `InputError`."""
        file = _validated(data, source)
        grid = grid_of(file.grid, source)
        cells = [("agent", file.agent[:2]), ("goal", file.goal), ("key", file.key)]
        for name, cell in (*cells, *(("food", cell) for cell in file.food)):
            if cell and not (0 <= cell[0] < grid.shape[0] and 0 <= cell[1] < grid.shape[1]):
                size = f"{grid.shape[0]} rows and {grid.shape[1]} columns, counted from 0"
                raise InputError(f"{source}: {name}: {list(cell)} is outside the grid of {size}")
            if cell and grid[cell] == WALL:
                raise InputError(f"{source}: {name}: the cell {list(cell)} is a wall")
        if not NORTH <= file.agent[2] <= WEST:
            headings = "0 (north), 1 (east), 2 (south) or 3 (west)"
            raise InputError(f"{source}: agent: the heading is {headings}, not {file.agent[2]}")
        return State(grid, file.agent, file.goal, file.key, file.food, source)

    def _repr_html_(self) -> str:
        from .picture import text

        return f"<pre>{html.escape(text(self))}</pre>"

    def to_json(self) -> dict[str, Any]:
        extras = {"goal": self.goal, "key": self.key, "food": self.food}
        return {
            "grid": ["".join(_LETTERS[value] for value in row) for row in self.grid.tolist()],
            "agent": list(self.agent),
            **{name: np.array(cells).tolist() for name, cells in extras.items() if cells},
        }


def load_state(path: StrPath) -> State:
    try:
        data = json.loads(read_text(path, MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        place = f"{path}:{error.lineno}:{error.colno}"
        raise InputError(f"{place}: a Karel scene is one JSON object: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: its lists are too deep, or its numbers too long") from error
    return State.from_json(data, str(path))


def write_states(states: Iterable[State], path: StrPath) -> None:
    """A demo: JSON Lines, with one state a line."""
    write_text(path, "".join(json.dumps(state.to_json()) + "\n" for state in states))


def grid_of(rows: list[str], source: str = "state") -> NDArray[np.uint8]:
    """In `rows`, '#' is a wall, '.' is empty, and '1' to '9' and 'A' count markers."""
    if not rows or not 0 < len(rows[0]) <= MAX_SIDE or len(rows) > MAX_SIDE:
        raise InputError(f"{source}: grid: it needs 1 to {MAX_SIDE} rows, and as many columns")
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            lengths = f"row {index} has {len(row)} cells, and row 0 has {len(rows[0])}"
            raise InputError(f"{source}: grid: {lengths}")
        if unknown := set(row) - _VALUES.keys():
            known = "a cell is '#' (wall), '.' (empty), or '1' to '9' or 'A' (markers)"
            raise InputError(f"{source}: grid: row {index} has {min(unknown)!r}; {known}")
    return np.array([[_VALUES[letter] for letter in row] for row in rows], np.uint8)


class _File(BaseModel, extra="forbid"):
    grid: list[str]
    agent: tuple[StrictInt, StrictInt, StrictInt]
    goal: tuple[StrictInt, StrictInt] | None = None
    key: tuple[StrictInt, StrictInt] | None = None
    food: tuple[tuple[StrictInt, StrictInt], ...] = ()


def _validated(data: Any, source: str) -> _File:
    if not isinstance(data, dict):
        raise InputError(f"{source}: a Karel scene is one JSON object, with 'grid' and 'agent'")
    if unknown := data.keys() - _File.model_fields.keys():
        key = min(unknown)
        raise InputError(f"{source}: unknown key {key[:40]!r}; {suggest(key, _File.model_fields)}")
    try:
        return _File.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else part for part in problem["loc"])
        raise InputError(f"{source}: {place}: {problem['msg'].lower()}") from error
