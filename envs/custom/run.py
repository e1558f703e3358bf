"""Run a program in a user's domain, in plain Python, and say what happened."""

import copy
import os
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ...dsl.machine import Machine, ProgramFault, Request
from ...dsl.program import Program
from ...dsl.source import ProgramError, Span
from ...dsl.vocabulary import Action, Perception
from ...errors import InputError
from .domain import ROUNDING, Domain, World
from .interpreter import Interpreter, Refused, WordFault
from .world_files import read_world


@dataclass(frozen=True)
class DomainFailure:
    line: int
    word: str | None  # the user's word that is at fault; None if the program is
    reason: str
    message: str  # the above, with the line of the program quoted


@dataclass(frozen=True, eq=False)
class DomainRun:
    domain: Domain = field(repr=False)
    source: str
    final: World
    actions: tuple[str, ...]  # those that were done, such as "load(crate)"
    failure: DomainFailure | None
    score: float | None  # None without a task
    best: float | None
    worlds: tuple[World, ...] = field(repr=False)  # if kept: the start, and after each action

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.failure else "done"

    @property
    def solved(self) -> bool:
        if self.failure or self.score is None or self.best is None:
            return False
        return self.score > self.best - ROUNDING

    def to_json(self) -> dict[str, Any]:
        failure = self.failure
        return {
            "scene": self.source,
            "status": self.status,
            "failure": failure
            and {"line": failure.line, "module": failure.word, "reason": failure.reason},
            "return": self.score,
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
) -> list[DomainRun]:
    """A run from each start: a world, which it changes, or a scene file. A count draws so many.

    `task` scores the runs, and `keep` keeps a copy of every world on the way.
    """
    interpreter = Interpreter(program.vocabulary)
    domain = interpreter.domain
    rules = domain.task_named(task) if task else None
    if isinstance(starts, int):  # each at its turn, since an environment is in one at a time
        rng = np.random.default_rng(seed)
        drawn = (domain.draw(rng, rules, size) for _ in range(starts))
        plays = (_play_from(program, interpreter, *start, keep) for start in enumerate(drawn))
    else:
        given = [starts] if isinstance(starts, str | os.PathLike) else starts
        plays = [_play_from(program, interpreter, *start, keep) for start in enumerate(given)]
    runs = []
    for source, play in plays:
        best = rules.best_from(play.world) if rules else None
        play.finish()
        score = rules.score(play.world) if rules else None
        if rules and score is not None and best is not None:
            rules.confirm(score, best)
        done, worlds = tuple(play.actions), tuple(play.worlds)
        runs.append(DomainRun(domain, source, play.world, done, play.failure, score, best, worlds))
    return runs


def _play_from(
    program: Program, interpreter: Interpreter, number: int, start: Any, keep: bool
) -> tuple[str, "Play"]:
    is_file = isinstance(start, str | os.PathLike)
    source = str(start) if is_file else f"start-{number}"
    world = read_world(interpreter.domain, start) if is_file else start
    try:
        return source, Play(program, interpreter, world, keep)
    except ProgramError as error:
        raise InputError(f"{source}: {error}") from error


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
            self._fail(request.span, fault.word, str(fault))

    def _act(self, action: Action, arguments: tuple[Any, ...]) -> Generator[Any, None, None]:
        if len(self.actions) >= (limit := self.interpreter.domain.steps):
            raise Refused(f"the program has not ended within the limit of {limit:,} actions")
        call = self.interpreter.spelled(self.world, action, arguments)
        self.world = yield from self.interpreter.moves(self.world, action, arguments)
        self.actions.append(call)
        if self.worlds:
            self.worlds.append(copy.deepcopy(self.world))

    def _fail(self, span: Span, word: str | None, reason: str) -> None:
        message = self.program.source.point_at(span, reason)
        self.failure = DomainFailure(span.line, word, reason, message)
