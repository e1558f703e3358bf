"""Demos in, programs that reproduce them out: the network proposes, the search widens, and the VM
checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...dsl.derivations import PAD, Tokens
from ...dsl.grammar import Grammar, padded
from ...dsl.program import Program
from ...errors import JobError
from ..neural.methods import Method
from ..neural.proposer import Proposals, Proposer
from .search import DOUBT, Search, Spelling
from .sketches import Costs
from .steps import Mismatch, Steps, find_mismatch, follows

WIDTHS = (100, 1000, 10_000, 60_000)  # of the beam, in turn
SURE_WIDTH = 1000  # from which a pass that finds nothing better is the last
DOUBTING_WIDTH = 10_000  # the same, if the best program leaves a demo out
MARGIN = 9.0  # nats above the best cost, within which a program is a rival
PROPOSALS = 16
READ_STATES = 64  # of each demo, that the network reads
TRUST = 0.5  # the network's share in the odds that order the search
SAMPLE = 12  # demos that the search starts with; others join when a program misses them
DEMOS_PER_OUTLIER = 5  # one demo in so many may be set aside
MOST_OUTLIERS = 100

# Of programs that fit the demos, cheapest first, and their costs: the index of the one to give.
Chooser = Callable[[Tokens, Costs, list[Steps]], int | None]


@dataclass(frozen=True)
class Synthesis:
    program: Program
    set_aside: tuple[Mismatch, ...]  # the demos that the program does not explain, and why


@dataclass(frozen=True, kw_only=True)
class StepSynthesizer:
    grammar: Grammar
    costs: Costs  # of each token, in nats
    proposer: Proposer | None = None
    choose: Chooser = field(default=lambda *_: 0)

    def __call__(self, demos: Sequence[Steps], seconds: float, method: Method) -> Synthesis:
        """Raises `JobError`. Unless it runs out of `seconds`, the result is deterministic."""
        proposals = None
        if self.proposer and method != "search":
            proposals = self.proposer.propose([*map(rows_of, demos[:SAMPLE])], PROPOSALS)
        if method == "network":
            if not proposals or not len(proposals.programs):
                raise JobError("the network proposes no program for these demos")
            return self._synthesis(proposals.programs[0], demos)
        allowed = min(len(demos) // DEMOS_PER_OUTLIER, MOST_OUTLIERS)
        sample, deadline = list(demos[:SAMPLE]), None
        while True:
            search = Search(self.grammar, sample, self.costs, self._hunches(proposals))
            found = self._fitting(proposals.programs, sample) if proposals else {}
            search.run(1, 0, -np.inf, 0, np.inf)  # compiling is not searching
            deadline = deadline or time.monotonic() + seconds
            found = _widen(search, found, min(allowed, len(sample) // 3), deadline)
            if (best := self._best(found, sample)) is None:
                raise self._failure(demos, time.monotonic() > deadline)
            batch = self.grammar.compile(best[None])
            missed = [demo for demo in demos if not follows(batch, demo)[0]]
            if not (news := [demo for demo in missed if demo not in sample]):
                return self._synthesis(best, demos)
            sample += news[: 1 + len(sample) // 4]

    def _hunches(self, proposals: Proposals | None) -> Costs:
        """The costs, less for the tokens that the network's programs use, and more for others."""
        if not proposals or not len(proposals.programs):
            return self.costs
        has = (proposals.programs[..., None] == np.arange(len(self.costs))).any(axis=1)
        belief = np.exp(proposals.log_odds - np.logaddexp.reduce(proposals.log_odds)) @ has
        odds = np.exp(-self.costs)
        return -np.log((1 - TRUST) * odds + TRUST * belief * np.maximum(odds, 0.1))

    def _fitting(self, programs: Tokens, demos: list[Steps]) -> dict[Spelling, float]:
        spellings = [tuple(row[row != PAD].tolist()) for row in programs]
        fits = self._fits(programs, demos).all(axis=1)
        return {x: self.costs[[*x]].sum() for x, fit in zip(spellings, fits, strict=True) if fit}

    def _fits(self, programs: Tokens, demos: Sequence[Steps]) -> np.ndarray:
        batch = self.grammar.compile(programs)
        return np.stack([follows(batch, demo) for demo in demos], axis=1)

    def _best(self, found: dict[Spelling, float], demos: list[Steps]) -> Tokens | None:
        """The cheapest program says which demos count, and `choose` takes one that fits those."""
        if not found:
            return None
        spellings = sorted(found, key=lambda spelling: (round(found[spelling], 3), spelling))
        programs, costs = padded(spellings), np.array([found[x] for x in spellings], np.float32)
        fits = self._fits(programs, demos)
        rivals = (fits == fits[0]).all(axis=1)
        kept = [demo for demo, fit in zip(demos, fits[0], strict=True) if fit]
        chosen = self.choose(programs[rivals], costs[rivals] - DOUBT * (~fits[0]).sum(), kept)
        return None if chosen is None else programs[rivals][chosen]

    def _synthesis(self, tokens: Tokens, demos: Sequence[Steps]) -> Synthesis:
        program = self.grammar.program(tokens)
        return Synthesis(program, tuple(x for demo in demos if (x := find_mismatch(program, demo))))

    def _failure(self, demos: Sequence[Steps], late: bool) -> JobError:
        """Describe the program that fits most demos, among those that are quickly found."""
        search = Search(self.grammar, demos[:SAMPLE], self.costs, self.costs)
        spare = len(demos[:SAMPLE]) - 1
        found = search.run(WIDTHS[0], spare, np.inf, 0, time.monotonic() + 1).found
        message = "no program was found in time" if late else "no program fits all the demos"
        if found:
            best = self._synthesis(padded([min(found, key=found.__getitem__)])[0], demos)
            numbered = enumerate(str(best.program).splitlines(), start=1)
            listing = "".join(f"{number:4}  {line}\n" for number, line in numbered)
            missed = "\n".join(map(str, best.set_aside))
            message += f". The best is:\n{listing}It does not explain:\n{missed}" * bool(missed)
        return JobError(message)


def rows_of(demo: Steps) -> np.ndarray:
    """What the network reads: for each state, what changes next and what can be perceived."""
    return np.hstack([demo.actions, demo.answers])[:READ_STATES]


def _widen(
    search: Search, found: dict[Spelling, float], spare: int, deadline: float
) -> dict[Spelling, float]:
    """`found` has programs that fit every demo."""
    best, fewer = min(found.values(), default=np.inf), dict[Spelling, float]()
    for width in WIDTHS:
        before, passes = best, [search.run(width, 0, best, MARGIN, deadline)]
        found = found | passes[0].found
        whole = min(found.values(), default=np.inf)
        if spare and whole > DOUBT:
            passes.append(search.run(width, spare, min(best, whole), 0, deadline))
            fewer |= passes[1].found
        best = min([whole, *fewer.values()])
        is_wide = width >= (SURE_WIDTH if best > whole - 0.01 else DOUBTING_WIDTH)
        if all(x.is_complete for x in passes) or (is_wide and before - 0.01 < best < np.inf):
            break
    return {x: cost for x, cost in (fewer | found).items() if cost <= best + MARGIN}
