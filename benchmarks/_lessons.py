"""Sampled tabletop programs that no training or tuning has seen, and how to judge an answer."""

import itertools
import math
import statistics
from random import Random

from ..dsl.program import Program
from ..synthesis.lessons.lessons import TEST_BLOCKS, Lesson, lessons
from ..synthesis.neural.tabletop.statements import is_held_out

SCENES = 20


def unseen_lessons(seed: int, count: int) -> list[Lesson]:
    """Each has a program of its own, of a form that the network's training leaves out."""
    found: dict[str, Lesson] = {}
    tried = lessons(f"test/{seed}", keep=lambda text: text not in found and is_held_out(text))
    while len(found) < count:
        lesson = next(tried)
        found[str(lesson.program)] = lesson
    return [*found.values()]


def share_done(lesson: Lesson, program: Program | None) -> float:
    """Of new scenes with 6 to 8 blocks, in how many `program` does what the lesson's does."""
    if program is None:
        return 0.0
    streams = (lesson.more_demos(Random(number), TEST_BLOCKS) for number in range(SCENES))
    demos = [*itertools.islice(itertools.chain.from_iterable(streams), SCENES)] or lesson.demos
    return statistics.mean(lesson.is_done_by(program, demo) for demo in demos)


def spread_of(values: list[float]) -> str:
    error = statistics.pstdev(values) / math.sqrt(len(values))
    return f"of {len(values)} tasks; standard error {error:.3f}"
