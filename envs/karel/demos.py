"""A Karel demo: a JSON Lines file of states, with one action from each to the next."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...files import StrPath, read_text
from ...jit import jit
from . import rules
from .rules import HEADING, MARKER_BITS, PLACE, Grid, World
from .state import WALL, State
from .vocabulary import KAREL
from .worlds import Worlds

Flags = NDArray[np.bool_]

MAX_DEMO_BYTES = 20_000_000
MAX_STATES = 20_000

_ACTIONS, _PERCEPTIONS = len(KAREL.actions), len(KAREL.perceptions)


def read_states(path: StrPath) -> list[State]:
    """Each state's `source` has its line."""
    numbered = enumerate(read_text(path, MAX_DEMO_BYTES).split("\n"), start=1)
    lines = [(f"{path}:{number}", line) for number, line in numbered if line.strip()]
    if not 0 < len(lines) <= MAX_STATES:
        raise InputError(f"{path}: a Karel demo has 1 to {MAX_STATES:,} states, not {len(lines):,}")
    return [_state(line, place) for place, line in lines]


def observe(states: Sequence[State]) -> tuple[Flags, Flags]:
    """For each state, the perceptions' answers, and which actions lead to the next state.

    No action does where a state is missing, or is wrong.
    """
    for state in states:
        if state.grid.shape != states[0].grid.shape:
            sizes = (" by ".join(map(str, one.grid.shape)) for one in (state, states[0]))
            raise InputError(
                "{}: this grid is {}, and the first is {}".format(state.source, *sizes)
            )
    packed = Worlds.of([replace(state, food=()) for state in states])
    return _observe(packed.worlds, packed.cells)


def _state(line: str, place: str) -> State:
    try:
        return State.from_json(json.loads(line), place)
    except json.JSONDecodeError as error:
        cause = f"a Karel demo has one state a line, as a JSON object: {error.msg}"
        raise InputError(f"{place}:{error.colno}: {cause}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{place}: its lists are too deep, or its numbers too long") from error


@jit
def _observe(worlds: World, cells: Grid) -> tuple[Flags, Flags]:
    answers = np.zeros((len(worlds), _PERCEPTIONS), np.bool_)
    actions = np.zeros((len(worlds), _ACTIONS), np.bool_)
    for time in range(len(worlds)):
        for word in range(_PERCEPTIONS):
            answers[time, word] = rules.perceive(worlds[time], cells[time], word)
        for action in range(_ACTIONS if time + 1 < len(worlds) else 0):
            world, grid = worlds[time].copy(), cells[time].copy()
            rules.step(world, grid, action, False)
            later = worlds[time + 1]
            alike = world[PLACE] == later[PLACE] and world[HEADING] == later[HEADING]
            for place in range(len(grid) if alike else 0):
                # Walls are left out, since a task may open a door or raise a wall.
                one, other = grid[place], cells[time + 1, place]
                alike &= one & MARKER_BITS == other & MARKER_BITS or one >= WALL or other >= WALL
            actions[time, action] = alike
    return answers, actions
