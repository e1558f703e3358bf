"""The named modules of a run, and how `--use NAME=WHAT` swaps them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError, suggest
from ..references import imported
from ..weights import load_weights
from . import learned, scripted
from .perception import learned as perception
from .transitions import learned as transitions

Kind = Literal["skill", "transition", "perception"]
Implementation = Callable[..., Any]
Choice = str | Path | Implementation
Choices = Mapping[str, Choice] | Iterable[str]


@dataclass(frozen=True)
class Slot:
    """A place for a module: what kind fits it, its reference, and its default weights if any."""

    kind: Kind
    reference: Implementation
    weights: Path | None = None


@dataclass(frozen=True)
class Module:
    name: str
    kind: Kind
    implementation: Implementation | None  # None for a module that is left out
    weights: Path | None = None

    @property
    def is_reference(self) -> bool:
        return self.implementation is SLOTS[self.name].reference


SLOTS = {
    "pick": Slot("skill", scripted.pick, learned.shipped_weights()),
    "place": Slot("skill", scripted.place, learned.shipped_weights()),
    "push": Slot("skill", scripted.push, learned.shipped_weights()),
    "reach": Slot("skill", scripted.reach, learned.shipped_weights()),
    "to-pick": Slot("transition", scripted.transition, transitions.SHIPPED_WEIGHTS),
    "to-place": Slot("transition", scripted.transition, transitions.SHIPPED_WEIGHTS),
    "to-push": Slot("transition", scripted.transition, transitions.SHIPPED_WEIGHTS),
    "to-reach": Slot("transition", scripted.transition, transitions.SHIPPED_WEIGHTS),
    "perception": Slot("perception", scripted.ground_truth, perception.SHIPPED),
}
GROUPS: dict[str, Kind] = {"skills": "skill", "transitions": "transition"}


def transition_into(skill: str) -> str:
    return f"to-{skill}"


def load_modules(use: Choices = ()) -> dict[str, Module]:
    """Every module by name: the defaults, but for those that `use` swaps.

    `use` is `NAME=WHAT` strings, or a mapping whose values may also be the modules themselves.
    A choice for one module wins over a choice for its group.
    """
    choices = dict(use) if isinstance(use, Mapping) else dict(map(_split, use))
    for name in choices:
        if name not in SLOTS and name not in GROUPS:
            raise InputError(f"--use: unknown module {name!r}; {suggest(name, [*SLOTS, *GROUPS])}")
    by_kind = {kind: choices[group] for group, kind in GROUPS.items() if group in choices}
    return {
        name: _load(name, slot, choices.get(name, by_kind.get(slot.kind, slot.weights)))
        for name, slot in SLOTS.items()
    }


def _split(option: str) -> tuple[str, str]:
    name, _, what = (part.strip() for part in option.partition("="))
    if not what:
        raise InputError(f"--use {option}: expected NAME=WHAT, such as pick=scripted")
    return name.lower().replace("_", "-"), what


def _load(name: str, slot: Slot, what: Choice | None) -> Module:
    if what is None or what == "scripted":
        return Module(name, slot.kind, slot.reference)
    if what == "none":
        return Module(name, slot.kind, None)
    if callable(what):
        return Module(name, slot.kind, what)
    if isinstance(what, Path) or what.endswith(".safetensors"):
        return Module(name, slot.kind, _from_weights(name, Path(what)), Path(what))
    if ":" in what:
        return Module(name, slot.kind, _from_import(name, what))
    raise InputError(
        f"--use {name}={what}: expected scripted, none, a .safetensors file "
        "or package.module:object"
    )


def _from_weights(name: str, path: Path) -> Implementation:
    if SLOTS[name].kind == "perception":
        return perception.LearnedPerception(load_weights(path, perception.KIND))
    if SLOTS[name].kind == "transition":
        return transitions.transition_from(load_weights(path, transitions.KIND), name)
    return learned.skill_from(load_weights(path, learned.KIND), name)


def _from_import(name: str, what: str) -> Implementation:
    try:
        found = imported(what)
        found = found() if inspect.isclass(found) else found
    except InputError as error:
        raise InputError(f"--use {name}: {error}") from error
    except Exception as error:
        raise InputError(f"--use {name}={what}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"--use {name}={what}: that is not a function or a callable class")
    return found
