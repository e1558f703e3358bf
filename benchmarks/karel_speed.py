"""How fast random Karel programs are scored on one core: compiled, then run on 16 starts each."""

import time
from collections.abc import Iterator

import numpy as np

from ..envs.karel.tasks import TASKS
from ..synthesis.search.grammars import usual_grammar
from ..synthesis.search.karel import KarelArena
from ..synthesis.search.task import play_all
from . import Figure, Settings
from ._karel import short_name

PROGRAMS, STARTS = 100_000, 16


def run(settings: Settings) -> Iterator[Figure]:
    rng, grammar = np.random.default_rng(settings.seed), usual_grammar("karel")
    programs = grammar.sample(1000 if settings.quick else PROGRAMS, rng)
    for task in TASKS.values():
        arena = KarelArena(task, [task.start(rng) for _ in range(STARTS)])
        play_all(arena, grammar.compile(programs[:1]))  # loads the compiled code
        began = time.process_time()
        for chunk in np.array_split(programs, 100):
            play_all(arena, grammar.compile(chunk))
        rate = len(programs) * STARTS / (time.process_time() - began)
        yield Figure(short_name(task), rate, f"episodes per CPU second, {len(programs):,} programs")
