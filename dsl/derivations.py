"""Programs as rows of tokens: draw them, check them and compile them without leaving numba.

A program is its productions' tokens in prefix order, padded with PAD. A statement's last hole is
the rest of its block, so `move(); move()` is `move move end`.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..jit import jit, jit_inner
from .compiler import compile_tree
from .pieces import HOLE

Tokens = NDArray[np.int64]
Cells = NDArray[np.int64]

PAD = -1
ROOT = 0  # the symbol of a whole program
NEVER = 1 << 20  # the `shortest` of a token where it cannot stand
# The rows of an outline: for each token, the hole it fills, and where its subtree ends.
SYMBOL, SUBTREE_END, _OPEN = range(3)


class Tables(NamedTuple):
    """A grammar, with its symbols and tokens numbered."""

    odds: NDArray[np.float64]  # (symbols, tokens)
    shortest: Cells  # (symbols, tokens): the fewest tokens of a subtree that starts so
    least: Cells  # (symbols,): the fewest tokens that fill it
    holes: Cells  # (symbols, tokens, arity)
    arity: Cells  # (tokens,)
    is_statement: NDArray[np.bool_]  # (tokens,)
    row_bounds: Cells  # (symbols, tokens, 2): where in `rows` its piece starts and stops
    rows: Cells  # (any, 3)
    end: int  # the token that closes a block


@jit_inner
def draw_token(tables: Tables, symbol: int, room: int, rng: Generator) -> int:
    """A token for the hole whose subtree can fit in `room` tokens; there must be one."""
    odds, shortest = tables.odds[symbol], tables.shortest[symbol]
    total, chosen = 0.0, PAD
    for token in range(len(odds)):
        total += odds[token] * (shortest[token] <= room)
    left = total * rng.random()
    for token in range(len(odds)):
        if shortest[token] <= room and left >= 0:
            chosen, left = token, left - odds[token]
    return chosen


@jit_inner
def open_holes(tables: Tables, token: int, pending: Cells, depth: int) -> tuple[int, int]:
    """Fill the last of the `depth` pending holes. Gives the new depth, and how many more tokens
    the pending holes now need."""
    symbol, arity = pending[depth - 1], tables.arity[token]
    for index in range(arity):
        pending[depth + arity - 2 - index] = tables.holes[symbol, token, index]
    return depth + arity - 1, tables.shortest[symbol, token] - 1 - tables.least[symbol]


@jit_inner
def grow(
    tables: Tables, symbol: int, room: int, out: Tokens, at: int, pending: Cells, rng: Generator
) -> int:
    """Write a random subtree at `at`, of at most `room` tokens if any is so short. Gives its end.

    `out` must have room for it, and `pending` is scratch of the same size.
    """
    pending[0], depth, needed = symbol, 1, tables.least[symbol]
    stop = at + max(room, needed)
    while depth:
        symbol = pending[depth - 1]
        out[at] = draw_token(tables, symbol, stop - at - needed + tables.least[symbol], rng)
        depth, more = open_holes(tables, out[at], pending, depth)
        at, needed = at + 1, needed + more
    return at


@jit
def sample(tables: Tables, symbol: int, rooms: Cells, width: int, rng: Generator) -> Tokens:
    """A random subtree of at most so many tokens for each of `rooms`: (len(rooms), width)."""
    programs = np.full((len(rooms), width), PAD, np.int64)
    pending = np.empty(width, np.int64)
    for index in range(len(rooms)):
        grow(tables, symbol, rooms[index], programs[index], 0, pending, rng)
    return programs


@jit_inner
def survey(tables: Tables, tokens: Tokens, length: int, outline: Cells) -> bool:
    """Whether the first `length` tokens are one program. If so, fills `outline`: (3, length)."""
    pending, depth, needed = outline[_OPEN], 1, tables.least[ROOT]
    pending[0] = ROOT
    for at in range(length):
        if depth == 0:
            return False
        symbol = outline[SYMBOL, at] = pending[depth - 1]
        if at + needed - tables.least[symbol] + tables.shortest[symbol, tokens[at]] > length:
            return False
        depth, more = open_holes(tables, tokens[at], pending, depth)
        needed += more
    for at in range(length - 1, -1, -1):
        end = at + 1
        for _ in range(tables.arity[tokens[at]]):
            end = outline[SUBTREE_END, end]
        outline[SUBTREE_END, at] = end
    return True


@jit_inner
def length_of(tokens: Tokens) -> int:
    length = 0
    while length < len(tokens) and tokens[length] != PAD:
        length += 1
    return length


@jit
def symbols_of(tables: Tables, programs: Tokens) -> Cells:
    """The hole that each token fills, or ROOT for padding."""
    symbols = np.zeros(programs.shape, np.int64)
    outline = np.empty((3, programs.shape[1]), np.int64)
    for index in range(len(programs)):
        length = length_of(programs[index])
        survey(tables, programs[index], length, outline)
        for at in range(length):
            symbols[index, at] = outline[SYMBOL, at]
    return symbols


@jit_inner
def _lower(tables: Tables, tokens: Tokens, tree: Cells, opened: Cells) -> int:
    """Write the program's tree, and give its length. `opened` is scratch: (tokens + 1, 4)."""
    length, at, depth, symbol = 0, 0, -1, ROOT
    while depth >= 0 or at == 0:
        if symbol >= 0:
            depth, token = depth + 1, tokens[at]
            opened[depth, 0], opened[depth, 1], opened[depth, 2] = symbol, token, 0
            opened[depth, 3] = tables.row_bounds[symbol, token, 0]
            at, symbol = at + 1, -1
        parent, token, row = opened[depth, 0], opened[depth, 1], opened[depth, 3]
        opened[depth, 3] += 1
        if row == tables.row_bounds[parent, token, 1]:
            depth -= 1
        elif tables.rows[row, 0] == HOLE:
            symbol = tables.holes[parent, token, opened[depth, 2]]
            opened[depth, 2] += 1
        else:
            for column in range(3):
                tree[length, column] = tables.rows[row, column]
            length += 1
    return length


@jit
def compile_programs(tables: Tables, programs: Tokens, most_rows: int) -> tuple[Cells, Cells]:
    """The two arrays of a `Batch`. No token has more than `most_rows` rows."""
    tree = np.empty((programs.shape[1] * most_rows, 3), np.int64)
    opened = np.empty((programs.shape[1] + 1, 4), np.int64)
    codes = [compile_tree(tree[: _lower(tables, tokens, tree, opened)]) for tokens in programs]
    bounds = np.zeros(len(programs) + 1, np.int64)
    for index, code in enumerate(codes):
        bounds[index + 1] = bounds[index] + len(code)
    joined = np.empty((bounds[-1], 4), np.int64)
    for index, code in enumerate(codes):
        for row in range(len(code)):
            for column in range(4):
                joined[bounds[index] + row, column] = code[row, column]
    return joined, bounds
