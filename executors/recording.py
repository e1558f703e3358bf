"""Write runs as demo files."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..files import StrPath


def record_paths(folder: StrPath, sources: Sequence[StrPath]) -> list[Path]:
    """`folder/<stem>.csv` for each source. A stem that is taken becomes `<stem>-2`, and so on."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from error
    stems = [Path(source).stem for source in sources]
    taken = {stem.casefold() for stem in stems}  # some file systems ignore case
    counts: dict[str, int] = {}
    paths = []
    for stem in stems:
        name, key = stem, stem.casefold()
        while key in counts and name.casefold() in taken:
            counts[key] += 1
            name = f"{stem}-{counts[key]}"
        counts.setdefault(key, 1)
        taken.add(name.casefold())
        paths.append(Path(folder) / f"{name}.csv")
    return paths
