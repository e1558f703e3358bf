"""examples/worlds/cubes.arm stacks three cubes in ogbench's environment."""

from collections.abc import Iterator

import numpy as np

from ..envs.custom.run import run_domain
from ..envs.domains import load_program
from ..errors import import_extra
from . import Figure, Settings
from ._worlds import WORLDS

EPISODES = 50


def run(settings: Settings) -> Iterator[Figure]:
    import_extra("ogbench", "worlds")
    program = load_program(WORLDS / "cubes.arm", [WORLDS / "cubes.py"])
    count = 1 if settings.quick else EPISODES
    runs = run_domain(program, count, task="stack", seed=settings.seed, workers=settings.workers)
    steps, solved = [run.final.steps for run in runs], sum(run.solved for run in runs)
    yield Figure("stacked", solved / count, f"{solved} of {count} episodes, with the hand away")
    yield Figure("steps", float(np.median(steps)), f"median; {min(steps)} to {max(steps)}")
