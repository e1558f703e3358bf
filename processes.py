"""Workers that are local processes. They talk through pipes, and listen on no port."""

import ctypes
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

from .workers import Pool, do_job, obey, pack_job

TRIES = 3  # of one job, before the job itself is taken to be what kills its workers

_CONTEXT = multiprocessing.get_context("spawn")  # a fork of torch's threads can hang


@contextmanager
def process_pool(size: int) -> Iterator[Pool]:
    executor = _Processes(size)
    try:
        yield Pool(executor, size, executor.stop)
    finally:
        executor.close()


class _SharedFlag:
    """It has no lock, which a killed worker could leave held."""

    def __init__(self) -> None:
        self._cell = _CONTEXT.RawValue(ctypes.c_bool)

    def is_set(self) -> bool:
        return self._cell.value

    def set(self) -> None:
        self._cell.value = True

    def clear(self) -> None:
        self._cell.value = False


class _Processes(ThreadPoolExecutor):
    """Each thread minds one process, and replaces it if it dies, so that the others work on."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.stop = _SharedFlag()
        self._far_end, self._lifeline = _CONTEXT.Pipe(duplex=False)
        self._processes: dict[int, ProcessPoolExecutor] = {}  # by thread

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._see_through, pack_job(fn, *args, **kwargs))

    def close(self) -> None:
        self._lifeline.close()
        self.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.shutdown()
        self._far_end.close()

    def _see_through(self, job: bytes) -> Any:
        thread, ties = threading.get_ident(), (self.stop, self._far_end)
        for _ in range(TRIES):
            if self._lifeline.closed:
                break
            if thread not in self._processes:
                self._processes[thread] = ProcessPoolExecutor(1, _CONTEXT, _join, ties)
            try:
                return self._processes[thread].submit(do_job, job).result()
            except BrokenExecutor:
                self._processes.pop(thread).shutdown()
        raise BrokenExecutor(
            f"{TRIES} workers in a row died on the same job. It may need more memory than there "
            'is, or a script may lack the line `if __name__ == "__main__":` above its work'
        )


def _join(stop: _SharedFlag, lifeline: Connection) -> None:
    def end_with_the_pool() -> None:
        lifeline.poll(None)  # it wakes when the pool closes, or the pool's process is killed
        os._exit(0)

    obey(stop)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_pool, daemon=True).start()
