"""Mend what a diagnosis blames most, and test that on scenes that the mending never saw."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..dsl import syntax as s
from ..dsl.program import Program
from ..dsl.source import ProgramError
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.twin import Twin
from ..errors import JobError
from ..executors.batches import Job, play
from ..executors.drills import drill_for
from ..executors.tabletop import jobs_for
from ..files import StrPath
from ..skills.registry import Choices, Module, load_modules
from ..synthesis.search.cleanup import reprinted
from ..weights import Weights, save_weights
from .causes import Cause, Diagnosis
from .diagnoser import Diagnoser
from .fresh_scenes import fresh_scenes
from .intent import Intent, rehearse, sound_rehearsal
from .program_repair import THOROUGH, smallest_fix
from .tally import Share

TESTS = 100


@dataclass(frozen=True)
class Comparison:
    what: str
    before: Share
    after: Share


@dataclass(frozen=True)
class Repair:
    cause: Cause
    mended: Program | Weights
    comparisons: tuple[Comparison, ...]  # on the given scenes, on fresh ones, and on other tasks

    def save(self, path: StrPath) -> None:
        if isinstance(self.mended, Program):
            self.mended.save(path)
        else:
            save_weights(path, self.mended)

    def summary(self) -> dict[str, Any]:
        comparisons = [
            {"on": x.what, "before": x.before.count, "after": x.after.count, "of": x.before.of}
            for x in self.comparisons
        ]
        return {"cause": self.cause.summary(), "comparisons": comparisons}

    def __str__(self) -> str:
        rows = [f"{x.what:18}{x.before!s:34}{x.after}" for x in self.comparisons]
        heading = f"{'task done in':18}{'before (95% interval)':34}after"
        return "\n".join([f"{self.cause.headline}: {self.cause.reason}", heading, *rows])


def repair(
    program: Program,
    scenes: Iterable[Scene | StrPath],
    *,
    demos: Iterable[Demo | StrPath] = (),
    seed: int = 0,
    use: Choices = (),
    tests: int = TESTS,
) -> Repair | None:
    """None if nothing goes wrong in `scenes`. Raises `JobError` if the fault cannot be mended."""
    jobs, intent = jobs_for(program, scenes, seed=seed, use=use), Intent(demos, program.vocabulary)
    if not (blamed := _most_blamed(Diagnoser(program, intent).diagnose(jobs))):
        return None
    cause, failed = blamed
    training, testing = np.random.default_rng(seed).spawn(2)
    given = [job.scene for job in jobs]
    fresh = fresh_scenes(given, tests, testing)
    trials = {
        "the given scenes": (program, intent, given),
        "fresh scenes": (program, intent, fresh),
    }
    if cause.is_module and cause.name:
        from .retraining import retrained

        command = f"armlet repair {program.source.name} --seed {seed}"
        mended = replace(retrained(cause.name, failed, training, seed), command=command, seed=seed)
        changes = {"modules": _with_weights(jobs[0], cause.name, mended)}
        drill = drill_for()
        others = [drill.layouts[n % len(drill.layouts)](testing) for n in range(tests)]
        like = given[0]
        others = [replace(x, robot=like.robot, arm=like.arm, camera=like.camera) for x in others]
        trials["other tasks"] = drill.program, Intent(), others
    else:
        starts = [Twin(job.scene) for job in dict.fromkeys((*failed, *jobs))]
        changes = {"program": (mended := mended_program(program, intent, starts, cause.line))}
    comparisons = []
    for what, (task, goal, tried) in trials.items():
        old = replace(jobs[0], program=task)
        shares = (_successes(job, goal, tried) for job in (old, replace(old, **changes)))
        comparisons.append(Comparison(what, *shares))
    if sum(each.after.count - each.before.count for each in comparisons[:2]) <= 0:
        fresh_ones = comparisons[1]
        raise JobError(
            f"{cause.headline}, but mending it does not help: in fresh scenes, "
            f"{fresh_ones.before} before, and {fresh_ones.after} after"
        )
    return Repair(cause, mended, tuple(comparisons))


def mended_program(
    program: Program, intent: Intent, starts: Sequence[Twin], line: int | None
) -> Program:
    """By one edit or, failing that, the program of the demos, with the `expect`s of this one."""
    if fix := smallest_fix(program, intent, starts, line, THOROUGH):
        return fix.program
    if intent.model:
        goals = tuple(x for x in program.module.body if isinstance(x, s.Expect))
        rewritten = replace(intent.model.module, body=intent.model.module.body + goals)
        with suppress(ProgramError):
            if sound_rehearsal(whole := reprinted(rewritten, program), starts[0]):
                return whole
    raise JobError(
        f"{program.source.name}: the program is at fault, and no one edit mends it; "
        "`armlet search GOAL --from PROGRAM` makes larger changes"
    )


def _most_blamed(diagnoses: Iterable[Diagnosis]) -> tuple[Cause, list[Job]] | None:
    """The commonest cause that can be mended, and the jobs that it spoils."""
    found = [(replace(c, seen_in=None), each.job) for each in diagnoses for c in each.causes]
    mendable = [(cause, job) for cause, job in found if cause.is_module or cause.kind == "program"]
    if not mendable:
        if found:
            cause, job = found[0]
            raise JobError(
                f"{job.scene.source}: {cause.headline}, and no repair helps: {cause.reason}"
            )
        return None
    ((worst, _),) = Counter((cause.kind, cause.name) for cause, _ in mendable).most_common(1)
    causes, jobs = zip(*(x for x in mendable if (x[0].kind, x[0].name) == worst), strict=True)
    return causes[0], list(jobs)


def _with_weights(job: Job, name: str, weights: Weights) -> dict[str, Module]:
    """By way of a file, so that what is tested is what `--use` will load."""
    with tempfile.TemporaryDirectory() as folder:
        save_weights(path := Path(folder) / "repaired.safetensors", weights)
        return {**job.modules, name: load_modules({name: path}, job.program.vocabulary)[name]}


def _successes(job: Job, intent: Intent, scenes: Sequence[Scene]) -> Share:
    """Runs that are done, and that do the task."""
    right = [x for x in scenes if not intent.miss(job.program, rehearse(job.program, Twin(x)))]
    runs = play([replace(job, scene=scene) for scene in right])
    return Share(sum(run.status == "done" for run in runs), len(scenes))
