"""Karel's examples: programs of the demo2program benchmark's generator, in fresh worlds."""

import numpy as np
from numpy.random import Generator

from ...dsl.derivations import Tokens
from ...envs.karel.generator import SEEN, benchmark_programs, karel_grammar, keys_of
from ...envs.karel.trials import draw_worlds, find_starts, record
from ...envs.karel.vocabulary import KAREL
from .config import Readings
from .training import Lessons

STEPS = 9000
STEPS_PER_SET = 2000  # for each, 35,000 more programs join the benchmark's own training split


def karel_lessons(rng: Generator, steps: int | None = None) -> Lessons:
    """No program of the benchmark's test or validation split is among them."""
    grammar, worlds, splits = karel_grammar(), draw_worlds(1 << 16, rng), benchmark_programs()
    barred = {*keys_of(splits["test"]), *keys_of(splits["validation"])}
    extras = [
        benchmark_programs(1 + seed).values()
        for seed in range(min((steps or STEPS) // STEPS_PER_SET, 20))
    ]
    corpus = np.concatenate([splits["train"], *(split for one in extras for split in one)])
    corpus = corpus[[key not in barred for key in keys_of(corpus)]]
    actions = len(KAREL.actions)

    def draw(count: int, demos: int, rng: Generator) -> tuple[Tokens, Readings]:
        programs = corpus[rng.integers(len(corpus), size=count)]
        batch = grammar.compile(programs)
        answers, taken = record(batch, worlds, find_starts(batch, worlds, demos, 1 << 20, rng))
        return programs, Readings.of_steps(taken, actions, answers)

    features = actions + len(KAREL.perceptions)
    return Lessons(
        grammar=grammar, draw=draw, demos=SEEN, changes=actions, features=features, steps=STEPS
    )
