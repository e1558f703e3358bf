"""Drive the VM from Python, one request at a time."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import JobError
from . import vm
from .bytecode import Event
from .program import Program
from .source import Source, Span
from .types import MAX_NUMBER, from_cell, to_cell
from .vocabulary import Action, Perception

STEP_LIMIT = 2_000_000  # rounds of all loops and selections together


@dataclass(frozen=True)
class Request:
    """An action to do or a question to answer, or with no `word`, a `while` loop's next round.

    In `arguments`, an object is its index in the world, and a symbol is its `symbol_code`.
    """

    word: Action | Perception | None
    arguments: tuple[Any, ...]
    span: Span


class ProgramFault(JobError):
    """A checked program could not go on: a failed `expect`, an empty list, an endless loop."""

    def __init__(self, source: Source, span: Span, event: Event, message: str) -> None:
        super().__init__(source, span, event, message)
        self.source, self.span, self.event, self.message = source, span, event, message

    def __str__(self) -> str:
        return self.source.point_at(self.span, self.message)


class Machine:
    """One run of `program`, in a world whose objects are called `names`."""

    def __init__(self, program: Program, names: Sequence[str] = ()) -> None:
        self.program = program
        self._code = program.bytecode(names)
        self.memory = np.zeros(vm.memory_size(self._code, len(names)), np.int64)
        self._question: Perception | None = None
        self._fault: ProgramFault | None = None
        vm.start(self._code, self.memory, len(names), STEP_LIMIT, program.vocabulary.round_limit)

    def resume(self) -> Request | None:
        """Run on to the next request, or give None at the end. Raises `ProgramFault`."""
        if self._question:
            raise RuntimeError(f"answer the question {self._question.name!r} before resuming")
        while not self._fault:
            event, number = vm.resume(self._code, self.memory)
            if event == Event.END:
                return None
            row = vm.current_node(self._code, self.memory)
            span = self.program.nodes[row].span
            if self.program.observer:
                self.program.observer(self, row)
            if event == Event.ROUND:
                return Request(None, (number,), span)
            if event == Event.ACT:
                return self._request(self.program.vocabulary.actions[number], span)
            if event == Event.ASK:
                self._question = self.program.vocabulary.perceptions[number]
                return self._request(self._question, span)
            if event != Event.EXPECT or not vm.argument(self.memory, 0):
                cause = Event(event)
                self._fault = ProgramFault(self.program.source, span, cause, self._describe(cause))
        raise self._fault

    def answer(self, value: float | Iterable[int]) -> None:
        """Answer the open question with a bool, a number, a symbol's code, or objects' indices."""
        if not self._question:
            raise RuntimeError("no question is waiting for an answer")
        result, self._question = self._question.result, None
        if isinstance(value, Iterable) != (result.name == "list"):
            raise TypeError(f"the answer must be {result}, not {value!r}")
        if isinstance(value, Iterable):
            for member in value:
                vm.answer_member(self.memory, int(member))
        else:
            vm.answer(self.memory, to_cell(value, result))

    def copy(self) -> "Machine":
        """A machine that goes on from here independently."""
        twin = copy.copy(self)
        twin.memory = self.memory.copy()
        return twin

    def _request(self, word: Action | Perception, span: Span) -> Request:
        types = enumerate(word.parameters)
        return Request(
            word, tuple(from_cell(vm.argument(self.memory, i), t) for i, t in types), span
        )

    def _describe(self, event: Event) -> str:
        rounds = self.program.vocabulary.round_limit
        return {
            Event.EXPECT: "this expectation does not hold",
            Event.EMPTY_LIST: "there is no such object in this scene",
            Event.ROUND_LIMIT: f"this loop does not end: step limit of {rounds:,} rounds reached",
            Event.STEP_LIMIT: f"the program does not end: step limit of {STEP_LIMIT:,} reached",
            Event.OVERFLOW: f"this number is beyond {MAX_NUMBER:,}",
        }[event]
