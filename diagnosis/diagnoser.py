"""Say why runs failed: the program, by the twin; a module or the scene, by experiment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..dsl.program import Program
from ..envs.custom.interpreter import WordFault
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.twin import Twin
from ..executors.batches import BATCH_SIZE, RETRIES, Job, play
from ..executors.records import Record
from ..executors.replaying import resumed
from ..executors.results import Run
from ..executors.tabletop import jobs_for
from ..files import StrPath
from ..skills.registry import Choices
from .causes import NONE, Cause, CauseKind, Diagnosis, blame_word
from .experiments import conduct
from .intent import Intent, Miss, Rehearsal, first_difference, rehearse, sound_rehearsal
from .investigation import Investigation
from .program_repair import QUICK, Fix, smallest_fix

MOST_FIXES = 3  # searches for an edit in one call; other scenes make do with what those found


def diagnose(
    program: Program,
    scenes: Iterable[Scene | StrPath],
    *,
    demos: Iterable[Demo | StrPath] = (),
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
    threads: int | None = None,
) -> Iterator[Diagnosis]:
    """Run `program` as `run_scenes` does, and give a `Diagnosis` for each scene, in order.

    `demos` show the task, in any scenes. Without them, the goal is what the program `expect`s.
    """
    jobs = jobs_for(program, scenes, seed=seed, use=use, retries=retries)
    return Diagnoser(program, Intent(demos, program.vocabulary), threads).diagnose(jobs)


def diagnose_record(record: Record, demos: Iterable[Demo | StrPath] = ()) -> Diagnosis:
    """A run that was cut off is first played to its end."""
    run = record.run if record.is_whole else resumed(record, len(record.run.calls) - 1)
    program = record.job.program
    (found,) = Diagnoser(program, Intent(demos, program.vocabulary)).explain([record.job], [run])
    cut_off = "the record was cut off, so this is the run as it goes on from its last call"
    return found if record.is_whole else replace(found, notes=(cut_off, *found.notes))


@dataclass
class Diagnoser:
    program: Program
    intent: Intent
    threads: int | None = None
    _fixes: list[Fix | None] = field(default_factory=list)

    def diagnose(self, jobs: Sequence[Job]) -> Iterator[Diagnosis]:
        for start in range(0, len(jobs), BATCH_SIZE):
            batch = jobs[start : start + BATCH_SIZE]
            yield from self.explain(batch, [*play(batch, trace=True, threads=self.threads)])

    def explain(self, jobs: Sequence[Job], runs: Sequence[Run]) -> Iterator[Diagnosis]:
        """`runs` are what came of `jobs`, with their frames."""
        plans = [rehearse(self.program, Twin(run.scene)) for run in runs]
        cases = [
            Investigation(_kinds(job), _without_reference(job), partial(_broke_down, plan), run)
            for job, run, plan in zip(jobs, runs, plans, strict=True)
        ]
        steps = conduct(jobs, [case.proceed() for case in cases], self.threads)
        return map(self._conclude, jobs, runs, plans, cases, steps)

    def _conclude(
        self, job: Job, run: Run, plan: Rehearsal, case: Investigation, steps: int
    ) -> Diagnosis:
        causes, fix = case.causes, None
        notes = [f"a demo was set aside: {why}" for why in self.intent.unread]
        if plan.fault and isinstance(fault := plan.fault.__cause__, WordFault):
            causes = [*causes, blame_word(self.program, fault, plan.fault.span.line)]
        elif miss := self.intent.miss(self.program, plan):
            fix = self._fix(plan.start, miss)
            blame = self._blame_program(run, plan, miss, fix)
            if causes and causes[-1].kind == "scene" and miss.action <= case.run.actions_done:
                causes = causes[:-1]  # the scene need not allow what the program should not ask
            causes = [*causes, blame]
        elif mismatch := self.intent.contradiction(self.program):
            notes.append(f"the program is right in this scene, but not in {mismatch}")
        if not causes and run.retries:
            notes.append(f"it got over {run.retries} misses by trying again")
        cause, *also = causes or [NONE]
        return Diagnosis(
            job=job,
            run=run,
            cause=cause,
            also=tuple(also),
            notes=tuple(notes),
            swapped=case.run if case.run is not run else None,
            cured=tuple(sorted(case.swapped)),
            edit=fix and fix.program,
            steps=steps,
        )

    def _fix(self, start: Twin, miss: Miss) -> Fix | None:
        for fix in filter(None, self._fixes):
            if sound_rehearsal(fix.program, start):
                return fix
        if len(self._fixes) >= MOST_FIXES:
            return None
        self._fixes.append(smallest_fix(self.program, self.intent, [start], miss.line, QUICK))
        return self._fixes[-1]

    def _blame_program(self, run: Run, plan: Rehearsal, miss: Miss, fix: Fix | None) -> Cause:
        line, reason = miss.line, miss.reason
        proof = "it misses the goal in the twin too, where every module does as it is told"
        if fix:
            line, proof = fix.line, f"{proof}; an edit of line {fix.line} meets the goal"
            mended = rehearse(fix.program, plan.start)
            if plan.fault and miss.action == plan.actions and mended.moves != plan.moves:
                difference = first_difference(plan, mended, "the edited program")
                reason = difference.reason
        last = self.program.module.body[-1].span.line if self.program.module.body else None
        return Cause(kind="program", line=line or last, reason=reason, proof=proof, seen_in=run)


def _kinds(job: Job) -> Mapping[str, CauseKind]:
    return {name: module.kind for name, module in job.modules.items()}


def _without_reference(job: Job) -> frozenset[str]:
    return frozenset(name for name, module in job.modules.items() if not module.reference)


def _broke_down(plan: Rehearsal, run: Run) -> bool:
    """Whether `run` failed, and not just where the program fails with flawless modules."""
    if not run.failure or not plan.fault:
        return bool(run.failure)
    return (run.actions_done, run.failure.line) != (plan.actions, plan.fault.span.line)
