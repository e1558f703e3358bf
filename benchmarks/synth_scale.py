"""The time that synthesis takes on many demos, on large scenes, and on demos that nothing fits."""

import time
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from ..envs.domains import parse_program
from ..envs.tabletop.scene import Kind
from ..envs.tabletop.support import NOTHING
from ..envs.tabletop.vocabulary import TABLE
from ..synthesis.from_demos.moves import Move, Segmentation
from ..synthesis.from_demos.plays import play, shown
from ..synthesis.from_demos.sketches import SIZES, sketch
from ..synthesis.lessons.settings import PALETTE
from . import Figure, Settings
from ._lessons import attempt

PROGRAM = """for block in blocks:
    pick(block)
    if any(pads where color == block.color):
        place(first(pads where color == block.color))
    else:
        place(first(bins))
"""


def run(settings: Settings) -> Iterator[Figure]:
    rng = Random(settings.seed)
    cases = {
        "6-demos": [_demo(rng, 5) for _ in range(6)],
        "60-demos": [_demo(rng, 5) for _ in range(60)],
        "60-demos-6-wrong": [_demo(rng, 5, at_random=n % 10 == 3) for n in range(60)],
        "80-objects": [_demo(rng, 77) for _ in range(6)],
        "random-moves": [_demo(rng, 5, at_random=True) for _ in range(6)],
    }
    attempt(cases["6-demos"])  # so that no timing includes loading
    for name, demos in [*cases.items()][: 2 if settings.quick else None]:
        started = time.process_time()
        if found := attempt(demos):
            found.question()
        seconds = time.process_time() - started
        verdict = "no program fits"
        if found:
            right = "the" if str(found.program) == PROGRAM else "ANOTHER"
            verdict = f"{right} program, with {len(found.set_aside)} set aside"
        yield Figure(name, seconds, f"s of CPU; {verdict}")


def _demo(rng: Random, blocks: int, at_random: bool = False) -> Segmentation:
    things: list[tuple[Kind, str, float]] = [
        *(("pad", color, 0.08) for color in rng.sample(PALETTE, 2)),
        ("bin", rng.choice(PALETTE), 0.18),
        *(("block", rng.choice(PALETTE), rng.choice(SIZES)) for _ in range(blocks)),
    ]
    start = sketch(things, [NOTHING] * 3 + [TABLE] * blocks)
    if not at_random:
        return shown(start, play(parse_program(PROGRAM), [start.twin().state])[0] or [])
    twin, moves = start.twin(), []
    for block in rng.sample(range(3, len(things)), blocks - 1):
        twin.act("pick", block)
        twin.act("place", rng.randrange(3))
        moves.append(Move(block, int(twin.support[block])))
    return replace(start, moves=tuple(moves))
