"""Tasks and methods by name, as the command line and the benchmarks ask for them."""

from collections.abc import Sequence
from pathlib import Path

from ...dsl.program import Program
from ...dsl.vocabulary import Vocabulary
from ...envs.domains import DOMAINS, domain_names, load_program, parse_program, vocabulary_named
from ...envs.extensions import Use
from ...envs.karel.tasks import TASKS, find_task
from ...errors import InputError, suggest
from ...files import StrPath
from ...references import imported
from .annealing import Annealing
from .drafts import Improving
from .karel import KarelSearchTask
from .loop import Method
from .task import Task

METHODS = ("anneal", "cem", "sample")


def task_named(
    name: str,
    scenes: Sequence[StrPath] = (),
    size: int | None = None,
    draft: Program | None = None,
    use: Use = (),
) -> Task:
    """`name` is `domain/task`, a goal's file or its text, or a reward as `module:object`."""
    is_goal = "expect " in name or name.lower().endswith(".arm")
    if not is_goal and ":" not in name:
        if (domain := _domain_in(name, use)) not in DOMAINS:
            return _domain_task(vocabulary_named(domain, use), name, scenes, size)
        task = find_task(name)
        if scenes:
            raise InputError(f"{name} draws its own starts, so it takes no --scene")
        return KarelSearchTask(task, size)
    if size is not None:
        raise InputError(f"--size is for Karel's tasks, such as {next(iter(TASKS))}")
    return _tabletop_task(name, is_goal, scenes, draft, use)


def method_named(name: str, weights: Path | None = None, draft: Program | None = None) -> Method:
    if name not in METHODS:
        raise InputError(f"unknown method {name!r}; {suggest(name, METHODS)}")
    if name == "anneal":
        if weights:
            raise InputError("--weights is for the methods that use the VAE: cem and sample")
        return Improving(draft=draft) if draft else Annealing()
    if draft:
        raise InputError(f"--from edits a program, which --method {name} does not do")
    from .cem import CrossEntropy, LatentSampling  # torch takes seconds to import

    return (CrossEntropy if name == "cem" else LatentSampling)(weights=weights)


def _domain_in(task: str, use: Use) -> str:
    prefix, slash, _ = task.lower().partition("/")
    known = {name.lower(): name for name in domain_names(use)}
    return known.get(prefix, prefix if slash else "karel")


def _domain_task(
    vocabulary: Vocabulary, name: str, scenes: Sequence[StrPath], size: int | None
) -> Task:
    from ...envs.custom.interpreter import Interpreter
    from ...envs.custom.world_files import read_world
    from .custom import DomainSearchTask

    worlds = tuple(read_world(Interpreter(vocabulary).domain, path) for path in scenes)
    return DomainSearchTask(vocabulary, name, size, worlds)


def _tabletop_task(
    name: str, is_goal: bool, paths: Sequence[StrPath], draft: Program | None, use: Use
) -> Task:
    from ...envs.tabletop.goals import Goal
    from ...envs.tabletop.scene_file import read_scene
    from .tabletop import TabletopTask

    if "expect " in name:
        name, reward = "the goal", Goal(parse_program(name, "<goal>", use))
    elif is_goal:
        reward = Goal(load_program(name, use))
    else:
        reward = imported(name)
    scenes = [read_scene(path) for path in paths]
    return TabletopTask(reward, scenes, name, draft, vocabulary_named("tabletop", use))
