"""Two workers against one, and what a job costs in time, in bytes and on the way."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..envs.domains import parse_program
from ..envs.tabletop.sampling import SceneSampler
from ..errors import JobError, import_extra
from ..executors.spreading import MAX_SHARE, play_on
from ..executors.tabletop import jobs_for
from ..synthesis.search.annealing import Annealing
from ..synthesis.search.choices import task_named
from ..synthesis.search.loop import Budget, search
from ..workers import Pool, Workers, open_pool, pack_job
from . import Figure, Settings
from ._loopback import Cluster, loopback_cluster

ATTEMPTS, SCENES, RELAYS = 10, 384, 200
_TO_BIN = "for block in blocks:\n    pick(block)\n    place(first(bins))\n"

Work = Callable[[Workers], object]  # gives what must not depend on the workers


def run(settings: Settings) -> Iterator[Figure]:
    """Every time is by the wall clock, and includes starting local workers."""
    attempts, scenes, relays = (2, 2, 4) if settings.quick else (ATTEMPTS, SCENES, RELAYS)
    method, seed = Annealing(attempt_size=500) if settings.quick else Annealing(), settings.seed
    works = {
        "search": lambda n: _search(method, n, seed),
        "runs": lambda n: _runs(n, seed, trace=False),
    }
    sizes = {"search": (2, attempts), "runs": (min(scenes, MAX_SHARE), scenes)}
    with loopback_cluster(2) as cluster:
        for name, work in works.items():
            one, whole = sizes[name]
            yield from _one_job(name, work(one), cluster, relays)
            yield from _speedups(name, work(whole), cluster)
        yield from _one_job("recording", _runs(sizes["runs"][0], seed, True), cluster, relays // 4)


def _search(method: Annealing, attempts: int, seed: int) -> Work:
    def work(workers: Workers) -> object:
        budget = Budget(evaluations=attempts * method.attempt_size)
        return str(search(task_named("karel/seeder"), budget, method, seed, workers).program)

    return work


def _runs(count: int, seed: int, trace: bool) -> Work:
    rng, sample = np.random.default_rng(seed), SceneSampler(blocks=4, bins=1)
    jobs = jobs_for(parse_program(_TO_BIN), [sample(rng) for _ in range(count)], seed=seed)
    return lambda workers: [x.summary() for x in play_on(workers, jobs, trace=trace, threads=1)]


def _speedups(name: str, work: Work, cluster: Cluster) -> Iterator[Figure]:
    began, expected = time.perf_counter(), work(1)
    alone = time.perf_counter() - began
    yield Figure(f"{name}/one-worker", alone, "seconds, on one core")
    for label, workers in (("two-workers", 2), ("dask", cluster.address)):
        began = time.perf_counter()
        if work(workers) != expected:
            raise JobError(f"{name}: {label} gave another result than one worker")
        seconds = time.perf_counter() - began
        yield Figure(f"{name}/{label}", alone / seconds, f"times as fast; {seconds:.1f} s")


@dataclass
class _Meter(Executor):
    """Does each job at once, and keeps the last with its result."""

    call: tuple[Any, ...] = ()
    result: Any = None
    seconds: float = 0.0

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        began, future = time.process_time(), Future[Any]()
        self.call, self.result = (fn, *args), fn(*args, **kwargs)
        self.seconds = time.process_time() - began
        future.set_result(self.result)
        return future


def _one_job(name: str, work: Work, cluster: Cluster, relays: int) -> Iterator[Figure]:
    """Then real messages go to and fro with no work between, to find what passing them costs."""
    meter = _Meter()
    for _ in range(1 + (name == "runs")):  # its first job compiles, and a search has two anyway
        work(Pool(meter, 1))
    yield Figure(f"{name}/job", meter.seconds, "CPU seconds")
    yield Figure(f"{name}/sent", len(pack_job(*meter.call)) / 1e3, "kB for one job")
    yield Figure(f"{name}/returned", len(pickle.dumps(meter.result)) / 1e3, "kB for one job")
    scheduler = import_extra("psutil", "cluster").Process(cluster.scheduler.pid)
    with open_pool(cluster.address) as pool:
        list(pool.map(_first_result, [name] * 2 * pool.size, [meter.call] * 2 * pool.size))
        before = time.process_time(), sum(scheduler.cpu_times()[:2])
        for _ in pool.map(_first_result, [name] * relays, [meter.call] * relays):
            pass
        after = time.process_time(), sum(scheduler.cpu_times()[:2])
    for who, start, end in zip(("client", "scheduler"), before, after, strict=True):
        yield Figure(f"{name}/{who}", 1e3 * (end - start) / relays, f"CPU ms a job, over {relays}")


_RESULTS: dict[str, Any] = {}


def _first_result(name: str, call: tuple[Any, ...]) -> Any:
    """A worker does the job once, and from then on only sends its result."""
    if name not in _RESULTS:
        _RESULTS[name] = call[0](*call[1:])
    return _RESULTS[name]
