"""The options that say where work is done."""

from typing import Annotated

import typer

from ..errors import InputError
from ..workers import MAX_PROCESSES, Workers

Processes = Annotated[
    int, typer.Option("--workers", min=1, max=MAX_PROCESSES, help="Local processes to work in.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
Device = Annotated[str, typer.Option(help="Where torch trains: cpu, cuda, cuda:1, mps...")]


def chosen_workers(processes: int, cluster: str | None) -> Workers:
    if cluster is not None and processes != 1:
        raise InputError("give --workers or --cluster, and not both")
    return processes if cluster is None else cluster
