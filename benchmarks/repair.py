"""Repair degraded modules, and programs that have one slip in them."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..diagnosis.intent import Intent, rehearse
from ..diagnosis.repairs import mended_program, repair
from ..diagnosis.tally import Share
from ..envs.domains import parse_program
from ..envs.tabletop.twin import Twin
from ..errors import JobError
from ..executors.tabletop import run_scenes
from ..skills.registry import Choices
from . import Figure, Settings
from ._demo_tasks import TASKS
from ._faults import write_noisy
from ._program_bugs import EXPECTS, demos_of, slips_in, with_goal
from .synth import share_solved

TASK, GIVEN, DEGRADED = "all-but-blue", 8, 0.6
NOISES = (0.1, 0.15, 0.2, 0.3, 0.45, 0.7)  # the first that leaves under `DEGRADED` is used
SLIPS_PER_TASK = 10


def run(settings: Settings) -> Iterator[Figure]:
    for goal, tasks in (("demos", [*TASKS]), ("expect", [*EXPECTS])):
        results = [
            x
            for task in tasks[: 1 if settings.quick else None]
            for x in _slips(task, goal, settings)
        ]
        fixed, seconds = zip(*results, strict=True)
        share = Share(sum(fixed), len(fixed))
        yield Figure(
            f"program/{goal}", share.rate, f"{share}; median {np.median(seconds):.2f} CPU s"
        )
    for number, name in enumerate(() if settings.quick else ("pick", "place", "to-place")):
        yield from _retraining(name, np.random.default_rng([settings.seed, number]), settings.seed)


def _slips(name: str, goal: str, settings: Settings) -> Iterator[tuple[bool, float]]:
    """A slip is fixed if the result acts as the original does, in each of 50 larger scenes."""
    task, rng = TASKS[name], np.random.default_rng([settings.seed, [*TASKS].index(name)])
    intent = Intent(demos_of(name, settings.seed) if goal == "demos" else ())
    texts = sorted({text for _, text in slips_in(task.text)})
    given, tests = ([task.scene(rng, blocks) for _ in range(n)] for blocks, n in ((5, 3), (6, 50)))
    for text in rng.permutation(texts)[: 2 if settings.quick else SLIPS_PER_TASK].tolist():
        program = parse_program(text) if goal == "demos" else with_goal(name, text)
        misses = {x: intent.miss(program, rehearse(program, x)) for x in map(Twin, given)}
        if not (shown := [(start, miss) for start, miss in misses.items() if miss]):
            continue  # it is no fault in these scenes, and `repair` would leave it
        began, starts = time.process_time(), [*dict.fromkeys([shown[0][0], *misses])]
        try:
            mended = mended_program(program, intent, starts, shown[0][1].line)
        except JobError:
            mended = program
        seconds = time.process_time() - began
        yield share_solved(mended, task, tests) == 1, seconds


def _retraining(name: str, rng: np.random.Generator, seed: int) -> Iterator[Figure]:
    task = TASKS[TASK]
    given, probes = ([task.scene(rng, 5) for _ in range(count)] for count in (GIVEN, 20))
    others = {x: [each.scene(rng, 5) for _ in range(10)] for x, each in TASKS.items() if x != TASK}

    def done(scenes: dict, use: Choices) -> Share:
        runs = [run for x in scenes for run in run_scenes(TASKS[x].program, scenes[x], use=use)]
        return Share(sum(run.status == "done" for run in runs), len(runs))

    with tempfile.TemporaryDirectory() as folder:
        noisy, mended = Path(folder, "noisy.safetensors"), Path(folder, "mended.safetensors")
        for noise in NOISES:
            if done({TASK: probes}, {name: write_noisy(name, noise, rng, noisy)}).rate < DEGRADED:
                break
        began = time.process_time()
        if not (repaired := repair(task.program, given, use={name: noisy}, seed=seed)):
            raise JobError(f"noise did not make {name} fail")
        seconds = time.process_time() - began
        repaired.save(mended)
        fresh = repaired.comparisons[1]
        rows = {"before": fresh.before, "after": fresh.after}
        rows |= {
            "other-tasks": done(others, {name: mended}),
            "other-tasks/shipped": done(others, {}),
        }
    yield from (Figure(f"{name}/{row}", share.rate, str(share)) for row, share in rows.items())
    yield Figure(f"{name}/cpu-seconds", seconds, "of the whole repair, its own tests included")
