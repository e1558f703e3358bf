"""A domain's worlds as files: a scene is one in JSON, and a demo has one on each line."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError

from ...errors import InputError
from ...files import StrPath, read_text, write_text
from .domain import Domain, World

MAX_FILE_BYTES = 20_000_000


def read_world(domain: Domain, path: StrPath) -> World:
    return _world(domain, _text(path), path, None)


def read_worlds(domain: Domain, path: StrPath) -> list[World]:
    lines = enumerate(_text(path).split("\n"), 1)
    return [_world(domain, line, path, number) for number, line in lines if line.strip()]


def write_worlds(domain: Domain, worlds: Iterable[World], path: StrPath) -> None:
    adapter = _adapter(domain)
    try:
        lines = [adapter.dump_json(world, warnings=False).decode() for world in worlds]
    except PydanticSerializationError as error:
        raise InputError(f"{path}: this world cannot be written as JSON: {error}") from error
    write_text(path, "".join(f"{line}\n" for line in lines))


def contents(domain: Domain, world: World) -> Any:
    """What a file would say of the world, to compare with another's."""
    return _adapter(domain).dump_python(world, warnings=False)


def _text(path: StrPath) -> str:
    if not (text := read_text(path, MAX_FILE_BYTES)).strip():
        raise InputError(f"{path}: the file is empty")
    return text


def _world(domain: Domain, text: str, path: StrPath, line: int | None) -> World:
    adapter, place = _adapter(domain), f"{path}:{line}" if line else path
    try:
        json.loads(text)  # which says better than pydantic where the mistake is
        return adapter.validate_json(text, extra="forbid")
    except json.JSONDecodeError as error:
        kind = "each line of a demo is one world" if line else "a scene is one world"
        place = f"{path}:{line or error.lineno}:{error.colno}"
        raise InputError(f"{place}: {error.msg}; {kind}, in JSON") from error
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, x['loc'])) or 'it'}: {x['msg']}" for x in error.errors()[:3]
        )
        raise InputError(f"{place}: not a world of {domain.name}: {'; '.join(problems)}") from error
    except Exception as error:  # from the class's own code, or nesting without end
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error


@cache
def _adapter(domain: Domain) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(domain.world_type())
    except PydanticUserError as error:
        wanted = "a dataclass of numbers, text, enums, lists, sets, dicts and other dataclasses"
        raise InputError(f"{domain.name}: to be in a file, a world must be {wanted}") from error
