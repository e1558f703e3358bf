"""The tabletop as a user's own words see it, and how their functions are called."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from ...dsl.types import CONDITION, MAX_NUMBER, NUMBER, Type, an_object, symbol_code
from ...dsl.vocabulary import Action, Function, Perception
from ...dsl.words import hint_of, place_of
from ...errors import ArmletError
from ...references import described
from ..custom.interpreter import Refused, WordFault
from .scene import ALL_KINDS, COLORS, SceneObject
from .support import HAND, NOTHING
from .twin_rules import COLOR as COLOR_COLUMN
from .twin_rules import top
from .vocabulary import COLOR, TABLE, TABLETOP

if TYPE_CHECKING:
    from .twin import Twin

Block = Annotated[SceneObject, an_object("block")]
Bin = Annotated[SceneObject, an_object("bin")]
Pad = Annotated[SceneObject, an_object("pad")]
Thing = Annotated[SceneObject, an_object(*ALL_KINDS)]
Color = Annotated[str, COLOR]


class Table:
    """Objects are `SceneObject`s, each with the position, yaw, color and tags that it has now.

    On the arm, positions are measured. In the twin, a block that has been moved is taken to be in
    the middle of what it rests on. Where a word may be given the table itself, that is None.
    """

    def __init__(self, twin: "Twin") -> None:
        self._twin = twin
        self.moved: set[int] = set()
        # Only for a skill's `ensures`: the hand's (x, y, z, yaw), and the table before the skill.
        self.hand: tuple[float, ...] = ()
        self.before = self

    def __getitem__(self, name: str) -> SceneObject:
        return self.thing(self._twin.scene.names.index(name))

    @property
    def objects(self) -> list[SceneObject]:
        """In the scene's order, obstacles too."""
        return [*map(self.thing, range(len(self._twin.support)))]

    @property
    def held(self) -> SceneObject | None:
        return None if (index := self._twin.held) is None else self.thing(index)

    def ask(self, word: str, *things: SceneObject | None) -> Any:
        """The answer to one of the tabletop's own words, as in `ask("on", block, pad)`."""
        answer = self._twin.ask(word, *map(self.index, things))
        return self.value(TABLETOP.perceptions[TABLETOP.index[word]].result, answer)

    def take(self, block: SceneObject) -> None:
        """Say that a skill leaves `block` in the hand."""
        if self._twin.held is not None:
            raise Refused(f"{self._twin.name(self._twin.held)} is already in hand")
        self._lift(block)

    def put(self, block: SceneObject, target: SceneObject | None = None) -> None:
        """Say that a skill leaves `block` where `place(target)` would."""
        if (onto := self.index(target)) == self.index(block):
            raise Refused(f"{block.name} cannot be placed on itself")
        self._lift(block)
        self._twin.support[self.index(block)] = top(self._twin.state, onto)

    def tag(self, thing: SceneObject, tag: str, present: bool = True) -> None:
        """Say that a skill gives `thing` a tag, or takes it away."""
        twin, index = self._twin, self.index(thing)
        if (tag in self.thing(index).tags) != present:
            twin.tagged ^= {(index, tag)}

    def described(self, thing: SceneObject) -> SceneObject:
        """As the scene has it, before anything was done."""
        return self._twin.scene.objects[self.index(thing)]

    def index(self, thing: SceneObject | None) -> int:
        return TABLE if thing is None else self._twin.scene.names.index(thing.name)

    def thing(self, index: int) -> SceneObject:
        twin = self._twin
        own, (x, y, z, yaw) = twin.scene.objects[index], self._pose(index)
        tags = {*own.tags} ^ {tag for at, tag in twin.tagged if at == index}
        code = int(twin.state[index, COLOR_COLUMN])
        color = own.color if code == symbol_code(own.color) else self.value(COLOR, code)
        if ((x, y, z), yaw, color, tags) == (own.position, own.yaw, own.color, {*own.tags}):
            return own
        return replace(own, position=(x, y, z), yaw=yaw, color=color, tags=tuple(sorted(tags)))

    def value(self, type_: Type, cell: Any, hint: Any = None) -> Any:
        """What Python code is given for one of the VM's values."""
        if type_.name == "list":
            return [*map(self.thing, cell)]
        if type_.name == "object":
            return None if cell == TABLE else self.thing(cell)
        if type_ == COLOR:
            colors = (*(thing.color for thing in self._twin.scene.objects), *COLORS)
            return next((color for color in colors if symbol_code(color) == cell), "")
        if type_.is_symbol:
            return next(member for member in hint if symbol_code(member.name) == cell)
        return round(cell) if hint is int else cell

    def arguments(self, word: Action | Perception, cells: Sequence[Any]) -> list[Any]:
        given = []
        for type_, cell, hint in zip(word.parameters, cells, _hints(word.function), strict=False):
            given.append(value := self.value(type_, cell, hint))
            kind = value.kind if isinstance(value, SceneObject) else "table"
            if type_.name == "object" and type_.kinds and kind not in type_.kinds:
                raise Refused(f"{self._twin.name(cell)} is not {type_}")
        return given

    def answer(self, word: Perception, cells: Sequence[Any]) -> Any:
        """In the form that `Machine.answer` takes."""
        assert word.function
        given = self.arguments(word, cells)
        answer, type_ = called(word, word.function, self, *given), word.result
        if type_.name == "list" and isinstance(answer, Iterable):
            members = called(word, list, answer)
            if all(isinstance(member, SceneObject) for member in members):
                return [*map(self.index, members)]
        elif type_.name == "object":
            if isinstance(answer, SceneObject) or (answer is None and "table" in type_.kinds):
                return self.index(answer)
        elif type_.is_symbol and isinstance(answer, Enum | str):
            return symbol_code(answer.name if isinstance(answer, Enum) else answer)
        elif isinstance(answer, int | float | np.number | np.bool_):
            if type_ == CONDITION:
                return bool(answer)
            if type_ == NUMBER and math.isfinite(answer) and abs(answer) < MAX_NUMBER:
                return float(answer)
        where = place_of(word.function)
        raise WordFault(word.name, f"gave {repr(answer)[:60]}, which is not {type_} ({where})")

    def _lift(self, block: SceneObject) -> None:
        twin, index = self._twin, self.index(block)
        if block.kind != "block":
            raise Refused(f"{block.name} is not a block")
        if not twin.ask("clear", index):
            raise Refused(f"something is on top of {block.name}")
        twin.support[index] = HAND
        self.moved.add(index)

    def _pose(self, index: int) -> list[float]:
        twin = self._twin
        measured, supports = twin.measured
        pose, below = measured[index].tolist(), int(twin.support[index])
        if below in (HAND, NOTHING):
            return pose
        under = [*pose[:2], 0.0, 0.0] if below == TABLE else self._pose(below)
        if below == supports[index] and (below == TABLE or under == measured[below].tolist()):
            return pose
        things = twin.scene.objects
        solid = below != TABLE and things[below].is_solid
        level = under[2] + things[below].height / 2 if solid else 0.0
        return [*under[:2], level + things[index].height / 2, pose[3]]


def called(word: Action | Perception, function: Callable[..., Any], *arguments: Any) -> Any:
    """An error in a user's `function` is a `WordFault` that gives its place."""
    try:
        return function(*arguments)
    except ArmletError:
        raise
    except Exception as error:
        raise WordFault(word.name, f"raised {described(error)}") from error


def promise(test: Function) -> str:
    """A skill's condition, in the words of its docstring if it has one."""
    name = getattr(test, "__name__", "<lambda>")
    said = (inspect.getdoc(test) or "").partition("\n")[0].rstrip(".")
    said = f"that {said[:1].lower()}{said[1:]}" if said else name
    return f"{'its condition' if name == '<lambda>' else said} ({place_of(test)})"


@cache
def _hints(function: Function) -> list[Any]:
    names = [*inspect.signature(function).parameters]
    return [hint_of(function, name) for name in names[1:]]
