"""Find the table in a CSV file, and read its columns: text as codes, numbers as floats."""

import csv
import io
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, closest
from .labels import keyword

TEXT_COLUMNS = ("object", "kind", "color")
NUMBER_COLUMNS = ("time", "size", "x", "y", "z", "opening")
HEADER = ("time", *TEXT_COLUMNS, *NUMBER_COLUMNS[1:])
DEMO_VERSION = 1
MAX_TITLE_LINES = 50

_TOO_LARGE = 1e100
_CHUNK_ROWS = 4000  # rows held as text at a time
_SYNONYMS = {"colour": "color", "name": "object", "t": "time", "timestamp": "time"}
_TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3}
_LENGTH_UNITS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3}
_NAME_AND_UNIT = re.compile(r"#?\s*(.*?)(?:\s*[(\[]\s*(\w+)\s*[)\]]|_(m|cm|mm|s|ms))?", re.DOTALL)


@dataclass(frozen=True)
class Table:
    path: str
    lines: NDArray[np.int64]  # each row's line in the file
    numbers: dict[str, NDArray[np.float64]]  # in seconds and metres; NaN for an empty cell
    codes: dict[str, NDArray[np.int64]]  # each row's index into `texts`
    texts: dict[str, list[str]]

    def error(self, row: int, column: str, cause: object) -> InputError:
        return InputError(f"{self.path}:{self.lines[row]}: column {column}: {cause}")


def read_table(text: str, path: str) -> Table:
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")  # StringIO takes 4x
    header_line, separator, header = _find_header(stream, path)
    texts: dict[str, dict[str, int]] = {name: {} for name in TEXT_COLUMNS}
    parts: defaultdict[str, list[NDArray]] = defaultdict(list)
    columns = None
    for lines, rows in _chunks(stream, separator, header_line, len(header), path):
        if not columns and not re.search(r"\d", "".join(rows[0])):
            header, _ = _with_units(header, rows.pop(0)), lines.pop(0)
        columns = columns or _columns(header, f"{path}:{header_line}")
        parts["line"] += [np.array(lines)] if lines else []
        for name, (index, unit) in columns.items() if lines else ():
            cells = [row[index] for row in rows]
            if name in texts:
                known = texts[name]
                codes = {cell: known.setdefault(cell, len(known)) for cell in dict.fromkeys(cells)}
                parts[name].append(np.fromiter(map(codes.__getitem__, cells), np.int64))
            else:
                parts[name].append(unit * _numbers(cells, lines, path, name))
    if not parts["line"]:
        raise InputError(f"{path}: there are no rows below the header")
    whole = {name: np.concatenate(arrays) for name, arrays in parts.items()}
    missing = np.full(len(whole["line"]), np.nan)
    return Table(
        path,
        whole["line"],
        {name: whole.get(name, missing) for name in NUMBER_COLUMNS},
        {name: whole[name] for name in TEXT_COLUMNS},
        {name: list(known) for name, known in texts.items()},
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
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            if len({_name_and_unit(cell)[0] for cell in cells} & {*HEADER}) >= 3:
                return number, separator, cells
    raise InputError(f"{path}: no header found; a demo starts with {','.join(HEADER)}")


def _columns(header: list[str], place: str) -> dict[str, tuple[int, float]]:
    """For each column that is there, its index, and its unit in seconds or metres."""
    given = [_name_and_unit(cell) for cell in header]
    names = [name for name, _ in given]
    columns = {}
    for index, (name, unit) in enumerate(given):
        if name in _SYNONYMS and _SYNONYMS[name] not in names:
            name = _SYNONYMS[name]
        if name in columns:
            raise InputError(f"{place}: there are two columns called {name}")
        units = _TIME_UNITS if name == "time" else _LENGTH_UNITS
        if name in NUMBER_COLUMNS and unit and unit not in units:
            raise InputError(f"{place}: column {name}: {unit!r} is not one of {', '.join(units)}")
        if name in HEADER:
            columns[name] = index, units.get(unit or "", 1.0)
    for name in HEADER[:-1]:
        if name not in columns:
            near = closest(name, set(names) - set(HEADER))
            hint = f"is {near!r} meant?" if near else f"a demo has {','.join(HEADER)}"
            raise InputError(f"{place}: the column {name!r} is missing; {hint}")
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


def _numbers(cells: Sequence[str], lines: list[int], path: str, name: str) -> NDArray[np.float64]:
    with suppress(ValueError):
        if np.abs(plain := np.array(cells, np.float64)).max() < _TOO_LARGE:
            return plain
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = _number(cell)
        except ValueError:
            place = f"{path}:{lines[cells.index(cell)]}: column {name}"
            hidden = name in "xyz" and keyword(cell) in ("nan", "n/a", "na", "null")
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
