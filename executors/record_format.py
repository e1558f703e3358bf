"""The lines of a run record: JSON Lines, so that whatever a killed run had written still opens."""

import zlib
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ..envs.tabletop.scene import Point
from ..skills.protocol import Goal
from .contracts import Condition
from .results import CallEnding, Failure, Look

FORMAT, RECORD_VERSION = "armlet run record", 1
SUFFIX = ".record"
MAX_RECORD_BYTES = 1_000_000_000  # of the file, and again of its frames once unpacked

_Count = Annotated[int, Field(ge=0)]
_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="strings")


class _Line(BaseModel):
    model_config = _CONFIG


class StoredModule(BaseModel):
    how: Literal["scripted", "none", "weights", "python"]
    name: str = ""  # a key of the header's `weights`; or what the Python object was called


class Header(_Line):
    format: Literal["armlet run record"] = FORMAT
    version: Literal[1] = RECORD_VERSION
    program: Annotated[list[tuple[str, str]], Field(min_length=1)]  # files' names and texts
    scene: tuple[str, str]
    robot: dict[str, bytes]  # the files of an arm that is not shipped
    seed: _Count
    retries: _Count
    modules: dict[str, StoredModule]
    weights: dict[str, bytes]


class Began(_Line):
    """A call of a module, written before it is made."""

    entry: Literal["call"] = "call"
    module: str
    line: _Count
    action: _Count
    step: _Count
    goal: Goal
    state: bytes  # of the simulator, for `World.restore`


class Went(_Line):
    """What happened since the line before: the latest call's ending, and all the new frames."""

    entry: Literal["steps"] = "steps"
    ending: CallEnding = "unfinished"
    steps: _Count = 0  # that the call took
    conditions: list[Condition] = []
    looks: list[Look]
    frames: bytes


class Ended(_Line):
    entry: Literal["end"] = "end"
    failure: Failure | None
    positions: dict[str, Point]
    sim_seconds: float
    retries: _Count
    actions_done: _Count


ENTRY = TypeAdapter(Annotated[Began | Went | Ended, Field(discriminator="entry")], config=_CONFIG)


def python_name(code: object) -> str:
    named: Any = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def packed(values: np.ndarray) -> bytes:
    return zlib.compress(values.tobytes(), 1)


def unpacked(data: bytes, layout: np.dtype, room: int = MAX_RECORD_BYTES) -> np.ndarray:
    """Raises `ValueError` for damaged data, and for more than `room` bytes of it."""
    stream = zlib.decompressobj()
    try:
        plain = stream.decompress(data, max(room, 1))
    except zlib.error as error:
        raise ValueError(f"its numbers are damaged ({error})") from error
    if not stream.eof:
        raise ValueError(f"its numbers are cut short, or over {MAX_RECORD_BYTES / 1e6:g} MB")
    return np.frombuffer(plain, layout)
