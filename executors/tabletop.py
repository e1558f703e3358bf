"""Run a program on tabletop scenes in MuJoCo, many at once."""

import os
from collections.abc import Iterable, Iterator

from ..dsl.program import Program
from ..dsl.source import ProgramError
from ..envs.tabletop.collisions import check_room
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import read_scene
from ..envs.tabletop.vocabulary import TABLETOP
from ..errors import InputError
from ..files import StrPath
from ..skills.registry import Choices, load_modules
from ..workers import Workers
from .batches import BATCH_SIZE as BATCH_SIZE
from .batches import RETRIES, Job
from .results import Run
from .spreading import play_on


def run_scenes(
    program: Program,
    scenes: Iterable[Scene | StrPath],
    *,
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
    trace: bool = False,
    threads: int | None = None,
    workers: Workers = 1,
) -> Iterator[Run]:
    """One `Run` for each scene or scene file, in order. Bad input is refused before any starts.

    `use` swaps modules, as `load_modules` describes. `retries` is how often a skill that missed is
    tried again. `trace` keeps every frame, for `Run.demo` and for videos. `workers` is a number
    of processes, or a Dask scheduler's address.
    """
    jobs = jobs_for(program, scenes, seed=seed, use=use, retries=retries)
    return play_on(workers, jobs, trace=trace, threads=threads)


def jobs_for(
    program: Program,
    scenes: Iterable[Scene | StrPath],
    *,
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
) -> list[Job]:
    """Read and check all that `run_scenes` needs."""
    if program.vocabulary.name != TABLETOP.name:
        name, domain = program.source.name, program.vocabulary.name
        raise InputError(f"{name}: this program is for {domain}, not for the tabletop")
    loaded = [read_scene(s) if isinstance(s, str | os.PathLike) else s for s in scenes]
    for scene in loaded:
        _check(program, scene)
    modules = load_modules(use, program.vocabulary)
    return [
        Job(program=program, scene=scene, modules=modules, seed=seed, retries=retries)
        for scene in loaded
    ]


def run_scene(program: Program, scene: Scene | StrPath, *, seed: int = 0, use: Choices = ()) -> Run:
    """Run `program` on one scene, and keep its frames."""
    return next(run_scenes(program, [scene], seed=seed, use=use, trace=True))


def _check(program: Program, scene: Scene) -> None:
    check_room(scene)
    if not scene.objects:
        raise InputError(f"{scene.source}: the scene has no objects")
    if program.quoted_objects:
        try:
            program.bytecode(scene.names)
        except ProgramError as error:
            raise InputError(f"{scene.source}: {error}") from error
