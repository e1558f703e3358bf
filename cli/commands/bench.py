from dataclasses import asdict
from typing import Annotated

import typer

from ...benchmarks import Settings, benchmark_names, run_benchmark
from ..app import Json, Seed, app, print_json
from ..options import Cluster, Device, Processes, chosen_workers


@app.command()
def bench(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(benchmark_names())}.")],
    seed: Seed = 0,
    retrain: Annotated[
        bool, typer.Option("--retrain", help="Train from nothing, not from the shipped weights.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="A small trial, whose figures are rough.")
    ] = False,
    processes: Processes = 1,
    cluster: Cluster = None,
    device: Device = "cpu",
    json: Json = False,
) -> None:
    """Measure the figures that the docs give."""
    if device != "cpu":
        from ...skills.learning.devices import train_on

        train_on(device)
    workers = chosen_workers(processes, cluster)
    settings = Settings(seed=seed, retrain=retrain, quick=quick, workers=workers)
    for figure in run_benchmark(name, settings):
        if json:
            print_json(asdict(figure))
        else:
            print(f"{figure.name:36} {figure.value:12.5g}  {figure.note}".rstrip(), flush=True)
