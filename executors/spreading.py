"""Play runs on several workers. A run does not depend on its batch, so the results are the same."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from ..workers import Workers, open_pool
from .batches import Job, play
from .results import Run

MAX_SHARE = 32  # runs in one message: enough for a fast batch, and little to lose with a worker


def play_on(
    workers: Workers, jobs: Sequence[Job], *, trace: bool = False, threads: int | None = None
) -> Iterator[Run]:
    """Like `play`. One worker uses every core for its physics, and each of several uses one."""
    if workers == 1 or not jobs:
        yield from play(jobs, trace=trace, threads=threads)
        return
    with open_pool(workers) as pool:
        count = min(len(jobs), (size := pool.size) * math.ceil(len(jobs) / size / MAX_SHARE))
        bounds = [len(jobs) * index // count for index in range(count + 1)]
        shares = (jobs[start:stop] for start, stop in pairwise(bounds))
        for runs in pool.map(partial(_played, trace=trace, threads=threads or 1), shares):
            yield from runs


def _played(jobs: Sequence[Job], trace: bool, threads: int) -> list[Run]:
    return list(play(jobs, trace=trace, threads=threads))
