"""Sampled tabletop programs that no training or tuning has seen, and how to judge an answer."""

import itertools
import math
import statistics
from collections.abc import Sequence
from random import Random

from ..errors import ArmletError
from ..synthesis.from_demos.loading import Given
from ..synthesis.from_demos.synthesizer import Synthesis, synthesize
from ..synthesis.lessons.lessons import TEST_BLOCKS, Lesson, lessons
from ..synthesis.neural.methods import Method
from ..synthesis.neural.tabletop.statements import is_held_out
from . import Figure

SCENES = 20


def unseen_lessons(seed: int, count: int, distinct: int = 0) -> list[Lesson]:
    """Their programs are of forms that the network's training leaves out.

    The first `count` come as they are drawn, so a short program may come again, with other demos.
    New programs follow until there are so many `distinct` ones.
    """
    found, texts = list[Lesson](), set[str]()

    def keep(text: str) -> bool:
        return (len(found) < count or text not in texts) and is_held_out(text)

    drawn = lessons(f"test/{seed}", keep=keep)
    while len(found) < count or len(texts) < distinct:
        found.append(next(drawn))
        texts.add(str(found[-1].program))
    return found


def attempt(demos: Sequence[Given], method: Method = "both") -> Synthesis | None:
    try:
        return synthesize(demos, method=method)
    except ArmletError:
        return None


def share_done(lesson: Lesson, found: Synthesis | None) -> float:
    """The share of new scenes, of 6 to 8 blocks, in which the two programs do the same."""
    if found is None:
        return 0.0
    streams = (lesson.more_demos(Random(number), TEST_BLOCKS) for number in itertools.count())
    demos = [*itertools.islice(itertools.chain.from_iterable(streams), SCENES)]
    return statistics.mean(lesson.is_done_by(found.program, demo) for demo in demos)


def mean_of(name: str, values: Sequence[float], what: str) -> Figure:
    error = statistics.pstdev(values) / math.sqrt(len(values))
    return Figure(name, statistics.mean(values), f"{what}; {len(values)} tasks, s.e. {error:.3f}")
