"""The experiments that a diagnosis can make in Karel, and in a user's own domain."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ..dsl.machine import Machine
from ..dsl.program import Program
from ..dsl.tree import Form, Node
from ..dsl.vocabulary import Action, Perception, Vocabulary
from ..envs.custom.domain import World
from ..envs.custom.interpreter import Interpreter
from ..envs.custom.run import Case, cases_for
from ..envs.custom.snapshots import restored, snapshot
from ..envs.custom.world_files import contents
from ..envs.karel import rules
from ..envs.karel.run import KarelRun, run_karel
from ..envs.karel.state import load_state
from ..envs.karel.tasks import find_task
from ..envs.karel.worlds import Worlds
from ..errors import InputError
from ..files import StrPath
from ..synthesis.search.custom import DomainSearchTask
from ..synthesis.search.imitation import synthesize_in_domain
from ..synthesis.search.karel import KarelSearchTask
from ..synthesis.search.task import Task
from .causes import Cause


@dataclass(frozen=True)
class Outcome:
    lines: Sequence[int]  # of each action
    worlds: Sequence[Any]  # to compare with those of demos: the start, and after each action
    fault: Cause | None  # what stopped the run
    shortfall: str | None  # how it missed its task


class Trials(Protocol):
    sources: list[str]

    def run(self, program: Program, scene: int) -> Outcome: ...

    def with_sound_perception(
        self, program: Program, scene: int
    ) -> Iterator[tuple[Cause, Outcome]]:
        """Each perception that breaks what it declares, with the run in which it cannot."""
        ...

    def imitated(self, demos: Sequence[StrPath]) -> Program: ...

    def search_task(self) -> Task | None: ...


class OwnTrials:
    def __init__(
        self,
        program: Program,
        scenes: Iterable[Any] | int,
        task: str | None,
        size: int | None,
        seed: int,
    ) -> None:
        self._cases = cases_for(program, scenes, task=task, size=size, seed=seed)
        self._interpreter, self._task, self._size = Interpreter(program.vocabulary), task, size
        self._seed, self._keeps_worlds = seed, False
        self.sources = [case.source for case in self._cases]

    def run(self, program: Program, scene: int, interpreter: Interpreter | None = None) -> Outcome:
        case: Case = replace(self._cases[scene], world=copy.deepcopy(self._cases[scene].world))
        run = case.run(program, interpreter or self._interpreter, self._keeps_worlds)
        fault = None
        if failure := run.failure:
            word = program.vocabulary.words.get(failure.word or "")
            kind = "skill" if isinstance(word, Action) else "perception" if word else "program"
            fault = Cause(kind=kind, name=failure.word, line=failure.line, reason=failure.reason)
        missed = self._task and not run.solved
        shortfall = (
            f"the run leaves {self._task} undone, with a return of {run.episode_return or 0:.4g}"
        )
        worlds = [contents(self._interpreter.domain, world) for world in run.worlds]
        return Outcome(run.lines, worlds, fault, shortfall if missed else None)

    def with_sound_perception(
        self, program: Program, scene: int
    ) -> Iterator[tuple[Cause, Outcome]]:
        self.run(program, scene, audit := _Audit(program.vocabulary))
        for name, reason in audit.broken.items():
            asked = (node for node in program.nodes if _asks(program.vocabulary, node, name))
            proof = f"the run goes right if {name} is kept from that"
            line = next(asked).span.line
            cause = Cause(kind="perception", name=name, line=line, reason=reason, proof=proof)
            yield cause, self.run(program, scene, _Audit(program.vocabulary, guarded=name))

    def imitated(self, demos: Sequence[StrPath]) -> Program:
        self._keeps_worlds = True
        return synthesize_in_domain(self._interpreter.vocabulary, demos, seed=self._seed).program

    def search_task(self) -> Task | None:
        if not self._task:
            return None
        worlds = tuple(case.world for case in self._cases if case.world is not None)
        return DomainSearchTask(self._interpreter.vocabulary, self._task, self._size, worlds)


class _Audit(Interpreter):
    """Notes perceptions that change the world, or a `fixed` answer. The `guarded` one cannot."""

    def __init__(self, vocabulary: Vocabulary, guarded: str | None = None) -> None:
        super().__init__(vocabulary)
        self.guarded = guarded
        self.broken: dict[str, str] = {}
        self._first: dict[tuple[Any, ...], Any] = {}

    def ask(self, world: World, word: Perception, arguments: Sequence[Any]) -> Any:
        try:
            before = snapshot(world)
        except InputError:  # such as a world that holds a connection to a robot
            before = None
        guarded = word.name == self.guarded
        answer = super().ask(restored(before) if guarded and before else world, word, arguments)
        if before and snapshot(world) != before:
            self.broken.setdefault(word.name, f"{word.name} changes the world that it is asked of")
        first = self._first.setdefault((word.name, *arguments), answer) if word.fixed else answer
        if first != answer:
            self.broken.setdefault(word.name, f"{word.name} is declared fixed, and it changed")
        return first if guarded else answer


def _asks(vocabulary: Vocabulary, node: Node, name: str) -> bool:
    return node.form in (Form.ASK, Form.ASK_LIST) and node.argument == vocabulary.index[name]


class KarelTrials:
    """Karel's words are flawless, so only its programs can be at fault."""

    def __init__(
        self,
        program: Program,
        scenes: Iterable[Any] | int,
        task: str | None,
        size: int | None,
        seed: int,
    ) -> None:
        self._task, self._size, self._seed = find_task(task) if task else None, size, seed
        if not isinstance(scenes, int):
            self._starts = [
                load_state(x) if isinstance(x, str | os.PathLike) else x for x in scenes
            ]
        elif self._task:
            self._starts = self._task.starts(np.random.default_rng(seed), size, most=scenes)
        else:
            raise InputError("give a --scene to run the program on, or a Karel --task")
        self.sources = [start.source for start in self._starts]

    def run(self, program: Program, scene: int) -> Outcome:
        run, fault = run_karel(program, self._starts[scene], self._task), None
        if run.failure:
            reason = run.failure.split("\n")[0].rpartition(": ")[2]
            fault = Cause(kind="program", line=run.span.line, reason=reason)
        missed = self._task and not run.solved
        shortfall = f"the run leaves its task undone, with a return of {run.episode_return:.4g}"
        worlds = [(state.agent, state.grid.tobytes()) for state in run.states()]
        return Outcome(_lines(run), worlds, fault, shortfall if missed else None)

    def with_sound_perception(
        self, program: Program, scene: int
    ) -> Iterator[tuple[Cause, Outcome]]:
        return iter(())

    def imitated(self, demos: Sequence[StrPath]) -> Program:
        from ..synthesis.from_steps.karel import synthesize_karel  # torch takes seconds to import

        return synthesize_karel(demos, seed=self._seed).program

    def search_task(self) -> Task | None:
        return self._task and KarelSearchTask(self._task, self._size)


def _lines(run: KarelRun) -> list[int]:
    """The compiled driver keeps only actions, so the run is made again."""
    machine, now, lines = Machine(run.program), Worlds.of([run.start], run.task), []
    world, cells, index = now.worlds[0], now.cells[0], run.program.vocabulary.index
    while len(lines) < len(run.actions) and (request := machine.resume()):
        if isinstance(request.word, Perception):
            machine.answer(rules.perceive(world, cells, index[request.word.name]))
        elif request.word:
            rules.step(world, cells, index[request.word.name], False)
            lines.append(request.span.line)
    return lines
