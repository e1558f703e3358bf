"""Share out the moves among the rounds of an outer loop: "for each pad, ..."."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from .plans import CHOICE_WEIGHT
from .sources import reorder_bits, stacks, weigh_order
from .terms import OPEN_CHOICE_COST
from .traces import Episode, Episodes, Trace, members

Belongs = Callable[[Trace, int, int], bool]  # whether a move belongs to an object's round

_WAYS: tuple[Belongs, ...] = (
    lambda trace, move, thing: thing in trace.targets[move],
    lambda trace, move, thing: thing in (trace.moves[move].block, *trace.origins[move]),
    lambda trace, move, thing: thing in (*trace.targets[move], *trace.origins[move]),
    lambda trace, move, thing: thing in [m.block for m in trace.moves[max(0, move - 1) : move + 1]],
    lambda trace, move, thing: (
        trace.scene.objects[thing].color == trace.scene.objects[trace.moves[move].block].color
    ),
)


class Split(NamedTuple):
    rounds: Episodes  # one for each member, in each episode
    moves: tuple[int, ...]  # all that the loop does in each episode
    open_bits: float


def split_by_member(episodes: Episodes, lists: list[int]) -> Iterator[Split]:
    """`lists` holds, for each episode, the mask of the objects that the loop goes over."""
    for belongs in _WAYS:
        parts = [_split(e, things, belongs) for e, things in zip(episodes, lists, strict=True)]
        whole = [part for part in parts if part]
        if len(whole) == len(parts) and any(sum(r.todo > 0 for r in s.rounds) > 1 for s in whole):
            rounds = tuple(episode for part in whole for episode in part.rounds)
            moves = tuple(part.moves[0] for part in whole)
            yield Split(rounds, moves, sum(part.open_bits for part in whole))


@lru_cache(maxsize=10_000)
def _moves_of(trace: Trace, thing: int, belongs: Belongs) -> int:
    return sum(1 << move for move in range(len(trace.moves)) if belongs(trace, move, thing))


def _split(episode: Episode, things: int, belongs: Belongs) -> Split | None:
    trace = episode.trace
    owned = {thing: episode.todo & _moves_of(trace, thing, belongs) for thing in members(things)}
    rounds, rest, copied, choice = [], episode, True, 0.0
    for thing in sorted(owned, key=lambda thing: owned[thing] & -owned[thing] or math.inf):
        moves = owned[thing] & rest.todo
        if not rest.allows(moves):
            return None
        copied &= rest.starts_with(moves)
        # Members that would make the same moves leave it to chance which of them does.
        choice += math.log2(sum(mask & moves == moves for mask in owned.values())) if moves else 0
        rounds.append(Episode(trace, rest.done, moves, thing))
        rest = rest.after(moves)
    moves = episode.todo & ~rest.todo
    if copied:
        bits = math.log2(math.factorial(sum(episode.todo > 0 for episode in rounds)))
    else:
        bits = reorder_bits(episode, moves)
    blocks = [block for one in rounds for block in one.next_moves()]
    if len(set(blocks)) < len(blocks):  # the last round to move a block decides where it ends
        return Split(tuple(rounds), (moves,), CHOICE_WEIGHT * bits + OPEN_CHOICE_COST)
    shows = any(stacks(episode, one.todo, moves) for one in rounds)
    return Split(tuple(rounds), (moves,), weigh_order(bits, bits * shows) + CHOICE_WEIGHT * choice)
