"""The JSON form of a record that also publishes some of its properties."""

from dataclasses import fields
from typing import Any


def fields_of(record: Any, *properties: str) -> dict[str, Any]:
    """One level deep: `values.jsonable` does the rest."""
    return {name: getattr(record, name) for name in (*(each.name for each in fields(record)), *properties)}
