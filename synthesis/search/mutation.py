"""Small random edits of programs that are rows of tokens, for any grammar.

An edit splices tokens freely, and `survey` then throws out what the grammar does not allow.
"""

import numpy as np
from numpy.random import Generator

from ...dsl.derivations import (
    PAD,
    SUBTREE_END,
    SYMBOL,
    Cells,
    Tables,
    Tokens,
    draw_token,
    grow,
    length_of,
    survey,
)
from ...jit import jit, jit_inner

_CHANGE, _REGROW, _WRAP, _HOIST, _COPY = np.cumsum([0.25, 0.15, 0.3, 0.15, 0.08])  # else: move
_ANOTHER_EDIT = 0.3  # the chance of one more, after each
_NEW_TOKENS = 4.0  # the mean room that a new part has beyond its least
_TRIES = 100


@jit
def mutate(tables: Tables, parents: Tokens, rng: Generator) -> Tokens:
    """A neighbour of each parent."""
    width = parents.shape[1]
    children = parents.copy()
    edited, pending = np.empty(8 * width, np.int64), np.empty(8 * width, np.int64)
    outline, trial = np.empty((3, width), np.int64), np.empty((3, width), np.int64)
    for child in children:
        length = length_of(child)
        survey(tables, child, length, outline)
        for _ in range(_TRIES):
            size = _edit(tables, child, length, outline, edited, pending, rng)
            if 0 < size <= width and survey(tables, edited, size, trial):
                changed = False
                for at in range(width):
                    token = edited[at] if at < size else PAD
                    changed, child[at] = changed or token != child[at], token
                length, outline, trial = size, trial, outline
                if changed and rng.random() > _ANOTHER_EDIT:
                    break
    return children


@jit_inner
def _edit(
    tables: Tables,
    old: Tokens,
    length: int,
    outline: Cells,
    new: Tokens,
    pending: Cells,
    rng: Generator,
) -> int:
    """Write an edit of `old` to `new`. Gives its length, or 0 if the edit makes no sense."""
    at, kind = int(rng.random() * length), rng.random()
    symbol, is_statement = outline[SYMBOL, at], tables.is_statement[old[at]]
    in_block = bool(is_statement or old[at] == tables.end)
    size = _append(new, 0, old, 0, at)
    resume = _hole(
        outline, at, int(tables.arity[old[at]]) - int(is_statement)
    )  # keeps a block's rest
    if kind < _CHANGE:
        new[size] = draw_token(tables, symbol, len(old), rng)
        size, resume = size + 1, at + 1
    elif kind < _REGROW and not in_block:
        size = _grow(tables, symbol, new, size, pending, rng)
    elif kind < _WRAP:
        # A new node. A run of statements, or the expression, may go into one of its holes.
        token = new[size] = draw_token(tables, symbol, len(old), rng)
        holes = tables.arity[token] - tables.is_statement[token]
        keeper = int(rng.random() * (holes + in_block)) if kind >= _REGROW else -1
        resume = at if in_block and kind >= _REGROW else resume
        size += 1
        for index in range(holes):
            hole = tables.holes[symbol, token, index]
            if index != keeper or tables.odds[hole, old[at]] == 0:
                size = _grow(tables, hole, new, size, pending, rng)
                continue
            resume = _run_end(tables, old, outline, at, rng) if in_block else resume
            size = _append(new, size, old, at, resume)
            new[size] = tables.end
            size += in_block
    elif kind < _HOIST:
        # One of the node's holes takes its place; for a statement, that may be the block's rest.
        inner = _hole(outline, at, int(rng.random() * tables.arity[old[at]]))
        if inner < resume:
            size = _append(new, size, old, inner, outline[SUBTREE_END, inner] - is_statement)
    elif in_block:
        return _transplant(tables, old, length, outline, new, at, kind >= _COPY, rng)
    else:
        donor = int(rng.random() * length)
        size = _append(new, size, old, donor, outline[SUBTREE_END, donor])
    return _append(new, size, old, resume, length)


@jit_inner
def _transplant(
    tables: Tables,
    old: Tokens,
    length: int,
    outline: Cells,
    new: Tokens,
    at: int,
    move: bool,
    rng: Generator,
) -> int:
    """Copy or move a run of statements to `at`."""
    first = int(rng.random() * length)
    stop = _run_end(tables, old, outline, first, rng)
    if first == stop or (move and first <= at <= stop):
        return 0
    size = 0
    for index in range(length):
        if index == at:
            size = _append(new, size, old, first, stop)
        if not (move and first <= index < stop):
            new[size], size = old[index], size + 1
    return size


@jit_inner
def _grow(
    tables: Tables, symbol: int, new: Tokens, size: int, pending: Cells, rng: Generator
) -> int:
    spare = min(int(-_NEW_TOKENS * np.log(1 - rng.random())), len(new) // 16)
    if size + tables.least[symbol] + spare > len(new) // 2:
        return size  # far too long already
    return grow(tables, symbol, tables.least[symbol] + spare, new, size, pending, rng)


@jit_inner
def _hole(outline: Cells, at: int, index: int) -> int:
    """Where the node's hole `index` starts, or one past the last, where the node ends."""
    at += 1
    for _ in range(index):
        at = outline[SUBTREE_END, at]
    return at


@jit_inner
def _run_end(tables: Tables, tokens: Tokens, outline: Cells, at: int, rng: Generator) -> int:
    """The end of a run of some of the statements that start at `at`."""
    while tables.is_statement[tokens[at]]:
        at = _hole(outline, at, int(tables.arity[tokens[at]]) - 1)
        if rng.random() < 0.4:
            break
    return at


@jit_inner
def _append(new: Tokens, size: int, old: Tokens, first: int, stop: int) -> int:
    for index in range(first, stop):
        new[size + index - first] = old[index]
    return size + stop - first
