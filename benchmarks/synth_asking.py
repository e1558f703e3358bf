"""Start from one demo, and add those that synthesis asks for until it has no more questions."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from ..envs.tabletop.twin import Twin
from ..synthesis.from_demos.moves import Segmentation
from ..synthesis.from_demos.synthesizer import Synthesis
from ..synthesis.lessons.lessons import DEMO_BLOCKS, Lesson
from ..workers import spread
from . import Figure, Settings
from ._lessons import SCENES, attempt, mean_of, share_done, unseen_lessons

MOST_DEMOS = 8
OFFERS = 6  # scenes that a person looks at, before showing the task in one of their own


class _Dialogue(NamedTuple):
    right: bool
    demos: int
    declined: int
    right_unasked: bool  # with as many demos, in random scenes


def run(settings: Settings) -> Iterator[Figure]:
    tasks = unseen_lessons(settings.seed, 3 if settings.quick else 60)
    right, demos, declined, unasked = zip(*spread(settings.workers, _dialogue, tasks), strict=True)
    yield mean_of("right", right, f"share of programs that are right in all of {SCENES} scenes")
    yield mean_of("demos", demos, f"the first included; at most {max(demos)}")
    yield mean_of("declined", declined, "scenes asked for, in which the task makes no sense")
    yield mean_of("right/unasked", unasked, "with as many demos, in random scenes")


def _dialogue(task: Lesson) -> _Dialogue:
    demos, declined, own_given = [task.demos[0]], 0, 0
    own = [
        demo
        for demo, _ in zip(task.more_demos(Random(0), DEMO_BLOCKS), range(MOST_DEMOS), strict=False)
    ]
    own += task.demos[1:] * 2
    while True:
        found = attempt(demos, "search")
        demo, offers = _answer(task, found) if found else (None, 0)
        declined += offers - bool(demo)
        if not demo and (not found or (offers == OFFERS and not own_given)):
            demo, own_given = own[own_given], own_given + 1
        if not demo or len(demos) == MOST_DEMOS:
            break
        demos.append(demo)
    unasked = attempt([task.demos[0], *own[: len(demos) - 1]], "search")
    return _Dialogue(
        share_done(task, found) == 1, len(demos), declined, share_done(task, unasked) == 1
    )


def _answer(task: Lesson, found: Synthesis) -> tuple[Segmentation | None, int]:
    """The demo in the first scene asked for that suits the task, and how many were looked at."""
    for seed in range(OFFERS):
        if not (question := found.question(seed)):
            return None, seed
        supports = tuple(Twin(question.scene).support.tolist())
        if demo := task.demo_in(Segmentation(question.scene, supports, ())):
            return demo, seed + 1
    return None, OFFERS
