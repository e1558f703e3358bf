"""The examples that go with a domain's name."""

from numpy.random import Generator

from ...envs.domains import DOMAINS, Use
from ..search.grammars import usual_grammar
from .domain_lessons import domain_lessons
from .karel_lessons import karel_lessons
from .tabletop.lessons import tabletop_lessons
from .training import Lessons


def lessons_for(domain: str, rng: Generator, steps: int | None = None, use: Use = ()) -> Lessons:
    """Enough for so many `steps` of training, or for as many as the domain usually needs."""
    if domain not in DOMAINS:
        return domain_lessons(usual_grammar(domain, use), rng, steps)
    return tabletop_lessons(rng, steps) if domain == "tabletop" else karel_lessons(rng, steps)
