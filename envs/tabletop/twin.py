"""The symbolic twin: a tabletop that knows only what is on, in or held by what."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dsl.bytecode import Event
from ...dsl.machine import Machine, ProgramFault
from ...dsl.program import Program
from ...dsl.source import Span
from ...dsl.types import NUMBER, from_cell, symbol_code, to_cell
from ...dsl.vocabulary import Action, Perception
from ...errors import JobError
from ..custom.interpreter import Refused, WordFault
from . import twin_rules as rules
from .scene import ALL_KINDS, Scene
from .support import HAND, NOTHING, supports
from .table import Table, called, promise
from .twin_rules import Refusal
from .vocabulary import TABLE, TABLETOP


@dataclass(frozen=True)
class Step:
    """An action that a program took. Its arguments are objects' indices, or TABLE."""

    action: str
    target: int
    span: Span
    pad: int = TABLE  # where a `push` goes
    arguments: tuple[Any, ...] = ()  # all of them, for a user's skill; `target` is its first object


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
        self.tagged = frozenset[tuple[int, str]]()  # tags that skills have given or taken away
        self._fixed_answers: dict[tuple[Any, ...], Any] = {}  # of users' words, shared with copies
        self._seen = None if positions is None else np.array(positions), self.support.copy()

    @property
    def measured(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The poses (objects, 4) as they were last seen, and the supports at that time."""
        seen, supports = self._seen
        if not (isinstance(seen, np.ndarray) and seen.shape[-1] == 4):
            poses = np.array([(*thing.position, thing.yaw) for thing in self.scene.objects])
            poses[:, :3] = poses[:, :3] if seen is None else np.reshape(seen, (-1, 3))
            self._seen = seen, supports = poses, supports
        return seen, supports

    def seen_at(self, poses: NDArray[np.float64]) -> "Twin":
        """A copy whose objects are at `poses`, for users' words to read."""
        other = self.copy()
        other._fixed_answers = {}
        other._seen = poses[: len(self.support)].copy(), self.support.copy()
        return other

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
        other.tagged, other._seen = self.tagged, self._seen
        other._fixed_answers = self._fixed_answers
        return other

    def name(self, index: int) -> str:
        return "the table" if index == TABLE else self.scene.objects[index].name

    def ask(self, word: str | Perception, *arguments: Any) -> Any:
        """Answer a perception, in the form that `Machine.answer` takes.

        The tabletop's own may be given by name. A user's raises `Refused` or `WordFault`.
        """
        if isinstance(word, Perception) and word.function:
            if not word.fixed:
                return Table(self).answer(word, arguments)
            if (key := (word.name, *arguments)) not in self._fixed_answers:
                self._fixed_answers[key] = Table(self).answer(word, arguments)
            return self._fixed_answers[key]
        number = TABLETOP.index[word if isinstance(word, str) else word.name]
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

    def do(self, action: Action, arguments: Sequence[Any]) -> set[int]:
        """Do any action, a user's too, or raise `Refused`. Gives the blocks that a user's moved."""
        if not action.function:
            if reason := self.refusal(action.name, *arguments):
                raise Refused(reason)
            rules.act(self.state, TABLETOP.index[action.name], *(*arguments, TABLE)[:2])
            return set()
        for need in action.needs:
            if self.ask(need.fact) != need.value:
                raise Refused(need.otherwise)
        after = self.copy()
        table = Table(after)
        given = table.arguments(action, arguments)
        if action.requires and not called(action, action.requires, table, *given):
            raise Refused(f"it requires {promise(action.requires)}")
        called(action, action.function, table, *given)
        holding = dict(action.makes).get("holding", self.held is not None)
        if (after.held is not None) != holding:
            wrong = "must take a block" if holding else "must put down any block that it holds"
            raise WordFault(action.name, f"{wrong}, as the skill that it is like does")
        self.state[:], self.tagged = after.state, after.tagged
        return table.moved

    def run(self, program: Program) -> Iterator[Step]:
        """Do what `program` says, giving each step once it is done. Raises `ProgramFault`."""
        machine = Machine(program, self.scene.names)
        while request := machine.resume():
            word, arguments, span = request.word, request.arguments, request.span
            try:
                if isinstance(word, Perception):
                    machine.answer(self.ask(word, *arguments))
                elif isinstance(word, Action):
                    self.do(word, arguments)
                    yield _step(word, arguments, span)
            except (Refused, WordFault) as error:
                assert word
                event = Event.ACT if isinstance(word, Action) else Event.ASK
                raise ProgramFault(program.source, span, event, complaint(word, error)) from error


def complaint(word: Action | Perception, error: Refused | WordFault) -> str:
    verb = word.name if isinstance(word, Action) else f"answer {word.name}"
    return f"cannot {verb}: {error}" if isinstance(error, Refused) else str(error)


def _step(action: Action, arguments: tuple[Any, ...], span: Span) -> Step:
    if not action.function:
        return Step(action.name, arguments[0], span, *arguments[1:])
    pairs = zip(arguments, action.parameters, strict=True)
    target = next((cell for cell, type_ in pairs if type_.name == "object"), TABLE)
    return Step(action.name, target, span, arguments=arguments)
