"""The one progress display. It writes to stderr, and only once the command line turns it on."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

LOG_PERIOD_S = 10.0  # between lines, when stderr is not a terminal

_shown = False


class Report(Protocol):
    def __call__(self, done: float, note: str = "") -> None: ...


def show_progress(shown: bool = True) -> None:
    global _shown
    _shown = shown


@contextmanager
def progress(title: str, total: float) -> Iterator[Report]:
    """Give a function that reports how much of `total` is done, with an optional note."""
    if not _shown:
        yield lambda done, note="": None
    elif sys.stderr.isatty():
        with _bar(title, total) as report:
            yield report
    else:
        yield _log(title, total)


@contextmanager
def _bar(title: str, total: float) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda done, note="": bar.update(task, completed=done, note=note)


def _log(title: str, total: float) -> Report:
    last = time.monotonic()

    def report(done: float, note: str = "") -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_PERIOD_S:
            last = time.monotonic()
            print(f"{title}: {done / total:.0%} {note}".rstrip(), file=sys.stderr, flush=True)

    return report
