"""What a diagnosis says."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..dsl.program import Program
from ..dsl.vocabulary import Action
from ..envs.custom.interpreter import WordFault
from ..executors.batches import Job
from ..executors.results import Run

CauseKind = Literal["none", "program", "perception", "skill", "transition", "scene", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Cause:
    kind: CauseKind
    name: str | None = None  # of the module; for a scene, of the object in question
    line: int | None = None  # of the program
    reason: str = ""  # what went wrong
    proof: str = ""  # the experiment that shows it
    call: int | None = None  # the guilty call, as an index into the calls of `seen_in`
    # The run itself or, for a fault that it never got to, one with the earlier faults put right.
    seen_in: Run | None = field(default=None, repr=False, compare=False)

    @property
    def is_module(self) -> bool:
        return self.kind in ("perception", "skill", "transition")

    @property
    def headline(self) -> str:
        where = f", at line {self.line}" if self.line else ""
        match self.kind:
            case "none":
                return "nothing went wrong"
            case "unknown":
                return "the cause cannot be told"
            case "skill" | "transition":
                return f"the {self.kind} {self.name} is at fault{where}"
        return f"{'the ' * (self.kind != 'perception')}{self.kind} is at fault{where}"

    def summary(self) -> dict[str, Any]:
        """`call` counts from 1 here, as `armlet replay --from` does."""
        plain = {key: getattr(self, key) for key in ("kind", "name", "line", "reason", "proof")}
        return {**plain, "call": None if self.call is None else self.call + 1}


NONE = Cause(kind="none")


def blame_word(program: Program, fault: WordFault, line: int) -> Cause:
    """A user's function that raised an error, or broke what it declares."""
    is_action = isinstance(program.vocabulary.words.get(fault.word), Action)
    kind, proof = "skill" if is_action else "perception", "its own Python function goes wrong"
    return Cause(kind=kind, name=fault.word, line=line, reason=f"it {fault.reason}", proof=proof)


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis:
    job: Job = field(repr=False)
    run: Run
    cause: Cause  # of the failure that the run had
    also: tuple[Cause, ...] = ()  # further faults
    notes: tuple[str, ...] = ()
    swapped: Run | None = None  # the run again, with references in place of the modules in `cured`
    cured: tuple[str, ...] = ()
    edit: Program | None = None  # for a fault of the program, a version that meets the goal here
    steps: int = 0  # control steps that the experiments simulated

    @property
    def causes(self) -> tuple[Cause, ...]:
        return () if self.cause.kind == "none" else (self.cause, *self.also)

    @property
    def symptom(self) -> str | None:
        if not (failure := self.run.failure):
            return None
        module = f" in {failure.module}" if failure.module else ""
        line = f" at line {failure.line}" if failure.line else ""
        return f"the run stopped{module}{line}: {failure.reason}"

    def summary(self) -> dict[str, Any]:
        """As plain data, for JSON."""
        return {
            "scene": self.run.scene.source,
            "status": self.run.status,
            "cause": self.cause.summary(),
            "also": [cause.summary() for cause in self.also],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        lines = [f"{self.run.scene.source}: {self.cause.headline}"]
        if self.symptom:
            lines.append(f"  symptom: {self.symptom}")
        for cause in self.causes:
            lines += [f"  also, {cause.headline}"] * (cause is not self.cause)
            parts = ("cause:", cause.reason), ("proof:", cause.proof)
            lines += [f"  {label:8} {text}" for label, text in parts if text]
        return "\n".join([*lines, *(f"  note:    {note}" for note in self.notes)])
