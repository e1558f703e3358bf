"""The forms in which a search holds its candidates. A population is an array of them."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from ...dsl.batch import Batch
from ...dsl.grammar import Grammar
from ...dsl.program import Program
from .mutation import mutate

Population = np.ndarray


class Space(Protocol):
    def first(self, count: int, rng: Generator) -> Population:
        """Candidates to start from."""
        ...

    def neighbours(self, population: Population, rng: Generator) -> Population: ...

    def sizes(self, population: Population) -> np.ndarray:
        """Of two candidates with the same return, the smaller is the better."""
        ...

    def compile(self, population: Population) -> Batch: ...

    def program(self, candidate: Any) -> Program: ...


@dataclass(frozen=True)
class TokenSpace:
    """A grammar's programs, as rows of tokens."""

    grammar: Grammar

    def first(self, count: int, rng: Generator) -> Population:
        return self.grammar.sample(count, rng, room=16)

    def neighbours(self, population: Population, rng: Generator) -> Population:
        return mutate(self.grammar.tables, population, rng)

    def sizes(self, population: Population) -> np.ndarray:
        return self.grammar.sizes(population)

    def compile(self, population: Population) -> Batch:
        return self.grammar.compile(population)

    def program(self, candidate: Any) -> Program:
        return self.grammar.program(candidate)
