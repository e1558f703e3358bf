"""A user's own words for the tabletop: attributes, perceptions and skills."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from ..dsl.vocabulary import Action, Function
from ..dsl.words import Words, mistake
from ..envs.tabletop.scene import SceneObject
from ..envs.tabletop.vocabulary import TABLETOP
from ..errors import suggest

F = TypeVar("F", bound=Function)
Mode = Literal["pick", "place", "push", "reach"]


@dataclass(frozen=True)
class Skill(Action):
    """An action that the arm can do. Its `function` says what it does to the twin."""

    like: Mode = "reach"
    aim: Function | None = None
    controller: Function | str | Path | None = None
    reference: Function | None = None
    transition: Function | str | Path | None = None


class TabletopWords(Words):
    """Besides `attribute` and `skill`, there is `perception`, whose function is given a `Table`."""

    def __init__(self) -> None:
        super().__init__(TABLETOP.name)

    def attribute(self, function: F, /) -> F:
        """Decorate a function of one object, as the scene describes it. No action changes it."""
        signature = inspect.signature(function)
        if len(signature.parameters) != 1:
            raise mistake(function, "an attribute takes one object; for more, use perception")

        @functools.wraps(function)
        def of_table(table: Any, thing: SceneObject) -> Any:
            return function(table.described(thing))

        table = inspect.Parameter("_table", inspect.Parameter.POSITIONAL_ONLY)
        parameters = [table, *signature.parameters.values()]
        of_table.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        self.perception(fixed=True)(of_table)
        if self.words[function.__name__].parameters[0].name != "object":  # type: ignore[union-attr]
            raise mistake(function, "an attribute's parameter is a Block, a Bin, a Pad or a Thing")
        return function

    def skill(
        self,
        *,
        ensures: Function,
        requires: Function | None = None,
        like: Mode = "reach",
        aim: Function | None = None,
        controller: Function | str | Path | None = None,
        reference: Function | None = None,
        transition: Function | str | Path | None = None,
        name: str | None = None,
        searched: bool = True,
    ) -> Callable[[F], F]:
        """Decorate a function that tells a `Table` what the skill does to it.

        `requires` and `ensures` take the same arguments, and must hold before and after.
        `aim` takes a `Workspace` and the word's arguments, and gives the hand's `Goal`.
        `transition` takes the hand there, and `controller` does the work: each is a function of an
        `Observation`, or a weights file. `reference` is a trusted controller, for diagnosis.
        The built-in skill that it is `like` says whether the hand is full before and after, and
        lends its own transition and controller where none is given.
        """

        def add(function: F) -> F:
            if like not in (modes := [action.name for action in TABLETOP.actions]):
                raise mistake(
                    function, f"like={like!r} is no built-in skill; {suggest(like, modes)}"
                )
            word, parameters, doc = self._read(function, name)
            about_an_object = bool(parameters) and parameters[0].name == "object"
            if not aim and not (about_an_object and like in ("reach", "pick")):
                raise mistake(function, "give it an aim, which says where the hand should go")
            model = TABLETOP.actions[TABLETOP.index[like]]
            declared = model.needs, model.makes, searched, function, requires, ensures
            on_the_arm = like, aim, controller, reference, transition
            self.words[word] = Skill(word, parameters, doc, *declared, *on_the_arm)
            return function

        return add

    def _type(self, function: Function, what: str, hint: Any) -> Any:
        if hint is SceneObject:
            raise mistake(function, f"{what} needs a kind: Block, Bin, Pad or Thing")
        return super()._type(function, what, hint)
