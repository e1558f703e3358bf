"""Run a program in the symbolic twin alone: at once, and with no physics to go wrong."""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from numpy.typing import ArrayLike

from ..dsl.bytecode import Event
from ..dsl.machine import ProgramFault
from ..dsl.program import Program
from ..dsl.source import ProgramError
from ..dsl.spelling import Speller
from ..dsl.tree import Form
from ..dsl.types import to_cell
from ..envs.tabletop.drawing import whereabouts
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import read_scene
from ..envs.tabletop.twin import Step, Twin
from ..envs.tabletop.vocabulary import TABLETOP
from ..errors import InputError
from ..files import StrPath
from .results import Failure


@dataclass(frozen=True, eq=False)
class DryRun:
    twin: Twin = field(repr=False)  # as the run left it
    moves: tuple[tuple[int, str], ...]  # the line, and the action, such as "pick(b1)"
    failure: Failure | None

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.failure else "done"

    def summary(self) -> dict[str, Any]:
        """The run as plain data, for JSON."""
        failure = self.failure
        return {
            "scene": self.twin.scene.source,
            "status": self.status,
            "failure": failure
            and {"line": failure.line, "module": failure.module, "reason": failure.reason},
            "moves": [{"line": line, "action": action} for line, action in self.moves],
            "blocks": whereabouts(self.twin.scene, self.twin.support),
        }


def run_dry(program: Program, scene: Scene | StrPath | Twin) -> DryRun:
    """A `Twin` is run on as it stands, and changed."""
    if program.vocabulary.name != TABLETOP.name:
        domain = program.vocabulary.name
        raise InputError(f"{program.source.name}: only the tabletop has a twin, and not {domain}")
    scene = read_scene(scene) if isinstance(scene, str | os.PathLike) else scene
    twin, moves, failure = scene if isinstance(scene, Twin) else Twin(scene), [], None
    speller = Speller(program, twin.scene.names)
    try:
        for step in twin.run(program):
            moves.append((step.span.line, _spelt(step, program, speller)))
    except ProgramError as error:
        raise InputError(f"{twin.scene.source}: {error}") from error
    except ProgramFault as fault:
        acts = (x for x in program.nodes if x.span == fault.span and x.form == Form.ACT)
        refused = next(acts, None) if fault.event == Event.ACT else None
        module = refused and program.vocabulary.actions[refused.argument].name
        failure = Failure(fault.span.line, module, fault.message, str(fault))
    return DryRun(twin, tuple(moves), failure)


def seen_after(
    program: Program, scene: Scene, actions: int, positions: ArrayLike, held: int | None = None
) -> Twin:
    """The twin of measured positions, with the tags that so many of the program's actions give."""
    twin, rehearsal = Twin(scene, positions, held), Twin(scene)
    with suppress(ProgramFault):
        deque(islice(rehearsal.run(program), actions), maxlen=0)
    twin.tagged = rehearsal.tagged
    return twin


def _spelt(step: Step, program: Program, speller: Speller) -> str:
    action = program.vocabulary.actions[program.vocabulary.index[step.action]]
    return speller.call(
        action, map(to_cell, step.arguments or (step.target, step.pad), action.parameters)
    )
