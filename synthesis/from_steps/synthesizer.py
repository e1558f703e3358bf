"""Demos in, a program that reproduces them out: the network proposes, the search widens, and the
VM checks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...dsl.derivations import Tokens
from ...dsl.grammar import Grammar, Spelling, padded, spelling_of
from ...dsl.program import Program
from ...errors import JobError
from ..neural.proposer import Proposals, Proposer
from .search import LEAST_DOUBT, Pass, Search
from .sketches import Costs
from .steps import Mismatch, Steps, contradicted, find_mismatch, follows

WIDTHS = (100, 1000, 6000, 30_000, 100_000)  # of the beam, in turn
SURE_WIDTH = 1000  # from which a pass that finds nothing better is the last
DOUBTING_WIDTH = 6000  # the same, if the best program leaves a demo out
MARGIN = 9.0  # nats above the best cost, within which a program is a rival
PROPOSALS = 16
READ_STATES = 64  # of each demo, that the network reads
TRUST = 0.5  # the network's share in the odds that order the search
SAMPLE = 12  # demos that the search starts with; others join when a program misses them
DEMOS_PER_OUTLIER = 5  # one demo in so many may be set aside
MOST_OUTLIERS = 100
# To call a demo wrong costs this, and a share of what it costs to spell out its actions.
MISTAKE_COST, SPELLING_SHARE, MOST_DOUBT = 4.0, 0.85, 25.0

Found = dict[Spelling, float]  # programs, with their costs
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
    choose: Chooser

    def guess(self, demos: Sequence[Steps], proposer: Proposer) -> Synthesis:
        """The network's likeliest program, whether it fits or not."""
        programs = _proposals(proposer, demos).programs
        if not len(programs):
            raise JobError("the network proposes no program for these demos")
        return self._synthesis(programs[0], demos)

    def find(self, demos: Sequence[Steps], seconds: float, proposer: Proposer | None) -> Synthesis:
        """Raises `JobError`. Unless it runs out of `seconds`, the result is deterministic."""
        proposed, hunches = padded([]), self.costs
        if proposer and len((proposals := _proposals(proposer, demos)).programs):
            proposed, hunches = proposals.programs, self._hunches(proposals)
        allowed = min(len(demos) // DEMOS_PER_OUTLIER, MOST_OUTLIERS)
        sample, deadline = list(demos[:SAMPLE]), None
        while True:
            search = Search(self.grammar, sample, self.costs, hunches)
            found = self._priced(proposed, sample, 0)
            search.run(1, 0, np.inf, 0, np.inf, depth=1)  # compiling is not searching
            deadline = deadline or time.monotonic() + seconds
            found = self._widen(search, sample, found, min(allowed, len(sample) // 2), deadline)
            kept = self._explained(found, sample)
            if 0 < len(kept) < len(sample):  # without the wrong demos, the beam reaches further
                search = Search(self.grammar, kept, self.costs, hunches)
                found = self._widen(
                    search, kept, self._priced(padded([*found]), kept, 0), 0, deadline
                )
            if not found or (best := self._chosen(found, kept)) is None:
                raise self._failure(demos, time.monotonic() > deadline)
            missed = zip(demos, ~self._fits(best[None], demos)[0], strict=True)
            if not (
                news := [demo for demo, is_missed in missed if is_missed and demo not in sample]
            ):
                return self._synthesis(best, demos)
            sample += news[: 1 + len(sample) // 4]

    def _hunches(self, proposals: Proposals) -> Costs:
        """The costs, less for the tokens that the network's programs use, and more for others."""
        has = (proposals.programs[..., None] == np.arange(len(self.costs))).any(axis=1)
        belief = np.exp(proposals.log_odds - np.logaddexp.reduce(proposals.log_odds)) @ has
        odds = np.exp(-self.costs)
        return -np.log((1 - TRUST) * odds + TRUST * belief * np.maximum(odds, 0.1))

    def _widen(
        self, search: Search, demos: list[Steps], found: Found, spare: int, deadline: float
    ) -> Found:
        """`found` has programs that fit every demo. Adds more, and some that lose `spare`."""
        best, fewer, least_lost = min(found.values(), default=np.inf), Found(), contradicted(demos)
        for width in WIDTHS if least_lost <= spare else ():
            before, passes = best, list[Pass]()
            is_doubting = best < min(found.values(), default=np.inf) - 0.01
            if not least_lost:
                margin = 0 if is_doubting else MARGIN
                passes.append(search.run(width, 0, best, margin, deadline, evenly=is_doubting))
                found = found | passes[-1].found
            whole = min(found.values(), default=np.inf)
            if spare and whole > LEAST_DOUBT and not (is_doubting and width > SURE_WIDTH):
                passes.append(search.run(width, spare, min(best, whole), 0, deadline))
                fewer |= self._priced(padded([*passes[-1].found]), demos, spare)
            best = min([whole, *fewer.values()])
            is_wide = width >= (SURE_WIDTH if best > whole - 0.01 else DOUBTING_WIDTH)
            if all(x.is_complete for x in passes) or (is_wide and before - 0.01 < best < np.inf):
                break
        return {x: cost for x, cost in (fewer | found).items() if cost <= best + MARGIN}

    def _priced(self, programs: Tokens, demos: list[Steps], spare: int) -> Found:
        """Those that lose at most `spare` demos, with what they cost, the lost demos included."""
        words = self.costs[[self.grammar.tokens[x.name] for x in self.grammar.vocabulary.actions]]
        spelled = np.array([words[demo.actions[:-1].argmax(axis=1)].sum() for demo in demos])
        doubts = (MISTAKE_COST + SPELLING_SHARE * spelled).clip(LEAST_DOUBT, MOST_DOUBT)
        lost = ~self._fits(programs, demos)
        costs = np.append(self.costs, 0)[programs].sum(axis=1) + lost @ doubts
        kept = lost.sum(axis=1) <= spare
        return dict(zip(map(spelling_of, programs[kept]), costs[kept].tolist(), strict=True))

    def _fits(self, programs: Tokens, demos: Sequence[Steps]) -> np.ndarray:
        batch = self.grammar.compile(programs)
        return np.stack([follows(batch, demo) for demo in demos], axis=1)

    def _explained(self, found: Found, demos: list[Steps]) -> list[Steps]:
        """Those that the cheapest program fits."""
        fits = self._fits(_cheapest_first(found)[:1], demos).sum(axis=0)
        return [demo for demo, fit in zip(demos, fits, strict=True) if fit]

    def _chosen(self, found: Found, demos: list[Steps]) -> Tokens | None:
        programs = _cheapest_first(found)
        rivals = programs[self._fits(programs, demos).all(axis=1)]
        chosen = self.choose(rivals, np.append(self.costs, 0)[rivals].sum(axis=1), demos)
        return None if chosen is None else rivals[chosen]

    def _synthesis(self, tokens: Tokens, demos: Sequence[Steps]) -> Synthesis:
        program = self.grammar.program(tokens)
        return Synthesis(program, tuple(x for demo in demos if (x := find_mismatch(program, demo))))

    def _failure(self, demos: Sequence[Steps], is_late: bool) -> JobError:
        """Describe the program that fits most demos, among those that are quickly found."""
        search = Search(self.grammar, demos[:SAMPLE], self.costs, self.costs)
        spare = len(demos[:SAMPLE]) - 1
        found = search.run(WIDTHS[0], spare, np.inf, 0, time.monotonic() + 1).found
        message = "no program was found in time" if is_late else "no program fits all the demos"
        if found:
            best = self._synthesis(_cheapest_first(found)[0], demos)
            numbered = enumerate(str(best.program).splitlines(), start=1)
            listing = "".join(f"{number:4}  {line}\n" for number, line in numbered)
            missed = "\n".join(map(str, best.set_aside))
            message += f". The best is:\n{listing}It does not explain:\n{missed}" * bool(missed)
        return JobError(message)


def _cheapest_first(found: Found) -> Tokens:
    ranked = sorted((round(cost, 3), spelling) for spelling, cost in found.items())
    return padded([spelling for _, spelling in ranked])


def _proposals(proposer: Proposer, demos: Sequence[Steps]) -> Proposals:
    """The network reads, for each state, what changes next and what can be perceived."""
    rows = [np.hstack([demo.actions, demo.answers])[:READ_STATES] for demo in demos[:SAMPLE]]
    return proposer.propose(rows, PROPOSALS)
