"""The one pool of workers: a thread, local processes or a Dask cluster.

Any `concurrent.futures.Executor` can stand in. Jobs must follow from their arguments alone, since
the job of a worker that dies is given out again.
"""

import itertools
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from .errors import InputError, JobError

Result = TypeVar("Result")

MAX_PROCESSES = 256
_ECHO_S = 1.0  # `timeout` and some shells deliver one Ctrl-C twice
_AHEAD = 3  # jobs for each worker that `map` hands out before their results are wanted

_worker = threading.local()


class Flag(Protocol):
    def is_set(self) -> bool: ...
    def set(self) -> object: ...
    def clear(self) -> object: ...


class Pool:
    def __init__(self, executor: Executor, size: int, stop: Flag | None = None) -> None:
        self.executor, self._size, self.stop = executor, size, stop or threading.Event()

    @property
    def size(self) -> int:
        """How many jobs it runs at once."""
        return self._size

    def map(self, function: Callable[..., Result], *arguments: Iterable[Any]) -> Iterator[Result]:
        """Like the built-in `map`: in order, and with only a few results waiting at any time."""
        calls, pending = zip(*arguments, strict=False), deque[Future[Result]]()
        try:
            while True:
                room = max(0, _AHEAD * self.size - len(pending))
                pending += (
                    self.executor.submit(function, *x) for x in itertools.islice(calls, room)
                )
                if not pending:
                    return
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


Workers = int | str | Pool  # so many local processes, a Dask scheduler's address, or an open pool


@contextmanager
def open_pool(workers: Workers) -> Iterator[Pool]:
    """One worker is a thread, so that it starts at once. Ctrl-C reaches only the caller."""
    if isinstance(workers, Pool):
        yield workers
        return
    if isinstance(workers, str):
        from .cluster import cluster_pool as start
    elif not 1 <= workers <= MAX_PROCESSES:
        raise InputError(f"the number of workers goes from 1 to {MAX_PROCESSES}, not {workers}")
    elif workers > 1:
        from .processes import process_pool as start
    else:
        start = _thread_pool
    try:
        with start(workers) as pool:  # type: ignore[arg-type]
            yield pool
    except BrokenExecutor as error:
        raise JobError(str(error)) from error


def spread(
    workers: Workers, function: Callable[..., Result], *arguments: Iterable[Any]
) -> Iterator[Result]:
    """`map(function, *arguments)` on `workers`. With one, it is just that."""
    if workers == 1:
        yield from map(function, *arguments)
    else:
        with open_pool(workers) as pool:
            yield from pool.map(function, *arguments)


def should_stop() -> bool:
    """In a job: whether its pool wants it to hand in what it has."""
    return hasattr(_worker, "stop") and _worker.stop.is_set()


def obey(stop: Flag) -> None:
    """In a worker: make `should_stop` follow this flag."""
    _worker.stop = stop


def pack_job(function: Callable[..., Any], *arguments: Any, **options: Any) -> bytes:
    """Functions from a notebook or a script travel whole, and those of a module by name."""
    import cloudpickle

    try:
        return cloudpickle.dumps((function, arguments, options))
    except Exception as error:
        raise InputError(f"this job cannot be sent to a worker: {error}") from error


def do_job(job: bytes) -> Any:
    import cloudpickle

    try:
        function, arguments, options = cloudpickle.loads(job)
    except (ImportError, AttributeError) as error:
        hint = "each worker needs the same armlet, and to be able to import your own modules"
        raise InputError(f"a worker cannot read its job: {error}; {hint}") from error
    return function(*arguments, **options)


@contextmanager
def _thread_pool(size: int) -> Iterator[Pool]:
    stop = threading.Event()
    executor = ThreadPoolExecutor(size, initializer=obey, initargs=(stop,))
    try:
        yield Pool(executor, size, stop)
    finally:
        stop.set()
        executor.shutdown(cancel_futures=True)


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """In the block, a first Ctrl-C only sets the event, so that no job's result is lost."""
    pressed, previous = threading.Event(), signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread():
        yield pressed  # only the main thread gets signals
        return

    presses: list[float] = []

    def note(*_: object) -> None:
        presses.append(time.monotonic())
        pressed.set()
        if presses[-1] - presses[0] > _ECHO_S:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
