"""Run a program on tabletop scenes in MuJoCo, many at once."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..dsl.program import Program
from ..dsl.source import ProgramError
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.kinematics import Array, Indices
from ..envs.tabletop.model import robot_of
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import read_scene
from ..envs.tabletop.vocabulary import TABLETOP
from ..envs.tabletop.world import World
from ..errors import InputError
from ..files import StrPath
from ..skills.registry import Choices, Module, load_modules
from ..skills.rollout import Rollout
from ..skills.scripted import latest_detections
from .caller import Caller
from .episode import Episode
from .results import Run, Trace
from .streams import Streams

BATCH_SIZE = 128  # scenes in MuJoCo at one time, which bounds memory
RETRIES = 2


def run_scenes(
    program: Program,
    scenes: Iterable[Scene | StrPath],
    *,
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
    trace: bool = False,
    threads: int | None = None,
) -> Iterator[Run]:
    """One `Run` for each scene or scene file, in order. Bad input is refused before any starts.

    `use` swaps modules, as `load_modules` describes. `retries` is how often a skill that missed is
    tried again. `trace` keeps every frame, for `Run.demo` and for videos.
    """
    if program.vocabulary is not TABLETOP:
        name, domain = program.source.name, program.vocabulary.name
        raise InputError(f"{name}: this program is for {domain}, not for the tabletop")
    loaded = [read_scene(s) if isinstance(s, str | os.PathLike) else s for s in scenes]
    for scene in loaded:
        _check(program, scene)
    modules = load_modules(use)
    batches = (loaded[start : start + BATCH_SIZE] for start in range(0, len(loaded), BATCH_SIZE))
    return (
        run
        for batch in batches
        for run in _run_batch(program, World(batch, threads), modules, seed, retries, trace)
    )


def run_scene(program: Program, scene: Scene | StrPath, *, seed: int = 0, use: Choices = ()) -> Run:
    """Run `program` on one scene, and keep its frames."""
    return next(run_scenes(program, [scene], seed=seed, use=use, trace=True))


def _check(program: Program, scene: Scene) -> None:
    robot_of(scene)
    if not scene.objects:
        raise InputError(f"{scene.source}: the scene has no objects")
    if program.quoted_objects:
        try:
            program.bytecode(scene.names)
        except ProgramError as error:
            raise InputError(f"{scene.source}: {error}") from error


def _run_batch(
    program: Program,
    world: World,
    modules: Mapping[str, Module],
    seed: int,
    retries: int,
    trace: bool,
) -> Iterator[Run]:
    streams = [Streams(seed, scene) for scene in world.scenes]
    perception = modules["perception"].implementation or latest_detections
    rollout = Rollout(world, perception, [stream.next("perception") for stream in streams])
    episodes = [
        Episode(program, Caller(rollout, run, modules, stream), retries)
        for run, stream in enumerate(streams)
    ]
    frames = _Frames(world) if trace else None
    rollout.play({run: episode.script() for run, episode in enumerate(episodes)}, frames)
    for run, (scene, episode) in enumerate(zip(world.scenes, episodes, strict=True)):
        positions = (world.now.poses[run, : len(scene.objects), :3].round(6) + 0.0).tolist()
        yield Run(
            scene=scene,
            failure=episode.failure,
            positions=dict(zip(scene.names, map(tuple, positions), strict=True)),
            sim_seconds=round(int(world.steps[run]) * CONTROL_PERIOD_S, 6),
            retries=episode.actions.retries,
            calls=tuple(episode.caller.calls),
            trace=frames and frames.trace(run),
        )


class _Frames:
    """Notes the state of the runs that it is called with."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._rows: Sequence[list[Array]] = [[] for _ in world.scenes]
        self(np.arange(len(world)))

    def __call__(self, runs: Indices) -> None:
        world, now = self._world, self._world.now
        runs = runs[~world.diverged[runs]]
        hands = np.column_stack([now.hand[runs, :3], now.opening[runs]])
        if world.arm_errors.misreads:
            hands += world.arm_errors.misreading(runs, hands)[:, [0, 1, 2, 4]]
        for run, hand in zip(runs.tolist(), hands, strict=True):
            positions = now.poses[run, : len(world.scenes[run].objects), :3]
            parts = hand, positions, world.qpos(run)
            self._rows[run].append(np.concatenate(parts, axis=None))

    def trace(self, run: int) -> Trace:
        rows, count = np.array(self._rows[run]), len(self._world.scenes[run].objects)
        hand, positions, qpos = np.split(rows, [4, 4 + 3 * count], axis=1)
        times = np.arange(len(rows), dtype=np.float64) * CONTROL_PERIOD_S
        return Trace(times, positions.reshape(len(rows), count, 3), hand, qpos)
