"""Karel's examples: programs of the demo2program benchmark's generator, in fresh worlds."""

import numpy as np
from numpy.random import Generator

from ...dsl.derivations import Tokens
from ...envs.karel.generator import SEEN, benchmark_programs, karel_grammar, keys_of
from ...envs.karel.trials import draw_worlds, find_starts, record
from ...envs.karel.vocabulary import KAREL
from .config import Readings
from .training import Lessons

EXTRA_SETS = 4  # of 35,000 programs, beside the benchmark's own training split


def karel_lessons(rng: Generator, extra_sets: int = EXTRA_SETS) -> Lessons:
    """No program of the benchmark's test or validation split is among them."""
    grammar, worlds, splits = karel_grammar(), draw_worlds(1 << 16, rng), benchmark_programs()
    barred = {*keys_of(splits["test"]), *keys_of(splits["validation"])}
    extras = [benchmark_programs(1 + seed).values() for seed in range(extra_sets)]
    corpus = np.concatenate([splits["train"], *(split for one in extras for split in one)])
    corpus = corpus[[key not in barred for key in keys_of(corpus)]]
    actions = len(KAREL.actions)

    def draw(count: int, demos: int, rng: Generator) -> tuple[Tokens, Readings]:
        programs = corpus[rng.integers(len(corpus), size=count)]
        batch = grammar.compile(programs)
        answers, taken = record(batch, worlds, find_starts(batch, worlds, demos, 1 << 20, rng))
        rows = np.concatenate([taken[..., None] == np.arange(actions), answers], axis=-1)
        return programs, Readings(rows.astype(np.float32), (taken >= 0).sum(axis=2) + 1)

    features = actions + len(KAREL.perceptions)
    return Lessons(
        grammar=grammar, draw=draw, demos=SEEN, changes=actions, features=features, steps=9000
    )
