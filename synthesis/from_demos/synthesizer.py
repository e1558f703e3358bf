"""Demos in, the simplest program that explains them out."""

import math
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike

from ...dsl.program import Program
from ...dsl.source import ProgramError
from ...envs.tabletop.demo import Demo
from ...envs.tabletop.demo_file import read_demo
from ...envs.tabletop.vocabulary import TABLETOP
from ...errors import InputError, JobError
from ...files import StrPath
from . import terms as t
from .explanation import Mismatch, depends_on_order, find_mismatch
from .moves import Segmentation
from .plans import ORDER_DEPENDENCE_COST, Plan, term_limit
from .search import Effort, Search
from .segmentation import segment
from .situation import MOVE_CREDIT
from .traces import Episode, Trace
from .writing import STYLES, write

# In turn, until a larger plan could no longer beat the best one. Sizes and costs are in bits.
EFFORTS = (
    Effort(size=22, term_cost=11, beam=3, compound=False),
    Effort(size=22, term_cost=17, beam=4, compound=True),
    Effort(size=40, term_cost=13, beam=4, compound=False),
    Effort(size=32, term_cost=13, beam=3, compound=True),
    Effort(size=44, term_cost=20, beam=5, compound=False),
    Effort(size=44, term_cost=13, beam=3, compound=True),
    Effort(size=64, term_cost=15, beam=4, compound=False),
)
SHARE_TO_GAIN = 0.7  # of the bits that a plan leaves open, what a larger one might predict
MAX_GAIN = 32
MAX_DEMOS = 1000
SAMPLE = 10  # demos that the search starts with; others join when a program misses them
DEMOS_PER_OUTLIER = 5  # one demo in so many may be set aside
PATCH_COST = 8  # bits added for one demo's sake, before that demo is doubted
REWRITE_COST = 18  # the same, if the program for all the demos is of another shape altogether
MAX_DOUBTED_SIZE = 32  # of a plan with branches or outer loops, that leaves a demo out
FREE_SIZE = 30  # bits of program that any demo may call for
SIZE_PER_SHOWN_BIT = 0.5  # beyond that, a longer program would only be a list of the moves


@dataclass(frozen=True)
class Synthesis:
    program: Program
    set_aside: tuple[Mismatch, ...]  # the demos that the program does not explain, and why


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
    demos: Demo | StrPath | Iterable[Demo | StrPath], seconds: float = 60.0
) -> Synthesis:
    """Raises `NoProgramFits`. Unless it runs out of `seconds`, the search is deterministic."""
    given = [demos] if isinstance(demos, Demo | str | PathLike) else list(demos)
    if not 0 < len(given) <= MAX_DEMOS:
        raise InputError(f"synthesis takes 1 to {MAX_DEMOS} demos, not {len(given)}")
    shown = [segment(demo if isinstance(demo, Demo) else read_demo(demo)) for demo in given]
    if not any(one.moves for one in shown):
        raise InputError(f"{', '.join(one.scene.source for one in shown)}: no block is ever moved")
    deadline = time.monotonic() + seconds
    plain = [one.without_reaches() for one in shown]
    if not any(one.moves for one in plain):
        return _Synthesizer(shown, deadline).run()
    # A hand also halts near things by chance. Reaches count if most demos have them, and they fit.
    if 2 * sum(one != other for one, other in zip(shown, plain, strict=True)) > len(shown):
        with suppress(NoProgramFits):
            return _Synthesizer(shown, deadline - seconds / 2).run()
    return _Synthesizer(plain, deadline).run()


class _Synthesizer:
    def __init__(self, shown: list[Segmentation], deadline: float) -> None:
        self._traces, self._search = [*map(Trace, shown)], Search(deadline)

    def run(self) -> Synthesis:
        allowed, outliers = len(self._traces) // DEMOS_PER_OUTLIER, list[Trace]()
        sample = sorted(self._traces, key=lambda trace: not trace.moves)[:SAMPLE]
        while True:
            plan, kept = self._fit_most(sample, may_doubt=len(outliers) < allowed)
            if not plan or not (program := _program(plan, kept)):
                raise self._failure()
            outliers += [trace for trace in sample if trace not in kept]
            missed = {x: mismatch for x in self._traces if (mismatch := find_mismatch(program, x))}
            if not (news := [trace for trace in missed if trace not in outliers]):
                return Synthesis(program, tuple(missed.values()))
            sample = [*kept, news[0]]

    def _fit_most(self, traces: list[Trace], may_doubt: bool) -> tuple[Plan | None, list[Trace]]:
        """The best plan, and the demos that it is for: all of them, or all but one."""
        whole: Plan | None = None
        fewer: tuple[Plan, list[Trace]] | None = None
        for effort in EFFORTS:
            whole = self._fit(traces, effort, whole.cost - 0.01 if whole else math.inf) or whole
            if not effort.compound:
                continue
            # A larger plan may still win by predicting more, or by sparing the doubted demo.
            worth = (
                whole.size + min(MAX_GAIN, SHARE_TO_GAIN * whole.open_bits) if whole else math.inf
            )
            if may_doubt and (not fewer or fewer[0].open_bits > fewer[0].size):
                fewer = self._fit_fewer(traces, effort, whole) or fewer
            if effort.size >= min(worth, fewer[0].cost + REWRITE_COST if fewer else worth):
                break
        return fewer if fewer and _is_outlier(whole, *fewer) else (whole, traces)

    def _fit_fewer(
        self, traces: list[Trace], effort: Effort, whole: Plan | None
    ) -> tuple[Plan, list[Trace]] | None:
        size = min(effort.size, whole.size - PATCH_COST if whole else math.inf)
        cost, found = whole.cost - PATCH_COST if whole else math.inf, None
        for doubted in traces:
            others = [trace for trace in traces if trace is not doubted]
            plan = self._fit(
                others, replace(effort, size=size, compound=size <= MAX_DOUBTED_SIZE), cost
            )
            if plan and not _program(plan, [doubted]):
                found, cost = (plan, others), plan.cost - 0.01
        return found

    def _fit(self, traces: list[Trace], effort: Effort, cost: float) -> Plan | None:
        shown = sum(trace.raw_bits(trace.all_moves) for trace in traces)

        def confirm(plan: Plan) -> Plan | None:
            longest = FREE_SIZE + SIZE_PER_SHOWN_BIT * max(0.0, shown - plan.open_bits)
            if plan.size > longest or not (program := _program(plan, traces)):
                return None
            try:
                chancy = sum(depends_on_order(program, trace) for trace in traces)
            except JobError:
                return None
            return plan.then(Plan(open_bits=ORDER_DEPENDENCE_COST * chancy))

        start = tuple(Episode(trace, 0, trace.all_moves) for trace in traces)
        size = min(effort.size, FREE_SIZE + SIZE_PER_SHOWN_BIT * shown)
        effort = replace(effort, size=size, term_cost=min(effort.term_cost, term_limit(start)))
        return self._search.best(start, effort, min(cost, FREE_SIZE + shown), confirm)

    def _failure(self) -> NoProgramFits:
        """Describe the program that gets farthest, among those that fit one demo or start well."""
        timed_out = time.monotonic() > self._search.deadline
        self._search.deadline = time.monotonic() + 1
        plans = [self._fit([trace], EFFORTS[0], math.inf) for trace in self._traces[:SAMPLE]]
        attempts, moves = [], sum(len(trace.moves) for trace in self._traces)
        for plan in (Plan(), *filter(None, plans), *dict.fromkeys(self._search.openings[:50])):
            program = _program(plan, [])
            mismatches = program and [m for x in self._traces if (m := find_mismatch(program, x))]
            if program and mismatches:
                missed = sum(mismatch.unexplained for mismatch in mismatches)
                bits = plan.size / 2 + PATCH_COST * len(mismatches) + MOVE_CREDIT * missed
                attempts.append(((missed == moves, bits), program, mismatches))
        _, program, mismatches = min(attempts, key=lambda attempt: attempt[0])
        return NoProgramFits(program, mismatches, timed_out)


def _is_outlier(whole: Plan | None, fewer: Plan, kept: list[Trace]) -> bool:
    """Whether explaining one more demo, as `whole` does, costs too much to be believed."""
    if whole is None:
        return True
    saved = whole.cost - fewer.size - fewer.open_bits * (1 + 1 / len(kept))
    said = [
        {x for x in t.parts(plan.body) if isinstance(x, t.Test | t.Condition)}
        for plan in (fewer, whole)
    ]
    return saved >= (PATCH_COST if said[0] <= said[1] else REWRITE_COST)


def _program(plan: Plan, traces: list[Trace]) -> Program | None:
    """The plan in the most readable style in which the VM confirms that it explains `traces`."""
    for module in dict.fromkeys(write(plan.body, style) for style in STYLES):
        with suppress(ProgramError):  # it may ask of a pad what only a block has
            program = Program.from_syntax(module, TABLETOP)
            if not any(find_mismatch(program, trace) for trace in traces):
                return program
    return None
