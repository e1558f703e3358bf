"""The named modules of a run, and how `--use NAME=WHAT` swaps them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ..dsl.vocabulary import Vocabulary
from ..dsl.words import mistake
from ..envs.extensions import given_words, module_choices
from ..envs.tabletop.vocabulary import TABLETOP
from ..errors import InputError, suggest
from ..references import imported
from ..weights import load_weights
from . import learned, scripted
from .perception import learned as perception
from .transitions import learned as transitions
from .watched import learned as watched
from .words import Skill

Kind = Literal["skill", "transition", "perception"]
Implementation = Callable[..., Any]
Choice = str | Path | Implementation
Choices = Mapping[str, Choice] | Iterable[str]


@dataclass(frozen=True)
class Slot:
    """A place for a module: what kind fits it, its reference, and its default weights if any."""

    kind: Kind
    reference: Implementation | None  # a user's skill may have none
    weights: Path | None = None
    like: str | None = (
        None  # for a user's: the built-in module whose part of a weights file it takes
    )
    own: Implementation | None = None  # the user's code, which is then the default


@dataclass(frozen=True)
class Module:
    name: str
    kind: Kind
    implementation: Implementation | None  # None for a module that is left out
    weights: Path | None = None
    own_reference: Implementation | None = None  # of a module that is not among `SLOTS`

    @property
    def reference(self) -> Implementation | None:
        """None for a user's skill that names none."""
        return SLOTS[self.name].reference if self.name in SLOTS else self.own_reference

    @property
    def is_reference(self) -> bool:
        return self.implementation is not None and self.implementation is self.reference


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


def load_modules(
    use: Choices = (),
    vocabulary: Vocabulary = TABLETOP,
    defaults: Mapping[str, Choice] | None = None,
) -> dict[str, Module]:
    """Every module by name: the defaults, but for those that `use` swaps.

    `use` is `NAME=WHAT` strings, or a mapping whose values may also be the modules themselves.
    A choice for one module wins over a choice for its group, and that over `defaults`. Each of the
    users' skills in `vocabulary` adds two modules: itself, and the transition into it.
    """
    given_words(use)  # which refuses an item that is neither a choice nor words
    slots, swaps, defaults = slots_of(vocabulary), module_choices(use), defaults or {}
    choices = dict(swaps) if isinstance(swaps, Mapping) else dict(_split(x, slots) for x in swaps)
    for name in (*choices, *defaults):
        if name not in slots and (name not in GROUPS or name not in choices):
            raise InputError(f"--use: unknown module {name!r}; {suggest(name, [*slots, *GROUPS])}")
    by_kind = {kind: choices[group] for group, kind in GROUPS.items() if group in choices}

    def chosen(name: str, slot: Slot) -> Choice | None:
        group = by_kind.get(slot.kind)
        # What stands in for the built-in skills knows nothing of a user's own.
        fits = group is not None and (name in SLOTS or group in ("scripted", "none"))
        return choices.get(name, group if fits else defaults.get(name, slot.own or slot.weights))

    return {
        name: replace(_load(name, slot, chosen(name, slot)), own_reference=slot.reference)
        if slot.like
        else _load(name, slot, chosen(name, slot))
        for name, slot in slots.items()
    }


def slots_of(vocabulary: Vocabulary) -> dict[str, Slot]:
    slots = dict(SLOTS)
    for word in vocabulary.actions:
        if isinstance(word, Skill):
            like = SLOTS[word.like]
            reference = word.reference or (None if word.controller else like.reference)
            slots[word.name] = _own_slot(word.like, word.controller, reference)
            into = transition_into(word.like)
            slots[transition_into(word.name)] = _own_slot(
                into, word.transition, scripted.transition
            )
        elif word.function:
            raise mistake(
                word.function, "the arm cannot do an action; make it a TabletopWords.skill"
            )
    return slots


def _own_slot(like: str, given: Choice | None, reference: Implementation | None) -> Slot:
    slot = replace(SLOTS[like], reference=reference, like=like)
    if callable(given):
        return replace(slot, weights=None, own=given() if inspect.isclass(given) else given)
    return replace(slot, weights=Path(given)) if given else slot


def _split(option: str, slots: Mapping[str, Slot]) -> tuple[str, str]:
    name, _, what = (part.strip() for part in option.partition("="))
    if not what:
        raise InputError(f"--use {option}: expected NAME=WHAT, such as pick=scripted")
    spelt = {_plain(known): known for known in slots}
    return spelt.get(_plain(name), _plain(name)), what


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")


def _load(name: str, slot: Slot, what: Choice | None) -> Module:
    if what is None or what == "scripted":
        if stand_in := slot.reference or slot.own:
            return Module(name, slot.kind, stand_in)
        what = slot.weights or "none"
    if what == "none":
        return Module(name, slot.kind, None)
    if callable(what):
        return Module(name, slot.kind, what)
    if isinstance(what, Path) or what.endswith(".safetensors"):
        return Module(name, slot.kind, _from_weights(slot.like or name, Path(what)), Path(what))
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
    if (weights := load_weights(path)).kind == watched.KIND:
        return watched.skill_from(weights)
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
