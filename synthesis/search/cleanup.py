"""The last pass of a search: take out whatever makes no difference to any return."""

import difflib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...dsl import syntax as s
from ...dsl.formatter import format_module
from ...dsl.parser import parse
from ...dsl.program import Program
from ...dsl.sites import bodies, negation, sites
from ...dsl.source import ProgramError, Source
from .task import ROUNDING, Arena, Task, batch_of, play_all


def without_dead_code(
    program: Program, task: Task, arena: Arena, out_of_time: Callable[[], bool] = lambda: False
) -> Program:
    original = program
    returns = play_all(arena, batch_of(task, [program]))
    starts, floors = np.arange(returns.shape[1]), returns.cumsum(axis=1) - ROUNDING

    def does_the_same(other: Program) -> bool:
        played = arena.play(batch_of(task, [other]), starts, floors)
        return np.allclose(played, returns, rtol=0, atol=ROUNDING)

    while True:
        candidates = (other for other in _shorter_programs(program) if not out_of_time())
        if (shorter := next(filter(does_the_same, candidates), None)) is None:
            return reprinted(program.module, original)
        program = shorter


def reprinted(edited: s.Module, original: Program) -> Program:
    """Edits upset the line numbers that tell where paragraphs break, so the text decides."""
    old = re.findall(r"\n?.+\n", format_module(original.module))  # each with a blank line above it
    new = re.findall(r".+\n", format_module(edited))
    matcher = difflib.SequenceMatcher(None, [x.strip() for x in old], [x.strip() for x in new])
    for _, first, stop, new_first, new_stop in matcher.get_opcodes():
        for line, index in zip(old[first:stop], range(new_first, new_stop), strict=False):
            new[index] = "\n" * line.startswith("\n") + new[index]
    source = Source("".join(new).lstrip("\n"))
    return original.edited(parse(source), source)


def shortenings(part: Any) -> Iterator[Any]:
    """Each way to take a little out of a block or an expression."""
    match part:
        case tuple():
            for index, statement in enumerate(part):
                for less in ((), *bodies(statement), *_fewer_branches(statement)):
                    if block := (*part[:index], *less, *part[index + 1 :]):
                        yield block
            # Two statements may undo each other.
            yield from ((*part[:at], *part[at + 2 :]) for at in range(len(part) - 1) if part[2:])
        case s.Binary(left, "and" | "or", right):
            yield from (left, right)
        case s.Selection(source, _, condition, key):
            yield source
            if condition and key:
                yield replace(part, condition=None)
                yield replace(part, key=None, descending=False)


def _fewer_branches(statement: s.Statement) -> Iterator[s.Block]:
    match statement:
        case s.If((first, *others)) if others and first.condition:
            yield (replace(statement, branches=statement.branches[:-1]),)
            if others[0].condition:
                yield (replace(statement, branches=tuple(others)),)
            else:
                yield (s.If((replace(others[0], condition=negation(first.condition)),)),)


def _shorter_programs(program: Program) -> Iterator[Program]:
    for site in sites(program.module):
        for part in shortenings(site.part):
            with suppress(ProgramError):  # such as a loop's body without its loop
                yield program.edited(site.put(part))
