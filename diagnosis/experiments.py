"""Run the experiments of many investigations together. Only this file knows the run's modules."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.scene import Scene
from ..executors.batches import Job, play
from ..executors.caller import OFF_THE_TAPE, Absent, Branch
from ..executors.results import Run
from ..skills.registry import Module

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The run again, with references in place of the modules that are `swapped`."""

    swapped: frozenset[str]
    parent: Run | None = None  # which it follows up to `call`; with none, it starts afresh
    call: int = 0
    once: bool = False  # that one call is the reference's too
    until: int | None = None  # it ends once so many actions are done
    scene: Scene | None = None  # in place of the run's own


# It asks for experiments and is sent their runs, or none if a record lacks a module for a `once`.
Inquiry = Generator[list[Experiment], list[Run], T]


def conduct(
    jobs: Sequence[Job], inquiries: Sequence[Inquiry[None]], threads: int | None = None
) -> list[int]:
    """See each job's inquiry to its end. Gives the control steps that were simulated for each."""
    steps = [0] * len(jobs)
    answers: dict[int, Any] = dict.fromkeys(range(len(jobs)))  # None starts an inquiry
    while answers:
        asked: list[tuple[int, Experiment]] = []
        for index, runs in answers.items():
            with suppress(StopIteration):
                asked += [(index, experiment) for experiment in inquiries[index].send(runs)]
        answers = {index: [] for index, _ in asked}
        try:
            runs = _run([_job(jobs[index], experiment) for index, experiment in asked], threads)
        except Absent:
            if not all(experiment.once for _, experiment in asked):
                raise
            continue
        for (index, experiment), run in zip(asked, runs, strict=True):
            answers[index].append(run)
            taped = experiment.parent.calls[experiment.call].step if experiment.parent else 0
            steps[index] += round(run.sim_seconds / CONTROL_PERIOD_S) - taped
    return steps


def _run(jobs: list[Job], threads: int | None) -> list[Run]:
    order = sorted(range(len(jobs)), key=lambda n: jobs[n].modules["perception"].is_reference)
    runs = play([jobs[n] for n in order], trace=True, threads=threads)
    by_job = dict(zip(order, runs, strict=True))
    for n, run in by_job.items():
        if run.failure and run.failure.reason == OFF_THE_TAPE:  # perception has a mind of its own
            (by_job[n],) = play([replace(jobs[n], branch=None)], trace=True, threads=threads)
    return [by_job[n] for n in range(len(jobs))]


def _job(job: Job, experiment: Experiment) -> Job:
    modules = {
        **job.modules,
        **{name: _reference(job.modules[name]) for name in experiment.swapped},
    }
    branch = None
    if parent := experiment.parent:
        once = _reference(modules[parent.calls[experiment.call].module])
        branch = Branch(parent, experiment.call, once if experiment.once else None)
    scene = experiment.scene or job.scene
    return replace(job, scene=scene, modules=modules, branch=branch, until=experiment.until)


def _reference(module: Module) -> Module:
    """A user's skill may have none, and then stays."""
    reference = module.reference
    return replace(module, implementation=reference, weights=None) if reference else module
