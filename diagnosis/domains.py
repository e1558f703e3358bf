"""Say why a run failed in a domain with no arm: a user's own, or Karel."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..dsl.program import Program
from ..errors import InputError
from ..files import StrPath
from ..synthesis.search.drafts import Improving
from ..synthesis.search.loop import Budget, search
from .causes import NONE, Cause
from .domain_trials import KarelTrials, Outcome, OwnTrials, Trials

EDITS = 4000  # that are tried, to find the line that keeps a program from its task


@dataclass(frozen=True)
class DomainDiagnosis:
    source: str
    status: str
    cause: Cause
    notes: tuple[str, ...] = ()
    edit: Program | None = None  # for a fault of the program, a version that does the task here

    @property
    def causes(self) -> tuple[Cause, ...]:
        return () if self.cause.kind == "none" else (self.cause,)

    def summary(self) -> dict[str, Any]:
        """As plain data, for JSON."""
        found = {"cause": self.cause.summary(), "also": [], "notes": list(self.notes)}
        return {"scene": self.source, "status": self.status, **found}

    def __str__(self) -> str:
        parts = [("cause:", self.cause.reason), ("proof:", self.cause.proof)]
        parts += [("note:", note) for note in self.notes]
        lines = (f"  {label:8} {text}" for label, text in parts if text)
        return "\n".join([f"{self.source}: {self.cause.headline}", *lines])


def diagnose_in_domain(
    program: Program,
    scenes: Iterable[Any] | int,
    *,
    task: str | None = None,
    demos: Sequence[StrPath] = (),
    seed: int = 0,
    size: int | None = None,
) -> Iterator[DomainDiagnosis]:
    """A diagnosis for each scene, or for so many drawn starts. A user's action is a "skill".

    What should have happened is said by `task`, by `demos`, and by what the program `expect`s.
    """
    if program.vocabulary.name == "tabletop":
        raise InputError("a tabletop program is diagnosed by armlet.diagnose")
    kind = KarelTrials if program.vocabulary.name == "karel" else OwnTrials
    trials = kind(program, scenes, task, size, seed)
    reference = trials.imitated(demos) if demos else None
    return map(_Diagnoser(program, trials, reference, seed).explain, range(len(trials.sources)))


@dataclass
class _Diagnoser:
    program: Program
    trials: Trials
    reference: Program | None  # does as the demos do
    seed: int

    def explain(self, scene: int) -> DomainDiagnosis:
        run = self.trials.run(self.program, scene)
        shown = self.reference and self.trials.run(self.reference, scene)
        notes, cause, edit = [], NONE, None
        if shown and shown.fault:
            shown, notes = None, ["the demos do not say what to do in this scene"]
        wrong = not _is_right(run, shown)
        if run.fault and run.fault.is_module:
            cause = run.fault
        else:
            for suspect, rerun in self.trials.with_sound_perception(self.program, scene):
                if wrong and cause is NONE and _is_right(rerun, shown):
                    cause = suspect
                else:
                    notes.append(f"{suspect.reason}, though that is not what decides this run")
        if wrong and cause is NONE:
            cause, edit = self._blame_program(scene, run, shown)
        status = "failed" if run.fault else "done"
        return DomainDiagnosis(self.trials.sources[scene], status, cause, tuple(notes), edit)

    def _blame_program(
        self, scene: int, run: Outcome, shown: Outcome | None
    ) -> tuple[Cause, Program | None]:
        line = run.lines[-1] if run.lines else self.program.module.body[-1].span.line
        reason, proof, edit = run.shortfall, "", None
        if run.fault:
            line, reason = run.fault.line, run.fault.reason
        if shown and (step := _parting(run, shown)) is not None:
            line = run.lines[step] if step < len(run.lines) else line
            reason = reason or "the run does not end as the demos would"
            proof = f"it parts from what the demos would do here after {step} actions"
        if self._edit and _is_right(self.trials.run(self._edit, scene), shown):
            edit, line = self._edit, _first_changed_line(self.program, self._edit)
            proof = f"an edit of line {line} does the task"
        return Cause(kind="program", line=line, reason=reason or "", proof=proof), edit

    @cached_property
    def _edit(self) -> Program | None:
        if not (task := self.trials.search_task()) or self.program.quoted_objects:
            return None
        method = Improving(draft=self.program)
        return search(task, Budget(evaluations=EDITS), method, self.seed).program


def _is_right(run: Outcome, shown: Outcome | None) -> bool:
    """Only the end is compared with the demos', since a task may leave the order open."""
    return not (run.fault or run.shortfall or (shown and run.worlds[-1] != shown.worlds[-1]))


def _parting(run: Outcome, shown: Outcome) -> int | None:
    """The first action that changes the world otherwise; or the count, if it only ends early."""
    ahead = [x for x, before in zip(shown.worlds[1:], shown.worlds, strict=False) if x != before]
    for step, (before, world) in enumerate(zip(run.worlds, run.worlds[1:], strict=False)):
        if world != before and not (ahead and ahead.pop(0) == world):
            return step
    return len(run.lines) if ahead and not run.fault else None


def _first_changed_line(program: Program, edited: Program) -> int:
    old, new = (
        {n: "".join(line.split()) for n, line in enumerate(str(x).split("\n"), 1) if line.strip()}
        for x in (program, edited)
    )
    if program.source.name.lower().endswith(".leaps"):
        return min(old)
    matcher = difflib.SequenceMatcher(None, [*old.values()], [*new.values()], autojunk=False)
    changes = [first for tag, first, *_ in matcher.get_opcodes() if tag != "equal"]
    return [*old][min([*changes, len(old) - 1])]
