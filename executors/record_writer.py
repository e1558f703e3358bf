"""Write a run's record while the run goes on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from ..envs.tabletop.robot_file import robot_files
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import scene_text
from ..files import Journal, StrPath
from ..skills.registry import Module
from .batches import Job
from .contracts import conditions_of
from .record_format import Began, Ended, Header, StoredModule, Went, packed, python_name
from .results import Look, ModuleCall, Run
from .tape import Frames


class RecordWriter:
    """It is a `Witness` to the run. Without one, `finish` writes the whole of it."""

    def __init__(self, path: StrPath, job: Job) -> None:
        self._scene, self._journal = job.scene, Journal(path, _header(job).model_dump_json())
        self._calls = self._looks = self._frames = 0  # that are written

    def __call__(
        self, calls: Sequence[ModuleCall], looks: Sequence[Look], frames: Callable[[int], Frames]
    ) -> None:
        for call in calls[self._calls :]:
            self._catch_up(calls, looks, frames, call.step)
            known = {
                key: getattr(call, key) for key in ("module", "line", "action", "step", "goal")
            }
            self._write(Began(**known, state=packed(call.state.astype("<f8"))))
            self._calls += 1

    def finish(self, run: Run) -> None:
        frames = run.frames().frames
        self(run.calls, run.looks, lambda start: frames[start:])
        self._catch_up(run.calls, run.looks, lambda start: frames[start:], len(frames))
        self._write(
            Ended(**{key: getattr(run, key) for key in Ended.model_fields.keys() - {"entry"}})
        )
        self._journal.close()

    def _catch_up(
        self,
        calls: Sequence[ModuleCall],
        looks: Sequence[Look],
        frames: Callable[[int], Frames],
        step: int,
    ) -> None:
        start = calls[self._calls - 1].step if self._calls else 0
        since = frames(start)[: step + 1 - start]
        new_looks = [look for look in looks[self._looks :] if look.step <= step]
        went = Went(looks=new_looks, frames=packed(since[self._frames - start :]))
        if self._calls:
            call = calls[self._calls - 1]
            went.ending, went.steps = call.ending, call.steps
            went.conditions = conditions_of(call, self._scene, since)
        self._write(went)
        self._looks, self._frames = self._looks + len(new_looks), start + len(since)

    def _write(self, line: BaseModel) -> None:
        self._journal.append(line.model_dump_json())


def _header(job: Job) -> Header:
    paths = dict.fromkeys(module.weights for module in job.modules.values() if module.weights)
    keys = {path: f"{number}-{path.name}" for number, path in enumerate(paths, start=1)}
    robot = robot_files(job.scene.robot)
    scene = replace(job.scene, robot=Scene.robot) if robot else job.scene  # no path of this machine
    return Header(
        program=[*job.program.files.items()],
        scene=(job.scene.source, scene_text(scene)),
        robot=robot,
        seed=job.seed,
        retries=job.retries,
        modules={name: _stored(module, keys) for name, module in job.modules.items()},
        weights={key: path.read_bytes() for path, key in keys.items()},
    )


def _stored(module: Module, keys: dict[Path, str]) -> StoredModule:
    if module.weights:
        return StoredModule(how="weights", name=keys[module.weights])
    if (code := module.implementation) is None or module.is_reference:
        return StoredModule(how="none" if code is None else "scripted")
    return StoredModule(how="python", name=python_name(code))
