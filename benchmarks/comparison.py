"""The figures of `armlet compare` with its defaults."""

from collections.abc import Iterator

from . import Figure, Settings
from ._comparing.results import USUAL_TASKS, compare


def run(settings: Settings) -> Iterator[Figure]:
    seeds = range(settings.seed, settings.seed + (1 if settings.quick else 3))
    if settings.quick:
        results = compare(USUAL_TASKS[:2], seconds=0.3, seeds=seeds, episodes=5)
    else:
        results = compare(seeds=seeds, workers=settings.workers)
    for x in results:
        note = f"{x.measure}; 95% interval {x.low:.3f} to {x.high:.3f}, over {len(seeds)} seeds"
        yield Figure(f"{x.task}/{x.size}/{x.method}", x.mean, note)
