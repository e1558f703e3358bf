"""What Karel's words mean and what the tasks pay, as compiled functions.

A world is two arrays. `cells` is the grid, flattened, inside one more ring of walls, so that no
step needs a bounds check. `world` holds the integers named below, and then Snake's lists.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ...jit import jit_inner
from .state import EAST, MAX_MARKERS, WALL
from .tasks import Reward
from .vocabulary import KAREL

Grid = NDArray[np.uint8]
World = NDArray[np.int64]

# Places are indices into `cells`, whose shape is ROWS by STRIDE.
REWARD, ROWS, STRIDE, MAX_CALLS, PLACE, HEADING, GOAL, KEY = range(8)
MARKERS, FIRST_MARKERS = 8, 9  # on the whole grid
PROGRESS = 10  # corners marked, targets topped off, doors opened or food eaten
FOODS, NEXT_FOOD, HEAD, TAIL = range(11, 15)  # the last two count steps round the ring BODY
OFFSETS = 15  # what a step in each of the four headings adds to a place
BODY = OFFSETS + 4
BODY_ROOM = 32
FOOD = BODY + BODY_ROOM

MARKER_BITS, SNAKE_BIT, TARGET_BIT = 0x0F, 0x10, 0x20  # of a cell, beside WALL
MEALS = 20  # that complete Snake

MOVE, TURN_LEFT, TURN_RIGHT, PICK, PUT = (KAREL.index[word.name] for word in KAREL.actions)
_FRONT, _LEFT, _RIGHT, _MARKED, _ = (KAREL.index[word.name] for word in KAREL.perceptions)


class Verdict(IntEnum):
    """What the task says of an action."""

    GO_ON = 0
    SOLVED = 1
    FAILED = 2


@jit_inner
def perceive(world: World, cells: Grid, perception: int) -> bool:
    if perception >= _MARKED:
        return (cells[world[PLACE]] & MARKER_BITS > 0) == (perception == _MARKED)
    turn = 0 if perception == _FRONT else 3 if perception == _LEFT else 1
    side = world[PLACE] + world[OFFSETS + (world[HEADING] + turn & 3)]
    return bool(cells[side] < WALL)


@jit_inner
def step(world: World, cells: Grid, action: int, stalled: bool) -> tuple[float, int]:
    """Do an action. Gives its reward and a `Verdict`. If `stalled`, a move only turns round."""
    place, heading, added = world[PLACE], world[HEADING], 0
    if action == MOVE:
        ahead = place + world[OFFSETS + heading]
        if cells[ahead] < WALL and not stalled:
            world[PLACE] = ahead
        else:
            world[HEADING] = heading ^ 2
    elif action <= TURN_RIGHT:
        world[HEADING] = heading + (3 if action == TURN_LEFT else 1) & 3
    else:
        here = cells[place] & MARKER_BITS
        added = int(here < MAX_MARKERS) if action == PUT else -int(here > 0)
        cells[place] += added
        world[MARKERS] += added
    reward, done = _pay(world, cells, place, added)
    if done == Verdict.FAILED:
        return -1.0, done
    return reward, done


@jit_inner
def _pay(world: World, cells: Grid, left: int, added: int) -> tuple[float, int]:
    """`left` is the place before the action, and `added` the change in markers."""
    rule, place, markers = world[REWARD], world[PLACE], world[MARKERS]
    if rule == Reward.SNAKE:
        return _snake(world, cells, left)
    if rule == Reward.DOOR_KEY:
        return _door_key(world, cells)
    if rule == Reward.HARVEST:
        return -added / world[FIRST_MARKERS], _verdict(added > 0, markers == 0)
    if rule == Reward.STROKE and place != left:
        cells[left] = WALL
        return 1 / _area(world), Verdict.GO_ON.value
    if rule == Reward.SEED:
        spoiled = added < 0 or bool(cells[place] & MARKER_BITS > 1)
        return added / _area(world), _verdict(spoiled, markers == _area(world))
    if rule == Reward.CORNERS:
        return _corners(world, cells)
    if rule == Reward.TOP_OFF:
        return _top_off(world, cells, added)
    if rule == Reward.GOAL or rule == Reward.STAIRS:
        if place == world[GOAL]:
            return 1.0, Verdict.SOLVED.value
        return 0.0, _verdict(rule == Reward.STAIRS and not _on_stairs(world), False)
    return 0.0, Verdict.GO_ON.value


@jit_inner
def _verdict(failed: bool, solved: bool) -> int:
    if failed:
        return Verdict.FAILED.value
    return Verdict.SOLVED.value if solved else Verdict.GO_ON.value


@jit_inner
def _area(world: World) -> int:
    """The cells inside the border."""
    return (world[ROWS] - 4) * (world[STRIDE] - 4)


@jit_inner
def _on_stairs(world: World) -> bool:
    diagonal = world[PLACE] // world[STRIDE] + world[PLACE] % world[STRIDE]
    return world[ROWS] - 2 <= diagonal <= world[ROWS] - 1


@jit_inner
def _corners(world: World, cells: Grid) -> tuple[float, int]:
    stride, marked = world[STRIDE], 0
    for row in (2, world[ROWS] - 3):
        for column in (2, stride - 3):
            marked += cells[row * stride + column] & MARKER_BITS > 0
    gained, world[PROGRESS] = marked - world[PROGRESS], marked
    return gained / 4, _verdict(world[MARKERS] > marked, marked == 4)


@jit_inner
def _top_off(world: World, cells: Grid, added: int) -> tuple[float, int]:
    cell, targets = cells[world[PLACE]], world[FIRST_MARKERS]
    here, gained = cell & MARKER_BITS, 0
    if cell & TARGET_BIT:
        gained = int(here == 2) - int(here - added == 2)
    world[PROGRESS] += gained
    spoiled = cell == TARGET_BIT or world[MARKERS] > world[PROGRESS] + targets
    return gained / targets, _verdict(spoiled, world[PROGRESS] == targets)


@jit_inner
def _door_key(world: World, cells: Grid) -> tuple[float, int]:
    if world[PROGRESS]:
        solved = cells[world[GOAL]] == 2
        return 0.5 * solved, _verdict(not solved and world[MARKERS] != 1, solved)
    if world[MARKERS] > 2 or cells[world[KEY]] > 0:
        return 0.0, _verdict(world[MARKERS] > 2, False)
    world[PROGRESS] = 1
    door = 3 * world[STRIDE] + (world[STRIDE] + 1) // 2
    cells[door] &= MARKER_BITS
    cells[door + world[STRIDE]] &= MARKER_BITS
    return 0.5, Verdict.GO_ON.value


@jit_inner
def _snake(world: World, cells: Grid, left: int) -> tuple[float, int]:
    place, reward = world[PLACE], 0.0
    if place == world[FOOD + world[NEXT_FOOD]]:
        reward = 1 / MEALS
        world[PROGRESS] += 1
        for _ in range(world[FOODS]):
            world[NEXT_FOOD] = (world[NEXT_FOOD] + 1) % world[FOODS]
            if world[FOOD + world[NEXT_FOOD]] != place or world[HEADING] != EAST:
                break
    if place != left:
        if cells[place] & SNAKE_BIT:
            return reward, Verdict.FAILED.value
        cells[place] |= SNAKE_BIT
        world[HEAD] += 1
        world[BODY + world[HEAD] % BODY_ROOM] = place
        if world[HEAD] - world[TAIL] >= world[PROGRESS] + 2:
            cells[world[BODY + world[TAIL] % BODY_ROOM]] &= MARKER_BITS
            world[TAIL] += 1
    return reward, _verdict(False, world[PROGRESS] == MEALS)
