"""Inject faults, and see whether `diagnose` names them, and at what cost."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice

import numpy as np

from ..diagnosis.causes import Cause
from ..diagnosis.diagnoser import Diagnoser
from ..diagnosis.intent import Intent
from ..diagnosis.tally import Share
from ..executors.batches import play
from ..executors.drills import steps_of
from ..executors.tabletop import jobs_for
from ..workers import spread
from . import Figure, Settings
from ._demo_tasks import TASKS
from ._faults import FAULTS, Case, Fault, healthy, two_faults
from ._later_faults import LATER_FAULTS
from ._program_bugs import EXPECTS, demos_of, with_goal
from .synth import share_solved

CASES, HEALTHY, PAIRS = 16, 200, 20  # of each kind of fault; with none; with two
MOST_DRAWS = 12  # for each case that is wanted


@dataclass(frozen=True)
class Result:
    culprits: tuple[str, ...]
    named: list[str]  # by the diagnosis, its `cause` first
    stopped_in: str
    run_seconds: float
    seconds: float  # of the whole diagnosis, its own run included
    run_steps: int
    steps: int


def run(settings: Settings) -> Iterator[Figure]:
    cases, sound, pairs = (1, 2, 1) if settings.quick else (CASES, HEALTHY, PAIRS)
    kinds = [*FAULTS, *LATER_FAULTS][:: 6 if settings.quick else 1]
    work = [*((kind, cases) for kind in kinds), (two_faults, pairs), (_sound, sound)]
    _examine(healthy(np.random.default_rng(0)))  # loads compiled code, which no timing should count
    trial = partial(_trials, settings.seed)
    *found, double, none = spread(
        settings.workers, trial, range(len(work)), *zip(*work, strict=True)
    )
    for kind, results in zip(kinds, found, strict=True):
        yield _top(f"kind/{kind.__name__.replace('_', '-')}", results)
    every = [result for results in found for result in results]
    later = [
        x
        for kind, results in zip(kinds, found, strict=True)
        if kind in LATER_FAULTS
        for x in results
    ]
    yield _top("top-1", every, f"; {len(kinds)} kinds")
    yield _top("top-1/later-kinds", later)
    yield _share("stopped-in", [x.stopped_in in x.culprits for x in every])
    yield _share("nothing-else-named", [len(x.named) == 1 for x in every])
    yield _share("two-faults/both", [sorted(x.named) == sorted(x.culprits) for x in double])
    yield _share("healthy/none", [x.named == ["none"] for x in none])
    ratios = sorted(x.seconds / x.run_seconds for x in every)
    within = f"{sum(ratio <= 5 for ratio in ratios)} of {len(ratios)} within 5"
    note = f"CPU time over the run's; median {statistics.median(ratios):.1f}; {within}"
    yield Figure("cost", sum(x.seconds for x in every) / sum(x.run_seconds for x in every), note)
    steps = sum(x.steps for x in every) / sum(x.run_steps for x in every)
    yield Figure("cost/steps", steps, "simulated steps over the run's")


def _trials(seed: int, number: int, fault: Fault, wanted: int) -> list[Result]:
    draws = (fault(np.random.default_rng([seed, number, draw])) for draw in count())
    return [*islice(filter(None, map(_examine, islice(draws, MOST_DRAWS * wanted))), wanted)]


def _sound(rng: np.random.Generator) -> Case:
    """With demos, with an `expect`, or with neither."""
    case, kind = healthy(rng), rng.integers(3)
    if kind == 0 and case.task in EXPECTS:
        return replace(case, program=with_goal(case.task, TASKS[case.task].text))
    return replace(case, demos=demos_of(case.task, 0) if kind else [])


def _examine(case: Case) -> Result | None:
    """None if the case has a fault that does not show: the run is done, and does the task."""
    task = TASKS[case.task]
    (job,) = jobs_for(case.program or task.program, [case.scene], use=case.use)
    began = time.process_time()
    (ran,) = play([job], trace=True, threads=1)
    run_seconds = time.process_time() - began
    misses = bool(case.demos) and not share_solved(job.program, task, [case.scene])
    if case.culprits and not (ran.failure or misses):
        return None
    began = time.process_time()
    (found,) = Diagnoser(job.program, Intent(case.demos), threads=1).explain([job], [ran])
    seconds = run_seconds + time.process_time() - began
    stopped_in = (ran.failure.module or "program") if ran.failure else "none"
    named, steps = [*map(_culprit, (found.cause, *found.also))], steps_of(ran)
    return Result(
        case.culprits, named, stopped_in, run_seconds, seconds, steps, steps + found.steps
    )


def _culprit(cause: Cause) -> str:
    return cause.name if cause.is_module and cause.name else cause.kind


def _top(name: str, results: Sequence[Result], more: str = "") -> Figure:
    misses = [x.named[0] for x in results if x.named[0] not in x.culprits]
    named = f"; else {', '.join(sorted(set(misses)))}" if misses and not more else ""
    return _share(name, [x.named[0] in x.culprits for x in results], more + named)


def _share(name: str, hits: Sequence[bool], more: str = "") -> Figure:
    share = Share(sum(hits), len(hits))
    if not hits:
        return Figure(name, 0.0, "no such fault showed")
    return Figure(name, share.rate, f"{share}{more}")
