"""Gymnasium spaces as policies need them: stored as JSON, and read as rows of numbers."""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from ..errors import InputError

MAX_STATES = 10_000_000  # of a table
MAX_WIDTH = 1_000_000  # of a network's input

Batch = Any  # an array with one row for each, or a dict or tuple of those, as vector envs give
Rows = NDArray[np.float32]
Indices = NDArray[np.int64]


def describe(space: Space) -> dict[str, Any]:
    """What `rebuild` needs. A box's bounds are text, because JSON has no infinity."""
    match space:
        case spaces.Discrete():
            return {"discrete": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {"counts": space.nvec.tolist(), "start": space.start.tolist()}
        case spaces.MultiBinary():
            return {"binary": list(space.shape)}
        case spaces.Box():
            low, high = (
                [str(x) for x in (bound.flat[:1] if (bound == bound.flat[0]).all() else bound.flat)]
                for bound in (space.low, space.high)
            )
            return {"box": list(space.shape), "low": low, "high": high, "type": str(space.dtype)}
        case spaces.Tuple():
            return {"tuple": [describe(part) for part in space]}
        case spaces.Dict():
            return {"dict": [[key, describe(part)] for key, part in space.items()]}
    raise InputError(
        f"a policy cannot read a {type(space).__name__} space; "
        "leave it out with gymnasium.wrappers.FilterObservation, or turn it into numbers"
    )


def rebuild(description: Any) -> Space:
    match description:
        case {"discrete": count, "start": start}:
            return spaces.Discrete(count, start=start)
        case {"counts": counts, "start": start}:
            return spaces.MultiDiscrete(counts, start=start)
        case {"binary": shape} if math.prod(shape) <= MAX_WIDTH:
            return spaces.MultiBinary(shape)
        case {"box": shape, "low": low, "high": high, "type": kind} if (
            math.prod(shape) <= MAX_WIDTH
        ):
            low, high = (np.resize(np.array(x, float), shape).astype(kind) for x in (low, high))
            return spaces.Box(low, high, dtype=np.dtype(kind).type)
        case {"tuple": parts}:
            return spaces.Tuple(map(rebuild, parts))
        case {"dict": parts}:
            return spaces.Dict([(key, rebuild(part)) for key, part in parts])
    raise ValueError("it describes no space")


def leaves(space: Space, batch: Batch) -> list[tuple[Any, np.ndarray]]:
    """The arrays in a batch, each with its own space and one flat row for each member."""
    if isinstance(space, spaces.Dict):
        return [leaf for key, part in space.items() for leaf in leaves(part, batch[key])]
    if isinstance(space, spaces.Tuple):
        return [leaf for at, part in enumerate(space) for leaf in leaves(part, batch[at])]
    array = np.asarray(batch)
    if array.ndim == 0 or array.shape[1:] != space.shape:
        raise InputError(f"expected a batch of {space}, but got an array of shape {array.shape}")
    return [(space, array.reshape(len(array), math.prod(array.shape[1:])))]


def width(space: Space) -> int:
    """The length of the rows that `as_rows` gives."""
    describe(space)
    if (length := spaces.flatdim(space)) > MAX_WIDTH:
        raise InputError(f"{space} makes {length:,} inputs; the limit is {MAX_WIDTH:,}")
    return length


def as_rows(space: Space, batch: Batch) -> Rows:
    """A network's input: boxes flattened, and each discrete value one-hot."""
    parts = []
    for part, array in leaves(space, batch):
        if isinstance(part, spaces.Box | spaces.MultiBinary):
            parts.append(array)
        else:
            values, counts = _digits(part, array)
            parts += [values[:, [at]] == np.arange(count) for at, count in enumerate(counts)]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def count(space: Space) -> int:
    """How many values a finite space has."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        total = math.prod(map(count, parts))
    else:
        total = math.prod(_ranges(space)[1].tolist())
    if total > MAX_STATES:
        raise InputError(f"{space} has more than {MAX_STATES:,} values, too many for a table")
    return total


def as_indices(space: Space, batch: Batch) -> Indices:
    """A table's rows: each value of a finite space as a number below `count(space)`."""
    values, counts = zip(*(_digits(*leaf) for leaf in leaves(space, batch)), strict=True)
    return np.asarray(np.ravel_multi_index(tuple(np.hstack(values).T), np.hstack(counts)))


def _ranges(space: Space) -> tuple[Indices, Indices]:
    """The least value of each of a finite space's numbers, and how many values it has."""
    match space:
        case spaces.Discrete():
            return np.array([space.start], np.int64), np.array([space.n], np.int64)
        case spaces.MultiDiscrete():
            return space.start.ravel().astype(np.int64), space.nvec.ravel().astype(np.int64)
        case spaces.MultiBinary():
            return np.zeros(width(space), np.int64), np.full(width(space), 2)
        case spaces.Box() if space.low.dtype.kind in "biu" and space.is_bounded():
            low, high = space.low.ravel().astype(np.int64), space.high.ravel().astype(np.int64)
            return low, high - low + 1
    raise InputError(f"a table needs a finite space, such as Discrete, but this is {space}")


def _digits(space: Space, array: np.ndarray) -> tuple[Indices, Indices]:
    least, counts = _ranges(space)
    values = array.astype(np.int64) - least
    if ((values < 0) | (values >= counts) | (values + least != array)).any():
        raise InputError(f"got a value that is not in {space}")
    return values, counts
