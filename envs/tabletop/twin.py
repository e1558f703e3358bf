"""The symbolic twin: a tabletop that knows only what is on, in or held by what."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dsl.machine import Machine
from ...dsl.program import Program
from ...dsl.source import Span
from ...dsl.types import NUMBER, from_cell, symbol_code, to_cell
from ...dsl.vocabulary import Action, Perception
from ...errors import JobError
from . import twin_rules as rules
from .scene import ALL_KINDS, Scene
from .support import HAND, NOTHING, supports
from .twin_rules import Refusal
from .vocabulary import TABLE, TABLETOP


@dataclass(frozen=True)
class Step:
    """An action that a program took. Its arguments are objects' indices, or TABLE."""

    action: str
    target: int
    span: Span
    pad: int = TABLE  # where a `push` goes


class Twin:
    """Objects are indices into `scene.objects`. `positions` are measured ones, (objects, 3)."""

    def __init__(
        self, scene: Scene, positions: ArrayLike | None = None, held: int | None = None
    ) -> None:
        self.scene = scene
        rows = [
            (ALL_KINDS.index(o.kind), symbol_code(o.color), to_cell(o.size, NUMBER), support)
            for o, support in zip(
                scene.objects, supports(scene.objects, positions, held), strict=True
            )
        ]
        self.state = np.array([*rows, (rules.SURFACE, 0, 0, NOTHING)], np.int64)

    @property
    def support(self) -> NDArray[np.int64]:
        """What each object rests on or in: an object's index, TABLE, HAND or NOTHING."""
        return self.state[:-1, rules.SUPPORT]

    @property
    def held(self) -> int | None:
        index = rules.resting_on(self.state, HAND)
        return index if index >= 0 else None

    def copy(self) -> "Twin":
        other = object.__new__(Twin)
        other.scene, other.state = self.scene, self.state.copy()
        return other

    def name(self, index: int) -> str:
        return "the table" if index == TABLE else self.scene.objects[index].name

    def ask(self, word: str, *arguments: int) -> Any:
        """Answer a perception, in the form that `Machine.answer` takes."""
        number = TABLETOP.index[word]
        result = TABLETOP.perceptions[number].result
        if result.name == "list":
            members = np.empty(len(self.state), np.int64)
            return members[: rules.list_members(self.state, number, members)].tolist()
        x, y, *_ = (*arguments, TABLE, TABLE)
        return from_cell(rules.ask(self.state, number, x, y), result)

    def refusal(self, action: str, target: int, pad: int = TABLE) -> str | None:
        """Why `action` cannot be done now, or None if it can."""
        name = self.name(target)
        match rules.refusal(self.state, TABLETOP.index[action], target, pad):
            case Refusal.NOT_A_BLOCK:
                return f"{name} is not a block"
            case Refusal.HAND_FULL:
                return f"{self.name(rules.resting_on(self.state, HAND))} is already in hand"
            case Refusal.COVERED:
                return f"{self.name(rules.resting_on(self.state, target))} is on top of {name}"
            case Refusal.HAND_EMPTY:
                return "nothing is in hand"
            case Refusal.ONTO_ITSELF:
                return f"{name} cannot be placed on itself"
            case Refusal.NOT_AN_OBJECT:
                return "the table is not an object to reach for"
            case Refusal.OFF_THE_GROUND:
                return f"{name} does not stand on the table, so it cannot slide"
            case Refusal.NOT_A_PAD:
                return f"{self.name(pad)} is not a pad"
            case Refusal.PAD_TAKEN:
                return f"{self.name(rules.resting_on(self.state, pad))} is on {self.name(pad)}"
        return None

    def act(self, action: str, target: int, pad: int = TABLE) -> None:
        if reason := self.refusal(action, target, pad):
            raise JobError(f"cannot {action}: {reason}")
        rules.act(self.state, TABLETOP.index[action], target, pad)

    def run(self, program: Program) -> Iterator[Step]:
        """Do what `program` says, giving each step once it is done. Raises `JobError`."""
        machine = Machine(program, self.scene.names)
        while request := machine.resume():
            if isinstance(request.word, Perception):
                machine.answer(self.ask(request.word.name, *request.arguments))
            elif isinstance(request.word, Action):
                action, (target, *pad) = request.word.name, request.arguments
                if reason := self.refusal(action, target, *pad):
                    message = f"cannot {action}: {reason}"
                    raise JobError(program.source.point_at(request.span, message))
                self.act(action, target, *pad)
                yield Step(action, target, request.span, *pad)
