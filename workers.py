"""The one pool of workers. Any `concurrent.futures.Executor` can stand in for it."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.synchronize import Event

from .errors import JobError

_ECHO_S = 1.0  # `timeout` and some shells deliver one Ctrl-C twice

_worker = threading.local()


@dataclass(frozen=True)
class Pool:
    executor: Executor
    size: int  # how many jobs it runs at once
    stop: threading.Event | Event = field(default_factory=threading.Event)


def should_stop() -> bool:
    """In a job: whether its pool wants it to hand in what it has."""
    return hasattr(_worker, "stop") and _worker.stop.is_set()


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    """One worker is a thread, so that it starts at once. Ctrl-C reaches only the caller."""
    if workers == 1:
        stop = threading.Event()
        executor = ThreadPoolExecutor(1, initializer=_join, initargs=(stop,))
    else:
        context = multiprocessing.get_context("spawn")  # a fork of torch's threads can hang
        stop = context.Event()
        executor = ProcessPoolExecutor(workers, context, _join, (stop,))
    try:
        yield Pool(executor, workers, stop)
    except BrokenExecutor as error:
        raise JobError("a worker was stopped before it had done its job") from error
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


def _join(stop: threading.Event | Event) -> None:
    _worker.stop = stop
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
