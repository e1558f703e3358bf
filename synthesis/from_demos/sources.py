"""Find the loops and single moves that pick the blocks which the demos pick next."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from . import plans as p
from . import terms as t
from .bank import Bank, Entry
from .rows import Row, Rows
from .traces import Episode, Episodes, members

_KEYS = [p.Key(name, descending) for name in p.KEY_COST for descending in (True, False)]


class Source(NamedTuple):
    """A statement that still lacks the rule for where its blocks go."""

    build: Callable[..., p.Statement]
    moves: tuple[int, ...]  # the moves that it makes in each episode
    size: float
    open_bits: float

    @property
    def cost(self) -> float:
        return self.size + self.open_bits


def order_bits(episode: Episode, moves: int, ranks: list[int] | None = None) -> float | None:
    """Bits for the order in which a loop's `moves` were shown; None if `ranks` forbid them."""
    trace, shown = episode.trace, [*members(moves)]
    rank = {index: ranks[trace.moves[index].block] if ranks else 0 for index in shown}
    copied, open_bits, stacking_bits = episode.starts_with(moves), 0.0, 0.0
    for position, index in enumerate(shown):
        later, waiting = shown[position + 1 :], moves >> index << index
        if any(rank[i] < rank[index] and trace.after[i] >> index & 1 for i in later):
            return None
        copied &= all(rank[index] <= rank[i] for i in later)
        tied = [i for i in later if rank[i] == rank[index] and not trace.uncovered_by[i] & waiting]
        open_bits += math.log2(1 + len(tied))
        stacking_bits += math.log2(1 + sum(trace.after[i] >> index & 1 for i in tied))
    if not copied:
        idle_key = ranks and not any(trace.after[index] & moves for index in shown)
        open_bits = reorder_bits(episode, moves) + stacking_bits + p.IDLE_KEY_COST * bool(idle_key)
    return weigh_order(open_bits, stacking_bits)


def weigh_order(bits: float, stacking_bits: float = 0.0) -> float:
    """`stacking_bits` are those of `bits` that show in the result."""
    return p.ORDER_WEIGHT * (bits - stacking_bits) + p.STACKING_WEIGHT * stacking_bits


def stacks(episode: Episode, moves: int, later: int) -> bool:
    """Whether one of the `later` moves has to wait for one of `moves`."""
    return any(episode.trace.after[index] & moves for index in members(later & ~moves))


def reorder_bits(episode: Episode, moves: int) -> float:
    return p.REORDER_COST + sum(episode.trace.freedom[index] for index in members(moves))


class Picks:
    """Matches sets of blocks, evaluated as the episodes stand, with the moves that come next."""

    def __init__(self, episodes: Episodes, rows: Rows) -> None:
        self._episodes, self._rows = episodes, rows
        self._next = [episode.next_moves() for episode in episodes]
        self.to_move = rows.join(rows.mask(blocks) for blocks in self._next)
        self._orders: dict[tuple[int, int, p.Key | None, Rows], float | None] = {}

    def loops(self, entry: Entry, ranked_in: Rows | None = None) -> Iterator[Source]:
        """`for` loops over a list, whose keys are evaluated in `ranked_in` if it was saved."""
        if not entry.value or entry.value & ~self.to_move:
            return
        sets = zip(self._next, self._rows.split(entry.value), strict=True)
        moves = tuple(sum(1 << ahead[block] for block in members(blocks)) for ahead, blocks in sets)
        for key in (None, *_KEYS):
            bits = 0.0
            for number, mask in enumerate(moves):
                if (more := self._order(number, mask, key, ranked_in or self._rows)) is None:
                    break
                bits += more
            else:
                size = p.STEP_COST + entry.cost + (p.KEY_COST[key.attribute] if key else 0)
                yield Source(partial(p.MoveEach, entry.term, key), moves, size, bits)

    def single(self, entry: Entry) -> Iterator[Source]:
        """One move, of the object that `entry` gives or of the first in its list."""
        rows, (cost, value, term) = self._rows, entry
        there = rows.any(value)
        if rows.any(value & self.to_move) != there:
            return
        moves, bits, choices, tied = [], 0.0, 0.0, False
        for episode, ahead, blocks in zip(
            self._episodes, self._next, rows.split(value), strict=True
        ):
            move = min((1 << ahead[b] for b in members(blocks) if b in ahead), default=0)
            if not episode.allows(move):
                return
            moves.append(move)
            bits += 0 if episode.starts_with(move) else weigh_order(reorder_bits(episode, move))
            choice = math.log2(blocks.bit_count() or 1)
            tied |= choice > 0
            if episode.outer is not None and not blocks & ~episode.still_to_move():
                bits += p.STACKING_WEIGHT * choice  # the others have their turn in later rounds
            else:
                choices += choice
        optional = there != rows.every_row
        size = p.STEP_COST + cost + optional + t.is_list(term) + t.OPEN_CHOICE_COST * tied
        bits += p.CHOICE_WEIGHT * choices
        yield Source(partial(p.MoveOne, term, optional), tuple(moves), size, bits)

    def _order(self, number: int, moves: int, key: p.Key | None, ranked_in: Rows) -> float | None:
        memo = (number, moves, key, ranked_in)
        if memo not in self._orders:
            episode, ranks = self._episodes[number], None
            if key:
                values = ranked_in.answers(key.attribute)[number, :, 0]
                ranks = (-values if key.descending else values).tolist()
            self._orders[memo] = (
                order_bits(episode, moves, ranks) if episode.allows(moves) else None
            )
        return self._orders[memo]


def rows_along(episodes: Episodes) -> Rows:
    """A row for each state that the episodes have yet to pass through, the last included."""
    return Rows(
        [
            Row(episode.after(episode.todo & ((1 << index) - 1)))
            for episode in episodes
            for index in (*members(episode.todo), episode.todo.bit_length())
        ]
    )


def while_loops(episodes: Episodes, bank: Bank, limit: float) -> Iterator[Source]:
    """Loops that ask for their block anew in each round. `bank` is over `rows_along`."""
    rows = bank.rows
    ahead = [next(members(row.episode.todo), None) for row in rows.rows]
    moves = [
        None if i is None else r.episode.trace.moves[i]
        for r, i in zip(rows.rows, ahead, strict=True)
    ]
    picked = rows.join(rows.mask([move and move.block]) for move in moves)
    clear = rows.value(t.Is("clear"))
    starts = rows.join(n == 0 for e in episodes for n in range(e.todo.bit_count() + 1))
    for cost, value, term in bank.up_to(limit):
        if not isinstance(term.of if isinstance(term, t.Choice) else term, t.Where):
            continue
        # A carry from each episode's first row runs through its hits, and stops at the first miss.
        hits = rows.any(value & picked)
        stops = ((hits << rows.width) - hits + starts) & ~hits & rows.every_row
        rounds = (stops - starts) & rows.every_row
        if stops & rows.any(value) or rounds.bit_count() <= len(episodes):
            continue
        made, bits, masks = [0] * len(episodes), 0.0, rows.split(value & clear)
        for shift in members(rounds):
            row = shift // rows.width
            episode, index = rows.rows[row].episode, ahead[row] or 0
            made[(starts & ((2 << shift) - 1)).bit_count() - 1] |= 1 << index
            choice = math.log2(masks[row].bit_count())
            bits += weigh_order(choice, choice * stacks(episode, 1 << index, episode.todo))
        yield Source(partial(p.MoveWhile, term), tuple(made), p.WHILE_COST + cost, bits)
