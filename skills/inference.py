"""Run a trained MLP in numpy, so that a run needs no torch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..errors import InputError
from ..weights import Weights

Layer = tuple[np.ndarray, np.ndarray]  # a matrix (inputs, outputs) and a bias


def layers_of(weights: Weights, prefix: str, stride: int = 2) -> list[Layer]:
    """The linear layers saved under `prefix`. In a `networks.mlp`, every second index is one."""
    arrays, names = weights.arrays, (f"{prefix}.{index}" for index in count(0, stride))
    return [
        (np.ascontiguousarray(arrays[f"{name}.weight"].T), arrays[f"{name}.bias"])
        for name in takewhile(lambda name: f"{name}.weight" in arrays, names)
    ]


@contextmanager
def assembling(weights: Weights, what: str) -> Iterator[None]:
    """Refuse weights whose arrays turn out, in the block, to be missing or of the wrong shape."""
    try:
        yield
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{weights.source}: its arrays do not make {what}: {error}") from error


def sized(layers: list[Layer], inputs: int, outputs: int) -> list[Layer]:
    """`layers`, if they take and give so many numbers."""
    if forward(layers, np.zeros((1, inputs))).shape != (1, outputs):
        raise ValueError(f"a network should have {inputs} inputs and {outputs} outputs")
    return layers


def forward(layers: Sequence[Layer], inputs: Array) -> Array:
    """From (..., inputs) to (..., outputs)."""
    # One product for each row: a product of whole matrices rounds differently as the batch grows.
    x = inputs.astype(np.float32)[..., None, :]
    for index, (matrix, bias) in enumerate(layers):
        if index:
            x = x * (0.5 + 0.5 * np.tanh(0.5 * x))  # SiLU, in a form that cannot overflow
        x = x @ matrix + bias
    return x[..., 0, :].astype(np.float64)
