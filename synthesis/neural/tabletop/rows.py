"""What the network reads of a tabletop demo: a row for each block, those that move first.

A row says where the block ends up, and what the twin says of it beforehand. Colors are known only
by their rank in the set of demos, in which those that move soonest come first.
"""

from typing import NamedTuple

import numpy as np

from ....envs.tabletop import twin_rules as rules
from ....envs.tabletop.twin_rules import BIN, BLOCK, COLOR, KIND, PAD, SIZE, SUPPORT, Cells
from ....envs.tabletop.vocabulary import TABLE, TABLETOP
from ....jit import jit, jit_inner

RANKS = 6  # of colors; others are all alike
CHANGES = 16 + 2 * RANKS
FEATURES = CHANGES + 32 + 6 * RANKS

_LEVEL, _ABOVE = TABLETOP.index["level"], TABLETOP.index["above"]
_UNMOVED = 8  # where in the order of moves a block counts as being, if it has none


class Remainders(NamedTuple):
    """Some demos from some point on. Each array's first axis is the demos, and is then padded."""

    states: Cells  # the twin's, (demos, rows, 4)
    sizes: Cells  # the rows of each state
    moves: Cells  # (demos, moves, 3): the block, its new support, and the action
    counts: Cells  # of the moves


@jit
def read(shown: Remainders, rows: np.ndarray, lengths: Cells) -> Cells:
    """Fill `rows`, (demos, blocks, FEATURES), and `lengths`. Gives the colors' codes by rank."""
    colors = _ranked_colors(shown)
    for demo in range(len(shown.sizes)):
        state, length, previous = shown.states[demo, : shown.sizes[demo]], 0, -1
        after, is_listed = state.copy(), np.zeros(len(state), np.bool_)
        models = _models(state)
        for place in range(shown.counts[demo] + len(state)):
            is_move = place < shown.counts[demo]
            block = shown.moves[demo, place, 0] if is_move else place - shown.counts[demo]
            if is_move:
                after[block, SUPPORT] = shown.moves[demo, place, 1]
            if state[block, KIND] == BLOCK and not is_listed[block] and length < rows.shape[1]:
                if is_move:
                    _change(after, block, previous, colors, models, rows[demo, length])
                _look(state, block, colors, models, rows[demo, length, CHANGES:])
                is_listed[block], length, previous = True, length + 1, block
        lengths[demo] = max(length, 1)
    return colors


@jit
def _ranked_colors(shown: Remainders) -> Cells:
    codes, scores, weights = np.full(64, -1, np.int64), np.zeros(64), np.zeros(64)
    for demo in range(len(shown.sizes)):
        for thing in range(shown.sizes[demo] - 1):
            code, slot, place = shown.states[demo, thing, COLOR], 0, _UNMOVED
            while codes[slot] not in (-1, code) and slot < len(codes) - 1:
                slot += 1
            for move in range(min(shown.counts[demo], _UNMOVED // 2)):
                place = move if shown.moves[demo, move, 0] == thing else place
            weight = 1.0 if shown.states[demo, thing, KIND] == BLOCK else 0.1
            codes[slot] = code
            scores[slot] += weight * place
            weights[slot] += weight
    ranked = np.full(RANKS, -1, np.int64)
    for rank in range(RANKS):
        best, least = -1, np.inf
        for slot in range(len(codes)):
            score = (scores[slot] + _UNMOVED) / (weights[slot] + 1)
            if codes[slot] >= 0 and score < least:
                best, least = slot, score
        if best >= 0:
            ranked[rank], codes[best] = codes[best], -1
    return ranked


# The objects that a program may single out, or TABLE where there is none.
_LARGEST, _SMALLEST, _HIGHEST, _LOWEST, _FIRST_BIN, _FIRST_PAD, _ON_FIRST_PAD, _MODELS = range(8)


@jit
def _models(state: Cells) -> Cells:
    models = np.full(_MODELS, TABLE, np.int64)
    for thing in range(len(state) - 2, -1, -1):
        if state[thing, KIND] != BLOCK:
            models[_FIRST_BIN if state[thing, KIND] == BIN else _FIRST_PAD] = thing
            continue
        for model in range(_FIRST_BIN):
            own, other = state[thing, SIZE], state[models[model], SIZE]
            if model >= _HIGHEST:
                own = rules.ask(state, _LEVEL, thing, TABLE)
                other = rules.ask(state, _LEVEL, models[model], TABLE)
            if models[model] == TABLE or (own <= other if model % 2 else own >= other):
                models[model] = thing
    models[_ON_FIRST_PAD] = rules.top(state, models[_FIRST_PAD])
    return models


@jit_inner
def _base(state: Cells, thing: int) -> int:
    while state[thing, SUPPORT] >= 0:
        thing = state[thing, SUPPORT]
    return thing


@jit_inner
def _change(
    after: Cells, block: int, previous: int, colors: Cells, models: Cells, row: np.ndarray
) -> None:
    support, base = after[block, SUPPORT], _base(after, block)
    row[0] = 1
    row[1 + after[support, KIND]] = 1
    row[5], row[6] = after[base, KIND] == PAD, base != block and after[base, KIND] == BLOCK
    row[7] = base != block and after[base, COLOR] == after[block, COLOR]
    row[8] = after[support, COLOR] == after[block, COLOR]
    row[9] = rules.ask(after, _ABOVE, block, models[_LARGEST])
    row[10] = base in (models[_FIRST_BIN], models[_FIRST_PAD])
    if previous >= 0:
        row[11] = after[block, SIZE] > after[previous, SIZE]
        row[12] = after[block, SIZE] < after[previous, SIZE]
        row[13] = after[block, COLOR] == after[previous, COLOR]
        row[14] = base == _base(after, previous)
    row[15] = previous < 0
    for rank in range(RANKS):
        row[16 + rank] = base != block and after[base, COLOR] == colors[rank]
        for other in range(len(after) - 1):
            if after[other, KIND] == BLOCK and after[other, COLOR] == colors[rank]:
                row[16 + RANKS + rank] += rules.ask(after, _ABOVE, block, other)
        row[16 + RANKS + rank] = min(row[16 + RANKS + rank], 1)


@jit_inner
def _look(state: Cells, block: int, colors: Cells, models: Cells, row: np.ndarray) -> None:
    color, size, support = state[block, COLOR], state[block, SIZE], state[block, SUPPORT]
    for model in range(_MODELS):
        row[model] = color == state[models[model], COLOR]
    for model in range(_FIRST_BIN):
        row[7 + model] = block == models[model]
    row[11 + state[support, KIND]] = 1
    row[15] = state[_base(state, block), KIND] == PAD
    row[16] = rules.resting_on(state, block) < 0
    row[17] = rules.ask(state, _ABOVE, block, models[_LARGEST])
    row[18] = rules.ask(state, _ABOVE, block, models[_SMALLEST])
    for other in range(len(state) - 1):
        kind, is_alike = state[other, KIND], state[other, COLOR] == color
        if kind != BLOCK:
            first = 19 if kind == BIN else 22
            row[first + 1] = row[first]  # a second of its kind
            row[first], row[first + 2] = 1, max(row[first + 2], is_alike)
            continue
        if state[other, SIZE] != size:
            side = int(state[other, SIZE] > size)
            row[25 + side] = max(row[25 + side], is_alike)
            row[27 + side] = max(row[27 + side], state[other, SUPPORT] == TABLE)
            row[29 + side] = min(row[29 + side] + 0.5, 2)
        row[31] = max(row[31], state[other, COLOR] == state[models[_FIRST_BIN], COLOR])
        for rank in range(RANKS):
            if state[other, COLOR] == colors[rank]:
                at = 32 + 6 * rank
                row[at], row[at + 1] = 1, is_alike
                row[at + 2] = max(row[at + 2], size > state[other, SIZE])
                row[at + 3] = max(row[at + 3], size < state[other, SIZE])
                row[at + 4] = max(row[at + 4], rules.ask(state, _ABOVE, block, other))
                row[at + 5] = max(row[at + 5], support == other)
