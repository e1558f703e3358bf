"""Run a program in a user's domain, in plain Python, and say what happened."""

import copy
import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from ...dsl.machine import Machine, ProgramFault
from ...dsl.program import Program
from ...dsl.source import ProgramError, Span
from ...dsl.vocabulary import Action, Perception
from ...errors import InputError
from ...workers import Workers, spread
from .domain import World
from .interpreter import Interpreter, Missed, Refused, WordFault
from .world_files import read_world

BATCH_SIZE = 10  # runs in one job of a worker


@dataclass(frozen=True)
class DomainFailure:
    line: int
    word: str | None  # the user's word that is at fault; None if the program is
    reason: str
    message: str  # the above, with the line of the program quoted
    raised: bool = False  # the word has a bug, and did not merely miss what it ensures


@dataclass(frozen=True, eq=False)
class DomainRun:
    source: str
    final: World
    actions: tuple[str, ...]  # those that were done, such as "load(crate)"
    lines: tuple[int, ...] = field(repr=False)  # of the program, for each of those
    failure: DomainFailure | None
    episode_return: float | None  # None without a task
    solved: bool
    worlds: tuple[World, ...] = field(repr=False)  # if kept: the start, and after each action

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.failure else "done"

    def to_json(self) -> dict[str, Any]:
        failure = self.failure
        return {
            "scene": self.source,
            "status": self.status,
            "failure": failure
            and {"line": failure.line, "module": failure.word, "reason": failure.reason},
            "return": self.episode_return,
            "solved": self.solved,
            "n_actions": len(self.actions),
        }


def run_domain(
    program: Program,
    starts: int | Iterable[Any],
    *,
    task: str | None = None,
    size: int | None = None,
    seed: int = 0,
    keep: bool = False,
    workers: Workers = 1,
) -> list[DomainRun]:
    """A run from each start: a world, which it may change, or a scene file. A count draws so many.

    `task` scores the runs, and `keep` keeps a copy of every world on the way.
    """
    cases = cases_for(program, starts, task=task, size=size, seed=seed)
    batches = [cases[at : at + BATCH_SIZE] for at in range(0, len(cases), BATCH_SIZE)]
    work = partial(_run_all, program, keep)
    return [run for runs in spread(workers, work, batches) for run in runs]


@dataclass(frozen=True)
class Case:
    """A start. Without a `world`, it is drawn at its turn: an environment is in one at a time."""

    source: str
    task: str | None
    world: World | None = None
    size: int | None = None
    seed: tuple[int, ...] = ()

    def run(self, program: Program, interpreter: Interpreter, keep: bool = False) -> DomainRun:
        domain, world = interpreter.domain, self.world
        rules = domain.task_named(self.task) if self.task else None
        if world is None:
            world = domain.draw(np.random.default_rng(self.seed), rules, self.size)
        best = rules.best_from(world) if rules else 0.0
        play = Play(program, interpreter, world, keep)
        play.finish()
        earned, solved = (
            rules.judged(play.world, len(play.actions), best) if rules else (None, False)
        )
        return DomainRun(
            source=self.source,
            final=play.world,
            actions=tuple(play.actions),
            lines=tuple(play.lines),
            failure=play.failure,
            episode_return=earned,
            solved=solved and not play.failure,
            worlds=tuple(play.worlds),
        )


def cases_for(
    program: Program, starts: int | Iterable[Any], *, task: str | None, size: int | None, seed: int
) -> list[Case]:
    """Read and check all that `run_domain` needs."""
    domain, cases = Interpreter(program.vocabulary).domain, []
    if task:
        domain.task_named(task)
    if isinstance(starts, int):
        return [Case(f"start-{n}", task, None, size, (seed, n)) for n in range(starts)]
    if size is not None:
        raise InputError("--size is for the starts that a domain draws when there is no --scene")
    for number, start in enumerate([starts] if isinstance(starts, str | os.PathLike) else starts):
        is_file = isinstance(start, str | os.PathLike)
        source = str(start) if is_file else f"start-{number}"
        world = read_world(domain, start) if is_file else start
        try:
            program.bytecode(domain.names_in(world))
        except ProgramError as error:
            raise InputError(f"{source}: {error}") from error
        cases.append(Case(source, task, world))
    return cases


def _run_all(program: Program, keep: bool, cases: list[Case]) -> list[DomainRun]:
    interpreter = Interpreter(program.vocabulary)
    return [case.run(program, interpreter, keep) for case in cases]


class Play:
    """One run, which can wait while an environment makes each move."""

    def __init__(
        self, program: Program, interpreter: Interpreter, world: World, keep: bool = False
    ) -> None:
        self.program, self.interpreter, self.world = program, interpreter, world
        self.actions: list[str] = []
        self.lines: list[int] = []
        self.worlds = [copy.deepcopy(world)] if keep else []
        self.failure: DomainFailure | None = None
        self._machine = Machine(program, interpreter.domain.names_in(world))

    def finish(self) -> None:
        """Run to the end, in the domain's own environment if it has one."""
        self.interpreter.domain.carry_out(self.world, self.moves())

    def moves(self) -> Generator[Any, None, None]:
        domain, request = self.interpreter.domain, None
        try:
            ended = domain.has_ended(self.world)
            while not ended and (request := self._machine.resume()):
                if isinstance(request.word, Perception):
                    answer = self.interpreter.ask(self.world, request.word, request.arguments)
                    self._machine.answer(answer)
                elif isinstance(request.word, Action):
                    yield from self._act(request.word, request.arguments)
                    self.lines.append(request.span.line)
                    ended = domain.has_ended(self.world)
        except ProgramFault as fault:
            self._fail(fault.span, None, fault.message)
        except Refused as refusal:
            assert request and request.word
            call = self.interpreter.spelled(self.world, request.word, request.arguments)
            self._fail(request.span, None, f"{call} cannot run here: {refusal}")
        except WordFault as fault:
            assert request
            self._fail(request.span, fault.word, str(fault), not isinstance(fault, Missed))

    def _act(self, action: Action, arguments: tuple[Any, ...]) -> Generator[Any, None, None]:
        if len(self.actions) >= (limit := self.interpreter.domain.steps):
            raise Refused(f"the program has not ended within the limit of {limit:,} actions")
        call = self.interpreter.spelled(self.world, action, arguments)
        self.world = yield from self.interpreter.moves(self.world, action, arguments)
        self.actions.append(call)
        if self.worlds:
            self.worlds.append(copy.deepcopy(self.world))

    def _fail(self, span: Span, word: str | None, reason: str, raised: bool = False) -> None:
        message = self.program.source.point_at(span, reason)
        self.failure = DomainFailure(span.line, word, reason, message, raised)
