"""The demo2program benchmark's problems, and its three ways to score a program."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..dsl import syntax as s
from ..dsl.batch import Batch
from ..dsl.derivations import Tokens
from ..dsl.program import Program
from ..envs.karel.generator import SEEN, UNSEEN, karel_grammar
from ..envs.karel.leaps import format_leaps
from ..envs.karel.state import State
from ..envs.karel.trials import behaviours, draw_worlds, find_starts, record, states_of
from ..envs.karel.worlds import Worlds

WHILE_COPIES = 100
_WORLDS = 50_000


@dataclass(frozen=True)
class Problem:
    program: Program
    seen: list[list[State]]
    unseen: Worlds
    answers: np.ndarray  # of all the demos, the seen first: (demos, states, perceptions)
    actions: np.ndarray  # (demos, states), with -1 from the last state on

    @property
    def branches(self) -> bool:
        """Whether its demos differ in their actions."""
        return bool((self.actions != self.actions[0]).any())

    def has_execution_of(self, program: Program) -> bool:
        meant, found = behaviours(Batch.of([self.program, program]), self.unseen)
        return bool((meant == found).all())

    def has_program_of(self, program: Program) -> bool:
        return _flat(program.module.body) == _flat(self.program.module.body)

    def has_sequence_of(self, program: Program) -> bool:
        return format_leaps(program) == format_leaps(self.program)


def problems(programs: Tokens, rng: np.random.Generator) -> Iterator[Problem]:
    grammar, worlds = karel_grammar(), draw_worlds(_WORLDS, rng)
    batch = grammar.compile(programs)
    starts = find_starts(batch, worlds, SEEN + UNSEEN, _WORLDS, rng)
    for tokens, own, *recorded in zip(
        programs, starts, *record(batch, worlds, starts), strict=True
    ):
        seen = [states_of(worlds, *pair) for pair in zip(own[:SEEN], recorded[1], strict=False)]
        unseen = Worlds(worlds.worlds[own[SEEN:]], worlds.cells[own[SEEN:]])
        yield Problem(grammar.program(tokens), seen, unseen, *recorded)


def _flat(block: s.Block) -> list[str]:
    flat = list[str]()
    for statement in block:
        match statement:
            case s.Do(s.Call(function)):
                flat.append(function.text)
            case s.Repeat(s.Number(count), body):
                flat += _flat(body) * int(count)
            case s.While(condition, body):
                flat += ["if", *_test(condition), *_flat(body)] * WHILE_COPIES
            case s.If((s.Branch(condition, body), *others)) if condition:
                rest = (s.If(tuple(others)),) if others and others[0].condition else ()
                then, otherwise = _flat(body), _flat(rest or (others[0].body if others else ()))
                if others and then == otherwise:
                    flat += then
                    continue
                flat += ["if", *_test(condition), *then]
                flat += ["if", *_test(s.Not(condition)), *otherwise] if others else []
    return flat


def _test(condition: s.Expression) -> list[str]:
    match condition:
        case s.Not(operand):
            inner = _test(operand)
            return inner[1:] if inner[0] == "not" else ["not", *inner]
        case s.Name("no_markers_present"):
            return ["not", "markers_present"]
        case s.Name(text):
            return [text]
    raise ValueError(f"{condition} is not one of Karel's tests")
