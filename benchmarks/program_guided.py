"""An interpreter with modules against end-to-end networks, on short and on longer programs."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ..baselines.end_to_end.agent import Agent, Recipe, load_agent, shipped_weights, train_agent
from ..baselines.end_to_end.forms import Form
from ..baselines.end_to_end.programs import LONG, SHORT, depth_of, lines_of
from ..baselines.end_to_end.tasks import Task, held_out_tasks
from ..diagnosis.tally import Share
from ..envs.tabletop.twin import Twin
from ..executors.tabletop import run_scenes
from ..progress import progress
from . import Figure, Settings

PROGRAMS, QUICK_PROGRAMS, QUICK_STEPS = 300, 3, 2


def run(settings: Settings) -> Iterator[Figure]:
    torch.set_num_threads(1)  # as in `armlet train end-to-end`, so retraining gives its weights
    agents = [_agent(form, settings) for form in Form]
    count = QUICK_PROGRAMS if settings.quick else PROGRAMS
    streams = np.random.default_rng(settings.seed).spawn(2)
    for split, shape, rng in zip(("short", "long"), (SHORT, LONG), streams, strict=True):
        tasks = held_out_tasks(shape, "test", count, rng)
        yield _sizes(f"lines/{split}", tasks)
        for agent in agents:
            yield _share(f"{agent.form}/{split}", agent.completes(tasks, rng), "in the twin")
        interpreted = [_is_done_in_twin(task) for task in tasks]
        yield _share(f"interpreter/{split}", interpreted, "in the twin, which defines the outcome")
        yield _on_the_arm(f"program-guided/{split}", tasks, settings.seed)


def _agent(form: Form, settings: Settings) -> Agent:
    if not settings.retrain:
        return load_agent(shipped_weights(form))
    recipe = Recipe(form=form).with_steps(QUICK_STEPS if settings.quick else None)
    return train_agent(recipe, settings.seed)


def _is_done_in_twin(task: Task) -> bool:
    twin = task.start.copy()
    list(twin.run(task.program))
    return task.is_done_in(twin)


def _on_the_arm(name: str, tasks: Sequence[Task], seed: int) -> Figure:
    faults = []
    with progress(name, len(tasks)) as report:
        for task in tasks:
            faults.append(_fault(task, seed))
            report(len(faults))
    counts = Counter(filter(None, faults)).most_common()
    causes = "".join(f"; {times} failed in {fault}" for fault, times in counts)
    return _share(name, [fault is None for fault in faults], f"in physics{causes}")


def _fault(task: Task, seed: int) -> str | None:
    """Where a run with the default modules went wrong, or None if it ends as the twin does."""
    (result,) = run_scenes(task.program, [task.start.scene], seed=seed)
    if result.failure:
        return result.failure.module or "the program"
    end = Twin(result.scene, list(result.positions.values()))
    return None if task.is_done_in(end) else "the outcome"


def _sizes(name: str, tasks: Sequence[Task]) -> Figure:
    bodies = [task.program.module.body for task in tasks]
    lines, depths = np.array([(lines_of(body), depth_of(body)) for body in bodies]).T
    moves = np.mean([len(task.moves) for task in tasks])
    note = f"a program, on average; {depths.mean():.1f} deep; {moves:.1f} moves made"
    return Figure(name, float(lines.mean()), note)


def _share(name: str, done: Sequence[bool], where: str) -> Figure:
    wins, count = sum(done), len(done)
    low, high = Share(wins, count).interval
    interval = f"95% interval {low:.3f} to {high:.3f}"
    return Figure(name, wins / count, f"{wins} of {count} programs ({interval}) {where}")
