"""Run rows of statements in many scenes of the twin, without leaving compiled code."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ....dsl.batch import Batch
from ....envs.tabletop.twin_rules import KIND, PAD, SUPPORT, Cells
from ....jit import jit, jit_inner
from ...from_demos.plays import play_compiled
from .rows import FEATURES, Remainders, read

MOST_BLOCKS = 6
NO_STATEMENT = -1  # pads a program, which is a row of indices into a batch of statements

_MISFIT, _OUT_OF_ORDER, _IN_ORDER = range(3)


class Scenes(NamedTuple):
    states: Cells  # (scenes, rows, 4), padded
    sizes: Cells  # the rows of each


@jit
def suited_scenes(
    statements: Batch,
    programs: Cells,
    any_pad: np.ndarray,
    scenes: Scenes,
    ranges: Cells,
    wanted: int,
    tries: int,
    rng: Generator,
) -> Cells:
    """For each program, scenes in its range in which it moves blocks once each, to places that do
    not hang on the order of objects, short of which pad if `any_pad`. Ends in -1 if there are too
    few: it gives up after `tries` more than it has earned, at `tries` for each that suits."""
    found, made = np.full((len(programs), wanted), -1, np.int64), _room_for_moves()
    for program in range(len(programs)):
        count, patience = 0, 2 * tries
        first, choices = ranges[program, 0], ranges[program, 1] - ranges[program, 0]
        offset = int(rng.random() * choices)
        while count < wanted and patience > 0:
            scene, offset, patience = first + offset % choices, offset + 1, patience - 1
            start = scenes.states[scene, : scenes.sizes[scene]]
            state, other = start.copy(), _reversed(start)
            moves = _run(statements, programs[program], state, made)
            if moves <= 0 or not _is_plain(start, made, moves):
                continue
            again = _run(statements, programs[program], other, made)
            if again == moves and _same_bases(state, _reversed(other), any_pad[program]):
                found[program, count], count, patience = scene, count + 1, patience + tries
    return found


@jit
def differences(
    statements: Batch, programs: Cells, others: Cells, scenes: Scenes, places: Cells
) -> Cells:
    """For each pair of programs, in how many of its scenes they leave blocks in other places."""
    counts, made = np.zeros(len(programs), np.int64), _room_for_moves()
    for pair in range(len(programs)):
        for scene in places[pair]:
            state = scenes.states[scene, : scenes.sizes[scene]].copy()
            other = state.copy()
            _run(statements, programs[pair], state, made)
            differs = _run(statements, others[pair], other, made) < 0
            for thing in range(len(state)):
                differs |= state[thing, SUPPORT] != other[thing, SUPPORT]
            counts[pair] += differs
    return counts


@jit
def read_runs(
    statements: Batch, programs: Cells, skipped: Cells, scenes: Scenes, places: Cells
) -> tuple[np.ndarray, Cells, Cells]:
    """The rows, lengths and colors of each program's demos, after its `skipped` statements."""
    count, demos = places.shape
    rows = np.zeros((count, demos, MOST_BLOCKS, FEATURES), np.float32)
    lengths, colors = np.empty((count, demos), np.int64), []
    for index in range(count):
        states, sizes = scenes.states[places[index]], scenes.sizes[places[index]]
        moves = np.empty((demos, 2 * MOST_BLOCKS, 3), np.int64)
        shown = Remainders(states, sizes, moves, np.empty(demos, np.int64))
        for demo in range(demos):
            state, program = states[demo, : sizes[demo]], programs[index]
            _run(statements, program[: skipped[index]], state, moves[demo])
            shown.counts[demo] = _run(
                statements, program[skipped[index] :], state.copy(), moves[demo]
            )
        colors.append(read(shown, rows[index], lengths[index]))
    ranked = np.empty((count, len(colors[0])), np.int64)
    for index in range(count):
        for rank in range(ranked.shape[1]):
            ranked[index, rank] = colors[index][rank]
    return rows, lengths, ranked


@jit
def moves_made(statements: Batch, left: Remainders) -> tuple[Cells, np.ndarray]:
    """How many of each demo's moves each statement makes, or -1 if it fails or makes another; and
    whether it always makes the next ones, in their order."""
    counts = np.empty((len(statements.bounds) - 1, len(left.sizes)), np.int64)
    in_order = np.ones(len(counts), np.bool_)
    for statement in range(len(counts)):
        after = Remainders(left.states.copy(), left.sizes, left.moves.copy(), left.counts.copy())
        fits = advance(statements, statement, after)
        for demo in range(len(fits)):
            counts[statement, demo] = left.counts[demo] - after.counts[demo] if fits[demo] else -1
            in_order[statement] &= fits[demo] == _IN_ORDER
    return counts, in_order


@jit
def advance(statements: Batch, statement: int, left: Remainders) -> Cells:
    """Run a statement in each demo, and strike out the next move of each block that it moves.

    Gives how well it keeps to each demo.
    """
    made, program = np.empty((left.moves.shape[1] + 1, 3), np.int64), np.full(1, statement)
    fits = np.empty(len(left.sizes), np.int64)
    for demo in range(len(left.sizes)):
        count = _run(statements, program, left.states[demo, : left.sizes[demo]], made)
        fits[demo] = _IN_ORDER if count >= 0 else _MISFIT
        for move in range(count):
            shown, at = left.moves[demo], 0
            while at < left.counts[demo] and shown[at, 0] != made[move, 0]:
                at += 1
            if at == left.counts[demo] or shown[at, 1] != made[move, 1]:
                fits[demo] = _MISFIT
            elif at:
                fits[demo] = min(fits[demo], _OUT_OF_ORDER)
            left.counts[demo] -= at < left.counts[demo]
            for later in range(at, left.counts[demo]):
                shown[later, 0], shown[later, 1] = shown[later + 1, 0], shown[later + 1, 1]
    return fits


@jit
def _room_for_moves() -> Cells:
    return np.empty((2 * MOST_BLOCKS, 3), np.int64)


@jit
def _run(statements: Batch, program: Cells, state: Cells, made: Cells) -> int:
    """The number of moves, or -1 if it fails."""
    moves = np.int64(0)
    for statement in program:
        if statement != NO_STATEMENT:
            code = statements.code[statements.bounds[statement] : statements.bounds[statement + 1]]
            more = play_compiled(code, state, made[moves:])
            if more < 0:
                return -1
            moves += more
    return int(moves)


@jit
def _reversed(state: Cells) -> Cells:
    other, last = state.copy(), len(state) - 2
    for thing in range(last + 1):
        for column in range(SUPPORT):
            other[last - thing, column] = state[thing, column]
        support = state[thing, SUPPORT]
        other[last - thing, SUPPORT] = last - support if support >= 0 else support
    return other


@jit_inner
def _is_plain(start: Cells, made: Cells, moves: int) -> bool:
    moved = 0
    for move in range(moves):
        block = made[move, 0]
        if moved >> block & 1 or start[block, SUPPORT] == made[move, 1]:
            return False
        moved |= 1 << block
    return True


@jit_inner
def _same_bases(state: Cells, other: Cells, any_pad: bool) -> bool:
    for thing in range(len(state) - 1):
        one = two = thing
        while state[one, SUPPORT] >= 0:
            one = state[one, SUPPORT]
        while other[two, SUPPORT] >= 0:
            two = other[two, SUPPORT]
        if one != two and not (any_pad and state[one, KIND] == PAD and state[two, KIND] == PAD):
            return False
    return True
