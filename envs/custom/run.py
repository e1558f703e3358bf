"""Run a program in a user's domain, in plain Python, and say what happened."""

import copy
import os
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ...dsl.machine import Machine, ProgramFault, Request
from ...dsl.program import Program
from ...dsl.source import ProgramError, Span
from ...dsl.vocabulary import Action, Perception
from ...errors import InputError
from ...workers import Workers, spread
from .domain import Domain, World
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
    domain = Interpreter(program.vocabulary).domain
    if task:
        domain.task_named(task)
    if isinstance(starts, int):
        cases = [(f"start-{number}", _Drawn(seed, number)) for number in range(starts)]
    else:
        given = [starts] if isinstance(starts, str | os.PathLike) else starts
        cases = [_case(program, domain, *start) for start in enumerate(given)]
    batches = [cases[at : at + BATCH_SIZE] for at in range(0, len(cases), BATCH_SIZE)]
    work = partial(_run_all, program, task, size, keep)
    return [run for runs in spread(workers, work, batches) for run in runs]


class _Drawn(NamedTuple):
    """A start to draw at its turn, since an environment is in one episode at a time."""

    seed: int
    number: int


def _case(program: Program, domain: Domain, number: int, start: Any) -> tuple[str, World]:
    is_file = isinstance(start, str | os.PathLike)
    source = str(start) if is_file else f"start-{number}"
    world = read_world(domain, start) if is_file else start
    try:
        program.bytecode(domain.names_in(world))
    except ProgramError as error:
        raise InputError(f"{source}: {error}") from error
    return source, world


def _run_all(
    program: Program, task: str | None, size: int | None, keep: bool, cases: list[tuple[str, World]]
) -> list[DomainRun]:
    interpreter, runs = Interpreter(program.vocabulary), []
    domain = interpreter.domain
    rules = domain.task_named(task) if task else None
    for source, world in cases:
        if isinstance(world, _Drawn):
            world = domain.draw(np.random.default_rng(world), rules, size)
        best = rules.best_from(world) if rules else 0.0
        play = Play(program, interpreter, world, keep)
        play.finish()
        done, worlds, failure = tuple(play.actions), tuple(play.worlds), play.failure
        earned, solved = rules.judged(play.world, len(done), best) if rules else (None, False)
        solved = solved and not failure
        runs.append(DomainRun(source, play.world, done, failure, earned, solved, worlds))
    return runs


class Play:
    """One run, which can wait while an environment makes each move."""

    def __init__(
        self, program: Program, interpreter: Interpreter, world: World, keep: bool = False
    ) -> None:
        self.program, self.interpreter, self.world = program, interpreter, world
        self.actions: list[str] = []
        self.worlds = [copy.deepcopy(world)] if keep else []
        self.failure: DomainFailure | None = None
        self.watch: Callable[[Request, Any], None] | None = None  # is told each answer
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
                    if self.watch:
                        self.watch(request, answer)
                    self._machine.answer(answer)
                elif isinstance(request.word, Action):
                    yield from self._act(request.word, request.arguments)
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
