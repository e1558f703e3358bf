"""How often each skill succeeds by itself, from starts that training never saw."""

from collections.abc import Iterator

from ..skills import scripted
from ..skills.encoding import SKILLS
from ..skills.learned import skill_from
from ..skills.practice import unseen_starts
from . import Figure, Settings
from ._skills import weights_for


def run(settings: Settings) -> Iterator[Figure]:
    weights, count = weights_for(settings), 5 if settings.quick else 1000
    for skill in SKILLS:
        controllers = {"learned": skill_from(weights, skill), "scripted": getattr(scripted, skill)}
        for name, controller in controllers.items():
            done = int(unseen_starts(skill, controller, count, settings.seed).sum())
            yield Figure(f"{skill}/{name}", done / count, f"{done} of {count} starts, no retries")
