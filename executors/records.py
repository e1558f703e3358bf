"""Open a run's record. That runs no code: a Python module in it is only named."""

import atexit
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..dsl.source import ProgramError
from ..envs.domains import program_from_files
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.robot_file import unpack_robot
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import parse_scene
from ..envs.tabletop.world import World
from ..errors import InputError
from ..files import StrPath, read_text
from ..skills.registry import Choice, Choices, load_modules, slots_of
from . import record_format as lines
from .batches import Job
from .caller import Absent
from .record_format import FORMAT, MAX_RECORD_BYTES, RECORD_VERSION, Header, unpacked
from .results import Failure, Look, ModuleCall, Run, Trace
from .tape import frame_type

INTERRUPTED = "the record ends here: the run was stopped before it had finished"


@dataclass(frozen=True, eq=False)
class Record:
    source: str
    job: Job  # with the modules that `use` gave in place of the recorded ones
    run: Run  # as far as it was written
    is_whole: bool


def read_record(path: StrPath, use: Choices = ()) -> Record:
    """`use` gives the Python modules and words that the run had, or swaps any module."""
    *whole, rest = read_text(path, MAX_RECORD_BYTES).split("\n")
    first, *entries = whole or [rest]
    header = _header(first, path)
    try:
        with tempfile.TemporaryDirectory() as folder:
            job = _job(header, use, Path(folder), str(path))
    except InputError as error:
        words = "\nif the run had words of your own, give them again with --use"
        raise InputError(f"{path}: {error}{words * isinstance(error, ProgramError)}") from error
    reader = _Reader(job)
    for number, text in enumerate([*entries, *_if_whole(rest if whole else "")], start=2):
        try:
            if text.strip():
                reader.add(lines.ENTRY.validate_json(text))
        except ValueError as error:
            raise InputError(f"{path}:{number}: this line is damaged: {_cause(error)}") from None
    return Record(str(path), job, reader.run(), reader.end is not None)


def _if_whole(line: str) -> Iterator[str]:
    """A last line with no line end was cut off, unless an editor only trimmed the file."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return
    yield line


def _header(text: str, path: StrPath) -> Header:
    try:
        return Header.model_validate_json(text)
    except ValidationError as error:
        if FORMAT not in text[:100]:
            raise InputError(
                f"{path}: this is not a run record; `armlet run --record DIR` writes those, "
                f"as DIR/<scene>{lines.SUFFIX}"
            ) from None
        if newer := next((e for e in error.errors() if e["loc"] == ("version",)), None):
            raise InputError(
                f"{path}: this armlet reads version {RECORD_VERSION} of records, "
                f"not {newer['input']!r}; upgrade armlet"
            ) from None
        raise InputError(f"{path}:1: this line is damaged: {_cause(error)}") from None


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")


def _job(header: Header, use: Choices, folder: Path, source: str) -> Job:
    program = program_from_files(dict(header.program), use)
    scene = _scene(header)
    choices: dict[str, Choice] = {}
    own = {name: slot.own for name, slot in slots_of(program.vocabulary).items() if slot.own}
    for name, stored in header.modules.items():
        if name in own and stored.name == lines.python_name(own[name]):
            continue  # it came with the words that `use` gave
        if stored.how == "weights":
            if stored.name not in header.weights:
                raise InputError(f"the weights of {name} are missing")
            choices[name] = path = folder / f"{[*header.weights].index(stored.name)}.safetensors"
            path.write_bytes(header.weights[stored.name])
        elif stored.how == "python":
            choices[name] = Absent(
                f"{source}: {name} was Python code ({stored.name}), which a record does not hold; "
                f"give it again with --use {name}=..."
            )
        else:
            choices[name] = stored.how
    modules = load_modules(use, program.vocabulary, choices)
    return Job(
        program=program, scene=scene, modules=modules, seed=header.seed, retries=header.retries
    )


def _scene(header: Header) -> Scene:
    name, text = header.scene
    scene = parse_scene(text, name)
    if not header.robot:
        return scene
    folder = tempfile.mkdtemp()  # the scene may outlive the record
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return replace(scene, robot=unpack_robot(header.robot, folder))


class _Reader:
    """Puts a run together, and refuses lines that do not fit its scene or each other."""

    def __init__(self, job: Job) -> None:
        self._job, world = job, World([job.scene], threads=1)
        self._layout = frame_type(len(job.scene.objects), len(world.qpos(0)))
        self._state_size = len(world.save(0))
        self._frames, self._count = [np.zeros(0, self._layout)], 0
        self._calls: list[ModuleCall] = []
        self._looks: list[Look] = []
        self.end: lines.Ended | None = None

    def add(self, entry: lines.Began | lines.Went | lines.Ended) -> None:
        if self.end:
            raise ValueError("it comes after the end of the run")
        if isinstance(entry, lines.Ended):
            if not self._count or (self._calls and self._calls[-1].ending == "unfinished"):
                raise ValueError("lines are missing before it")
            self.end = entry
        elif isinstance(entry, lines.Began):
            self._begin(entry)
        else:
            self._go_on(entry)

    def _begin(self, call: lines.Began) -> None:
        state = unpacked(call.state, np.dtype("<f8"))
        if call.step != self._count - 1 or (self._calls and self._calls[-1].ending == "unfinished"):
            raise ValueError("lines are missing before it")
        known = (
            call.module in self._job.modules
            and 0 <= call.goal.block < self._layout["poses"].shape[0]
        )
        if not known or len(state) != self._state_size:
            raise ValueError("the call does not fit the record's scene and modules")
        self._calls.append(
            ModuleCall(call.module, call.line, call.goal, call.step, state, call.action)
        )

    def _go_on(self, went: lines.Went) -> None:
        room = MAX_RECORD_BYTES - self._count * self._layout.itemsize
        self._frames.append(frames := unpacked(went.frames, self._layout, room))
        self._count += len(frames)
        self._looks += went.looks
        if self._calls:
            if self._calls[-1].ending != "unfinished" or went.steps > len(frames) + 1:
                raise ValueError("lines are missing before it")
            self._calls[-1] = replace(self._calls[-1], steps=went.steps, ending=went.ending)

    def run(self) -> Run:
        scene, frames = self._job.scene, np.concatenate(self._frames)
        last = self._calls[-1] if self._calls else None
        at = frames["poses"][-1, :, :3].tolist() if len(frames) else []
        end = self.end or lines.Ended(
            failure=Failure(last and last.line, last and last.module, INTERRUPTED, INTERRUPTED),
            positions=dict(zip(scene.names, at, strict=False)),
            sim_seconds=max(len(frames) - 1, 0) * CONTROL_PERIOD_S,
            retries=0,
            actions_done=last.action if last else 0,
        )
        outcome = {key: value for key, value in end if key != "entry"}
        calls, looks = tuple(self._calls), tuple(self._looks)
        return Run(scene=scene, calls=calls, looks=looks, trace=Trace(frames), **outcome)
