"""A demo's moves as a partial order, and the part of it that a piece of program must explain."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...envs.tabletop.twin_rules import SUPPORT, Cells
from .moves import Segmentation


def members(mask: int) -> Iterator[int]:
    """The indices of the bits that are set, rising."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Trace:
    """Sets of moves are bit masks over `moves`.

    Objects are renumbered in the order in which the demo first uses them. Where a program leaves
    a choice open, the lowest number is then the choice that the demonstrator made.
    """

    def __init__(self, segmentation: Segmentation) -> None:
        self.shown = shown = _in_order_of_use(segmentation)
        self.scene, self.moves = shown.scene, shown.moves
        self.start = shown.twin()
        self.all_moves = (1 << len(self.moves)) - 1
        self.origins: list[list[int]] = []  # for each move, all that was under the block
        self.targets: list[list[int]] = []  # all that `place` could name to the same effect
        self.after: list[int] = []  # the moves that must come earlier, directly or not
        self.uncovered_by: list[int] = []  # the moves that take other blocks off this one first
        self._follow(list(shown.supports))
        self.followers = [0] * len(self.moves)  # the moves that must come later
        for index, earlier in enumerate(self.after):
            for other in members(earlier):
                self.followers[other] |= 1 << index
        # Bits that it takes to say which move is next, knowing only the partial order.
        self.freedom = [
            math.log2(sum(not after >> index for after in self.after[index:]))
            for index in range(len(self.moves))
        ]
        # The same, knowing only which blocks have yet to move.
        self.ties = [
            math.log2(len({move.block for move in self.moves[index:]}))
            for index in range(len(self.moves))
        ]

    def _follow(self, supports: list[int]) -> None:
        touched: list[set[int]] = []
        for move in self.moves:
            self.origins.append(under(supports, supports[move.block]))
            self.targets.append(under(supports, move.support))
            ends = (move.block, supports[move.block], move.support)
            own = {end for end in ends if end >= 0 and self.scene.objects[end].kind != "bin"}
            earlier = 0
            for index, others in enumerate(touched):
                earlier |= self.after[index] | 1 << index if own & others else 0
            self.after.append(earlier)
            self.uncovered_by.append(
                sum(1 << i for i in members(earlier) if move.block in self.origins[i])
            )
            touched.append(own)
            move.apply(supports)

    @cached_property
    def reordered(self) -> list[tuple[Segmentation, Cells]]:
        """The demo and its first state, with the objects listed in some other orders."""
        listed = [*range(len(self.scene.objects))]
        orders = (listed[::-1], listed[1::2] + listed[::2], listed[1:] + listed[:1])
        return [(shown, shown.twin().state) for shown in map(self.shown.renumbered, orders)]

    def state(self, done: int) -> Cells:
        state, supports = self.start.state.copy(), list(self.shown.supports)
        for index in members(done):
            self.moves[index].apply(supports)
        state[:-1, SUPPORT] = supports
        return state

    def raw_bits(self, moves: int) -> float:
        """What it takes to list `moves` with no program: any block, to any place."""
        kinds = [thing.kind for thing in self.scene.objects]
        return moves.bit_count() * math.log2((1 + kinds.count("block")) * len(kinds))


class Episode(NamedTuple):
    """From the state after `done`, exactly the moves `todo` are to be made."""

    trace: Trace
    done: int
    todo: int
    outer: int | None = None  # the object that the enclosing loop has come to

    def after(self, moves: int) -> "Episode":
        return self._replace(done=self.done | moves, todo=self.todo & ~moves)

    def next_moves(self) -> dict[int, int]:
        """For each block that is still to move, its next move."""
        return {self.trace.moves[i].block: i for i in reversed([*members(self.todo)])}

    def still_to_move(self) -> int:
        """The mask of the blocks that move later in the demo, in this episode or another."""
        later = members(self.trace.all_moves & ~self.done)
        return sum({1 << self.trace.moves[index].block for index in later})

    def allows(self, moves: int) -> bool:
        """Whether `moves` can all be made before any others."""
        return not any(self.trace.after[i] & ~(self.done | moves) for i in members(moves))

    def starts_with(self, moves: int) -> bool:
        """Whether the demonstrator made `moves` next, with no others in between.

        In a round of an outer loop, the loop accounts for the moves of the other rounds.
        """
        others = self.todo if self.outer is not None else self.todo | self.done
        span = (1 << moves.bit_length()) - (self.todo & -self.todo)
        return not moves or others & span == moves


Episodes = tuple[Episode, ...]


def under(supports: list[int], support: int) -> list[int]:
    """`support` and all that it stands on, down to a pad or a bin."""
    chain = [support]
    while chain[-1] >= 0 and supports[chain[-1]] >= 0:
        chain.append(supports[chain[-1]])
    return chain


def _in_order_of_use(shown: Segmentation) -> Segmentation:
    supports, used = list(shown.supports), []
    for move in shown.moves:
        origin = under(supports, supports[move.block])[-1]
        used += [*under(supports, move.support), move.block]
        used += [origin] if origin >= 0 and shown.scene.objects[origin].kind != "block" else []
        move.apply(supports)
    return shown.renumbered([*dict.fromkeys(i for i in [*used, *range(len(supports))] if i >= 0)])
