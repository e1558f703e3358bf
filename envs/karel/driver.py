"""The compiled driver: it answers the VM from Karel's rules, and enforces the two ways to crash."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.cycles import scramble
from ...jit import jit, jit_inner
from . import rules
from .rules import HEADING, MARKERS, MAX_CALLS, PLACE, ROWS, STRIDE, Grid, Verdict, World

Cells = NDArray[np.int64]
Returns = NDArray[np.float64]

STEPS_PER_CALL = 1000  # rounds of loops that call nothing, before the VM gives up


class Ending(IntEnum):
    FINISHED = 0
    SOLVED = Verdict.SOLVED.value
    FAILED = Verdict.FAILED.value
    CALL_LIMIT = 3
    REPEATED_STATE = 4
    FAULT = 5  # an `expect` that does not hold, or another fault of the VM


def snapshot_table(worlds: World) -> Cells:
    """Scratch for `play`: a hash table, and a row that lists its filled slots."""
    return np.zeros((2, 2 << int(worlds[:, MAX_CALLS].max()).bit_length()), np.int64)


@jit
def play(
    code: Cells,
    bounds: Cells,
    worlds: World,
    cells: Grid,
    starts: Cells,
    floors: Returns,
    table: Cells,
) -> Returns:
    """Each program's return from each of `starts`, which are rows of `worlds` and `cells`.

    A program is dropped once the sum of its returns is below its floor, and the rest are -inf.
    """
    returns = np.full((len(bounds) - 1, len(starts)), -np.inf)
    world, grid = np.empty(worlds.shape[1], np.int64), np.empty(cells.shape[1], np.uint8)
    no_log = np.empty(0, np.uint8)
    for program in range(len(bounds) - 1):
        own = code[bounds[program] : bounds[program + 1]]
        memory = np.empty(vm.memory_size(own, 0), np.int64)
        total = 0.0
        for index in range(len(starts)):
            _copy(worlds, starts[index], world, len(world))
            _copy(cells, starts[index], grid, world[ROWS] * world[STRIDE])
            returns[program, index] = episode(own, memory, world, grid, table, no_log)[0]
            total += returns[program, index]
            if total < floors[program, index]:
                break
    return returns


@jit_inner
def _copy(rows: NDArray, row: int, target: NDArray, length: int) -> None:
    for index in range(length):
        target[index] = rows[row, index]


@jit_inner
def episode(
    code: Cells, memory: Cells, world: World, cells: Grid, table: Cells, log: Grid
) -> tuple[float, int, int, int]:
    """Run a program to its `Ending`, changing the world, and writing actions to `log` as fit.

    Gives the return, the ending, and the numbers of actions and of calls.
    """
    limit = world[MAX_CALLS]
    vm.start(code, memory, 0, limit * STEPS_PER_CALL, limit + 1)
    total, ending, actions, calls, snapshots, marks = 0.0, -1, 0, 0, 0, 0
    while ending < 0:
        event, word = vm.resume(code, memory)
        if event == Event.ACT:
            calls += 1
            before = world[MARKERS]
            reward, verdict = rules.step(world, cells, word, calls > limit)
            total += reward
            if world[MARKERS] != before:
                marks += (world[MARKERS] - before) * scramble(world[PLACE])
            if actions < len(log):
                log[actions] = word
            actions += 1
            if verdict != Verdict.GO_ON:
                ending = verdict
            elif calls > limit:
                ending = Ending.CALL_LIMIT.value
        elif event == Event.ASK:
            calls += 1
            vm.answer(memory, rules.perceive(world, cells, word))
            if calls > limit:
                ending = Ending.CALL_LIMIT.value
        elif event == Event.ROUND:
            snapshot = scramble(marks + (word << 32 | world[PLACE] << 2 | world[HEADING]))
            if snapshots > limit:
                ending = Ending.CALL_LIMIT.value
            elif _remember(table, snapshots, snapshot):
                snapshots += 1
            else:
                ending = Ending.REPEATED_STATE.value
        elif event == Event.END:
            ending = Ending.FINISHED.value
        elif event != Event.EXPECT or not vm.argument(memory, 0):
            ending = Ending.FAULT.value
    for index in range(snapshots):
        table[0, table[1, index]] = 0
    return total, ending, actions, calls


@jit_inner
def _remember(table: Cells, count: int, snapshot: int) -> bool:
    """Add a snapshot to the `count` in the table, unless it is there."""
    last = table.shape[1] - 1
    slot = snapshot & last
    while table[0, slot] != 0:
        if table[0, slot] == snapshot:
            return False
        slot = slot + 1 & last
    table[0, slot], table[1, count] = snapshot, slot
    return True
