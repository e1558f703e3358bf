"""The example domains, which the benchmarks load just as a user would."""

from pathlib import Path

WORLDS = Path(__file__).parents[1] / "examples" / "worlds"
