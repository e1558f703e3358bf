"""The tabletop's examples: what is left of some demos, and the statement that comes next."""

import numpy as np
from numpy.random import Generator

from ....dsl.derivations import PAD, Tokens
from ....dsl.types import symbol_code
from ...lessons.settings import PALETTE
from ..config import Readings
from ..training import Lessons
from .corpus import KEPT_SCENES, draw_corpus
from .rows import CHANGES, FEATURES
from .runs import read_runs
from .statements import tabletop_grammar

DEMOS = 6
STEPS = 9000
DRAWS_PER_STEP = 200  # random programs that the corpus is sifted from
SIZES = {"width": 128, "embedding": 128, "hidden": 192}


def tabletop_lessons(rng: Generator, steps: int | None = None) -> Lessons:
    grammar, corpus = tabletop_grammar(), draw_corpus((steps or STEPS) * DRAWS_PER_STEP, rng)
    batch = grammar.compile(corpus.statements)
    examples = np.argwhere(corpus.programs >= 0)
    sizes = (corpus.statements != PAD).sum(axis=1)[corpus.programs[corpus.programs >= 0]]
    examples = examples.repeat((sizes // 5) ** 2 // 2 + 1, axis=0)  # the long are hard, and rare
    colors = np.array([grammar.tokens[color] for color in PALETTE])
    codes = np.array([symbol_code(color) for color in PALETTE])

    def draw(count: int, demos: int, rng: Generator) -> tuple[Tokens, Readings]:
        chosen, skipped = examples[rng.integers(len(examples), size=count)].T.copy()
        picks = rng.random((count, KEPT_SCENES)).argsort(axis=1)[:, :demos]
        programs, places = corpus.programs[chosen], corpus.places[chosen[:, None], picks]
        rows, lengths, ranked = read_runs(batch, programs, skipped, corpus.scenes, places)
        statements = corpus.statements[programs[np.arange(count), skipped]]
        is_ranked = ranked[:, None] == codes[:, None]
        ranks = np.where(is_ranked.any(axis=2), is_ranked.argmax(axis=2), len(colors) - 1)
        which, at, color = np.nonzero(statements[..., None] == colors)
        statements[which, at] = colors[ranks[which, color]]
        return statements, Readings(rows, lengths)

    return Lessons(
        grammar=grammar,
        draw=draw,
        demos=DEMOS,
        changes=CHANGES,
        features=FEATURES,
        sizes=SIZES,
        steps=STEPS,
    )
