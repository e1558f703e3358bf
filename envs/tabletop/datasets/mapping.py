"""A mapping file says where in a dataset's episodes each object's position is."""

import re
import tomllib
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from ....errors import InputError, suggest
from ....files import StrPath, read_text
from .. import labels
from ..scene import MAX_OBJECTS, Kind, Scene, SceneObject
from ..scene_file import MAX_SCENE_BYTES

_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Point = tuple[_Number, _Number, _Number]
_SLICE = re.compile(r"/?([^\[\]]+?)\s*(?:\[\s*(\d{1,9})\s*:\s*(\d{1,9})\s*\])?")


class Columns(NamedTuple):
    """Three columns of an array that has a row for each step."""

    array: str
    first: int | None  # None if it has no others


def _position(given: object) -> Columns | tuple[float, ...]:
    if isinstance(given, list) and [type(x) in (int, float) for x in given] == [True] * 3:
        return tuple(map(labels.clean_coordinate, given))
    match = _SLICE.fullmatch(given.strip()) if isinstance(given, str) else None
    if not match or (match[2] and int(match[3]) - int(match[2]) != 3):
        raise ValueError(
            f'expected three columns such as "obs/object[0:3]", or [x, y, z], not {given!r:.60}'
        )
    return Columns(match[1], int(match[2]) if match[2] else None)


class MappedObject(BaseModel, extra="forbid"):
    """Its place in metres is `scale` times its `position`, plus `offset`."""

    position: Annotated[object, AfterValidator(_position)]
    scale: _Number = 1.0
    offset: _Point = (0.0, 0.0, 0.0)
    kind: Annotated[Kind, BeforeValidator(lambda text: labels.clean_kind(str(text)))] | None = None
    color: Annotated[str, AfterValidator(labels.clean_color)] | None = None
    size: Annotated[_Number, AfterValidator(labels.clean_size)] | None = None


class Mapping(BaseModel, extra="forbid"):
    version: Literal[1] = 1
    rate: Annotated[_Number, Field(ge=0.5, le=10_000)] | None = None  # steps a second
    episodes: Annotated[int, Field(strict=True, ge=1)] | None = None  # only the first so many
    objects: Annotated[
        dict[Annotated[str, AfterValidator(labels.clean_name)], MappedObject],
        Field(min_length=1, max_length=MAX_OBJECTS),
    ]

    def things(self, scene: Scene | None, place: object) -> list[SceneObject]:
        """What the mapping does not say of an object comes from the one of its name in `scene`."""
        known, found = {o.name.casefold(): o for o in scene.objects} if scene else {}, []
        for name, mapped in self.objects.items():
            like = known.get(name.casefold())
            traits: dict[str, Any] = vars(like) if like else {"position": (0.0, 0.0, 0.0)}
            traits = traits | mapped.model_dump(include={*_TRAITS}, exclude_none=True)
            if missing := [trait for trait in _TRAITS if trait not in traits]:
                raise InputError(
                    f"{place}: objects.{name}: the key {missing[0]!r} is missing; add it, or give "
                    "a scene file with an object of this name (--scene)"
                )
            traits["name"] = name
            found.append(SceneObject(**traits))
        if not any(thing.kind == "block" for thing in found):
            raise InputError(f"{place}: none of the objects is a block")
        return found


_TRAITS = ("kind", "color", "size")


def read_mapping(path: StrPath) -> Mapping:
    try:
        return Mapping.model_validate(tomllib.loads(read_text(path, MAX_SCENE_BYTES)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid TOML: {error}") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda problem: problem["type"] == "missing")
        *table, key = map(str, first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            cause = (
                f"unknown key; {suggest(key, (MappedObject if table else Mapping).model_fields)}"
            )
        elif first["type"] == "missing":
            cause = "it is missing"
        raise InputError(f"{path}: {'.'.join([*table, key])}: {cause}") from None
