"""Workers that belong to a Dask cluster. armlet only connects to it, and listens on no port."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

from .errors import InputError, JobError, import_extra
from .workers import Pool, do_job, obey, pack_job

CONNECT_S = 5.0
WORKERS_WAIT_S = 30.0
_POLL_S = 0.2  # between a job's questions to the scheduler, whether to stop


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    distributed = import_extra("distributed", "cluster")
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("give the address of a Dask scheduler, such as tcp://127.0.0.1:8786")
    try:
        client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise InputError(f"{address}: no Dask scheduler answers there ({error}); {hint}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKERS_WAIT_S)
        except TimeoutError as error:
            hint = f"start one with `dask worker {address}`"
            raise InputError(f"{address}: the cluster has no workers; {hint}") from error
        stop = _ClusterFlag(distributed.Event(client=client))
        try:
            yield _ClusterPool(client, stop)
        except distributed.KilledWorker as error:
            raise JobError(f"{address}: several workers in a row died on the same job") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
                client.close()  # which logs a traceback for each try to connect again
            raise JobError(f"{address}: the scheduler has gone") from error
        finally:
            if client.status == "running":
                with suppress(OSError):
                    stop.set()  # Dask cannot cancel a job that has begun


class _ClusterFlag:
    def __init__(self, event: Any) -> None:
        self._event, self._value, self._asked = event, False, -_POLL_S

    def __reduce__(self) -> tuple[Any, ...]:
        return _ClusterFlag, (self._event,)

    def is_set(self) -> bool:
        if not self._value and time.monotonic() - self._asked >= _POLL_S:
            self._value, self._asked = self._event.is_set(), time.monotonic()
        return self._value

    def set(self) -> None:
        self._event.set()
        self._value = True

    def clear(self) -> None:
        self._event.clear()
        self._value = False


class _Jobs(Executor):
    """Jobs go as plain bytes, which the scheduler need not understand."""

    def __init__(self, client: Any, stop: _ClusterFlag) -> None:
        self._executor, self._stop = client.get_executor(pure=False), stop

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(do_job, pack_job(_obeying, self._stop, fn, args, kwargs))


class _ClusterPool(Pool):
    def __init__(self, client: Any, stop: _ClusterFlag) -> None:
        super().__init__(_Jobs(client, stop), 1, stop)
        self._client = client

    @property
    def size(self) -> int:
        """Workers come and go."""
        if self._client.status != "running":
            raise CancelledError
        return max(1, sum(self._client.nthreads().values()))


def _obeying(stop: _ClusterFlag, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    obey(stop)
    return function(*args, **kwargs)
