"""Scenes as TOML files."""

import json
import math
import re
import tomllib
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError
from pydantic_core import ErrorDetails

from ...errors import InputError, suggest
from ...files import StrPath, read_text, write_text
from . import labels
from .layout import layout_problem
from .scene import MAX_OBJECTS, Arm, Camera, Kind, Scene, SceneObject, Shove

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


def _lower_case_keys(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    lowered = {labels.keyword(key).replace("colour", "color"): v for key, v in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a key is given twice, spelt in two ways")
    return lowered


class _Object(BaseModel, extra="forbid"):
    kind: Annotated[Kind, BeforeValidator(lambda text: labels.clean_kind(str(text)))]
    color: Annotated[str, AfterValidator(labels.clean_color)]
    size: Annotated[_Number, AfterValidator(labels.clean_size)]
    position: tuple[_Coordinate, _Coordinate, _Coordinate]
    yaw: Annotated[_Number, AfterValidator(_in_radians)] = 0.0
    mass: Annotated[_Number, Field(ge=0.0001, le=1000)] | None = None
    friction: Annotated[_Number, Field(ge=0, le=100)] | None = None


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
    robot: Annotated[str, AfterValidator(labels.keyword)] = "panda"
    arm: Annotated[_Arm, BeforeValidator(_lower_case_keys)] = _Arm()
    camera: Annotated[_Camera, BeforeValidator(_lower_case_keys)] = _Camera()
    shoves: list[Annotated[_Shove, BeforeValidator(_lower_case_keys)]] = []
    objects: dict[str, Annotated[_Object, BeforeValidator(_lower_case_keys)]]


_TABLES: dict[str, type[BaseModel]] = {
    "arm": _Arm,
    "camera": _Camera,
    "shoves": _Shove,
    "objects": _Object,
}
_HEADINGS = {"arm": "[arm]", "camera": "[camera]", "shoves": "[[shoves]]"}


def read_scene(path: StrPath) -> Scene:
    text = read_text(path, MAX_SCENE_BYTES)
    try:
        table = tomllib.loads(text)
        if not table:
            raise ValueError("the file is empty; a scene needs an [objects.NAME] table or more")
        return _scene(_Scene.model_validate(_lower_case_keys(table)), str(path))
    except ValidationError as error:
        # A misspelt key is also a missing one; the misspelling says more.
        first = min(
            error.errors(), key=lambda e: (e["loc"] != ("version",), e["type"] == "missing")
        )
        raise InputError(f"{path}: {_describe(first)}") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}{_quote(text, error)}") from None
    except RecursionError:
        raise InputError(f"{path}: brackets are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def write_scene(scene: Scene, path: StrPath) -> None:
    lines = [f"version = {SCENE_VERSION}", f"robot = {_toml(scene.robot)}"]
    for name, part in (("arm", scene.arm), ("camera", scene.camera)):
        if changes := _changed_keys(part, _TABLES[name]):
            lines += ["", f"[{name}]", *changes]
    for shove in scene.shoves:
        lines += ["", "[[shoves]]", *_changed_keys(shove, _Shove)]
    for thing in scene.objects:
        bare = re.fullmatch(r"[A-Za-z0-9_-]+", thing.name)
        lines += ["", f"[objects.{thing.name if bare else _toml(thing.name)}]"]
        lines += _changed_keys(thing, _Object)
    write_text(path, "\n".join(lines) + "\n")


def _changed_keys(thing: object, table: type[BaseModel]) -> list[str]:
    return [
        f"{key} = {_toml(getattr(thing, key))}"
        for key, field in table.model_fields.items()
        if getattr(thing, key) != field.default
    ]


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _scene(model: _Scene, source: str) -> Scene:
    if not 0 < len(model.objects) <= MAX_OBJECTS:
        raise ValueError(f"a scene has 1 to {MAX_OBJECTS} objects, not {len(model.objects)}")
    objects: dict[str, SceneObject] = {}
    for key, fields in model.objects.items():
        thing = SceneObject(labels.clean_name(key), **fields.model_dump())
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
    return Scene(tuple(objects.values()), model.robot, source, arm, camera, shoves)


def _describe(error: ErrorDetails) -> str:
    *table, key = keys = [str(part) for part in error["loc"] if isinstance(part, str)]
    within = f"{'.'.join(table)}: " if table else ""
    place = ".".join(keys)
    if keys == ["version"]:
        return f"this armlet reads version {SCENE_VERSION} of scenes, not {error['input']!r}"
    if error["type"] == "extra_forbidden":
        known = (_TABLES[table[0]] if table else _Scene).model_fields
        return f"{within}unknown key {key!r}; {suggest(key, known)}"
    if error["type"] == "value_error":
        return f"{place}: {error.get('ctx', {})['error']}"
    if error["type"] == "missing" and error["loc"][-1] == key:
        return f"{within}the key {key!r} is missing"
    given = repr(error["input"])[:60]
    if key in ("position", "offset", "velocity") and error["type"] in (
        "missing",
        "too_long",
        "tuple_type",
    ):
        return f"{place}: expected [x, y, z], not {given}"
    if error["type"] in ("model_type", "dict_type", "list_type"):
        example = _HEADINGS.get(keys[0], "[objects.NAME]")
        return f"{place}: expected a table such as {example}, not {given}"
    return f"{place}: {error['msg'].lower()}, not {given}"


def _quote(text: str, error: tomllib.TOMLDecodeError) -> str:
    match = re.search(r"line (\d+)", str(error))
    return f"\n    {text.split(chr(10))[int(match[1]) - 1][:100]!r}" if match else ""
