"""A real Dask cluster on this machine, started by the commands in the docs, on free ports."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import JobError, import_extra

SCHEDULER = "dask scheduler --host 127.0.0.1 --dashboard-address 127.0.0.1:8787"
WORKER = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --nthreads 1"
_START_S = 120.0


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen[bytes]
    workers: subprocess.Popen[bytes]  # whose children they are


@contextmanager
def loopback_cluster(workers: int) -> Iterator[Cluster]:
    distributed = import_extra("distributed", "cluster")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        card = Path(folder, "scheduler.json")
        command = [*SCHEDULER.replace(":8787", ":0").split(), "--port", "0"]
        scheduler = stack.enter_context(_running([*command, "--scheduler-file", str(card)]))
        address = _address(card, scheduler)
        command = ["dask", "worker", address, *WORKER.split(), "--nworkers", str(workers)]
        nannies = stack.enter_context(_running([*command, "--local-directory", folder]))
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=_START_S)
        yield Cluster(address, scheduler, nannies)


@contextmanager
def _running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-m", *command], stdout=quiet, stderr=quiet) as process:
        try:
            yield process
        finally:
            process.terminate()


def _address(card: Path, scheduler: subprocess.Popen[bytes]) -> str:
    deadline = time.monotonic() + _START_S
    while scheduler.poll() is None and time.monotonic() < deadline:
        try:
            return json.loads(card.read_text())["address"]
        except (OSError, ValueError):
            time.sleep(0.05)
    raise JobError("`dask scheduler` did not start")
