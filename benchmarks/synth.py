"""From six noisy demos of 3 to 5 blocks to a program that does the task with 6."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from ..dsl.program import Program
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.tracker import Tracker
from ..envs.tabletop.twin import Twin
from ..errors import JobError
from ..executors.tabletop import run_scenes
from ..synthesis.from_demos.synthesizer import synthesize
from ..synthesis.from_demos.traces import under
from . import Figure, Settings
from ._demo_tasks import TASKS, Task

DEMO_BLOCKS = (3, 4, 5, 3, 4, 5)
TEST_BLOCKS = 6


def run(settings: Settings) -> Iterator[Figure]:
    trials, scenes = (1, 5) if settings.quick else (5, 50)
    tasks = dict([*TASKS.items()][:2]) if settings.quick else TASKS
    shares, seconds, lines = [], [], []
    for number, (name, task) in enumerate(tasks.items()):
        for trial in range(trials):
            rng = np.random.default_rng([settings.seed, number, trial])
            demos = demonstrate(task, rng, Tracker(hand=trial % 2 == 0))
            started = time.process_time()
            try:
                program = synthesize(demos).program
            except JobError:
                program = None
            seconds.append(time.process_time() - started)
            tests = [task.scene(rng, TEST_BLOCKS) for _ in range(scenes)]
            shares.append(share_solved(program, task, tests) if program else 0.0)
            lines += [len(str(program).splitlines())] if program else []
        note = f"of {scenes} scenes in the twin; worst of {trials} sets of demos "
        yield Figure(name, statistics.mean(shares[-trials:]), f"{note}{min(shares[-trials:]):.2f}")
    perfect = sum(share == 1 for share in shares)
    yield Figure(
        "solved", statistics.mean(shares), f"{perfect} of {len(shares)} programs solve all"
    )
    yield Figure("seconds/median", statistics.median(seconds), f"CPU; at most {max(seconds):.1f}")
    yield Figure("lines/median", statistics.median(lines), f"at most {max(lines)}")


def demonstrate(task: Task, rng: np.random.Generator, tracker: Tracker) -> list[Demo]:
    """The arm does the task in MuJoCo. A run that fails is no demo, and is done again."""
    demos = []
    for blocks in DEMO_BLOCKS:
        runs = (
            next(run_scenes(task.program, [task.scene(rng, blocks)], trace=True)) for _ in range(20)
        )
        demos.append(tracker(next(run for run in runs if run.status == "done").demo(), rng))
    return demos


def share_solved(program: Program, task: Task, scenes: list[Scene]) -> float:
    def outcome(candidate: Program, scene: Scene) -> object:
        twin = Twin(scene)
        try:
            moved = {step.target for step in twin.run(candidate) if step.action == "pick"}
        except JobError:
            return None
        supports = twin.support.tolist()
        return moved, supports if task.in_order else [under(supports, i)[-1] for i in moved]

    return statistics.mean(outcome(program, s) == outcome(task.program, s) for s in scenes)
