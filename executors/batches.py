"""Play runs in batches: from their start, or as branches of earlier runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from ..dsl.program import Program
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.scene import Scene
from ..skills.registry import Module
from ..skills.rollout import Rollout
from ..skills.scripted import latest_detections
from .caller import Branch, Caller, require
from .episode import Episode
from .results import Look, ModuleCall, Run, Trace
from .streams import Streams
from .tape import Frames, Recorder, TapedWorld

BATCH_SIZE = 128  # scenes in MuJoCo at one time, which bounds memory
RETRIES = 2

# Told of a run before each call: the calls and looks so far, and how to get frames from a step on.
Witness = Callable[[Sequence[ModuleCall], Sequence[Look], Callable[[int], Frames]], None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """All that decides how a run goes."""

    program: Program
    scene: Scene
    modules: Mapping[str, Module]
    seed: int = 0
    retries: int = RETRIES
    branch: Branch | None = None
    until: int | None = None  # end as soon as the program has done so many actions


def play(
    jobs: Sequence[Job],
    *,
    trace: bool = False,
    threads: int | None = None,
    witness: Callable[[int], Witness] | None = None,
) -> Iterator[Run]:
    """One `Run` for each job, in order. Neighbours with the same perception share a batch.

    `witness` is given the index of each job as it starts.
    """
    numbered = enumerate(jobs)
    for _, alike in groupby(numbered, lambda x: id(x[1].modules["perception"].implementation)):
        indices = [index for index, _ in alike]
        for start in range(0, len(indices), BATCH_SIZE):
            batch = indices[start : start + BATCH_SIZE]
            witnesses = [*map(witness, batch)] if witness else []
            yield from _play_batch([jobs[index] for index in batch], trace, threads, witnesses)


def _play_batch(
    jobs: Sequence[Job], trace: bool, threads: int | None, witnesses: Sequence[Witness]
) -> Iterator[Run]:
    tapes = {run: job.branch.tape for run, job in enumerate(jobs) if job.branch}
    world = TapedWorld([job.scene for job in jobs], threads, tapes)
    streams = [Streams(job.seed, job.scene) for job in jobs]
    perception = require(jobs[0].modules["perception"]).implementation or latest_detections
    rollout = Rollout(world, perception, [stream.next("perception") for stream in streams])
    recorder = Recorder(world, rollout.poses) if trace or witnesses else None
    episodes = []
    for run, job in enumerate(jobs):
        caller = Caller(rollout, run, job.modules, streams[run], job.branch)
        if recorder and witnesses:
            frames = partial(recorder.frames, run)
            caller.before_call = partial(witnesses[run], caller.calls, caller.looks, frames)
        episodes.append(Episode(job.program, caller, job.retries, job.until))
    rollout.play({run: episode.script() for run, episode in enumerate(episodes)}, recorder)
    for run, (scene, episode) in enumerate(zip(world.scenes, episodes, strict=True)):
        positions = (world.now.poses[run, : len(scene.objects), :3].round(6) + 0.0).tolist()
        yield Run(
            scene=scene,
            failure=episode.failure,
            positions=dict(zip(scene.names, map(tuple, positions), strict=True)),
            sim_seconds=round(int(world.steps[run]) * CONTROL_PERIOD_S, 6),
            retries=episode.actions.retries,
            actions_done=episode.caller.actions_done,
            calls=tuple(episode.caller.calls),
            looks=tuple(episode.caller.looks),
            trace=recorder and Trace(recorder.frames(run)),
        )
