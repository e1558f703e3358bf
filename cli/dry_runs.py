"""What `armlet run --dry` prints."""

import sys
from pathlib import Path

from ..dsl.program import Program
from ..executors.dry import run_dry
from .app import print_json, say


def run_in_twin(program: Program, scenes: list[Path], json: bool) -> int:
    """Returns how many runs were done."""
    runs = [run_dry(program, scene) for scene in scenes]
    for scene, run in zip(scenes, runs, strict=True):
        if json:
            print_json(run.summary())
        else:
            sys.stdout.writelines(f"line {line}: {action}\n" for line, action in run.moves)
            print(f"{scene}: {run.status} in the twin after {len(run.moves)} actions", flush=True)
        if run.failure:
            say(f"{scene}: " * json + run.failure.message)
    return sum(run.failure is None for run in runs)
