"""Programs with holes, which run along demos until they reach one.

A sketch is a table with a row for each statement. Row 0 stands for the whole program. Only holes
that a demo reaches are filled, so the demos rule out most fillings at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import jit, jit_inner
from .steps import Cells, Flags

Sketches = NDArray[np.int8]  # (any, statements, columns)
Costs = NDArray[np.float32]

MAX_STATEMENTS = 40
# The columns. ARGUMENT is an action, a test or a count; the last three are rows of statements.
KIND, ARGUMENT, NEXT, OTHERWISE, BODY = range(5)
HOLE, CLOSED = -1, -2  # in place of a row, or HOLE in place of a count
# The kinds of filling. The first five are statements.
ACT, WHILE, IF, IF_ELSE, REPEAT, COUNT, CLOSE = range(7)
DONE, FAILED = -1, -2  # in place of the hole that a run stops at, which is 8 * row + column


class Course(NamedTuple):
    """The demos' states, one after the other."""

    tests: Flags  # (states, tests)
    actions: Flags  # (states, actions)
    bounds: Cells  # (demos + 1,)


class Outlook(NamedTuple):
    """How each of some sketches fares."""

    hole: Cells  # the one to fill next, or DONE, or FAILED
    lost: Cells  # demos that it does not fit
    left: Costs  # the share of the other demos' steps that it has yet to make
    losses: NDArray[np.int8]  # (sketches, fillings): the demos that each would lose; -1 bars it


def empty_sketch() -> Sketches:
    sketch = np.full((1, MAX_STATEMENTS + 1, 5), HOLE, np.int8)
    sketch[0, 0, ARGUMENT] = 0  # the number of statements
    return sketch


@jit
def fill(sketches: Sketches, holes: Cells, kinds: Cells, arguments: Cells) -> None:
    for index in range(len(sketches)):
        sketch, row, column = sketches[index], holes[index] >> 3, holes[index] & 7
        if kinds[index] >= COUNT:
            sketch[row, column] = arguments[index] if kinds[index] == COUNT else CLOSED
        else:
            new = sketch[0, ARGUMENT] + 1
            sketch[0, ARGUMENT] = sketch[row, column] = new
            sketch[new, KIND], sketch[new, ARGUMENT] = kinds[index], arguments[index]


@jit
def survey(
    sketches: Sketches, course: Course, kinds: Cells, arguments: Cells, spare: int
) -> Outlook:
    """A sketch fails if it loses more than `spare` demos."""
    count, demos = len(sketches), len(course.bounds) - 1
    out = Outlook(
        np.full(count, FAILED, np.int64),
        np.zeros(count, np.int64),
        np.zeros(count, np.float32),
        np.empty((count, len(kinds)), np.int8),
    )
    stack, times = np.empty((MAX_STATEMENTS + 1, 3), np.int64), np.empty(demos, np.int64)
    for index in range(count):
        hole, arrivals, lost, left, looping = DONE, 0, 0, 0.0, False
        for demo in range(demos):
            first, last = course.bounds[demo], course.bounds[demo + 1] - 1
            stop, time, in_loop = _run(sketches, index, course, first, last, stack)
            if stop == FAILED and (lost := lost + 1) > spare:
                break
            if stop > hole:  # the newest statement's first: blocks are finished from the inside
                hole, arrivals, looping = stop, 0, in_loop
            if stop >= 0:
                times[arrivals] = time
                arrivals += stop == hole
                left += (last - time) / max(1, last - first)
        if lost <= spare:
            out.hole[index], out.lost[index], out.left[index] = hole, lost, left / (demos - lost)
            is_full = sketches[index, 0, ARGUMENT] == MAX_STATEMENTS
            for filling in range(len(kinds)):
                kind, argument = kinds[filling], arguments[filling]
                loss = _loss(course, times, arrivals, hole & 7, looping, kind, argument)
                barred = hole == DONE or lost + loss > spare or (is_full and kind < COUNT)
                out.losses[index, filling] = -1 if barred else loss
    return out


@jit_inner
def _loss(
    course: Course,
    times: Cells,
    arrivals: int,
    column: int,
    looping: bool,
    kind: int,
    argument: int,
) -> int:
    """The demos that a filling loses at once, or -1 if it is of no use in this hole."""
    if (column == ARGUMENT) != (kind == COUNT) or (kind == CLOSE and column != NEXT):
        return -1
    if kind >= REPEAT or (looping and kind != ACT):
        return 0
    fitting = 0
    for arrival in range(arrivals):
        time = times[arrival]
        fitting += course.actions[time, argument] if kind == ACT else course.tests[time, argument]
    if fitting == 0 or (fitting == arrivals and kind >= IF):
        return -1
    return arrivals - fitting if kind == ACT else 0


@jit_inner
def _run(
    sketches: Sketches, index: int, course: Course, time: int, last: int, stack: Cells
) -> tuple[int, int, bool]:
    """Gives the hole reached (or DONE or FAILED), the state there, and whether it is in a loop.

    A row of `stack` has an open statement, the state as its round began, and its rounds so far.
    """
    row, column, depth, loops = 0, BODY, 0, 0
    while True:
        link = np.int64(sketches[index, row, column])
        if link == HOLE:
            return int(8 * row + column), time, loops > 0
        if link == CLOSED and depth == 0:
            return DONE if time == last else FAILED, time, False
        row, column = stack[depth, 0] if link == CLOSED else link, NEXT
        kind, argument = sketches[index, row, KIND], sketches[index, row, ARGUMENT]
        is_loop = kind in (WHILE, REPEAT)
        if link == CLOSED:
            idle = time == stack[depth, 1]
            stack[depth, 1], stack[depth, 2] = time, stack[depth, 2] + 1
            if kind == REPEAT and argument == HOLE:
                return int(8 * row + ARGUMENT), time, True
            if kind == WHILE and course.tests[time, argument]:
                if idle:
                    return FAILED, time, False
                column = BODY
            elif kind == REPEAT and stack[depth, 2] < argument and not idle:
                column = BODY
            else:
                depth, loops = depth - 1, loops - is_loop
        elif kind == ACT:
            if not course.actions[time, argument]:
                return FAILED, time, False
            time += 1
        else:
            holds = kind == REPEAT or course.tests[time, argument]
            if holds or kind == IF_ELSE:
                column, depth, loops = BODY if holds else OTHERWISE, depth + 1, loops + is_loop
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = row, time, 0
