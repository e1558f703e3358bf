"""Runs in the demo2program benchmark's random worlds, under its stricter rules.

A run counts only if it has 8 to 20 states, and never moves into a wall, picks from an empty cell,
puts on nine markers or makes more than 100 calls.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.batch import Batch
from ...dsl.bytecode import Event
from ...jit import jit, jit_inner
from . import rules
from .rules import HEADING, MARKER_BITS, MOVE, PICK, PLACE, PUT, STRIDE, Grid, World
from .state import WALL, State
from .vocabulary import KAREL
from .worlds import Worlds

Cells = NDArray[np.int64]

SIDE = 8
WALL_ODDS = MARKER_ODDS = 0.1
MIN_STATES, MAX_STATES = 8, 20
MOST_MARKERS = 9
MAX_CALLS = 100
NO_RUN = 0  # the behaviour of a run that does not count

_ACTIONS, _PERCEPTIONS = len(KAREL.actions), len(KAREL.perceptions)
_FRONT = KAREL.index["front_is_clear"]


def draw_worlds(count: int, rng: Generator) -> Worlds:
    inner = SIDE - 2
    empty = np.pad(np.zeros((inner, inner), np.uint8), 1, constant_values=WALL)
    one = Worlds.of([State(empty, (1, 1, 0))])
    worlds, cells = one.worlds.repeat(count, axis=0), one.cells.repeat(count, axis=0)
    walls = rng.random((count, inner * inner)) < WALL_ODDS
    markers = (rng.random(walls.shape) < MARKER_ODDS) & ~walls
    places = np.flatnonzero(one.cells[0] == 0)
    cells[:, places] = walls * WALL + markers
    worlds[:, PLACE] = places[(rng.random(walls.shape) - walls).argmax(axis=1)]
    worlds[:, HEADING] = rng.integers(4, size=count)
    worlds[:, rules.MARKERS] = markers.sum(axis=1)
    return Worlds(worlds, cells)


def find_starts(batch: Batch, worlds: Worlds, wanted: int, tries: int, rng: Generator) -> Cells:
    """For each program, random ones of `worlds` in which its run counts, or -1 for want of them."""
    return _find_starts(*batch, worlds.worlds, worlds.cells, wanted, tries, rng)


def behaviours(batch: Batch, worlds: Worlds) -> Cells:
    """(programs, worlds): a number that spells the run's actions, or NO_RUN."""
    return _behaviours(*batch, worlds.worlds, worlds.cells)


def record(batch: Batch, worlds: Worlds, starts: Cells) -> tuple[NDArray[np.bool_], Cells]:
    """For each program, start and state: the perceptions, and the next action or else -1."""
    return _record(*batch, worlds.worlds, worlds.cells, starts)


def states_of(worlds: Worlds, start: int, actions: Cells) -> list[State]:
    """The demo that `record` gave these actions for."""
    one = Worlds(worlds.worlds[[start]], worlds.cells[[start]])
    states = [State(one.grid(0).copy(), one.agent(0))]
    for action in actions[actions >= 0].tolist():
        rules.step(one.worlds[0], one.cells[0], action, False)
        states.append(State(one.grid(0).copy(), one.agent(0)))
    return states


@jit_inner
def _reset(worlds: World, cells: Grid, start: int, world: World, grid: Grid) -> None:
    for index in range(rules.BODY):
        world[index] = worlds[start, index]
    for index in range(world[rules.ROWS] * world[STRIDE]):
        grid[index] = cells[start, index]


@jit_inner
def _run(code: Cells, memory: Cells, world: World, grid: Grid) -> int:
    """The behaviour: the actions as the digits of a number, after a leading 1."""
    vm.start(code, memory, 0, 2 * MAX_CALLS, MAX_CALLS)
    behaviour, states, calls = 1, 1, 0
    while calls <= MAX_CALLS:
        event, word = vm.resume(code, memory)
        if event == Event.ACT:
            here = grid[world[PLACE]] & MARKER_BITS
            blocked = word == MOVE and not rules.perceive(world, grid, _FRONT)
            wasted = (word == PICK and here == 0) or (word == PUT and here >= MOST_MARKERS)
            if blocked or wasted or states == MAX_STATES:
                return NO_RUN
            rules.step(world, grid, word, False)
            behaviour, states, calls = behaviour * _ACTIONS + word, states + 1, calls + 1
        elif event == Event.ASK:
            vm.answer(memory, rules.perceive(world, grid, word))
            calls += 1
        elif event != Event.ROUND:
            return behaviour if event == Event.END and states >= MIN_STATES else NO_RUN
    return NO_RUN


@jit
def _find_starts(
    code: Cells, bounds: Cells, worlds: World, cells: Grid, wanted: int, tries: int, rng: Generator
) -> Cells:
    starts = np.full((len(bounds) - 1, wanted), -1, np.int64)
    world, grid = np.empty(worlds.shape[1], np.int64), np.empty(cells.shape[1], np.uint8)
    for program in range(len(starts)):
        own, found, left = code[bounds[program] : bounds[program + 1]], 0, tries
        memory = np.empty(vm.memory_size(own, 0), np.int64)
        while 0 < wanted - found <= left:
            start, left = int(rng.random() * len(worlds)), left - 1
            _reset(worlds, cells, start, world, grid)
            if _run(own, memory, world, grid) != NO_RUN:
                starts[program, found], found = start, found + 1
    return starts


@jit
def _behaviours(code: Cells, bounds: Cells, worlds: World, cells: Grid) -> Cells:
    found = np.empty((len(bounds) - 1, len(worlds)), np.int64)
    world, grid = np.empty(worlds.shape[1], np.int64), np.empty(cells.shape[1], np.uint8)
    for program in range(len(found)):
        own = code[bounds[program] : bounds[program + 1]]
        memory = np.empty(vm.memory_size(own, 0), np.int64)
        for start in range(len(worlds)):
            _reset(worlds, cells, start, world, grid)
            found[program, start] = _run(own, memory, world, grid)
    return found


@jit
def _record(
    code: Cells, bounds: Cells, worlds: World, cells: Grid, starts: Cells
) -> tuple[NDArray[np.bool_], Cells]:
    actions = np.full((*starts.shape, MAX_STATES), -1, np.int64)
    answers = np.zeros((*actions.shape, _PERCEPTIONS), np.bool_)
    world, grid = np.empty(worlds.shape[1], np.int64), np.empty(cells.shape[1], np.uint8)
    for program in range(len(starts)):
        own = code[bounds[program] : bounds[program + 1]]
        memory = np.empty(vm.memory_size(own, 0), np.int64)
        for demo in range(starts.shape[1]):
            _reset(worlds, cells, starts[program, demo], world, grid)
            behaviour, digit = _run(own, memory, world, grid), 1
            while digit * _ACTIONS <= behaviour:
                digit *= _ACTIONS
            _reset(worlds, cells, starts[program, demo], world, grid)
            for time in range(MAX_STATES):
                for word in range(_PERCEPTIONS):
                    answers[program, demo, time, word] = rules.perceive(world, grid, word)
                if (digit := digit // _ACTIONS) == 0:
                    break
                actions[program, demo, time] = behaviour // digit % _ACTIONS
                rules.step(world, grid, actions[program, demo, time], False)
    return answers, actions
