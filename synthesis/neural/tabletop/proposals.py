"""Tabletop programs from the network, a statement at a time. The twin runs each statement, and the
network then reads what is left of the demos."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ....dsl.batch import Batch
from ....dsl.derivations import PAD, Cells, Tokens
from ....dsl.grammar import Spelling, spelling_of
from ....dsl.program import Program
from ....dsl.types import symbol_code
from ....envs.tabletop.scene import COLORS
from ....envs.tabletop.twin_rules import BIN, BLOCK, COLOR, KIND
from ....errors import JobError
from ....files import StrPath
from ...from_demos.moves import Segmentation
from ...lessons.settings import PALETTE
from ..proposer import Proposer
from .rows import FEATURES, Remainders, read
from .runs import advance, moves_made
from .statements import tabletop_grammar

PASSES = ((32, 6, 12.0), (300, 3, 18.0))  # in turn: the beam, the readings, and the most nats
READ_DEMOS = 12
MOST_STATEMENTS = 4
UNFINISHED_COST = 2.0  # nats; about what the rest of a program adds
SPLITS = 3  # conditions on the scene that are tried
SPLIT_COST = 5.0
ORDER_SHARE, MOST_ORDER_WORTH = 0.7, 5.0  # the network has counted some of that evidence
TOKEN_COST = 0.15  # on top of the network's odds, so that the shorter of two rivals comes first


class _Reading(NamedTuple):
    statements: Tokens
    costs: np.ndarray  # in nats
    batch: Batch
    made: Cells  # (statements, demos), as `moves_made` gives it


def propose(demos: Sequence[Segmentation], weights: StrPath | None = None) -> Iterator[Program]:
    """Programs that make all the demos' moves and no others, in some order. The likeliest first."""
    proposer, start = Proposer.load(tabletop_grammar(), weights, FEATURES), _remainders(demos)
    if any(move.way != "place" for demo in demos for move in demo.moves):
        return
    given = set[Spelling]()
    for beam, readings, limit in PASSES:
        reader = partial(_read, proposer, beam=beam, limit=limit)
        first = reader(start)
        branched = _branched(partial(_read, proposer, beam=64, limit=limit), start, first)
        for _, tokens in heapq.merge(_in_a_row(reader, start, first, readings), branched):
            if tokens not in given:
                given.add(tokens)
                yield _program(tokens)


def likeliest(demos: Sequence[Segmentation], weights: StrPath | None = None) -> Program:
    """The network's own answer, which nothing has checked."""
    proposer, left = Proposer.load(tabletop_grammar(), weights, FEATURES), _remainders(demos)
    tokens = Spelling()
    for _ in range(MOST_STATEMENTS):
        if not (to_do := left.counts.sum()):
            break
        if not len((reading := _read(proposer, left, PASSES[0][0], np.inf)).statements):
            break
        tokens += spelling_of(reading.statements[0])[:-1]
        advance(reading.batch, 0, left)
        if left.counts.sum() == to_do:
            break
    return _program(tokens)


def _in_a_row(
    reader: Callable[[Remainders], _Reading], start: Remainders, first: _Reading, readings: int
) -> Iterator[tuple[float, Spelling]]:
    """Best first. A draft has its rank, its cost, its tokens, and how to get what it leaves."""
    drafts, known = [], set[bytes]()

    def extend(cost: float, tokens: Spelling, left: Remainders, reading: _Reading) -> None:
        for index in np.flatnonzero((reading.made >= 0).all(axis=1) & reading.made.any(axis=1)):
            total, is_whole = (
                cost + reading.costs[index],
                (reading.made[index] == left.counts).all(),
            )
            longer = tokens + spelling_of(reading.statements[index])[:-1]
            rest = None if is_whole else (reading.batch, index, left)
            heapq.heappush(drafts, (total + UNFINISHED_COST * ~is_whole, longer, total, rest))

    extend(0.0, (), start, first)
    while drafts:
        _, tokens, cost, rest = heapq.heappop(drafts)
        if rest is None:
            yield cost, tokens
        elif len(known) < readings:
            left = Remainders(*(part.copy() for part in rest[2]))
            advance(rest[0], rest[1], left)
            if (key := left.states.tobytes()) not in known:
                known.add(key)
                extend(cost, tokens, left, reader(left))


def _branched(
    reader: Callable[[Remainders], _Reading], start: Remainders, first: _Reading
) -> Iterator[tuple[float, Spelling]]:
    """An `if` on the scene, where a statement explains the demos on one side. The network then
    reads each side by itself."""
    tokens, explains = tabletop_grammar().tokens, first.made == start.counts
    if explains.all(axis=1).any():
        return
    splits = []
    for test, holds in _scene_tests(start):
        sides = explains[:, holds].all(axis=1), explains[:, ~holds].all(axis=1)
        shown = [side.sum() * own.any() for side, own in zip((holds, ~holds), sides, strict=True)]
        if min(holds.sum(), (~holds).sum()) > 1 and any(shown):
            splits.append((-sum(shown), test, holds))
    found = []
    for _, test, holds in sorted(splits, key=lambda split: split[:2])[:SPLITS]:
        cost, spelled = SPLIT_COST, (tokens["if else"], *test)
        for side in (holds, ~holds):
            left = Remainders(*(part[side] for part in start))
            reading = reader(left)
            if not len(whole := np.flatnonzero((reading.made == left.counts).all(axis=1))):
                break
            best = whole[reading.costs[whole].argmin()]
            cost, spelled = (
                cost + reading.costs[best],
                spelled + spelling_of(reading.statements[best]),
            )
        else:
            found.append((cost, spelled))
    yield from sorted(found)


def _scene_tests(start: Remainders) -> Iterator[tuple[Spelling, np.ndarray]]:
    """Whether there is a bin, or a block of some color: the test, and the demos that pass it."""
    tokens, kinds = tabletop_grammar().tokens, start.states[..., KIND]
    is_real = np.arange(kinds.shape[1]) < start.sizes[:, None]
    yield (tokens["any"], tokens["bins"]), (is_real & (kinds == BIN)).any(axis=1)
    for color in COLORS:
        has = is_real & (kinds == BLOCK) & (start.states[..., COLOR] == symbol_code(color))
        words = "any", "blocks where", "it.color ==", color
        yield tuple(tokens[word] for word in words), has.any(axis=1)


def _read(proposer: Proposer, left: Remainders, beam: int, limit: float) -> _Reading:
    some = Remainders(*(part[:READ_DEMOS] for part in left))
    rows = np.zeros((len(some.sizes), some.sizes.max(), FEATURES), np.float32)
    lengths = np.empty(len(rows), np.int64)
    ranked = read(some, rows, lengths)
    ranks, odds = proposer.propose(
        [x[:n] for x, n in zip(rows, lengths, strict=True)], beam, -limit
    )
    statements, is_said = _in_colors(ranks, ranked.tolist())
    statements, batch = statements[is_said], proposer.grammar.compile(statements[is_said])
    costs = TOKEN_COST * (statements != PAD).sum(axis=1) - odds[is_said]
    made, in_order = moves_made(batch, left)
    # A loop that states an order predicts what another leaves to chance.
    sorts = [token for name, token in proposer.grammar.tokens.items() if " from " in name]
    chance = np.log(np.arange(made.max(initial=0) + 1).clip(1)).cumsum()[made.clip(0)].sum(axis=1)
    worth = np.where(
        in_order, np.minimum(ORDER_SHARE * chance, MOST_ORDER_WORTH), -MOST_ORDER_WORTH
    )
    return _Reading(statements, costs - worth * np.isin(statements, sorts).any(axis=1), batch, made)


def _in_colors(statements: Tokens, ranked: list[int]) -> tuple[Tokens, np.ndarray]:
    """With colors in place of their ranks, and whether all of each one's colors have a word."""
    tokens = tabletop_grammar().tokens
    words = {symbol_code(color): tokens[color] for color in COLORS}
    named, is_said = statements.copy(), np.ones(len(statements), np.bool_)
    for rank, code in zip(PALETTE, ranked, strict=True):
        named[statements == tokens[rank]] = words.get(code, tokens[rank])
        is_said &= code in words or (statements != tokens[rank]).all(axis=1)
    return named, is_said


def _remainders(demos: Sequence[Segmentation]) -> Remainders:
    """Blocks are listed in the order of their moves, which a program may leave open."""
    sizes = np.array([len(demo.supports) + 1 for demo in demos])
    counts = np.array([len(demo.moves) for demo in demos])
    states = np.zeros((len(demos), sizes.max(), 4), np.int64)
    moves = np.zeros((len(demos), counts.max(), 3), np.int64)
    for index, demo in enumerate(demos):
        order = dict.fromkeys([*(move.block for move in demo.moves), *range(len(demo.supports))])
        listed = demo.renumbered([*order])
        states[index, : sizes[index]] = listed.twin().state
        for row, move in zip(moves[index], listed.moves, strict=False):
            row[:2] = move.block, move.support
    return Remainders(states, sizes, moves, counts)


def _program(tokens: Spelling) -> Program:
    grammar = tabletop_grammar()
    if not tokens:
        raise JobError("the network proposes no program for these demos")
    return grammar.program(np.array([*tokens, grammar.tables.end]))
