"""A lesson: a random program, and demos of it that show what each of its parts is for."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from ...dsl.program import Program
from ...dsl.source import ProgramError
from ...envs.domains import parse_program
from ...envs.tabletop.demonstrator import BIN_SLOTS
from ..from_demos.explanation import find_mismatch
from ..from_demos.moves import Segmentation
from ..from_demos.plays import Made, play, result, shown
from ..from_demos.simpler import simpler_programs
from ..from_demos.traces import Trace, under
from .programs import random_task
from .settings import Setting

DEMO_BLOCKS = (3, 4, 5)
TEST_BLOCKS = (6, 7, 8)
POOL = 18  # scenes that a teacher chooses the demos from
TRIES = 10  # for each of them; a task that fewer scenes suit is dropped
WITNESSES = 2  # demos that show the need for each part of the program


@dataclass(frozen=True)
class Lesson:
    program: Program
    setting: Setting
    demos: tuple[Segmentation, ...] = ()

    def demo_in(self, start: Segmentation) -> Segmentation | None:
        """The task done in a scene, or None if it makes no sense there."""
        twin = start.twin()
        (made,) = play(self.program, [twin.state])
        if not made or not _is_plain(start, made):
            return None
        count = len(start.supports)
        for order in ([*range(count)][::-1], [*range(1, count, 2), *range(0, count, 2)]):
            other = start.renumbered(order)
            (again,) = play(self.program, [other.twin().state])
            if not again or self._gist(other, again) != self._gist(start, made):
                return None  # which of two red blocks is "the red block"?
        return shown(start, made)

    def more_demos(self, rng: Random, blocks: Sequence[int]) -> Iterator[Segmentation]:
        """Demos in random scenes, until it is plain that few scenes suit the task."""
        patience = 2 * TRIES
        for count in itertools.cycle(blocks):
            while not (demo := self.demo_in(self.setting.scene(rng, count))):
                if (patience := patience - 1) <= 0:
                    return
            patience += TRIES
            yield demo

    def is_done_by(self, program: Program, demo: Segmentation) -> bool:
        """Whether, in the scene of `demo`, `program` makes moves that the task's own allows."""
        own, made = (play(one, [demo.twin().state])[0] for one in (self.program, program))
        if made is None or own is None:
            return False
        same = (len(made), result(made)) == (len(own), result(own))
        return same or not find_mismatch(self.program, Trace(shown(demo, made)))

    def _gist(self, start: Segmentation, made: Made) -> set[tuple[str, str]]:
        """The blocks that move and where they end, short of what the task leaves open."""
        supports, objects = shown(start, made).twin(len(made)).support.tolist(), start.scene.objects
        any_pad = "pads where clear" in str(self.program)
        bases = {objects[block].name: objects[under(supports, block)[-1]] for block, *_ in made}
        return {
            (name, b.kind if any_pad and b.kind == "pad" else b.name) for name, b in bases.items()
        }


def lessons(seed: object, demos: int = 6, keep: Callable[[str], bool] = bool) -> Iterator[Lesson]:
    """Endless lessons, of the programs whose text is kept. Short ones come up again and again."""
    for number in itertools.count():
        rng = Random(f"{seed}/{number}")
        text, setting = random_task(rng)
        with suppress(ProgramError):
            if keep(text) and (lesson := taught(Lesson(parse_program(text), setting), rng, demos)):
                yield lesson


def taught(task: Lesson, rng: Random, demos: int = 6) -> Lesson | None:
    """With demos such that no part of the program can be left out. None if there are none."""
    pool = [*itertools.islice(task.more_demos(rng, DEMO_BLOCKS), max(POOL, demos))]
    if len(pool) < POOL:
        return None
    states = [demo.twin().state for demo in pool]
    meant, refutes = play(task.program, states), [set[int]() for _ in pool]
    witnesses = Counter[int]()
    for number, other in enumerate(simpler_programs(task.program)):
        witnesses[number] = 0
        for refuted, own, made in zip(refutes, meant, play(other, states), strict=True):
            refuted |= {number} if result(made) != result(own) else set()
    left, chosen = [*range(len(pool))], []
    for _ in range(demos):
        chosen.append(best := max(left, key=lambda i: sum(3 ** -witnesses[x] for x in refutes[i])))
        left.remove(best)
        witnesses.update(refutes[best])
    too_few = min(witnesses.values(), default=demos) < min(WITNESSES, demos)
    if too_few or not next(task.more_demos(rng, TEST_BLOCKS), None):
        return None
    return replace(task, demos=tuple(pool[index] for index in chosen))


def _is_plain(start: Segmentation, made: Made) -> bool:
    """Whether a tracker would see each move, no block moves twice, and the bins hold it all."""
    supports, moved = list(start.supports), [block for block, *_ in made]
    kinds = [thing.kind for thing in start.scene.objects]
    for block, support, _ in made:
        heaped = support >= 0 and kinds[support] == "block"
        if supports[block] == support or (heaped and kinds[under(supports, support)[-1]] == "bin"):
            return False
        supports[block] = support
    fullest = max((supports.count(support) for support in supports if support >= 0), default=0)
    return len(set(moved)) == len(moved) and (fullest <= len(BIN_SLOTS) or len(moved) > 6)
