"""Options that several commands share."""

from pathlib import Path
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
Scenes = Annotated[
    list[Path] | None,
    typer.Option("--scene", metavar="FILE", help="A scene to run it on. Repeat for more."),
]
Demos = Annotated[
    list[Path] | None,
    typer.Option(
        "--demo", metavar="FILE", help="A demo of the task, in any scene. Repeat for more."
    ),
]
Retries = Annotated[int, typer.Option(min=0, help="How often to try again after a miss or a drop.")]
ReportFile = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a replay and a verdict as one page.")
]


def chosen_workers(processes: int, cluster: str | None) -> Workers:
    if cluster is not None and processes != 1:
        raise InputError("give --workers or --cluster, and not both")
    return processes if cluster is None else cluster
