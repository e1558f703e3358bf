"""Read each episode of a Minari or a robomimic dataset as a demo.

Both are HDF5 files with a group for each episode. They are read with h5py alone, since loading a
dataset with Minari may import whatever module its metadata names.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ....errors import InputError, import_extra
from ....files import StrPath
from .. import labels
from ..demo import Demo, Floats, Track
from ..scene import Scene
from .mapping import Columns, MappedObject, read_mapping

USUAL_RATE = 20.0  # steps a second
MAX_EPISODES = 1000
MAX_POSITIONS = 20_000_000  # of all objects in all episodes
MAX_LISTED = 40

_EPISODE = re.compile(r"(?:episode|demo)_(\d+)")


def read_dataset(path: StrPath, mapping: StrPath | None, scene: Scene | None = None) -> list[Demo]:
    """`path` is an HDF5 file, or a Minari dataset's folder. A demo's source is `path#episode`."""
    found, h5py = _data_file(Path(path)), import_extra("h5py", "datasets")
    try:
        with h5py.File(found, "r") as file:
            root = _member(file, "data") or file
            names = [name for name in root if _EPISODE.fullmatch(name) and _member(root, name)]
            names.sort(key=lambda name: int(name.rpartition("_")[2]))
            if not names:
                raise InputError(
                    f"{path}: no episode_0 as in Minari, and no data/demo_0 as in robomimic"
                )
            if not mapping:
                raise InputError(
                    f"{path}: a dataset needs a mapping from its columns to objects (--map). "
                    f"{_contents(root[names[0]])}"
                )
            return _demos(root, names, str(path), mapping, scene)
    except (OSError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: cannot read it as HDF5: {error}") from None


def _data_file(path: Path) -> Path:
    for file in (path, path / "data" / "main_data.hdf5", path / "main_data.hdf5"):
        if file.is_file():
            return file
    if not path.is_dir():
        raise InputError(f"{path}: cannot read it: there is no such file")
    raise InputError(
        f"{path}: this folder has no data/main_data.hdf5. Name the CSV files in it, or if it is a "
        'Minari dataset, save it with data_format="hdf5"'
    )


def _demos(
    root: Any, names: list[str], path: str, where: StrPath, scene: Scene | None
) -> list[Demo]:
    mapping, demos, room = read_mapping(where), [], MAX_POSITIONS
    if len(names := names[: mapping.episodes]) > MAX_EPISODES:
        raise InputError(
            f"{path}: it has {len(names)} episodes, and the limit is {MAX_EPISODES}; "
            f"put episodes = 50 at the top of {where}"
        )
    things, rate = mapping.things(scene, where), mapping.rate or _stated_rate(root)
    for name in names:
        source, tracks = f"{path}#{name}", []
        for thing, mapped in zip(things, mapping.objects.values(), strict=True):
            try:
                points = _positions(root[name], mapped, room)
            except ValueError as error:
                raise InputError(f"{source}: {thing.name}, as {where} maps it: {error}") from None
            room -= len(points)
            seen = np.flatnonzero(~np.isnan(points).any(axis=1))
            tracks.append(Track.of(thing, seen / rate, points[seen]))
        demos.append(Demo(tuple(tracks), None, source).among(scene))
    return demos


def _positions(episode: Any, mapped: MappedObject, room: int) -> Floats:
    given = mapped.position
    points = _columns(episode, given, room) if isinstance(given, Columns) else np.array([given])
    points = points * mapped.scale + mapped.offset
    if np.isnan(points).any(axis=1).all():
        raise ValueError("it is never seen")
    labels.clean_coordinate(float(np.nanmax(np.abs(points))))
    return points


def _columns(episode: Any, columns: Columns, room: int) -> Floats:
    name, first = columns
    array = _member(episode, name)
    if not hasattr(array, "dtype") or array.is_virtual or array.external:
        raise ValueError(f"there is no array {name!r} in this file. {_contents(episode)}")
    if array.ndim != 2 or array.dtype.kind not in "fiu":
        raise ValueError(f"{name} is not a table of numbers with a row for each step")
    if first is None and array.shape[1] != 3:
        raise ValueError(f"{name} has {array.shape[1]} columns; choose three, as in {name}[0:3]")
    if (first := first or 0) + 3 > array.shape[1]:
        raise ValueError(f"{name} has only {array.shape[1]} columns")
    if len(array) > room:
        raise ValueError(f"the episodes hold over {MAX_POSITIONS:,} positions; take fewer of them")
    return array[:, first : first + 3].astype(float)


def _member(group: Any, path: str) -> Any:
    """None if it is not there, or is only a link, which might lead to another file."""
    hard_link = import_extra("h5py", "datasets").HardLink
    for name in path.split("/"):
        if not hasattr(group, "keys") or not isinstance(group.get(name, getlink=True), hard_link):
            return None
        group = group[name]
    return group


def _contents(episode: Any) -> str:
    arrays = []

    def note(name: str, member: Any) -> None:
        if getattr(member, "ndim", 0) == 2 and member.shape[1] >= 3:
            arrays.append(f"{name}[0:{member.shape[1]}]")

    episode.visititems(note)
    return f"An episode holds: {', '.join(arrays[:MAX_LISTED]) or 'no positions'}"


def _stated_rate(root: Any) -> float:
    """robomimic keeps the arguments of its environment. Minari keeps no rate."""
    with suppress(KeyError, TypeError, ValueError):
        rate = float(json.loads(root.attrs["env_args"])["env_kwargs"]["control_freq"])
        return rate if 0.5 <= rate <= 10_000 else USUAL_RATE
    return USUAL_RATE
