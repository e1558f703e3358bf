"""Following demos of a user's domain, as a task for a search."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ...dsl.batch import Batch
from ...dsl.grammar import Grammar
from ...dsl.program import Program
from ...dsl.vocabulary import Action
from ...envs.custom.automaton import Automaton
from ...envs.custom.domain import World
from ...envs.custom.interpreter import Interpreter, Refused
from ...envs.custom.world_files import contents, read_worlds
from ...errors import InputError
from ...files import StrPath
from .custom import domain_grammar
from .task import NEGLIGIBLE, Indices, Returns, batch_of, play_all

PROGRESS = 0.8  # of a demo's return is for how far a program follows it; the rest, for its end
FAILURE_COST = 0.05  # small, since a step further matters more than a clean stop
IDLE_ACTIONS = 10  # that change nothing, for each step of the longest demo


@dataclass(frozen=True)
class Unexplained:
    demo: str

    def __str__(self) -> str:
        return f"{self.demo}: the program does something else there"


class DemoAutomaton(Automaton):
    """Its states are the demos' worlds. An action that leaves its demo fails the run."""

    def __init__(self, interpreter: Interpreter, paths: Sequence[StrPath]) -> None:
        domain, self.paths = interpreter.domain, [str(path) for path in paths]
        demos = [_changes(interpreter, read_worlds(domain, path)) for path in paths]
        self.steps = [len(demo) - 1 for demo in demos]
        if not any(self.steps):
            raise InputError(f"{', '.join(self.paths)}: nothing changes, so nothing is shown")
        super().__init__(interpreter, IDLE_ACTIONS * (max(self.steps) + 1), FAILURE_COST)
        self.starts = np.cumsum([0, *map(len, demos[:-1])])
        self._worlds = [world for demo in demos for world in demo]
        self._lasts = set((self.starts + self.steps).tolist())
        for demo, steps in zip(demos, self.steps, strict=True):
            for step, world in enumerate(demo):
                ended = step == steps and domain.has_ended(world)
                self.add_state(world, PROGRESS * step / steps if step < steps else 1.0, ended)

    def world(self, state: int) -> World:
        return self._worlds[state]

    def after(self, state: int, action: Action, arguments: Sequence[Any]) -> int:
        domain = self.interpreter.domain
        made = self.interpreter.act(copy.deepcopy(self._worlds[state]), action, arguments)
        for other in (state, *([] if state in self._lasts else [state + 1])):
            if contents(domain, made) == contents(domain, self._worlds[other]):
                return other
        raise Refused


@dataclass(frozen=True)
class Following:
    """Both a `Task` and its `Arena`, whose starts are those of the `chosen` demos."""

    demos: DemoAutomaton
    chosen: tuple[int, ...]
    name: str = "the demos"

    @property
    def grammar(self) -> Grammar:
        return domain_grammar(self.demos.interpreter.vocabulary)

    @property
    def best(self) -> Returns:
        return np.ones(len(self.chosen))

    def arena(self, rng: Generator) -> "Following":
        return self

    def check(self, program: Program) -> None:
        """`unexplained` says what is wrong."""

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        return self.demos.play(batch, self.demos.starts[list(self.chosen)][starts], floors)

    def fitted(self, program: Program) -> tuple[int, ...]:
        returns = play_all(self, batch_of(self, [program]))[0]
        return tuple(
            demo for demo, x in zip(self.chosen, returns, strict=True) if x > 1 - NEGLIGIBLE
        )

    def unexplained(self, program: Program) -> tuple[Unexplained, ...]:
        fitted = self.fitted(program)
        return tuple(
            Unexplained(self.demos.paths[demo]) for demo in self.chosen if demo not in fitted
        )


def _changes(interpreter: Interpreter, worlds: list[World]) -> list[World]:
    """Without the worlds that repeat the one before."""
    seen = [contents(interpreter.domain, world) for world in worlds]
    return [world for at, world in enumerate(worlds) if at == 0 or seen[at] != seen[at - 1]]
