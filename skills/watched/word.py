"""A watched skill's weights file as a word of the language, for `--use FILE.safetensors`."""

from functools import cache
from pathlib import Path

import numpy as np

from ...dsl.words import Words
from ...envs.tabletop.scene import ALL_KINDS, SceneObject
from ...envs.tabletop.table import Bin, Block, Pad, Table, Thing
from ...envs.tabletop.vocabulary import TABLETOP
from ...errors import InputError
from ...files import StrPath
from ...weights import load_weights
from ..protocol import Goal
from ..words import Mode, TabletopWords
from ..workspace import Workspace
from .learned import KIND, Config
from .outcome import Outcome

_TYPES = {"block": Block, "pad": Pad, "bin": Bin, "obstacle": Thing}
_VERBS = {"slid": "slides block to", "held": "holds block", "put": "puts block down"}


def load_words(path: StrPath) -> Words:
    """The same file gives the same words, until it changes."""
    weights = load_weights(path)
    if weights.kind != KIND:
        raise InputError(
            f"{path}: these are {weights.kind!r} weights, which add no word; "
            f"say which module they are for, as in --use NAME={path}"
        )
    config = weights.config_as(Config)
    try:
        return words_for(config.name, config.outcome, Path(path).resolve())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def check_name(name: str) -> None:
    """Refuse what no program could call."""
    if not (name.isascii() and name.isidentifier()):
        raise InputError(f"{name!r} cannot name a skill: use one word, such as 'slide'")
    try:
        Words(name)
        taken = name in TABLETOP.words or name in ("skills", "transitions", "perception")
    except InputError:
        taken = True
    if taken:
        raise InputError(f"{name!r} cannot name a new skill: the language has its own use for it")


def like(outcome: Outcome) -> Mode:
    """The built-in skill that leaves the hand as full, and lends its transition."""
    return "pick" if outcome.manner == "held" else "push"


def meaning(name: str, outcome: Outcome) -> str:
    """The word's signature and its test of success, in a sentence."""
    anchor = "other" if outcome.anchor == "block" else outcome.anchor
    (x, y), place = outcome.offset, f"the middle of {anchor}" if anchor else "where it was"
    place = f"{place} plus ({x:g}, {y:g}) m" if x or y else place
    height = f" {outcome.rise * 1000:.0f} mm up," if outcome.manner == "held" else ""
    call, verb = f"{name}(block{f', {anchor}' if anchor else ''})", _VERBS[outcome.manner]
    return f"{call} {verb}{height} within {outcome.tolerance * 1000:.0f} mm of {place}"


@cache
def words_for(name: str, outcome: Outcome, weights: Path) -> Words:
    check_name(name)

    def can_start(table: Table, block: SceneObject, anchor: SceneObject | None = None) -> bool:
        """The block is clear, and so is a block or a pad that it should end on."""
        landing = _landing(outcome, anchor)
        free = not landing or landing.kind == "bin" or table.ask("clear", landing)
        return table.ask("clear", block) and free and block != anchor

    def aim(space: Workspace, block: SceneObject, anchor: SceneObject | None = None) -> Goal:
        return outcome.aim(space, np.array((anchor or block).position))

    def is_done(table: Table, block: SceneObject, anchor: SceneObject | None = None) -> bool:
        """The block ends where the demos leave theirs."""
        things = table.objects
        spot = np.add((anchor or table.before[block.name]).position[:2], outcome.offset)
        rows = [(x == block, x.position, x.extents, ALL_KINDS.index(x.kind)) for x in things]
        target = outcome.target(spot[None], *(np.array([part]) for part in zip(*rows, strict=True)))
        return bool(outcome.is_met(target - block.position, np.array([bool(table.held)]))[0])

    def move(table: Table, block: Block, anchor: SceneObject | None) -> None:
        if outcome.manner == "held":
            table.take(block)
        else:
            table.put(block, _landing(outcome, anchor))

    def move_alone(table: Table, block: Block) -> None:
        move(table, block, None)

    move.__annotations__["anchor"] = _TYPES[outcome.anchor or "block"]
    effect = move if outcome.anchor else move_alone
    effect.__doc__ = meaning(name, outcome)
    words = TabletopWords()
    checks = {"requires": can_start, "ensures": is_done}
    words.skill(name=name, like=like(outcome), aim=aim, controller=weights, **checks)(effect)  # type: ignore[arg-type]
    return words


def _landing(outcome: Outcome, anchor: SceneObject | None) -> SceneObject | None:
    """What the block ends on or in; None for the table, or the hand."""
    if not anchor or outcome.manner == "held":
        return None
    return anchor if anchor.beyond(*np.add(anchor.position[:2], outcome.offset)) < 0 else None
