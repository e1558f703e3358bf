"""Demos from the datasets of other tools: Minari and robomimic."""

from pathlib import Path

from ....files import StrPath


def is_dataset(path: StrPath) -> bool:
    return Path(path).suffix.lower() in (".hdf5", ".h5") or Path(path).is_dir()
