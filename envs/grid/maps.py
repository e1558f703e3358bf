"""Text maps: `#` is a wall, `.` floor, `S` a start, `G` a goal and `X` a pit."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, suggest
from ...files import StrPath, read_text

WALL, FLOOR, START, GOAL, PIT = SIGNS = "#.SGX"
MAX_CELLS = 250_000

MAPS = {
    "four-rooms": """
#############
#S....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###.###
#.....#.....#
#.....#.....#
#...........#
#.....#....G#
#############
""",
    "ring": """
S..
.#.
..G
""",
    "cliff": """
............
............
............
SXXXXXXXXXXG
""",
}


def read_map(name: StrPath) -> NDArray[np.str_]:
    """The signs of a map, given as one of `MAPS`, as a file, or as text with a line end in it."""
    if name in MAPS:
        return parse_map(MAPS[str(name)], str(name))
    if "\n" in str(name):
        return parse_map(str(name), "the map")
    if not Path(name).exists():
        raise InputError(f"{name}: there is no such file or map; {suggest(str(name), MAPS)}")
    return parse_map(read_text(name, 4 * MAX_CELLS), str(name))


def parse_map(text: str, source: str) -> NDArray[np.str_]:
    """Blank lines around the map, and spaces around its lines, are ignored."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    filled = [at for at, (_, line) in enumerate(lines) if line]
    if not filled:
        raise InputError(f"{source}: the map is empty")
    lines = lines[filled[0] : filled[-1] + 1]
    columns = len(lines[0][1])
    if len(lines) * columns > MAX_CELLS:
        raise InputError(f"{source}: a map has at most {MAX_CELLS:,} cells")
    for number, line in lines:
        if unknown := next((sign for sign in line if sign not in SIGNS), None):
            raise InputError(
                f"{source}:{number}:{line.index(unknown) + 1}: unknown sign {unknown!r}; "
                "a map has # (wall), . (floor), S (start), G (goal) and X (pit)"
            )
        if len(line) != columns:
            raise InputError(
                f"{source}:{number}: {len(line)} cells, but the first row has {columns}"
            )
    signs = np.array([list(line) for _, line in lines])
    if not np.isin(signs, [FLOOR, START]).any():
        raise InputError(f"{source}: there is no floor to start on")
    return signs
