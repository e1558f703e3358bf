"""Demos as CSV files: one row for each object in each frame."""

import csv
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, suggest
from ...files import StrPath, atomic_path, read_text
from . import labels
from .demo import Demo, HandTrack, Track
from .demo_table import HEADER, SHAPE_HEADER, Table, read_table
from .scene import MAX_OBJECTS, Scene, SceneObject

MAX_DEMO_BYTES = 1_000_000_000
MAX_FRAME_PERIOD_S = 2.0  # slower than any tracker: the times are in another unit
LABEL_AGREEMENT = 0.75  # a tracker may mistake a color, or swap two names, now and then
HAND_NAMES = ("hand", "gripper")

Rows = NDArray[np.int64]
Label = TypeVar("Label", bound=str)

_SIDES = ("length", "width", "height")
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def read_demo(path: StrPath, scene: Scene | None = None) -> Demo:
    """What the file does not say of an object comes from the one of its name in `scene`."""
    table = read_table(read_text(path, MAX_DEMO_BYTES), str(path))
    positions = np.column_stack([table.numbers[axis] for axis in "xyz"])
    seen = np.flatnonzero(~np.isnan(positions).all(axis=1))
    _check_numbers(table, seen)
    known = {thing.name.casefold(): thing for thing in scene.objects} if scene else {}
    tracks, hands = [], []
    for name, rows in _rows_by_object(table, seen).items():
        times, like = table.numbers["time"][rows], known.get(name.casefold())
        kind = _label(table, rows, "kind", _kind) or (like and like.kind)
        if kind == "hand" or (kind is None and name.casefold() in HAND_NAMES):
            hands.append(HandTrack(times, positions[rows], table.numbers["opening"][rows]))
            continue
        color = _label(table, rows, "color", labels.clean_color) or (like and like.color)
        size = _median(table, rows, "size") or _median(table, rows, "length")
        if not (kind and color and (size or like)):
            column = "kind" if not kind else "color" if not color else "size"
            raise _unsaid(table, rows[0], column, name, scene)
        like = like or SceneObject(name, "block", color, 0.0, (0.0, 0.0, 0.0))
        thing = replace(like, name=name, kind=labels.clean_kind(kind), color=color)
        thing = _shaped(table, rows, thing, size) if size and not like.sides else thing
        tracks.append(Track.of(thing, times, positions[rows]))
    if not any(track.kind == "block" for track in tracks):
        raise InputError(f"{path}: no block is ever seen")
    return Demo(tuple(tracks), hands[0] if len(hands) == 1 else None, str(path)).among(scene)


def write_demo(demo: Demo, path: StrPath) -> None:
    rows = []
    taken = {track.name.casefold() for track in demo.tracks}
    shaped = any(t.sides or t.mass is not None or t.tags for t in demo.tracks)
    for track in demo.tracks:
        described = (_as_text(track.name), track.kind, track.color, f"{track.size:g}")
        rest = ("", *_shape_cells(track)) if shaped else ("",)
        rows += [(t, described, p, rest) for t, p in zip(track.times, track.positions, strict=True)]
    if hand := demo.hand:
        name = next(n for n in ("hand" + "_" * i for i in range(len(taken) + 1)) if n not in taken)
        for time, point, gap in zip(hand.times, hand.positions, hand.openings, strict=True):
            rest = ("" if np.isnan(gap) else f"{gap:.4f}", *[""] * len(SHAPE_HEADER) * shaped)
            rows.append((time, (name, "hand", "", ""), point, rest))
    rows.sort(key=lambda row: row[0])
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER + SHAPE_HEADER * shaped)
        writer.writerows(
            (f"{time:.3f}", *described, *(f"{value:z.4f}" for value in point.tolist()), *rest)
            for time, described, point, rest in rows
        )


def _as_text(text: str) -> str:
    """A spreadsheet would run a name such as =1+1; the quote keeps it text."""
    return "'" * text.startswith(_FORMULA_STARTS) + text


def _shape_cells(track: Track) -> tuple[str, ...]:
    sides = [f"{side:g}" for side in track.sides] if track.sides else [""] * 3
    mass = "" if track.mass is None else f"{track.mass:g}"
    return track.shape, *sides, f"{track.yaw:z.3f}", mass, _as_text(" ".join(track.tags))


def _shaped(table: Table, rows: Rows, thing: SceneObject, size: float) -> SceneObject:
    shape = _label(table, rows, "shape", labels.clean_shape) or "box"
    length, width, height = (_median(table, rows, name) or size for name in _SIDES)
    sides = (length, width, height) if shape == "box" else (length, height)
    tags = _label(table, rows, "tags", _tags)
    yaws = table.numbers["yaw"][rows]
    return replace(
        thing.sized(sides, shape) if thing.is_solid else replace(thing, size=size),
        yaw=next(iter(yaws[~np.isnan(yaws)].tolist()), thing.yaw),
        mass=_median(table, rows, "mass") or thing.mass,
        tags=tuple(tags.split()) if tags else thing.tags,
    )


def _tags(text: str) -> str:
    return " ".join(map(labels.clean_tag, text.removeprefix("'").split()))


def _median(table: Table, rows: Rows, column: str) -> float | None:
    values = table.numbers[column][rows]
    return None if np.isnan(values).all() else round(float(np.nanmedian(values)), 5)


def _unsaid(table: Table, row: int, column: str, name: str, scene: Scene | None) -> InputError:
    if scene:
        hint = f"{scene.source} has no object of that name; {suggest(name, scene.names)}"
    else:
        hint = "fill it in, or give a scene file with objects of the same names (--scene)"
    if column in table.absent:
        missing = f"{name}_{column}" if table.is_wide else column
        return InputError(f"{table.path}: the column {missing!r} is missing, for {name}; {hint}")
    return table.error(row, column, f"it is empty in every row of {name}; {hint}")


def _kind(text: str) -> str:
    return "hand" if labels.keyword(text) in HAND_NAMES else labels.clean_kind(text)


def _check_numbers(table: Table, seen: Rows) -> None:
    for column in ("time", "x", "y", "z"):
        if (empty := seen[np.isnan(table.numbers[column][seen])]).size:
            raise table.error(empty[0], column, "the cell is empty")
    for column in ("size", *_SIDES, "x", "y", "z"):
        values = table.numbers[column]
        clean = labels.clean_coordinate if column in "xyz" else labels.clean_size
        # A hand has no size, which some trackers write as 0.
        given = np.flatnonzero(np.abs(values) > 0)
        for row in (given[pick(values[given])] for pick in (np.argmax, np.argmin) if given.size):
            try:
                clean(values.item(row))
            except ValueError as error:
                raise table.error(row, column, error) from None
    frames = np.unique(table.numbers["time"][seen])
    if len(frames) > 1 and (period := np.median(np.diff(frames))) > MAX_FRAME_PERIOD_S:
        cause = f"frames are {period:g} apart; times are in seconds, not milliseconds"
        raise table.error(seen[0], "time", cause)


def _cleaned(table: Table, column: str, code: int, clean: Callable[[str], Label]) -> Label:
    try:
        return clean(table.texts[column][code])
    except ValueError as error:
        raise table.error(int(np.argmax(table.codes[column] == code)), column, error) from None


def _unescaped_name(text: str) -> str:
    escaped = text.startswith("'") and text[1:].startswith(_FORMULA_STARTS)
    return labels.clean_name(text[escaped:])


def _rows_by_object(table: Table, seen: Rows) -> dict[str, Rows]:
    """Each object's rows in order of time, and the objects in order of name."""
    codes, times = table.codes["object"], table.numbers["time"]
    spellings: dict[str, list[int]] = {}
    for code in np.unique(codes[seen]).tolist():
        name = _cleaned(table, "object", code, _unescaped_name)
        spellings.setdefault(name.casefold(), []).append(code)
        if len(spellings) > MAX_OBJECTS + 1:
            raise InputError(f"{table.path}: a demo has at most {MAX_OBJECTS} objects")
    by_object = {}
    for _, same in sorted(spellings.items()):
        name = _unescaped_name(table.texts["object"][same[0]])
        rows = seen[np.isin(codes[seen], same)]
        by_object[name] = rows = rows[np.argsort(times[rows], kind="stable")]
        jumps = np.hypot(*(np.diff(table.numbers[axis][rows]) for axis in "xy"))
        twice = (np.diff(times[rows]) == 0) & (jumps > 0.05)
        if twice.any():
            cause = f"{name} is in two places at one time; give each object a name of its own"
            raise table.error(rows[1:][twice][0], "object", cause)
    return by_object


def _label(table: Table, rows: Rows, column: str, clean: Callable[[str], Label]) -> Label | None:
    """What nearly all of an object's filled cells in `column` say."""
    counts: dict[Label, int] = {}
    first_row: dict[Label, int] = {}
    found = np.unique(table.codes[column][rows], return_index=True, return_counts=True)
    for code, first, count in zip(*found, strict=True):
        if table.texts[column][code].strip():
            label = _cleaned(table, column, code, clean)
            counts[label] = counts.get(label, 0) + count
            first_row.setdefault(label, rows.item(first))
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    if ranked and counts[ranked[0]] < LABEL_AGREEMENT * sum(counts.values()):
        cause = f"{ranked[1]!r} here, but {ranked[0]!r} in other rows of this object"
        raise table.error(first_row[ranked[1]], column, cause)
    return ranked[0] if ranked else None
