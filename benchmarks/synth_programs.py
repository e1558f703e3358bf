"""From six demos of a sampled program to one that acts the same in larger scenes of the twin."""

import statistics
import time
from collections.abc import Iterator
from functools import partial

from ..synthesis.lessons.lessons import Lesson
from ..synthesis.neural.methods import Method
from ..workers import spread
from . import Figure, Settings
from ._lessons import SCENES, attempt, mean_of, share_done, unseen_lessons


def run(settings: Settings) -> Iterator[Figure]:
    count = 4 if settings.quick else 200
    tasks = unseen_lessons(settings.seed, count, distinct=count)
    _trial("both", tasks[0])  # so that no timing includes loading
    trials = [*spread(settings.workers, partial(_trial, "both"), tasks)]
    firsts = {str(task.program): index for index, task in reversed([*enumerate(tasks)])}
    distinct = sorted(firsts.values(), key=lambda index: (len(tasks[index].program.nodes), index))
    quarter = len(distinct) // 4
    groups = {"drawn": range(count), "distinct": distinct}
    groups |= {f"quarter-{n + 1}": distinct[n * quarter : (n + 1) * quarter] for n in range(4)}
    for name, indices in groups.items():
        shares = [trials[index][0] for index in indices]
        perfect = f"{shares.count(1)} programs are right in all"
        yield mean_of(f"{name}/same", shares, f"share of {SCENES} scenes; {perfect}")
    seconds = [trials[index][1] for index in distinct]
    yield Figure("seconds/median", statistics.median(seconds), f"CPU; at most {max(seconds):.1f}")
    longest = distinct[-quarter:]
    alone = [*spread(settings.workers, partial(_trial, "search"), [tasks[i] for i in longest])]
    yield mean_of("quarter-4/search-alone/same", [share for share, _ in alone], "share of scenes")
    times = [seconds for _, seconds in alone], [trials[index][1] for index in longest]
    for name, typical in (("median", statistics.median), ("mean", statistics.mean)):
        slow, fast = map(typical, times)
        note = f"{slow:.2f} s of CPU for the search alone, {fast:.2f} s with the network"
        yield Figure(f"quarter-4/speedup/{name}", slow / fast, note)


def _trial(method: Method, task: Lesson) -> tuple[float, float]:
    started = time.process_time()
    found = attempt(task.demos, method)
    seconds = time.process_time() - started
    return share_done(task, found), seconds
