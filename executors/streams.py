"""Each module's own random numbers."""

import zlib

import numpy as np

from ..envs.tabletop.scene import Scene


class Streams:
    """They depend on the seed and on what is in the scene: not on its file, nor on its batch.

    Every call starts a stream of its own, so swapping one module leaves the others' numbers as
    they were, and a call can be repeated without the calls before it.
    """

    def __init__(self, seed: int, scene: Scene) -> None:
        self._root = seed, zlib.crc32(repr(scene.objects).encode())
        self._calls: dict[str, int] = {}

    def next(self, module: str) -> np.random.Generator:
        call = self._calls[module] = self._calls.get(module, -1) + 1
        return np.random.default_rng([*self._root, zlib.crc32(module.encode()), call])
