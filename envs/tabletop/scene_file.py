"""Scenes as TOML files."""

import math
import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from ...errors import InputError, suggest
from ...files import StrPath, read_text, write_text
from . import labels
from .layout import layout_problem
from .scene import MAX_OBJECTS, Arm, Camera, Kind, Scene, SceneObject, Shape, Shove
from .toml_tables import describe, lower_case_keys, toml_value

SCENE_VERSION = 1
MAX_SCENE_BYTES = 1_000_000

_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Coordinate = Annotated[_Number, AfterValidator(labels.clean_coordinate)]
_Speed = Annotated[_Number, Field(ge=-10, le=10)]  # m/s
_Error = Annotated[_Number, Field(ge=-0.1, le=0.1)]  # metres


def _in_radians(yaw: float) -> float:
    if abs(yaw) > 2 * math.pi + 0.01:
        raise ValueError(f"{yaw:g} is more than a whole turn; yaw is in radians, not degrees")
    return yaw


def _clean_size(size: Any) -> float | tuple[float, ...]:
    lengths = size if isinstance(size, list) else [size]
    if not all(type(length) in (int, float) for length in lengths):
        raise ValueError(f"expected a number, or a list of numbers, not {repr(size)[:60]}")
    clean = tuple(labels.clean_size(float(length)) for length in lengths)
    return clean if isinstance(size, list) else clean[0]


class _Object(BaseModel, extra="forbid"):
    kind: Annotated[Kind, BeforeValidator(lambda text: labels.clean_kind(str(text)))]
    color: Annotated[str, AfterValidator(labels.clean_color)]
    shape: Annotated[Shape, BeforeValidator(lambda text: labels.clean_shape(str(text)))] = "box"
    size: Annotated[float | tuple[float, ...], BeforeValidator(_clean_size)]
    position: tuple[_Coordinate, _Coordinate, _Coordinate]
    yaw: Annotated[_Number, AfterValidator(_in_radians)] = 0.0
    mass: Annotated[_Number, Field(ge=0.0001, le=1000)] | None = None
    friction: Annotated[_Number, Field(ge=0, le=100)] | None = None
    tags: tuple[Annotated[str, AfterValidator(labels.clean_tag)], ...] = ()


class _Arm(BaseModel, extra="forbid"):
    offset: tuple[_Error, _Error, _Error] = (0.0, 0.0, 0.0)
    turn: Annotated[_Number, Field(ge=-0.5, le=0.5)] = 0.0
    sag: _Error = 0.0
    opening: _Error = 0.0
    gain: Annotated[_Number, Field(ge=0.1, le=4)] = 1.0
    delay: Annotated[int, Field(strict=True, ge=0, le=20)] = 0


class _Camera(BaseModel, extra="forbid"):
    noise: Annotated[_Number, Field(ge=0, le=0.05)] = 0.0
    missing: Annotated[_Number, Field(ge=0, le=0.9)] = 0.0
    confusion: Annotated[_Number, Field(ge=0, le=0.9)] = 0.0


class _Shove(BaseModel, extra="forbid"):
    time: Annotated[_Number, Field(ge=0, le=1e6)]
    block: Annotated[str, AfterValidator(labels.clean_name)]
    velocity: tuple[_Speed, _Speed, _Speed]


class _Scene(BaseModel, extra="forbid"):
    version: Literal[1] = SCENE_VERSION
    robot: str = "panda"
    arm: Annotated[_Arm, BeforeValidator(lower_case_keys)] = _Arm()
    camera: Annotated[_Camera, BeforeValidator(lower_case_keys)] = _Camera()
    shoves: list[Annotated[_Shove, BeforeValidator(lower_case_keys)]] = []
    objects: dict[str, Annotated[_Object, BeforeValidator(lower_case_keys)]]


_TABLES: dict[str, type[BaseModel]] = {
    "": _Scene,
    "arm": _Arm,
    "camera": _Camera,
    "shoves": _Shove,
    "objects": _Object,
}


def read_scene(path: StrPath) -> Scene:
    return parse_scene(read_text(path, MAX_SCENE_BYTES), str(path), Path(path).parent)


def parse_scene(text: str, source: str = "scene", folder: StrPath | None = None) -> Scene:
    """The path of a user's arm is relative to `folder`, or else to the working one."""
    try:
        table = tomllib.loads(text)
        if not table:
            raise ValueError("the file is empty; a scene needs an [objects.NAME] table or more")
        return _scene(_Scene.model_validate(lower_case_keys(table)), source, Path(folder or ""))
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error, _TABLES, 'scenes')}") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{source}: this is not valid TOML: {error}{_quote(text, error)}"
        ) from None
    except RecursionError:
        raise InputError(f"{source}: brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def write_scene(scene: Scene, path: StrPath) -> None:
    write_text(path, scene_text(scene))


def scene_text(scene: Scene) -> str:
    """From which `parse_scene` gives the scene back exactly."""
    lines = [f"version = {SCENE_VERSION}", f"robot = {toml_value(scene.robot)}"]
    for name, part in (("arm", scene.arm), ("camera", scene.camera)):
        if changes := _changed_keys(part, _TABLES[name]):
            lines += ["", f"[{name}]", *changes]
    for shove in scene.shoves:
        lines += ["", "[[shoves]]", *_changed_keys(shove, _Shove)]
    for thing in scene.objects:
        bare = re.fullmatch(r"[A-Za-z0-9_-]+", thing.name)
        lines += ["", f"[objects.{thing.name if bare else toml_value(thing.name)}]"]
        size = thing.extents[thing.is_round :] if thing.sides else thing.size
        lines += _changed_keys(replace(thing, size=size), _Object)
    return "\n".join(lines) + "\n"


def _changed_keys(thing: object, table: type[BaseModel]) -> list[str]:
    return [
        f"{key} = {toml_value(getattr(thing, key))}"
        for key, field in table.model_fields.items()
        if getattr(thing, key) != field.default
    ]


def _scene(model: _Scene, source: str, folder: Path) -> Scene:
    if not 0 < len(model.objects) <= MAX_OBJECTS:
        raise ValueError(f"a scene has 1 to {MAX_OBJECTS} objects, not {len(model.objects)}")
    objects: dict[str, SceneObject] = {}
    for key, fields in model.objects.items():
        thing = _object(labels.clean_name(key), fields)
        if (other := objects.setdefault(thing.name.casefold(), thing)) is not thing:
            raise ValueError(f"the names {other.name!r} and {key!r} are too alike; rename one")
    if problem := layout_problem([*objects.values()]):
        raise ValueError(problem)
    blocks = [thing.name for thing in objects.values() if thing.kind == "block"]
    for shove in model.shoves:
        if shove.block not in blocks:
            raise ValueError(
                f"shoves: no block is called {shove.block!r}; {suggest(shove.block, blocks)}"
            )
    arm, camera = Arm(**model.arm.model_dump()), Camera(**model.camera.model_dump())
    shoves = tuple(Shove(**shove.model_dump()) for shove in model.shoves)
    return Scene(tuple(objects.values()), _robot(model.robot, folder), source, arm, camera, shoves)


def _object(name: str, fields: _Object) -> SceneObject:
    thing = SceneObject(name, size=0.0, **fields.model_dump(exclude={"size"}))
    if not thing.is_solid and (thing.is_round or isinstance(fields.size, tuple)):
        raise ValueError(f"objects.{name}: a {thing.kind} is square, and its size is one number")
    try:
        return thing.sized(fields.size, fields.shape)
    except ValueError as error:
        raise ValueError(f"objects.{name}.size: {error}") from None


def _robot(text: str, folder: Path) -> str:
    if (name := labels.keyword(text)).endswith(".toml"):
        return str((folder / text.strip()).resolve())
    return name


def _quote(text: str, error: tomllib.TOMLDecodeError) -> str:
    match = re.search(r"line (\d+)", str(error))
    return f"\n    {text.split(chr(10))[int(match[1]) - 1][:100]!r}" if match else ""
