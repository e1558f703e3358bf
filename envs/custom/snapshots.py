"""A world as bytes, which serve both to copy it and to know it again. They stay in this process."""

import io
import pickle
from enum import Enum
from types import FunctionType
from typing import Any

from gymnasium import Space
from gymnasium.envs.registration import EnvSpec

from ...errors import InputError
from .domain import World

# These do not change, and a notebook's classes and functions could not be found by name.
_SHARED = type, FunctionType, Enum, Space, EnvSpec
_named: dict[int, Any] = {}


def snapshot(world: World) -> bytes:
    try:
        _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(world)
    except Exception as error:
        raise InputError(f"a search needs to copy the world, and cannot: {error}") from error
    return file.getvalue()


def restored(data: bytes) -> World:
    return pickle.loads(data)


def _lookup(identity: int) -> Any:
    return _named[identity]


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, _SHARED) or obj is _lookup:
            return NotImplemented
        _named[id(obj)] = obj
        return _lookup, (id(obj),)
