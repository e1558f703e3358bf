"""Find the table in a CSV file, and read its columns: text as codes, numbers as floats."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, closest
from .labels import keyword
from .scene import MAX_OBJECTS

HEADER = ("time", "object", "kind", "color", "size", "x", "y", "z", "opening")
SHAPE_HEADER = ("shape", "length", "width", "height", "yaw", "mass", "tags")  # read if `shape` is
TEXT_COLUMNS = ("object", "kind", "color", "shape", "tags")
NUMBER_COLUMNS = tuple(name for name in (*HEADER, *SHAPE_HEADER) if name not in TEXT_COLUMNS)
DEMO_VERSION = 1
MAX_TITLE_LINES = 50

_TOO_LARGE = 1e100
_CHUNK_ROWS = 4000  # rows held as text at a time
_SYNONYMS = {"colour": "color", "name": "object", "t": "time", "timestamp": "time"}
_TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3}
_LENGTH_UNITS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3}
_UNITS = {
    "time": _TIME_UNITS,
    "yaw": {"rad": 1.0, "deg": math.pi / 180},
    "mass": {"kg": 1.0, "g": 1e-3},
}
_HIDDEN = ("nan", "n/a", "na", "null")
_OWNED = re.compile(r"(.+?)(?:[_.:/ ]pos(?:ition)?)?[_.:/ ]([a-z]+)", re.DOTALL)
_MOTION = re.compile(r"[_.:/ ](vel\w*|acc\w*|rot\w*|quat\w*|orientation|euler|q)$")
_NAME_AND_UNIT = re.compile(r"#?\s*(.*?)(?:\s*[(\[]\s*(\w+)\s*[)\]]|_(m|cm|mm|s|ms))?", re.DOTALL)

Columns = dict[str, tuple[int, float]]  # each one's index, and its unit in seconds or metres


@dataclass(frozen=True)
class Table:
    """A row for each object in each frame, even if the file is wide: with a row for each frame."""

    path: str
    lines: NDArray[np.int64]  # each row's line in the file
    numbers: dict[str, NDArray[np.float64]]  # in seconds and metres; NaN for an empty cell
    codes: dict[str, NDArray[np.int64]]  # each row's index into `texts`
    texts: dict[str, list[str]]
    absent: frozenset[str]  # the columns that the file lacks, which are empty here
    is_wide: bool

    def error(self, row: int, column: str, cause: object) -> InputError:
        owner = f"{self.texts['object'][self.codes['object'][row]]}_" * self.is_wide
        column = column if column in ("time", "object") else owner + column
        return InputError(f"{self.path}:{self.lines[row]}: column {column}: {cause}")


def read_table(text: str, path: str) -> Table:
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")  # StringIO takes 4x
    header_line, separator, header = _find_header(stream, path)
    texts: dict[str, dict[str, int]] = {name: {} for name in TEXT_COLUMNS}
    parts: defaultdict[str, list[NDArray]] = defaultdict(list)

    def coded(name: str, cells: Sequence[str]) -> NDArray[np.int64]:
        known = texts[name]
        codes = {cell: known.setdefault(cell, len(known)) for cell in dict.fromkeys(cells)}
        return np.fromiter(map(codes.__getitem__, cells), np.int64)

    owners: dict[str, Columns] = {}
    for lines, rows in _chunks(stream, separator, header_line, len(header), path):
        if not owners and not re.search(r"\d", "".join(rows[0])):
            header, _ = _with_units(header, rows.pop(0)), lines.pop(0)
        owners = owners or _owners(header, f"{path}:{header_line}")
        given = {"object", *(name for columns in owners.values() for name in columns)}
        for owner, columns in owners.items() if lines else ():
            parts["line"].append(np.array(lines))
            for name in sorted(given):
                index, unit = columns.get(name, (None, 1.0))
                blank = owner * (name == "object")
                cells = [blank] * len(rows) if index is None else [row[index] for row in rows]
                if name in texts:
                    parts[name].append(coded(name, cells))
                else:
                    parts[name].append(unit * _numbers(cells, lines, path, name, owner))
    if not parts["line"]:
        raise InputError(f"{path}: there are no rows below the header")
    whole = {name: np.concatenate(arrays) for name, arrays in parts.items()}
    count = len(whole["line"])
    return Table(
        path,
        whole["line"],
        {name: whole.get(name, np.broadcast_to(np.nan, count)) for name in NUMBER_COLUMNS},
        {name: whole.get(name, np.broadcast_to(0, count)) for name in TEXT_COLUMNS},
        {name: list(known) or [""] for name, known in texts.items()},
        frozenset(HEADER) - {*whole},
        "" not in owners,
    )


def _name_and_unit(cell: str) -> tuple[str, str | None]:
    match = _NAME_AND_UNIT.fullmatch(keyword(cell))
    assert match  # every part of the pattern is optional
    return match[1], match[2] or match[3]


def _find_header(stream: TextIO, path: str) -> tuple[int, str, list[str]]:
    """The header is the first line that names three of the columns, whatever separates them."""
    for number, line in enumerate(itertools.islice(stream, MAX_TITLE_LINES), start=1):
        version = re.match(r"#\s*armlet demo,? version (\d+)", line)
        if version and int(version[1]) != DEMO_VERSION:
            raise InputError(f"{path}:{number}: this armlet reads version {DEMO_VERSION} of demos")
        for separator in ",;\t| ":
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = {_name_and_unit(cell)[0] for cell in cells}
            if len(names & {*HEADER}) >= 3 or _wide_owners(names):
                return number, separator, cells
    raise InputError(f"{path}: no header found; a demo starts with {','.join(HEADER)}")


def _owner_and_name(name: str) -> tuple[str, str]:
    match = _OWNED.fullmatch(name)
    return (match[1], match[2]) if match else ("", name)


def _wide_owners(names: Iterable[str]) -> list[str]:
    """The objects that have columns of their own, such as cube_x and cube_y."""
    pairs = {*map(_owner_and_name, names)}
    owners = {owner for owner, name in pairs if name == "x" and (owner, "y") in pairs}
    return sorted(owner for owner in owners if owner and not _MOTION.search(owner))


def _owners(header: list[str], place: str) -> dict[str, Columns]:
    """Each object's columns in a wide file. In any other, all objects share those of ""."""
    given = [(index, *_name_and_unit(cell)) for index, cell in enumerate(header)]
    names = [name for _, name, _ in given]
    if {"x", "y"} & {*names} or not (owners := _wide_owners(names)):
        return {"": _columns(given, place, "")}
    if len(owners) > MAX_OBJECTS + 1:
        raise InputError(f"{place}: a demo has at most {MAX_OBJECTS} objects")
    split = [(index, *_owner_and_name(name), unit) for index, name, unit in given]
    shared = ("time", "t", "timestamp", "opening")
    return {
        owner: _columns(
            [
                (i, name, unit)
                for i, of, name, unit in split
                if of == owner or (not of and name in shared)
            ],
            place,
            f"{owner}_",
        )
        for owner in owners
    }


def _columns(given: list[tuple[int, str, str | None]], place: str, prefix: str) -> Columns:
    """`given` holds the index, the name and the unit of each column."""
    names, columns = [name for _, name, _ in given], Columns()
    known = HEADER + SHAPE_HEADER * ("shape" in names)
    for index, name, unit in given:
        if name in _SYNONYMS and _SYNONYMS[name] not in names:
            name = _SYNONYMS[name]
        if name in columns:
            raise InputError(f"{place}: there are two columns called {prefix}{name}")
        if name not in known or (prefix and name == "object"):
            continue
        units = _UNITS.get(name, _LENGTH_UNITS)
        if name in NUMBER_COLUMNS and unit and unit not in units:
            cause = f"{unit!r} is not one of {', '.join(units)}"
            raise InputError(f"{place}: column {prefix}{name}: {cause}")
        columns[name] = index, units.get(unit or "", 1.0)
    needed = ("time", "x", "y", "z", *["object"] * (not prefix))
    for name in (name for name in HEADER[:-1] if name not in columns):
        near = closest(name, set(names) - set(known), cutoff=0.6 if name in needed else 0.75)
        if near or name in needed:
            hint = f"is {prefix + near!r} meant?" if near else f"a demo has {','.join(HEADER)}"
            missing = prefix * (name != "time") + name
            raise InputError(f"{place}: the column {missing!r} is missing; {hint}")
    return columns


def _with_units(header: list[str], row: list[str]) -> list[str]:
    units = [cell.strip(" -()[]") for cell in row]
    return [f"{n} ({unit})" if unit.isalpha() else n for n, unit in zip(header, units, strict=True)]


def _chunks(
    stream: TextIO, separator: str, lines_before: int, width: int, path: str
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows that hold data, some thousands at a time, with their line numbers."""
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    lines, rows = [], []
    try:
        for row in reader:
            if len(row) != width or not row[0] or row[0][0] in "#\t":
                row = _irregular(row, width)
            if row:
                lines.append(lines_before + reader.line_num)
                rows.append(row)
            if len(rows) == _CHUNK_ROWS:
                yield lines, rows
                lines, rows = [], []
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path}:{lines_before + reader.line_num}: {error}") from None
    if rows:
        yield lines, rows


def _irregular(row: list[str], width: int) -> list[str]:
    """The row at its full width, or no cells if it is empty or a remark."""
    if not "".join(row).strip() or (len(row) < width and row[0].startswith(("#", "```"))):
        return []
    # The last cell is often empty, and so left off.
    if len(row) < width - 1 or "".join(row[width:]).strip():
        raise ValueError(f"this row has {len(row)} cells, and the header has {width}")
    return [*row, ""][:width]


def _numbers(
    cells: Sequence[str], lines: list[int], path: str, name: str, owner: str
) -> NDArray[np.float64]:
    """A wide file has no row to leave out for a hidden object, so there NaN stands for one."""
    with suppress(ValueError):
        if np.abs(plain := np.array(cells, np.float64)).max() < _TOO_LARGE:
            return plain
    values = {}
    for cell in dict.fromkeys(cells):
        hidden = name in "xyz" and keyword(cell) in _HIDDEN
        try:
            values[cell] = np.nan if hidden and owner else _number(cell)
        except ValueError:
            column = f"{owner}_{name}" if owner and name != "time" else name
            place = f"{path}:{lines[cells.index(cell)]}: column {column}"
            hint = "leave out the rows of a hidden object" if hidden else "write it like -0.25"
            raise InputError(f"{place}: {cell[:40]!r} is not a finite number; {hint}") from None
    return np.fromiter(map(values.__getitem__, cells), np.float64)


def _number(cell: str) -> float:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if not cell.strip():
        return np.nan
    # Lengths are under 3 m, so a comma in one can only be a decimal comma.
    value = float(cell.replace(",", "."))
    if not abs(value) < _TOO_LARGE:
        raise ValueError(cell)
    return value
