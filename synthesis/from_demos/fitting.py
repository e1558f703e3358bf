"""Fit one program to some demos, with a given effort, and have the VM confirm it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ...dsl.program import Program
from ...dsl.source import ProgramError, Source
from ...dsl.vocabulary import Vocabulary
from ...envs.tabletop.vocabulary import TABLETOP
from ...errors import JobError
from .chance import chance_of_condition
from .explanation import depends_on_order, find_mismatch, leaves_stacking_open
from .plans import ORDER_DEPENDENCE_COST, Body, Plan, term_limit
from .readings import Readings
from .search import Effort, Search
from .traces import Episode, Episodes, Trace
from .writing import STYLES, write

FREE_SIZE = 30  # bits of program that any demo may call for
SIZE_PER_SHOWN_BIT = 0.5  # beyond that, a longer program would only be a list of the moves
SHARE_TO_GAIN = 0.7  # of the bits that a plan leaves open, what a larger one might predict
MAX_CHANCE = 0.5  # that a condition on the scene parts the demos as it does by accident
MAX_GAIN = 32
MAX_IDLE_GAIN = 12  # where what it leaves open does not show in the result


@dataclass(frozen=True)
class Fit:
    plan: Plan
    program: Program
    demos: Sequence[Readings]
    reading: int  # the way of reading the demos that it explains

    @property
    def traces(self) -> list[Trace]:
        return [demo.traces[self.reading] for demo in self.demos]

    @property
    def reading_cost(self) -> float:
        return sum(demo.costs[self.reading] for demo in self.demos)

    @property
    def cost(self) -> float:
        return self.plan.cost + self.reading_cost

    @cached_property
    def is_open(self) -> bool:
        """Whether the program leaves some of the result to chance."""
        return any(leaves_stacking_open(self.program, trace) for trace in self.traces)

    @property
    def worth(self) -> float:
        """The size up to which another plan may still win, by predicting more."""
        gain = min(MAX_GAIN if self.is_open else MAX_IDLE_GAIN, SHARE_TO_GAIN * self.plan.open_bits)
        return self.plan.size + self.reading_cost + gain


def fit(
    search: Search, demos: Sequence[Readings], effort: Effort, cost: float = math.inf
) -> Fit | None:
    """The best fit that costs less than `cost`, in any one way of reading the demos."""
    best, ways = None, dict[tuple[Trace, ...], int]()
    for reading, traces in enumerate(zip(*(demo.traces for demo in demos), strict=True)):
        ways.setdefault(traces, reading)
    for traces, reading in reversed(ways.items()):
        spent = sum(demo.costs[reading] for demo in demos)
        start, shown = start_of(traces), _shown_bits(traces)
        size = min(effort.size, FREE_SIZE + SIZE_PER_SHOWN_BIT * shown)
        allowed = replace(effort, size=size, term_cost=min(effort.term_cost, term_limit(start)))
        limit = min((best.cost - 0.01 if best else cost) - spent, FREE_SIZE + shown)
        plan = search.best(start, allowed, limit, lambda x, on=traces: confirmed(x, on))
        if plan and plan.body and (program := program_of(plan.body, traces)):
            best = Fit(plan, program, demos, reading)
    return best


def start_of(traces: Sequence[Trace]) -> Episodes:
    return tuple(Episode(trace, 0, trace.all_moves) for trace in traces)


def confirmed(plan: Plan, traces: Sequence[Trace]) -> Plan | None:
    """The plan at its true cost, if the VM agrees that it explains `traces`."""
    longest = FREE_SIZE + SIZE_PER_SHOWN_BIT * max(0.0, _shown_bits(traces) - plan.open_bits)
    if plan.size > longest or not (program := program_of(plan.body, traces)):
        return None
    if chance_of_condition(plan.body, traces) > MAX_CHANCE:
        return None
    try:
        chancy = sum(depends_on_order(program, trace) for trace in traces)
    except JobError:
        return None
    return plan.then(Plan(open_bits=ORDER_DEPENDENCE_COST * chancy))


def program_of(
    body: Body, traces: Sequence[Trace], vocabulary: Vocabulary = TABLETOP
) -> Program | None:
    """In the most readable style that explains `traces`. It has no text yet: see `printed`."""
    vocabulary = traces[0].shown.vocabulary if traces else vocabulary
    written = _programs(body, vocabulary)
    fitting = (x for x in written if not any(find_mismatch(x, trace) for trace in traces))
    return next(fitting, None)


def printed(program: Program) -> Program:
    return Program.from_syntax(program.module, program.vocabulary)


def _programs(body: Body, vocabulary: Vocabulary) -> Iterator[Program]:
    written = set()
    for module in (write(body, style) for style in STYLES):
        if module not in written:
            written.add(module)
            with suppress(ProgramError):  # it may ask of a pad what only a block has
                yield Program.checked(module, vocabulary, Source(""))


def _shown_bits(traces: Sequence[Trace]) -> float:
    return sum(trace.raw_bits(trace.all_moves) for trace in traces)
