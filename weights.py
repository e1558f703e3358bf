"""The one format of weights and checkpoints: safetensors that say what they are and how made."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter, ValidationError

from .errors import InputError, JobError
from .files import StrPath, atomic_path

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000_000
_LENGTH_BYTES = 8  # a safetensors file opens with the length of its header

Config = TypeVar("Config")


@dataclass(frozen=True, kw_only=True)
class Weights:
    """Named arrays, with what is needed to rebuild their network and to train it again."""

    kind: str  # what reads them, such as "skill" or "mmaml/regression"
    arrays: Mapping[str, np.ndarray]
    config: Mapping[str, Any] = field(default_factory=dict)  # anything that JSON can hold
    command: str  # the command line that makes this file
    seed: int
    source: str = "weights"  # the file they came from, for messages

    def config_as(self, config_type: type[Config]) -> Config:
        """The config as the (possibly nested) dataclass that `dataclasses.asdict` made it from."""
        try:
            return TypeAdapter(config_type).validate_python(self.config)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        except InputError as error:
            cause = str(error)
        raise InputError(f"{self.source}: its config does not fit {self.kind!r} weights: {cause}")


def save_weights(path: StrPath, weights: Weights) -> None:
    """Write the file whole or not at all. Equal weights give equal bytes."""
    if name := _first_non_finite(weights.arrays):
        raise JobError(f"{path}: not written, because {name!r} holds NaN or infinity")
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "kind": weights.kind,
        "config": json.dumps(weights.config, sort_keys=True, allow_nan=False),
        "command": weights.command,
        "seed": str(weights.seed),
    }
    arrays = {name: np.asarray(array, order="C") for name, array in weights.arrays.items()}
    data = _with_sorted_header(safetensors.numpy.save(arrays, metadata))
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)


def load_weights(path: StrPath, kind: str | None = None) -> Weights:
    """Read a file that `save_weights` wrote, which must be of this `kind` if one is given."""
    metadata, arrays = _read_safetensors(path)
    if missing := {"format_version", "kind", "config", "command", "seed"} - metadata.keys():
        raise InputError(
            f"{path}: this safetensors file was not written by armlet: "
            f"its metadata lacks {', '.join(sorted(missing))}"
        )
    if metadata["format_version"] != str(FORMAT_VERSION):
        raise InputError(
            f"{path}: these weights are in format {metadata['format_version']}, and this armlet "
            f"reads format {FORMAT_VERSION}; upgrade armlet or train them again"
        )
    if kind is not None and metadata["kind"] != kind:
        raise InputError(f"{path}: expected {kind!r} weights, but these are {metadata['kind']!r}")
    if name := _first_non_finite(arrays):
        raise InputError(f"{path}: the array {name!r} holds NaN or infinity")
    try:
        config = TypeAdapter(dict[str, Any]).validate_json(metadata["config"])
        seed = int(metadata["seed"])
    except ValueError as error:
        raise InputError(f"{path}: the config or the seed in its metadata is damaged") from error
    return Weights(
        kind=metadata["kind"],
        arrays=arrays,
        config=config,
        command=metadata["command"],
        seed=seed,
        source=str(path),
    )


def _read_safetensors(path: StrPath) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such weights file")
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            names = file.keys()
            return file.metadata() or {}, {name: file.get_tensor(name) for name in names}
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error}") from error
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: not a safetensors file, or one cut short ({error})") from error
    except (TypeError, AttributeError) as error:
        raise InputError(f"{path}: it holds a number type that numpy lacks ({error})") from error


def _first_non_finite(arrays: Mapping[str, np.ndarray]) -> str | None:
    return next((name for name, array in arrays.items() if not np.isfinite(array).all()), None)


def _with_sorted_header(data: bytes) -> bytes:
    """safetensors writes its metadata in an order that changes from one process to the next."""
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    fields = json.loads(data[_LENGTH_BYTES:end])
    header = json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)  # keeps the arrays aligned
    return len(header).to_bytes(_LENGTH_BYTES, "little") + header + data[end:]
