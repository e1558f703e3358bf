"""Tell, in compiled code, that a run has come back to where it was and so will never end."""

import numpy as np

from ..jit import jit_inner
from .bytecode import A
from .vm import _FIRST_SLOT, _PC, _STEPS_LEFT, Cells


@jit_inner
def comes_back(code: Cells, memory: Cells, kept: Cells, size: int, world: int, rounds: int) -> bool:
    """Call it at each ROUND, with their count so far and a number for the state of the world.

    This is Brent's method: `kept`, one cell longer than the run's memory, holds the run as it was
    at the latest power of two. It takes the place of the VM's own limit on a loop's rounds.
    """
    memory[_FIRST_SLOT + code[memory[_PC] - 1, A]] = 0  # or no two rounds would be alike
    same = rounds > 0 and kept[size] == world
    cell = 0
    while same and cell < size:
        same = cell == _STEPS_LEFT or kept[cell] == memory[cell]
        cell += 1
    if rounds & (rounds - 1) == 0:
        kept[size] = world
        for cell in range(size):
            kept[cell] = memory[cell]
    return same


@jit_inner
def scramble(number: int) -> int:
    """A 64-bit hash, after SplitMix64."""
    bits = (np.uint64(number) + np.uint64(1)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(32))))
