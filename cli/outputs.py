"""What `armlet run` is asked to show and keep, in any domain."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Outputs:
    record: Path | None
    video: Path | None
    view: bool
    json: bool
    report: Path | None = None
