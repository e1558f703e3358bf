"""The examples that go with a domain's name."""

from numpy.random import Generator

from .karel_lessons import karel_lessons
from .training import Lessons


def lessons_for(domain: str, rng: Generator) -> Lessons:
    return karel_lessons(rng)
