"""CPU time for each control step of a batch of runs, with learned skills and with scripted ones."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from ..envs.domains import parse_program
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.sampling import SceneSampler
from ..executors.tabletop import run_scenes
from ..skills.encoding import SKILLS
from ..skills.learned import skill_from
from . import Figure, Settings
from ._skills import weights_for

BATCH = 64
PROGRAM = """\
push(first(blocks), first(pads))
for block in blocks:
    reach(block)
    pick(block)
    place(first(bins))
"""


def run(settings: Settings) -> Iterator[Figure]:
    rounds, count = (1, 2) if settings.quick else (7, BATCH)
    rng, program = np.random.default_rng(settings.seed), parse_program(PROGRAM)
    scenes = [SceneSampler(blocks=3, pads=1, bins=1)(rng) for _ in range(count)]
    weights, others = weights_for(settings), {"transitions": "scripted", "perception": "scripted"}
    uses = {
        "scripted": others | {"skills": "scripted"},
        "learned": others | {skill: skill_from(weights, skill) for skill in SKILLS},
    }

    def microseconds(name: str) -> float:
        started = time.process_time()
        simulated = sum(
            r.sim_seconds for r in run_scenes(program, scenes, use=uses[name], threads=1)
        )
        return 1e6 * (time.process_time() - started) * CONTROL_PERIOD_S / simulated

    microseconds("scripted")  # which may compile
    # Taking turns spreads any other load on the machine over both.
    times = [{name: microseconds(name) for name in uses} for _ in range(rounds)]
    for name in uses:
        note = f"CPU µs for each control step of one run among {count}; median of {rounds}"
        yield Figure(name, statistics.median(row[name] for row in times), note)
    ratios = [row["learned"] / row["scripted"] for row in times]
    note = f"learned over scripted; from {min(ratios):.2f} to {max(ratios):.2f}"
    yield Figure("ratio", statistics.median(ratios), note)
