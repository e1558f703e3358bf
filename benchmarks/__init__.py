"""Every figure in the docs. Each public module here is one benchmark, with a `run` function."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..errors import InputError, suggest
from ..workers import Workers, open_pool


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    note: str = ""  # the unit, the count and the spread


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    retrain: bool = False  # start from nothing instead of from the shipped weights
    quick: bool = False  # a few seconds' worth, to see that it works; not the published figure
    workers: Workers = 1  # for `workers.spread`, in a benchmark of independent trials


def benchmark_names() -> list[str]:
    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def run_benchmark(name: str, settings: Settings) -> Iterator[Figure]:
    if name not in benchmark_names():
        raise InputError(f"unknown benchmark {name!r}; {suggest(name, benchmark_names())}")
    run = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").run
    return run(settings) if settings.workers == 1 else _in_one_pool(run, settings)


def _in_one_pool(
    run: Callable[[Settings], Iterator[Figure]], settings: Settings
) -> Iterator[Figure]:
    with open_pool(settings.workers) as pool:
        yield from run(replace(settings, workers=pool))
