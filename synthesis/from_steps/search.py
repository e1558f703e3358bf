"""A beam search over sketches, for the cheapest programs that fit some demos."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...dsl.grammar import Grammar, Spelling
from ...dsl.productions import END, MAX_COUNT
from . import sketches as k
from .sketches import Costs, Course, Sketches
from .steps import Steps

LEAST_DOUBT = 13.0  # losing a demo, as a wrong one, costs at least this. Costs are in nats
BEAM_DOUBT = 5.0  # the same, among the beam: the rivals that keep the demo have yet to pay for it
STEP_WORTH, MOST_WORTH = 1.5, 40.0  # what making a demo's step, or all of them, is likely to cost
EVEN_COST = 4.0  # of any loop or branch, in a beam that ranks them evenly
TRIED_PER_KEPT = 2
MOST_FOUND = 1000

_CONTROLS = {k.WHILE: "while", k.IF: "if", k.IF_ELSE: "if else"}


class Pass(NamedTuple):
    found: dict[Spelling, float]  # with their costs
    is_complete: bool  # whether no wider beam would find more


class Search:
    """`costs` has a cost for each of the grammar's tokens. `hunches` orders the beam instead."""

    def __init__(
        self, grammar: Grammar, demos: Sequence[Steps], costs: Costs, hunches: Costs
    ) -> None:
        self._tokens, words = grammar.tokens, grammar.vocabulary
        answers = np.concatenate([demo.answers for demo in demos])
        tests = [[self._tokens[word.name]] for word in words.perceptions]
        tests += [[self._tokens["not"], *test] for test in tests]
        truths = np.concatenate([answers, ~answers], axis=1)
        by_cost = sorted(range(len(tests)), key=lambda test: -costs[tests[test]].sum())
        distinct = {truths[:, test].tobytes(): test for test in by_cost}.values()
        bounds = np.cumsum([0, *(len(demo.answers) for demo in demos)])
        self._course = Course(truths, np.concatenate([demo.actions for demo in demos]), bounds)
        self._fillings: dict[tuple[int, int], list[int]] = {
            **{(k.ACT, n): [self._tokens[word.name]] for n, word in enumerate(words.actions)},
            **{
                (c, n): [self._tokens[_CONTROLS[c]], *tests[n]] for c in _CONTROLS for n in distinct
            },
            (k.REPEAT, k.HOLE): [self._tokens["repeat"]],
            **{(k.COUNT, n): [self._tokens[f"{n} times"]] for n in range(2, MAX_COUNT + 1)},
            (k.CLOSE, 0): [self._tokens[END]],
        }
        self._kinds, self._arguments = np.array([*self._fillings]).T.copy()
        self._costs, self._hunches = (
            np.array([prices[tokens].sum() for tokens in self._fillings.values()], np.float32)
            for prices in (costs, hunches)
        )
        # A count is left open until the first round ends, and paid for at once.
        for prices in (self._costs, self._hunches):
            least = prices[self._kinds == k.COUNT].min()
            prices += least * ((self._kinds == k.REPEAT) * 1.0 - (self._kinds == k.COUNT))
        steps = max(1.0, len(answers) / len(demos) - 1)
        self._worth = min(STEP_WORTH * steps, MOST_WORTH)
        self._step_worth = np.float32(self._worth / steps)

    def run(
        self,
        width: int,
        spare: int,
        best: float,
        margin: float,
        deadline: float,
        depth: float = np.inf,
        evenly: bool = False,
    ) -> Pass:
        """Programs that lose at most `spare` demos, within `margin` of the best cost so far."""
        sketches, costs, hunches = k.empty_sketch(), np.zeros(1), np.zeros(1)
        done: list[tuple[Sketches, np.ndarray]] = []
        is_complete, guesses = True, self._hunches
        if evenly:  # or cheap loops that no demo needs crowd out a rare branch
            guesses = np.where(np.isin(self._kinds, [*_CONTROLS, k.REPEAT]), EVEN_COST, guesses)
        promises = guesses - (self._kinds == k.ACT) * self._step_worth
        while len(sketches) and len(done) < depth and time.monotonic() < deadline:
            outlook = k.survey(sketches, self._course, self._kinds, self._arguments, spare)
            totals, is_done = costs + LEAST_DOUBT * outlook.lost, outlook.hole == k.DONE
            done.append((sketches[is_done], totals[is_done]))
            best = min(best, totals[is_done].min(initial=np.inf))

            ranks = hunches + BEAM_DOUBT * outlook.lost + self._worth * outlook.left
            going = np.flatnonzero(outlook.hole >= 0)
            kept = going[_least(ranks[going], width)]
            losses = outlook.losses[kept]
            room = (best + margin - totals[kept]).astype(np.float32)[:, None]
            rows, fillings = np.nonzero(
                (losses >= 0) & (self._costs + LEAST_DOUBT * losses <= room)
            )
            parents = kept[rows]
            promise = ranks[parents] + promises[fillings] + BEAM_DOUBT * losses[rows, fillings]
            tried = _least(promise, TRIED_PER_KEPT * width)
            is_complete &= len(kept) == len(going) and len(tried) == len(promise)

            parents, fillings = parents[tried], fillings[tried]
            sketches = sketches[parents]
            k.fill(
                sketches, outlook.hole[parents], self._kinds[fillings], self._arguments[fillings]
            )
            costs = costs[parents] + self._costs[fillings]
            hunches = hunches[parents] + guesses[fillings]
        return Pass(self._spelled(done, best + margin), is_complete and not len(sketches))

    def _spelled(
        self, done: list[tuple[Sketches, np.ndarray]], limit: float
    ) -> dict[Spelling, float]:
        if not done:
            return {}
        sketches, costs = (np.concatenate(part) for part in zip(*done, strict=True))
        kinds, is_hole = sketches[:, 1:, k.KIND], sketches[:, 1:] == k.HOLE
        unused = ((kinds > k.ACT) & is_hole[..., k.BODY]) | ((kinds >= 0) & is_hole[..., k.NEXT])
        unused |= (kinds == k.IF_ELSE) & is_hole[..., k.OTHERWISE]
        whole = np.flatnonzero((costs <= limit) & ~unused.any(axis=1))
        whole = whole[_least(costs[whole], MOST_FOUND)]
        tables = sketches[whole, : sketches[:, 0, k.ARGUMENT].max(initial=0) + 1].tolist()
        spellings = (tuple(self._block(table, table[0][k.BODY])) for table in tables)
        return dict(zip(spellings, costs[whole].tolist(), strict=True))

    def _block(self, sketch: list[list[int]], row: int) -> Iterator[int]:
        while row != k.CLOSED:
            kind, argument, row, otherwise, body = sketch[row]
            if kind == k.REPEAT:
                yield from (*self._fillings[kind, k.HOLE], *self._fillings[k.COUNT, argument])
            else:
                yield from self._fillings[kind, argument]
            for block in (body, otherwise):
                if block != k.HOLE:
                    yield from self._block(sketch, block)
        yield self._tokens[END]


def _least(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of the `count` least values, in their own order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])[: 2 * count]
