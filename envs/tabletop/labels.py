"""Names, kinds, colors and lengths as people type them, in scenes and demos alike.

Each function gives the clean value, or raises `ValueError` with the cause.
"""

import math
import re
import unicodedata

from ...errors import closest, suggest
from .scene import ALL_KINDS, COLORS, SHAPES, Kind, Shape

MAX_LENGTH = 3.0  # metres; a number beyond it is in another unit
MAX_SIZE = 1.0
MIN_SIZE = 0.002
MAX_LABEL = 200  # characters

_UNITS = "lengths are in metres, not millimetres or centimetres"
_KIND_SYNONYMS = {"cube": "block"}
_COLOR_SYNONYMS = {"grey": "gray"}


def keyword(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def clean_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not name:
        raise ValueError("the object has no name")
    if len(name) > MAX_LABEL:
        raise ValueError(f"a name has at most {MAX_LABEL} characters")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError(f"the name {name!r} holds a control character")
    return name


def clean_kind(text: str) -> Kind:
    kind = _KIND_SYNONYMS.get(keyword(text), keyword(text))
    if kind == "cylinder":
        raise ValueError(
            "a cylinder is of the kind 'block' or 'obstacle', with the shape 'cylinder'"
        )
    if kind not in ALL_KINDS:
        raise ValueError(f"unknown kind {text[:40]!r}; {suggest(kind, ALL_KINDS)}")
    return kind


def clean_shape(text: str) -> Shape:
    shape = "box" if keyword(text) in ("cube", "cuboid") else keyword(text)
    if shape not in SHAPES:
        raise ValueError(f"unknown shape {text[:40]!r}; {suggest(shape, SHAPES)}")
    return shape


def clean_tag(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,40}", tag := keyword(text)):
        raise ValueError(f"a tag is one word, not {text[:40]!r}")
    return tag


def clean_color(text: str) -> str:
    """Any name will do, except a near miss of a known color: that would silently match nothing."""
    color = _COLOR_SYNONYMS.get(keyword(text), keyword(text))
    if not re.fullmatch(r"#?\w[\w -]{0,40}", color) or color in ("nan", "none", "null"):
        raise ValueError(f"{text[:40]!r} is not the name of a color; {suggest(color, COLORS)}")
    shuffled = (known for known in COLORS if sorted(known) == sorted(color))
    meant = next(shuffled, None) or closest(color, COLORS, cutoff=0.8)
    if meant and meant != color:
        raise ValueError(f"unknown color {text!r}; did you mean {meant!r}?")
    return color


def clean_size(size: float) -> float:
    if not math.isfinite(size):
        raise ValueError(f"{size} is not a finite number")
    if size > MAX_SIZE:
        raise ValueError(f"{size:g} is too large; {_UNITS}")
    if size < MIN_SIZE:
        raise ValueError(f"{size:g} is too small; a size is at least {MIN_SIZE} m")
    return size


def clean_coordinate(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    if abs(value) > MAX_LENGTH:
        raise ValueError(f"{value:g} is far off the table; {_UNITS}")
    return value
