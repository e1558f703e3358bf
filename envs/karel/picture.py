"""Pictures of a state and of a run: text for a terminal, and pixels for a GIF."""

import itertools
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, import_extra
from ...files import StrPath, atomic_path
from .run import KarelRun
from .state import WALL, Cell, State

Pixels = NDArray[np.uint8]

MAX_FRAMES = 300  # a longer run skips states
FRAME_MS, LAST_FRAME_MS = 80, 1500
_WIDTH_PX = 480

_ARROWS = "^>v<"
_WALL, _FLOOR, _TRAIL = (70, 76, 88), (250, 250, 247), (214, 230, 248)
_AGENT, _ONE_MARKER, _MARKERS, _FOOD = (28, 96, 196), (244, 178, 44), (214, 84, 36), (168, 220, 168)


def text(state: State, trail: Collection[Cell] = ()) -> str:
    """The grid as in a scene's file, with the agent as an arrow and '+' where it has been."""
    rows = [list(row) for row in state.to_json()["grid"]]
    for row, column in trail:
        rows[row][column] = rows[row][column].replace(".", "+")
    row, column, heading = state.agent
    rows[row][column] = _ARROWS[heading]
    return "\n".join(" ".join(row) for row in rows)


def text_of_run(run: KarelRun) -> str:
    """The start, and beside it the end."""
    before, after = text(run.start), text(run.final, set(run.path()))
    pairs = zip(before.splitlines(), after.splitlines(), strict=True)
    return "\n".join(f"{left}     {right}" for left, right in pairs)


def pixels(state: State, trail: Collection[Cell] = ()) -> Pixels:
    """An RGB image. A marker is a yellow dot, and several are a red one."""
    side = max(1, min(32, _WIDTH_PX // max(state.grid.shape)))
    down, right = np.meshgrid(*[(np.arange(side) + 0.5) / side - 0.5] * 2, indexing="ij")
    floors = np.full((*state.grid.shape, 3), _FLOOR, np.uint8)
    floors[tuple(np.array([*trail], np.int64).reshape(-1, 2).T)] = _TRAIL
    for cell in state.food[:1]:
        floors[cell] = _FOOD
    floors[state.grid >= WALL] = _WALL
    tiles = np.tile(floors[:, :, None, None], (1, 1, side, side, 1))
    dot, markers = np.hypot(down, right) < 0.3, (state.grid % WALL)[:, :, None, None]
    tiles[(markers == 1) & dot], tiles[(markers > 1) & dot] = _ONE_MARKER, _MARKERS
    row, column, heading = state.agent
    arrow = (2 * np.abs(right) < down + 0.4) & (down < 0.35)
    tiles[row, column][np.rot90(arrow, -heading)] = _AGENT
    return tiles.swapaxes(1, 2).reshape(len(tiles) * side, -1, 3)


def save_gif(run: KarelRun, path: StrPath) -> None:
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"{path}: a Karel run is saved as a .gif file")
    imageio, cells = import_extra("imageio.v3", "video"), run.path()
    every = len(run.actions) // MAX_FRAMES + 1
    shown = zip(itertools.count(0, every), run.states(every), strict=False)
    frames = [pixels(state, set(cells[: done + 1])) for done, state in shown]
    durations = [FRAME_MS] * (len(frames) - 1) + [LAST_FRAME_MS]
    with atomic_path(path) as scratch:
        imageio.imwrite(scratch, frames, duration=durations, loop=0)
