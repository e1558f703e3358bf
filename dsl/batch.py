"""Many compiled programs in one array, for drivers that score whole populations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .program import Program


class Batch(NamedTuple):
    """Program `i` is the bytecode `code[bounds[i] : bounds[i + 1]]`."""

    code: NDArray[np.int64]
    bounds: NDArray[np.int64]

    @staticmethod
    def of(programs: Sequence[Program], names: Sequence[str] = ()) -> "Batch":
        codes = [program.bytecode(names) for program in programs]
        return Batch(np.concatenate(codes), np.cumsum([0, *map(len, codes)]))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1
