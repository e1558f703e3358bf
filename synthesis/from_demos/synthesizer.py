"""Demos in, the simplest program that explains them out."""

import itertools
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ...dsl.program import Program
from ...envs.domains import vocabulary_named
from ...envs.extensions import Use
from ...envs.tabletop.scene import Scene
from ...errors import InputError, JobError
from ...files import StrPath
from ..neural.methods import Method
from .chance import chance_of_condition
from .doubting import PATCH_COST, QUICK_RUNGS, RUNGS, Climb, Propose
from .explanation import Mismatch, find_mismatch
from .fitting import Fit, fit, printed, program_of
from .loading import Given, Sources
from .moves import Segmentation
from .plans import Plan
from .proposing import proposed_fit
from .questions import Doubts, Question
from .readings import Readings
from .search import Search
from .situation import MOVE_CREDIT

SAMPLE = 8  # demos that the search starts with; others join when a program misses them
DEMOS_PER_OUTLIER = 5  # one demo in so many may be set aside
NOTED_CHANCE = 0.1
MAX_RECONCILED = 4  # demos set aside, among whose pairs a common rule is looked for


@dataclass(frozen=True)
class Synthesis:
    program: Program
    set_aside: tuple[Mismatch, ...]  # the demos that the program does not explain, and why
    remarks: tuple[str, ...] = ()  # the flaws that were mended in the others, and what is shaky
    doubts: Doubts | None = field(default=None, repr=False, compare=False)

    def question(self, seed: int = 0) -> Question | None:
        """What the demos leave open, if anything. Another `seed` asks for another scene."""
        return self.doubts and self.doubts.question(seed)


class NoProgramFits(JobError):
    def __init__(self, best: Program, mismatches: Sequence[Mismatch], timed_out: bool) -> None:
        super().__init__(best, mismatches, timed_out)
        self.best, self.mismatches, self.timed_out = best, mismatches, timed_out

    def __str__(self) -> str:
        cause = "was found in time" if self.timed_out else "explains all the demos"
        numbered = enumerate(str(self.best).splitlines(), start=1)
        listing = "".join(f"{number:4}  {line}\n" for number, line in numbered)
        best = f"The best is:\n{listing}It" if listing else "The empty program"
        missed = "\n".join(map(str, self.mismatches))
        return f"no program {cause}. {best} does not explain:\n{missed}"


def synthesize(
    demos: Given | Iterable[Given],
    seconds: float = 60.0,
    *,
    method: Method = "both",
    weights: StrPath | None = None,
    scenes: Sequence[Scene | StrPath] = (),
    mapping: StrPath | None = None,
    use: Use = (),
) -> Synthesis:
    """Raises `NoProgramFits`. Unless it runs out of `seconds`, the search is deterministic.

    `scenes` and `mapping` are as in `Sources`. `use` gives users' own words.
    """
    shown, unread = Sources(scenes, mapping).segmented(demos)
    vocabulary = vocabulary_named("tabletop", use)
    shown = [replace(one, vocabulary=vocabulary) for one in shown]
    if not any(one.moves for one in shown):
        raise InputError(f"{', '.join(one.scene.source for one in shown)}: no block is ever moved")
    if method == "network":
        found = _unchecked(shown, weights)
    else:
        propose = partial(proposed_fit, weights=weights) if method == "both" else None
        propose = None if vocabulary.parts else propose  # the network knows no user's words
        try:
            found = _checked(shown, seconds, propose)
        except NoProgramFits as error:
            raise NoProgramFits(error.best, [*error.mismatches, *unread], error.timed_out) from None
    return replace(found, set_aside=(*found.set_aside, *unread))


def _unchecked(shown: list[Segmentation], weights: StrPath | None) -> Synthesis:
    from ..neural.tabletop.proposals import likeliest

    traces = [Readings(one.without_reaches()).traces[0] for one in shown]
    program = printed(likeliest([trace.shown for trace in traces], weights))
    return Synthesis(program, tuple(filter(None, (find_mismatch(program, x) for x in traces))))


def _checked(shown: list[Segmentation], seconds: float, propose: Propose | None) -> Synthesis:
    deadline = time.monotonic() + seconds
    plain = [one.without_reaches() for one in shown]
    if not any(one.moves for one in plain):
        return _Synthesizer(shown, deadline).run()
    # A hand also halts near things by chance. Reaches count if most demos have them, and they fit.
    if 2 * sum(one != other for one, other in zip(shown, plain, strict=True)) > len(shown):
        with suppress(NoProgramFits):
            return _Synthesizer(shown, deadline - seconds / 2).run()
    return _Synthesizer(plain, deadline, propose).run()


class _Synthesizer:
    def __init__(
        self, shown: list[Segmentation], deadline: float, propose: Propose | None = None
    ) -> None:
        self._demos, self._search = [*map(Readings, shown)], Search(deadline)
        self._allowed, self._propose = len(shown) // DEMOS_PER_OUTLIER, propose

    def run(self) -> Synthesis:
        found, outliers = self._first_fit(), list[Readings]()
        sample: Sequence[Readings] = self._demos if len(self._demos) <= SAMPLE else ()
        while found:
            outliers += [demo for demo in sample if demo not in found.demos]
            missed = self._missed(found)
            if 1 < len(missed) <= self._allowed:
                return self._result(self._reconciled(found))
            if not (news := [demo for demo in missed if demo not in outliers]):
                return self._result(found)
            sample = [*found.demos, news[0]]
            found = Climb(self._search, sample, len(outliers) < self._allowed, self._propose).best()
        raise self._failure()

    def _first_fit(self) -> Fit | None:
        """Of many demos, a sample may hold two wrong ones, so others get a quick try too."""
        demos = sorted(self._demos, key=lambda demo: not demo.traces[0].moves)
        samples = [demos[:SAMPLE]]
        if self._allowed > 1:
            size = DEMOS_PER_OUTLIER
            samples += [
                demos[first : first + size] for first in range(0, len(demos) - size + 1, size)
            ]
        climbs = [
            Climb(self._search, sample, self._allowed > 0, self._propose) for sample in samples[:4]
        ]
        return next((x for x in climbs if x.best(QUICK_RUNGS)), climbs[0]).best()

    def _reconciled(self, found: Fit) -> Fit:
        """What two demos or more agree on is a rule, if it is short beside their number."""
        missed = self._missed(found)
        for pair in itertools.combinations(missed[:MAX_RECONCILED], 2):
            demos, size = (
                [*found.demos[:MAX_RECONCILED], *pair],
                found.plan.size + (PATCH_COST + 1) * min(3, len(missed)),
            )
            for floor, effort, _ in RUNGS[:QUICK_RUNGS]:
                effort = replace(effort, size=min(effort.size, size))
                if floor < size and (wider := fit(self._search, demos, effort)):
                    gained = len(missed) - len(self._missed(wider))
                    if (
                        gained > 0
                        and wider.plan.size - found.plan.size <= (PATCH_COST + 1) * gained
                    ):
                        return self._reconciled(wider)
                    break
        return found

    def _missed(self, found: Fit) -> list[Readings]:
        others = (demo for demo in self._demos if demo not in found.demos)
        return [demo for demo in others if not demo.explained_by(found.program, found.reading)]

    def _result(self, found: Fit) -> Synthesis:
        program, set_aside, remarks = printed(found.program), [], []
        for demo in self._demos:
            if trace := demo.explained_by(program, found.reading):
                remarks += [f"{trace.scene.source}: {remark}" for remark in trace.shown.remarks]
            else:
                set_aside.append(find_mismatch(program, demo.traces[found.reading]))
        if (
            chance := chance_of_condition(found.plan.body, found.traces, ties=True)
        ) >= NOTED_CHANCE:
            remarks.append(
                f"the demos fall in two groups, which only the program's `if` tells apart. Some "
                f"condition as simple would do that by chance {chance:.0%} of the time: check "
                "that they all show one task, or add more"
            )
        # Questions are asked in scenes of plain cubes, in which users' words mean nothing.
        doubts = None if program.vocabulary.parts else Doubts(found, self._search)
        return Synthesis(program, tuple(filter(None, set_aside)), tuple(remarks), doubts)

    def _failure(self) -> NoProgramFits:
        """Describe the program that gets farthest, among those that fit one demo or start well."""
        timed_out = time.monotonic() > self._search.deadline
        self._search.deadline = time.monotonic() + 1
        fits = [fit(self._search, [demo], RUNGS[0].effort) for demo in self._demos[:SAMPLE]]
        plans = [Plan(), *(one.plan for one in fits if one), *self._search.openings[:50]]
        traces = [demo.traces[0] for demo in self._demos]
        attempts, moves = [], sum(len(trace.moves) for trace in traces)
        for plan in dict.fromkeys(plans):
            program = program_of(plan.body, [], traces[0].shown.vocabulary)
            mismatches = program and [m for x in traces if (m := find_mismatch(program, x))]
            if program and mismatches:
                missed = sum(mismatch.unexplained for mismatch in mismatches)
                bits = plan.size / 2 + 2 * PATCH_COST * len(mismatches) + MOVE_CREDIT * missed
                attempts.append(((missed == moves, bits), program))
        best = printed(min(attempts, key=lambda attempt: attempt[0])[1])
        return NoProgramFits(best, [m for x in traces if (m := find_mismatch(best, x))], timed_out)
