"""Run a program in the twin without leaving compiled code, and note the moves that it makes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.program import Program
from ...envs.tabletop import twin_rules as rules
from ...envs.tabletop.support import HAND
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.twin_rules import Cells
from ...envs.tabletop.vocabulary import TABLE, TABLETOP
from ...errors import JobError
from ...jit import jit
from .moves import Move, Segmentation, Way

MOST_MOVES = 4  # for each object; a run that makes more has failed

_PLACE, _PUSH, _REACH = (TABLETOP.index[word] for word in ("place", "push", "reach"))
_WAYS: dict[int, Way] = {_PLACE: "place", _PUSH: "push", _REACH: "reach"}

Made = list[tuple[int, int, int]]  # for each move: the block, its new support, and the action


def play(program: Program, states: Sequence[Cells]) -> list[Made | None]:
    """The moves made from each of the twin's `states`, or None where the program fails."""
    code, found = program.bytecode(), list[Made | None]()
    for state in states:
        made = np.empty((MOST_MOVES * len(state), 3), np.int64)
        count = play_compiled(code, state.copy(), made)
        found.append([*map(tuple, made[:count].tolist())] if count >= 0 else None)
    return found


def play_slowly(program: Program, twin: Twin) -> Made | None:
    """As `play`, for a program that asks users' own words, which are not compiled."""
    made, held = Made(), -1
    try:
        for step in itertools.islice(twin.run(program), 2 * MOST_MOVES * len(twin.state)):
            if (action := TABLETOP.index[step.action]) not in _WAYS:
                held = step.target
                continue
            block = held if action == _PLACE else step.target
            made.append((block, block if action == _REACH else int(twin.support[block]), action))
    except JobError:
        return None
    return made if twin.held is None else None


def result(made: Made | None) -> frozenset[tuple[int, int]] | None:
    """Where each block that moved ends up, and what was reached for."""
    return None if made is None else frozenset({block: on for block, on, _ in made}.items())


def moves_of(made: Made) -> tuple[Move, ...]:
    """The moves, a second apart."""
    return tuple(Move(block, on, time, _WAYS[way]) for time, (block, on, way) in enumerate(made))


def shown(start: Segmentation, made: Made) -> Segmentation:
    return replace(start, moves=moves_of(made))


@jit
def play_compiled(code: Cells, state: Cells, made: Cells) -> int:
    rows, count = len(state), 0
    memory, members = np.empty(vm.memory_size(code, rows), np.int64), np.empty(rows, np.int64)
    vm.start(code, memory, rows, 8 * rows**3, len(made))
    while True:
        event, action = rules.resume_in_twin(code, memory, state, members)
        if event == Event.ACT:
            target, held = vm.argument(memory, 0), rules.resting_on(state, HAND)
            pad = vm.argument(memory, 1) if action == _PUSH else TABLE
            if count == len(made) or rules.refusal(state, action, target, pad):
                return -1
            rules.act(state, action, target, pad)
            if action in (_PLACE, _PUSH, _REACH):
                block = held if action == _PLACE else target
                made[count, 0], made[count, 2] = block, action
                made[count, 1] = block if action == _REACH else state[block, rules.SUPPORT]
                count += 1
        elif event != Event.EXPECT or not vm.argument(memory, 0):
            return count if event == Event.END and rules.resting_on(state, HAND) < 0 else -1
