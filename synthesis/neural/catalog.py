"""The examples that go with a domain's name."""

from numpy.random import Generator

from .karel_lessons import karel_lessons
from .tabletop.lessons import tabletop_lessons
from .training import Lessons


def lessons_for(domain: str, rng: Generator, steps: int | None = None) -> Lessons:
    """Enough for so many `steps` of training, or for as many as the domain usually needs."""
    if domain == "tabletop":
        return tabletop_lessons(rng, steps)
    return karel_lessons(rng)
