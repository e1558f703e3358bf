"""What the TOML files of scenes and of arms share: lenient keys, plain errors and exact values."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from ...errors import suggest
from .labels import keyword

_LISTS = {"position": "[x, y, z]", "offset": "[x, y, z]", "velocity": "[x, y, z]"}
_LISTS |= {"reach": "[nearest, farthest]", "joints": "a list of names", "tags": "a list of words"}
_HEADINGS = {"arm": "[arm]", "camera": "[camera]", "shoves": "[[shoves]]"}


def lower_case_keys(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    lowered = {keyword(key).replace("colour", "color"): v for key, v in table.items()}
    if len(lowered) < len(table):
        raise ValueError("a key is given twice, spelt in two ways")
    return lowered


def toml_value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def describe(errors: ValidationError, tables: Mapping[str, type[BaseModel]], what: str) -> str:
    """The most telling of `errors`. `tables` has each table's model, and the file's under ""."""
    # A misspelt key is also a missing one; the misspelling says more.
    error = min(errors.errors(), key=lambda e: (e["loc"] != ("version",), e["type"] == "missing"))
    *table, key = keys = [str(part) for part in error["loc"] if isinstance(part, str)]
    within = f"{'.'.join(table)}: " if table else ""
    place = ".".join(keys)
    if keys == ["version"]:
        version = tables[""].model_fields["version"].default
        return f"this armlet reads version {version} of {what}, not {error['input']!r}"
    if error["type"] == "extra_forbidden":
        known = tables[table[0] if table else ""].model_fields
        return f"{within}unknown key {key!r}; {suggest(key, known)}"
    if error["type"] == "value_error":
        return f"{place}: {error.get('ctx', {})['error']}"
    if error["type"] == "missing" and error["loc"][-1] == key:
        return f"{within}the key {key!r} is missing"
    given = repr(error["input"])[:60]
    if key in _LISTS and error["type"] in ("missing", "too_long", "tuple_type"):
        return f"{place}: expected {_LISTS[key]}, not {given}"
    if error["type"] in ("model_type", "dict_type", "list_type"):
        example = _HEADINGS.get(keys[0], "[objects.NAME]")
        return f"{place}: expected a table such as {example}, not {given}"
    return f"{place}: {error['msg'].lower()}, not {given}"
