"""A faulty skill to diagnose: `--use place=modules/crooked.py:place`."""

from armlet.skills import scripted
from armlet.skills.protocol import Command, Observation

DRIFT = (0.0, -0.012, 0.0, 0.0)  # metres, in the hand's pose


def place(seen: Observation) -> Command:
    """Each block lands a little to one side. That is harmless until a tower leans too far."""
    return scripted.place(seen._replace(goal=seen.goal + DRIFT))
