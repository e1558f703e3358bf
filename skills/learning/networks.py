"""Network blocks, and the way between a torch module and the arrays of a weights file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from ...errors import InputError
from ...weights import Weights


def mlp(sizes: Sequence[int]) -> nn.Sequential:
    """Linear layers from `sizes[0]` inputs to `sizes[-1]` outputs, with SiLU between them."""
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, as for building a network, and leave it as found after."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed % 2**64)
        yield


def to_arrays(module: nn.Module) -> dict[str, np.ndarray]:
    """A copy of the module's parameters and buffers, for `Weights.arrays`."""
    return {name: tensor.numpy(force=True).copy() for name, tensor in module.state_dict().items()}


def load_into(module: nn.Module, weights: Weights) -> None:
    """Set the module's parameters and buffers, which `weights` must match in name and shape."""
    needed = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    found = {name: array.shape for name, array in weights.arrays.items()}
    for name in sorted(needed.keys() | found.keys()):
        if needed.get(name) != found.get(name):
            raise InputError(
                f"{weights.source}: these weights are for another network: for {name!r} it needs "
                f"{needed.get(name, 'nothing')}, and they have {found.get(name, 'nothing')}"
            )
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.arrays.items()})
