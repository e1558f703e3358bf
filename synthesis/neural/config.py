"""What the network's trainer and its numpy reader agree on."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KIND = "demo2program"
SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    tokens: tuple[str, ...]  # of the grammar, in order
    changes: int  # the first columns of a row, which say what changed
    features: int  # all its columns; the others say what can be perceived
    width: int = 64  # of the two passes over a demo
    vector: int = 256
    embedding: int = 96
    hidden: int = 192  # of the decoder


class Readings(NamedTuple):
    """Sets of demos, as the network sees them. Rows past a demo's length are ignored."""

    rows: NDArray[np.float32]  # (sets, demos, rows, features)
    lengths: NDArray[np.int64]  # (sets, demos)

    @staticmethod
    def of_steps(actions: NDArray[np.int64], count: int, answers: NDArray[np.bool_]) -> "Readings":
        """`actions` are one of `count` for each state, and -1 from each demo's last state on."""
        rows = np.concatenate([actions[..., None] == np.arange(count), answers], axis=-1)
        return Readings(rows.astype(np.float32), (actions >= 0).sum(axis=2) + 1)

    def select(self, sets: NDArray[np.int64]) -> "Readings":
        lengths = self.lengths[sets]
        return Readings(self.rows[sets, :, : lengths.max()], lengths)
