"""Have the VM check what the network proposes."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...dsl.program import Program
from ...dsl.syntax import If
from ...errors import JobError
from ...files import StrPath
from .explanation import depends_on_order, find_mismatch
from .fitting import Fit
from .plans import Plan
from .plays import play, result
from .readings import Readings
from .simpler import simpler_programs
from .traces import Trace

MAX_PROPOSALS = 8


def proposed_fit(demos: Sequence[Readings], weights: StrPath | None) -> Fit | None:
    """The likeliest proposal that explains the demos, and has no part for one demo's sake."""
    from ..neural.tabletop.proposals import propose

    traces = [demo.traces[0] for demo in demos]
    proposals = itertools.islice(propose([x.shown for x in traces], weights), MAX_PROPOSALS)
    first = None
    for program in proposals:
        if any(isinstance(statement, If) for statement in program.module.body):
            continue  # the search weighs a condition on the scene against chance
        if _explains(program, traces) and _least_witnesses(program, traces) > 1:
            found = Fit(Plan(), program, demos, 0)
            if not found.is_open:
                return found  # to keep an order that was free does no harm, and to lose one does
            first = first or found
    return first


def _explains(program: Program, traces: list[Trace]) -> bool:
    try:
        return not any(find_mismatch(program, x) or depends_on_order(program, x) for x in traces)
    except JobError:
        return False


def _least_witnesses(program: Program, traces: list[Trace]) -> int:
    """In how many of the demos' scenes the program's least needed part makes a difference."""
    states = [state for trace in traces for _, state in trace.reordered]
    own, least = [*map(result, play(program, states))], len(traces)
    for other in simpler_programs(program):
        differs = np.array([result(x) != y for x, y in zip(play(other, states), own, strict=True)])
        least = min(least, int(differs.reshape(len(traces), -1).any(axis=1).sum()))
    return least
