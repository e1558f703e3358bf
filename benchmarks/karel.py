"""The default search on the ten Karel tasks, and its programs on grids of 100 by 100."""

from collections.abc import Iterator

import numpy as np

from ..synthesis.search.annealing import Annealing
from . import Figure, Settings
from ._karel import held_out_score, short_name, summary, trials_by_task

SECONDS, SEEDS = 60.0, 5
LARGE_SIDE, LARGE_STARTS = 100, 50


def run(settings: Settings) -> Iterator[Figure]:
    seconds, count, starts = (0.5, 1, 2) if settings.quick else (SECONDS, SEEDS, LARGE_STARTS)
    seeds, means = range(settings.seed, settings.seed + count), []
    for task, trials in trials_by_task(Annealing(), seconds, seeds, settings.workers):
        yield (figure := summary(short_name(task), trials))
        means.append(figure.value)
        if task.scales:
            scores = [
                held_out_score(x.program, task, seed, LARGE_SIDE, starts)
                for seed, x in zip(seeds, trials, strict=True)
            ]
            note = f"worst seed {min(scores):.3f}; {starts} starts each"
            yield Figure(f"{figure.name}/100x100", float(np.mean(scores)), note)
    yield Figure(
        "mean", float(np.mean(means)), f"return on fresh starts, {seconds:g} CPU s a search"
    )
