"""An arm's TOML file, which names its MJCF and its parts, and the files that it stands for."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import mujoco
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from ...errors import InputError, suggest
from ...files import StrPath, atomic_path, read_text
from .toml_tables import describe, lower_case_keys, toml_value

ROBOTS = Path(__file__).with_name("robots")
MAX_ROBOT_BYTES = 100_000

_Name = Annotated[str, BeforeValidator(lambda x: x.strip() if isinstance(x, str) else x)]
_Length = Annotated[float, Field(strict=True, ge=0, le=3)]


class RobotFile(BaseModel, extra="forbid", frozen=True):
    """Paths are relative to the file. What is left out is measured from the model."""

    version: Literal[1] = 1
    mjcf: _Name
    joints: tuple[_Name, ...]  # the hinges from the base to the hand
    hand: _Name  # a site or a body of the hand
    gripper: _Name  # the actuator that moves the fingers
    gripper_mjcf: _Name | None = None  # a gripper that is in a file of its own
    flange: _Name | None = None  # the arm's site that it is mounted on
    home: _Name | None = None  # a keyframe, whose posture the arm keeps close to
    reach: tuple[_Length, _Length] | None = None
    payload: Annotated[float, Field(strict=True, gt=0, le=1000)] = 3.0  # kg

    def models(self) -> dict[str, str]:
        """The keys that name MJCF files, with their values."""
        return self.model_dump(include={"mjcf", "gripper_mjcf"}, exclude_none=True)


def is_shipped(robot: str) -> bool:
    return not robot.lower().endswith(".toml")


def robot_path(robot: str) -> Path:
    """The file of the arm that a scene names."""
    if not is_shipped(robot):
        return Path(robot)
    known = {path.stem: path for path in ROBOTS.glob("*.toml")}
    if robot not in known:
        own = "for your own arm, give the .toml file that names its MJCF file and its joints"
        raise InputError(f"unknown robot {robot!r}; {suggest(robot, known)}; {own}")
    return known[robot]


def read_robot_file(path: Path) -> RobotFile:
    try:
        table = tomllib.loads(read_text(path, MAX_ROBOT_BYTES))
        return RobotFile.model_validate(lower_case_keys(table))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, {'': RobotFile}, 'arms')}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML: {error}") from None


def robot_files(robot: str) -> dict[str, bytes]:
    """A user's arm by relative names, its TOML file first. Empty for an arm that ships."""
    if is_shipped(robot):
        return {}
    path = Path(robot).absolute()
    parts = read_robot_file(path)
    models = {key: os.path.normpath(path.parent / name) for key, name in parts.models().items()}
    needed = {
        os.path.normpath(file)
        for model in models.values()
        for file in mujoco.mju_getXMLDependencies(model)
    }
    root = os.path.commonpath([Path(file).parent for file in needed])
    named = {file: Path(file).relative_to(root).as_posix() for file in sorted(needed)}
    fields = parts.model_dump(exclude_none=True) | {key: named[at] for key, at in models.items()}
    text = "".join(f"{key} = {toml_value(value)}\n" for key, value in fields.items())
    return {path.name: text.encode()} | {name: Path(at).read_bytes() for at, name in named.items()}


def unpack_robot(files: Mapping[str, bytes], folder: StrPath) -> str:
    """Write what `robot_files` gave into `folder`. Gives the value for `Scene.robot`."""
    for name, data in files.items():
        if (path := PurePosixPath(name.replace("\\", "/"))).is_absolute() or ".." in path.parts:
            raise InputError(f"the arm's file {name!r} lies outside its folder")
        with atomic_path(Path(folder) / path) as scratch:
            scratch.write_bytes(data)
    return str(Path(folder).resolve() / next(iter(files)))
