"""Lenient reading of values that another program stored, and strict JSON for those we hand out."""

import dataclasses
import json
import math
from collections.abc import Mapping
from datetime import date, datetime
from enum import Enum
from pathlib import PurePath
from typing import Any

from forven_tui.core.text import storable
from forven_tui.core.times import iso

#: The largest integer that SQLite stores.
MAX_INTEGER = 2**63 - 1

_PLAIN = frozenset((int, bool, type(None)))


def as_float(value: object) -> float | None:
    """A finite number, or None."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_int(value: object) -> int | None:
    """A whole number that SQLite can hold, or None."""
    number = value if type(value) is int else as_float(value)
    return int(number) if number is not None and number == int(number) and abs(number) <= MAX_INTEGER else None


def as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return "" if value is None else storable(str(value))


def load_json(stored: object) -> Any:
    """The value in a JSON column, or None when it is missing or broken."""
    if not isinstance(stored, str | bytes):
        return stored
    try:
        return json.loads(stored)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def load_object(stored: object) -> dict[str, Any]:
    return as_object(load_json(stored))


def fields_of(record: Any, *properties: str) -> dict[str, Any]:
    """A dataclass's fields and some of its properties, one level deep: `jsonable` does the rest."""
    names = (*(field.name for field in dataclasses.fields(record)), *properties)
    return {name: getattr(record, name) for name in names}


def jsonable(value: object) -> Any:
    """Plain JSON values: no NaN, times in ISO 8601, records by their `as_json()` or their fields."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return storable(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        # Long lists are made of these, so what needs no change is passed without a call.
        return {
            key if type(key) is str and key.isascii() else storable(str(key)): (
                item if type(item) in _PLAIN or (type(item) is str and item.isascii()) else jsonable(item)
            )
            for key, item in value.items()
        }
    if hasattr(value, "as_json"):
        return jsonable(value.as_json())
    if hasattr(value, "_asdict"):
        return jsonable(value._asdict())
    if isinstance(value, list | tuple | set | frozenset):
        return [jsonable(item) for item in (sorted(value) if isinstance(value, set | frozenset) else value)]
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, date | PurePath | bytes):
        return as_text(value)
    if dataclasses.is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise TypeError(f"{type(value).__name__} has no JSON form")


def dump_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON in ASCII, so that it holds nothing that a terminal would act on."""
    return json.dumps(jsonable(value), indent=indent, allow_nan=False)
