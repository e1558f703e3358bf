"""Find the loops and single moves that pick the blocks which the demos pick next."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from . import plans as p
from . import terms as t
from .bank import Entry
from .rows import Row, Rows
from .traces import Episode, Episodes, members

_KEYS = [None, *(p.Key(name, descending) for name in p.KEY_COST for descending in (True, False))]


class Source(NamedTuple):
    """A statement that still lacks the rule for where its blocks go."""

    build: Callable[..., p.Statement]
    moves: tuple[int, ...]  # the moves that it makes in each episode
    size: float
    open_bits: float

    @property
    def cost(self) -> float:
        return self.size + self.open_bits


def order_bits(episode: Episode, moves: int, ranks: list[int] | None = None) -> float:
    """Bits for the order in which a loop's `moves` were shown; infinite if `ranks` forbid them."""
    trace, shown = episode.trace, [*members(moves)]
    rank = {index: ranks[trace.moves[index].block] if ranks else 0 for index in shown}
    alike, sooner, so_far = defaultdict[int, int](int), dict[int, int](), 0
    for index in shown:
        alike[rank[index]] |= 1 << index
    for value in sorted(alike):
        sooner[value], so_far = so_far, so_far | alike[value]
    covered = [index for index in shown if trace.uncovered_by[index]]
    copied, open_bits, stacking_bits = episode.starts_with(moves), 0.0, 0.0
    for index in shown:
        waiting = moves >> index << index
        if sooner[rank[index]] & trace.followers[index]:
            return math.inf
        copied &= not sooner[rank[index]] & waiting
        tied = alike[rank[index]] & waiting & ~(1 << index)
        for other in covered:
            tied &= ~(bool(trace.uncovered_by[other] & waiting) << other)
        open_bits += math.log2(1 + tied.bit_count())
        stacking_bits += math.log2(1 + (tied & trace.followers[index]).bit_count())
    if not copied:
        idle_key = ranks and not any(trace.after[index] & moves for index in shown)
        open_bits = reorder_bits(episode, moves) + stacking_bits + p.IDLE_KEY_COST * bool(idle_key)
    return weigh_order(open_bits, stacking_bits)


def weigh_order(bits: float, stacking_bits: float = 0.0) -> float:
    """`stacking_bits` are those of `bits` that show in the result."""
    return p.ORDER_WEIGHT * (bits - stacking_bits) + p.STACKING_WEIGHT * stacking_bits


def stacks(episode: Episode, moves: int, later: int) -> bool:
    """Whether one of the `later` moves has to wait for one of `moves`."""
    return any(episode.trace.followers[index] & later & ~moves for index in members(moves))


def reorder_bits(episode: Episode, moves: int) -> float:
    return p.REORDER_COST + sum(episode.trace.freedom[index] for index in members(moves))


class _Single(NamedTuple):
    move: int
    bits: float
    tied: bool


class Picks:
    """Matches sets of blocks, evaluated as the episodes stand, with the moves that come next."""

    def __init__(self, episodes: Episodes, rows: Rows) -> None:
        self._episodes, self._rows = episodes, rows
        self._next = [episode.next_moves() for episode in episodes]
        self.to_move = rows.join(rows.mask(blocks) for blocks in self._next)
        # Terms differ mostly in one episode or two, so each episode's part is worked out once.
        self._loops: dict[tuple[int, int, Rows], tuple[float, ...]] = {}
        self._singles: dict[tuple[int, int], _Single | None] = {}

    def loops(self, entry: Entry, ranked_in: Rows | None = None) -> Iterator[Source]:
        """`for` loops over a list, whose keys are evaluated in `ranked_in` if it was saved."""
        if not entry.value or entry.value & ~self.to_move:
            return
        known, parts = self._loops, []
        for number, blocks in enumerate(self._rows.split(entry.value)):
            key = number, blocks, ranked_in or self._rows
            parts.append(known.get(key) or known.setdefault(key, self._loop(*key)))
        moves, *by_key = zip(*parts, strict=True)
        plain = sum(by_key[0])
        for key, bits in zip(_KEYS, map(sum, by_key), strict=True):
            if bits < (plain if key else math.inf):
                size = p.STEP_COST + entry.cost + (p.KEY_COST[key.attribute] if key else 0)
                yield Source(partial(p.MoveEach, entry.term, key), moves, size, bits)

    def single(self, entry: Entry) -> Iterator[Source]:
        """One move, of the object that `entry` gives or of the first in its list."""
        rows, (cost, value, term) = self._rows, entry
        there = rows.any(value)
        if rows.any(value & self.to_move) != there:
            return
        if cost > p.MAX_CHOSEN_COST and value.bit_count() > there.bit_count() * 1.5:
            return
        known, parts = self._singles, []
        for key in enumerate(rows.split(value)):
            if not (part := known[key] if key in known else known.setdefault(key, self._one(*key))):
                return
            parts.append(part)
        moves, bits, tied = zip(*parts, strict=True)
        optional = there != rows.every_row
        size = p.STEP_COST + cost + optional + t.is_list(term) + t.OPEN_CHOICE_COST * any(tied)
        yield Source(partial(p.MoveOne, term, optional), moves, size, sum(bits))

    def _one(self, number: int, blocks: int) -> _Single | None:
        episode, ahead = self._episodes[number], self._next[number]
        move = min((1 << ahead[b] for b in members(blocks) if b in ahead), default=0)
        if not episode.allows(move):
            return None
        bits = 0 if episode.starts_with(move) else weigh_order(reorder_bits(episode, move))
        in_turn = episode.outer is not None and not blocks & ~episode.still_to_move()
        choice = math.log2(blocks.bit_count() or 1)
        weight = (
            p.STACKING_WEIGHT if in_turn else p.CHOICE_WEIGHT
        )  # the others come in later rounds
        return _Single(move, bits + weight * choice, choice > 0)

    def _loop(self, number: int, blocks: int, ranked_in: Rows) -> tuple[Any, ...]:
        """The moves, then the bits for their order under each of `_KEYS`."""
        episode, found = self._episodes[number], []
        moves = sum(1 << self._next[number][block] for block in members(blocks))
        for key in _KEYS if episode.allows(moves) else ():
            values = key and ranked_in.answers(key.attribute)[number, :, 0]
            ranks = key and (-values if key.descending else values).tolist()  # type: ignore[operator]
            found.append(order_bits(episode, moves, ranks))
        return moves, *(found or [math.inf] * len(_KEYS))


def rows_along(episodes: Episodes) -> Rows:
    """A row for each state that the episodes have yet to pass through, the last included."""
    return Rows(
        [
            Row(episode.after(episode.todo & ((1 << index) - 1)))
            for episode in episodes
            for index in (*members(episode.todo), episode.todo.bit_length())
        ]
    )


def while_loops(episodes: Episodes, rows: Rows, entries: Iterable[Entry]) -> Iterator[Source]:
    """Loops that ask for their block anew in each round. `entries` are over `rows_along`."""
    ahead = [next(members(row.episode.todo), None) for row in rows.rows]
    moves = [
        None if i is None else r.episode.trace.moves[i]
        for r, i in zip(rows.rows, ahead, strict=True)
    ]
    picked = rows.join(rows.mask([move and move.block]) for move in moves)
    clear = rows.value(t.Is("clear"))
    starts = rows.join(n == 0 for e in episodes for n in range(e.todo.bit_count() + 1))
    for cost, value, term in entries:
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
