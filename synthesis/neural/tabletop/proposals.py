"""Tabletop programs from the network, a statement at a time. The twin runs each statement, and the
network then reads what is left of the demos."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ....dsl.derivations import Tokens
from ....dsl.grammar import Spelling, padded, spelling_of
from ....dsl.program import Program
from ....dsl.types import symbol_code
from ....envs.tabletop.scene import COLORS
from ....files import StrPath
from ...from_demos.moves import Segmentation
from ...lessons.settings import PALETTE
from ..proposer import Proposer
from .rows import FEATURES, Remainders, read
from .runs import advance
from .statements import tabletop_grammar

BEAM = 64  # statements that the network proposes at each reading
READINGS = 10
READ_DEMOS = 12
MOST_STATEMENTS = 4
UNFINISHED_COST = 2.0  # nats; about what the rest of a program adds


class _Draft(NamedTuple):
    cost: float
    statements: tuple[Spelling, ...]
    left: Remainders


def propose(demos: Sequence[Segmentation], weights: StrPath | None = None) -> Iterator[Program]:
    """Programs that make all the demos' moves and no others, in some order. The likeliest first."""
    proposer, start = Proposer.load(tabletop_grammar(), weights, FEATURES), _remainders(demos)
    if any(move.way != "place" for demo in demos for move in demo.moves):
        return
    drafts, known = [(0.0, _Draft(0.0, (), start))], set[bytes]()
    while drafts:
        _, draft = heapq.heappop(drafts)
        if not draft.left.counts.any():
            yield _program(draft.statements)
        elif len(known) < READINGS and (key := draft.left.states.tobytes()) not in known:
            known.add(key)
            for statement, log_odds, left, fits in _continuations(proposer, draft.left):
                longer = _Draft(draft.cost - log_odds, (*draft.statements, statement), left)
                if fits and (len(longer.statements) < MOST_STATEMENTS or not left.counts.any()):
                    heapq.heappush(
                        drafts, (longer.cost + UNFINISHED_COST * left.counts.any(), longer)
                    )


def likeliest(demos: Sequence[Segmentation], weights: StrPath | None = None) -> Program:
    """The network's own answer, which nothing has checked."""
    proposer, left = Proposer.load(tabletop_grammar(), weights, FEATURES), _remainders(demos)
    statements = list[Spelling]()
    while left.counts.any() and len(statements) < MOST_STATEMENTS:
        if not (first := next(_continuations(proposer, left), None)):
            break
        statements.append(first[0])
        if first[2].counts.sum() == left.counts.sum():
            break
        left = first[2]
    return _program(statements)


def _continuations(
    proposer: Proposer, left: Remainders
) -> Iterator[tuple[Spelling, float, Remainders, bool]]:
    """Statements with their odds, what each leaves, and whether it keeps to the demos."""
    some = Remainders(*(part[:READ_DEMOS] for part in left))
    rows = np.zeros((len(some.sizes), some.sizes.max(), FEATURES), np.float32)
    lengths = np.empty(len(rows), np.int64)
    ranked = read(some, rows, lengths)
    ranks, odds = proposer.propose([x[:n] for x, n in zip(rows, lengths, strict=True)], BEAM)
    statements, is_said = _in_colors(ranks, ranked.tolist())
    batch = proposer.grammar.compile(statements[is_said])
    for index, (tokens, log_odds) in enumerate(
        zip(statements[is_said], odds[is_said], strict=True)
    ):
        after = Remainders(*(part.copy() for part in left))
        fits = advance(batch, index, after) and after.counts.sum() < left.counts.sum()
        yield spelling_of(tokens), float(log_odds), after, fits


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


def _program(statements: Sequence[Spelling]) -> Program:
    grammar = tabletop_grammar()
    tokens = [token for statement in statements for token in statement[:-1]]
    return grammar.program(padded([[*tokens, grammar.tables.end]])[0])
