"""Demos in, the simplest program that explains them out."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...dsl.program import Program
from ...envs.tabletop.demo import Demo
from ...envs.tabletop.demo_file import read_demo
from ...envs.tabletop.vocabulary import TABLETOP
from ...errors import InputError, JobError
from ...files import StrPath
from .explanation import Mismatch, find_mismatch
from .plans import Plan
from .search import Effort, Search
from .segmentation import segment
from .traces import Episode, Trace
from .writing import STYLES, write

EFFORTS = (
    Effort(size=22, term_cost=11, beam=3, compound=False),
    Effort(size=22, term_cost=17, beam=4, compound=True),
    Effort(size=40, term_cost=13, beam=4, compound=False),
    Effort(size=32, term_cost=13, beam=3, compound=True),
    Effort(size=44, term_cost=20, beam=5, compound=False),
    Effort(size=44, term_cost=13, beam=3, compound=True),
    Effort(size=64, term_cost=15, beam=4, compound=False),
)
OPEN_BITS_TO_GAIN = 0.7  # of what a plan leaves open, the share that a larger one might predict
MAX_DEMOS = 1000
SAMPLE = 10  # demos that the search starts with; others join when a program misses them
DEMOS_PER_OUTLIER = 5  # one demo in so many may be set aside
OUTLIER_COST = 9  # bits of program that only one demo calls for, before that demo is doubted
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
        listing = "".join(
            f"{n:4}  {line}\n" for n, line in enumerate(str(self.best).splitlines(), 1)
        )
        best = f"The best is:\n{listing}It" if listing else "The empty program"
        return f"no program {cause}. {best} does not explain:\n" + "\n".join(
            map(str, self.mismatches)
        )


def synthesize(demos: Iterable[Demo | StrPath], seconds: float = 60.0) -> Synthesis:
    """Raises `NoProgramFits`. Unless it runs out of `seconds`, the search is deterministic."""
    given = list(demos)
    if not 0 < len(given) <= MAX_DEMOS:
        raise InputError(f"synthesis takes 1 to {MAX_DEMOS} demos, not {len(given)}")
    traces = [Trace(segment(d if isinstance(d, Demo) else read_demo(d))) for d in given]
    if not any(trace.moves for trace in traces):
        raise InputError(f"{', '.join(t.scene.source for t in traces)}: no block is ever moved")
    return _Synthesizer(traces, time.monotonic() + seconds).run()


class _Synthesizer:
    def __init__(self, traces: list[Trace], deadline: float) -> None:
        self._traces, self._search = traces, Search(deadline)

    def run(self) -> Synthesis:
        allowed = len(self._traces) // DEMOS_PER_OUTLIER
        sample = sorted(self._traces, key=lambda trace: not trace.moves)[:SAMPLE]
        for _ in range(len(self._traces)):
            plan, kept = self._fit_most(sample, allowed)
            program = plan and _program(plan, kept)
            if not program:
                break
            mismatches = {trace: find_mismatch(program, trace) for trace in self._traces}
            missed = [trace for trace, mismatch in mismatches.items() if mismatch]
            news = [trace for trace in missed if trace not in sample]
            if len(missed) <= allowed and (len(missed) < 2 or not news):
                return Synthesis(program, tuple(filter(None, mismatches.values())))
            if not news:
                break
            sample += news[:2]
        raise self._failure()

    def _fit_most(self, traces: list[Trace], outliers: int) -> tuple[Plan | None, list[Trace]]:
        """The best plan, and the demos that it is for. Leaving one out must save a good deal."""
        whole: Plan | None = None
        fewer: tuple[Plan, list[Trace]] | None = None
        for effort in EFFORTS:
            whole = self._fit(traces, effort, whole.cost - 0.01 if whole else math.inf) or whole
            # Is there a larger plan that predicts more, or one that spares setting a demo aside?
            worth = whole.size + OPEN_BITS_TO_GAIN * whole.open_bits if whole else math.inf
            worth = min(worth, fewer[0].size + OUTLIER_COST) if fewer else worth
            if effort.compound and outliers and not fewer:
                fewer = self._fit_fewer(traces, effort, whole)
            if effort.compound and effort.size >= worth:
                break
        if fewer and (not whole or whole.size >= fewer[0].size + OUTLIER_COST):
            return fewer
        return whole, traces

    def _fit_fewer(
        self, traces: list[Trace], effort: Effort, whole: Plan | None
    ) -> tuple[Plan, list[Trace]] | None:
        size = min(effort.size, whole.size if whole else math.inf) - OUTLIER_COST
        cost, found = whole.cost - OUTLIER_COST if whole else math.inf, None
        for doubted in traces:
            others = [trace for trace in traces if trace is not doubted]
            plan = self._fit(others, replace(effort, size=size), cost)
            if plan and not _program(plan, [doubted]):
                found, size = (plan, others), plan.size - 1
        return found

    def _fit(self, traces: list[Trace], effort: Effort, cost: float) -> Plan | None:
        shown = sum(trace.raw_bits(trace.all_moves) for trace in traces)

        def accept(plan: Plan) -> bool:
            explained = max(0.0, shown - plan.open_bits)
            return plan.size <= FREE_SIZE + SIZE_PER_SHOWN_BIT * explained and bool(
                _program(plan, traces)
            )

        start = tuple(Episode(trace, 0, trace.all_moves) for trace in traces)
        size = min(effort.size, FREE_SIZE + SIZE_PER_SHOWN_BIT * shown)
        return self._search.best(
            start, replace(effort, size=size), min(cost, FREE_SIZE + shown), accept
        )

    def _failure(self) -> NoProgramFits:
        """Describe the program that gets farthest, among those that fit one demo or start well."""
        timed_out = time.monotonic() > self._search.deadline
        self._search.deadline = time.monotonic() + 1
        plans = [self._fit([trace], EFFORTS[0], math.inf) for trace in self._traces[:SAMPLE]]
        attempts = []
        for plan in (Plan(), *filter(None, plans), *dict.fromkeys(self._search.openings[:50])):
            program = Program.from_syntax(write(plan.body, STYLES[1]), TABLETOP)
            mismatches = [m for trace in self._traces if (m := find_mismatch(program, trace))]
            shortfall = len(mismatches), -sum(m.explained for m in mismatches), plan.cost
            attempts += [(shortfall, program, mismatches)] if mismatches else []
        _, program, mismatches = min(attempts, key=lambda attempt: attempt[0])
        return NoProgramFits(program, mismatches, timed_out)


def _program(plan: Plan, traces: list[Trace]) -> Program | None:
    """The plan in the most readable style in which the VM confirms that it explains `traces`."""
    for module in dict.fromkeys(write(plan.body, style) for style in STYLES):
        program = Program.from_syntax(module, TABLETOP)
        if not any(find_mismatch(program, trace) for trace in traces):
            return program
    return None
