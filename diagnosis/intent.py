"""What a program is meant to do, by its `expect`s and by demos, and whether it does so."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, zip_longest

from ..dsl.machine import ProgramFault
from ..dsl.program import Program
from ..dsl.vocabulary import Vocabulary
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLETOP
from ..files import StrPath
from ..synthesis.from_demos.explanation import Mismatch, find_mismatch
from ..synthesis.from_demos.loading import Sources
from ..synthesis.from_demos.moves import Move, Segmentation
from ..synthesis.from_demos.readings import Readings
from ..synthesis.from_demos.synthesizer import NoProgramFits, synthesize
from ..synthesis.from_demos.traces import Trace

SYNTHESIS_SECONDS = 10.0
ACTIONS_PER_OBJECT = 12  # an edit that needs more is taken for endless


@dataclass(frozen=True)
class Rehearsal:
    """A program's run in the twin, where every module does as it is told."""

    start: Twin
    end: Twin
    moves: list[Move]
    lines: list[int]  # of each move
    firsts: list[int]  # the actions that were done before each move
    actions: int
    fault: ProgramFault | None


def rehearse(program: Program, start: Twin, most: int | None = None) -> Rehearsal:
    """It is cut short after `most` actions."""
    twin, moves, lines, firsts, actions, fault = start.copy(), [], [], [], 0, None
    held = None
    try:
        for step in islice(twin.run(program), most):
            actions += 1
            if step.action == "pick":
                held = step.target
                continue
            if step.action == "place" and held is not None:
                moves.append(Move(held, int(twin.support[held])))
            elif step.action in ("push", "reach"):
                there = step.pad if step.action == "push" else step.target
                moves.append(Move(step.target, there, way=step.action))
            else:
                continue
            lines.append(step.span.line)
            firsts.append(actions - 1 - (step.action == "place"))
    except ProgramFault as error:
        fault = error
    return Rehearsal(start, twin, moves, lines, firsts, actions, fault)


def sound_rehearsal(program: Program, start: Twin) -> Rehearsal | None:
    """None if the program faults, or seems to go on for ever."""
    rehearsal = rehearse(program, start, most := ACTIONS_PER_OBJECT * len(start.support))
    return None if rehearsal.fault or rehearsal.actions == most else rehearsal


@dataclass(frozen=True)
class Miss:
    """How a program fails its task."""

    line: int | None
    reason: str
    action: int  # how many of its actions were right


class Intent:
    def __init__(
        self, demos: Iterable[Demo | StrPath] = (), vocabulary: Vocabulary = TABLETOP
    ) -> None:
        self._demos, self._vocabulary = list(demos), vocabulary
        self._shown, self.unread = (
            Sources((), None).segmented(self._demos) if self._demos else ([], [])
        )
        self._readings = [Readings(shown.without_reaches()) for shown in self._shown]
        self.contradiction = lru_cache(4)(self._contradiction)

    @cached_property
    def _synthesis(self) -> tuple[Program | None, list[str]]:
        if not self._demos:
            return None, []
        try:
            found = synthesize(self._demos, SYNTHESIS_SECONDS, use=self._vocabulary.parts)
        except NoProgramFits:
            return None, []
        return found.program, [each.demo for each in found.set_aside]

    @property
    def model(self) -> Program | None:
        """The program that the demos show, if they agree on one."""
        return self._synthesis[0]

    @property
    def colors(self) -> set[str]:
        return {thing.color for shown in self._shown for thing in shown.scene.objects}

    @property
    def set_aside(self) -> list[str]:
        return self._synthesis[1]

    def _contradiction(self, program: Program) -> Mismatch | None:
        """The first demo that `program` does not explain, but for any that no other agrees with."""
        for readings, shown in zip(self._readings, self._shown, strict=True):
            fitting, plain = readings.explained_by(program), readings.traces[0]
            if (
                not fitting
                and shown != shown.without_reaches()
                and not find_mismatch(program, Trace(shown))
            ):
                continue
            if fitting or _ends_alike(program, plain.shown):
                mismatch = self._order_left_open(program, (fitting or plain).shown)
            else:
                mismatch = find_mismatch(program, plain)
            if mismatch and mismatch.demo not in self.set_aside:
                return mismatch
        return None

    def _order_left_open(self, program: Program, shown: Segmentation) -> Mismatch | None:
        """`find_mismatch` lends a program the order of the demo, which may be part of the task."""
        backwards = shown.renumbered([*range(len(shown.supports))][::-1])
        if _ends_alike(program, backwards) or not self.model:
            return None
        made, wanted = (sound_rehearsal(each, backwards.twin()) for each in (program, self.model))
        if not made or not wanted or self.is_like_model(made):
            return None
        miss = first_difference(made, wanted, "the demo")
        return Mismatch(shown.scene.source, len(shown.moves), miss.line, miss.reason)

    def miss(self, program: Program, rehearsal: Rehearsal) -> Miss | None:
        """How `program` fails in the scene of its `rehearsal`, or None."""
        if mismatch := self.contradiction(program):
            if not (model := self.model and sound_rehearsal(self.model, rehearsal.start)):
                return Miss(mismatch.line, f"it does not do as the demos do: {mismatch}", 0)
            if not self.is_like_model(rehearsal):
                return first_difference(rehearsal, model, "by the demos, the task")
        if fault := rehearsal.fault:
            return Miss(fault.span.line, fault.message, rehearsal.actions)
        return None

    def is_like_model(self, rehearsal: Rehearsal) -> bool:
        """True too if the demos give no program, or one that cannot be done in this scene."""
        if not self.model or not (model := sound_rehearsal(self.model, rehearsal.start)):
            return True
        return _same_end(rehearsal.end, model.end) or _shows(rehearsal, self.model)


def first_difference(made: Rehearsal, wanted: Rehearsal, who: str) -> Miss:
    """A move that comes sooner or later than in `wanted` is the same move, if others differ."""
    scene, extra = made.start.scene, [m for m in made.moves if m not in wanted.moves]
    missing = [move for move in wanted.moves if move not in made.moves]
    if extra:
        own: Move | None = extra[0]
        other = next((m for m in wanted.moves if m.block == extra[0].block), None)
    elif missing:
        own, other = None, missing[0]
    else:
        pairs = zip_longest(made.moves, wanted.moves)
        own, other = next(((a, b) for a, b in pairs if a != b), (None, None))
    if own is None:
        fault = made.fault
        ending = f"stops ({fault.message})" if fault else "ends"
        todo = f", but {who} also {other.describe(scene)}" if other else ""
        reason = f"it {ending} after {len(made.moves)} moves{todo}"
        return Miss(fault and fault.span.line, reason, made.actions)
    index = made.moves.index(own)
    instead = other.describe(scene) if other else "leaves that block where it is"
    reason = f"move {index + 1} {own.describe(scene)}, but {who} {instead}"
    return Miss(made.lines[index], reason, made.firsts[index])


def _shows(rehearsal: Rehearsal, program: Program) -> bool:
    """Whether the moves would do as a demo of `program`, which may leave their order open."""
    start = rehearsal.start
    shown = Segmentation(start.scene, tuple(start.support.tolist()), tuple(rehearsal.moves))
    return not find_mismatch(program, Trace(shown))


def _ends_alike(program: Program, shown: Segmentation) -> bool:
    """Whether `program` gets to where the demo does, if by other moves."""
    made = sound_rehearsal(program, shown.twin())
    return bool(made and _same_end(made.end, shown.twin(len(shown.moves))))


def _same_end(one: Twin, other: Twin) -> bool:
    return bool((one.support == other.support).all())
