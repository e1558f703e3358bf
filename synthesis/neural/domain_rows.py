"""What the network reads of a demo in a user's own domain, and the programs that it proposes.

A row has the action that leads to the next world, and the answers to the questions that take no
argument, or that take the object which the action is done to.
"""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...dsl.program import Program
from ...dsl.types import Type
from ...dsl.vocabulary import Action, Vocabulary
from ...envs.custom.domain import World
from ...envs.custom.interpreter import Interpreter, Missed, Refused
from ...envs.custom.world_files import contents, read_worlds
from ...files import StrPath
from ..search.custom import domain_grammar
from .proposer import Proposer

MOST_STEPS = 40  # of a demo, that the network reads
MOST_CALLS = 200  # ways to call one action, that are tried for each step
READ_DEMOS = 12
PROPOSALS = 64

Call = tuple[Action, Sequence[Any]]


class DomainReader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.interpreter = vocabulary, Interpreter(vocabulary)
        self._columns = [
            (word, value)
            for word in vocabulary.perceptions
            if [type_.name for type_ in word.parameters] in ([], ["object"])
            for value in (self._symbols(word.result) if word.result.is_symbol else [None])
            if word.result.name != "object"
        ]
        self.changes = len(vocabulary.actions)
        self.features = self.changes + len(self._columns) + 1  # the last marks the end

    def row(self, world: World, call: Call | None) -> list[float]:
        row = [float(call is not None and call[0] is word) for word in self.vocabulary.actions]
        given = zip(call[0].parameters, call[1], strict=True) if call else ()
        objects = [cell for type_, cell in given if type_.name == "object"][:1]
        for word, symbol in self._columns:
            row.append(0.0)
            if objects or not word.parameters:
                with suppress(Refused):
                    answer = self.interpreter.ask(world, word, objects[: len(word.parameters)])
                    row[-1] = _feature(answer, symbol)
        return [*row, float(call is None)]

    def read(self, worlds: Sequence[World]) -> np.ndarray:
        """The rows of a demo. A step that changes nothing, or that no action explains, has none."""
        worlds = worlds[: MOST_STEPS + 1]
        calls = [(one, self._call(one, other)) for one, other in itertools.pairwise(worlds)]
        return np.array(
            [*(self.row(*pair) for pair in calls if pair[1]), self.row(worlds[-1], None)]
        )

    def differ(self, one: World, other: World) -> bool:
        return contents(self.interpreter.domain, one) != contents(self.interpreter.domain, other)

    def _call(self, before: World, after: World) -> Call | None:
        for call in self._calls(before) if self.differ(before, after) else ():
            with suppress(Refused, Missed):
                if not self.differ(self.interpreter.act(copy.deepcopy(before), *call), after):
                    return call
        return None

    def _calls(self, world: World) -> Iterator[Call]:
        objects = range(len(self.interpreter.domain.objects_in(world)))
        for action in self.vocabulary.actions:
            values = [
                objects if type_.name == "object" else self._symbols(type_) or (0, 1)
                for type_ in action.parameters
            ]
            for arguments in itertools.islice(itertools.product(*values), MOST_CALLS):
                yield action, arguments

    def _symbols(self, type_: Type) -> list[int]:
        return [word.cell for word in self.vocabulary.constants if word.type == type_]


def propose_in_domain(
    vocabulary: Vocabulary, demos: Sequence[StrPath], weights: StrPath | None
) -> list[Program]:
    """The likeliest first, and none checked. `weights` are from `armlet train demo2program`."""
    grammar, reader = domain_grammar(vocabulary), DomainReader(vocabulary)
    proposer = Proposer.load(grammar, weights, reader.features)
    rows = [reader.read(read_worlds(reader.interpreter.domain, x)) for x in demos[:READ_DEMOS]]
    return [*map(grammar.program, proposer.propose(rows, PROPOSALS).programs)]


def _feature(answer: Any, symbol: int | None) -> float:
    """From 0 to 1."""
    if symbol is not None:
        return float(answer == symbol)
    if isinstance(answer, bool):
        return float(answer)
    number = len(answer) if isinstance(answer, list) else answer
    return 0.5 + math.atan(number) / math.pi
