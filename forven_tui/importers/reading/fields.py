"""Typed reading of one JSON object, with errors that name the key."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from forven_tui.importers.errors import UnreadableError
from forven_tui.importers.reading.dates import PLAIN_DATES
from forven_tui.importers.reading.numbers import PLAIN_NUMBERS, is_missing
from forven_tui.runs.records import clean_label

T = TypeVar("T")


class Fields:
    """Each method takes alternative keys and reads the first that has a value."""

    __slots__ = ("values", "where")

    def __init__(self, values: object, where: str = "") -> None:
        """Anything but an object reads as an empty one. `where` is put before keys in errors."""
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}
        self.where = where

    def raw(self, key: str) -> Any:
        """Looks for the key with a capital too, since Lean changed the case of all of its own."""
        value = self.values.get(key)
        return self.values.get(key[:1].upper() + key[1:]) if value is None else value

    def part(self, key: str) -> Fields:
        return Fields(self.raw(key), f"{self.where}{key[:40]}.")

    def items(self, key: str) -> list[Any]:
        value = self.raw(key)
        return value if isinstance(value, list) else []

    def read(self, convert: Callable[[Any], T], *keys: str) -> T | None:
        for key in keys:
            if not is_missing(value := self.raw(key)):
                return self.convert(convert, value, key)
        return None

    def number(self, *keys: str) -> float | None:
        return self.read(PLAIN_NUMBERS.read, *keys)

    def count(self, key: str, otherwise: int | None = None) -> int | None:
        count = self.read(PLAIN_NUMBERS.read_count, key)
        return otherwise if count is None else count

    def time(self, *keys: str) -> datetime | None:
        return self.read(PLAIN_DATES.read, *keys)

    def label(self, name: object) -> str | None:
        return self.convert(clean_label, name, "name")

    def convert(self, convert: Callable[[Any], T], value: Any, key: str) -> T:
        try:
            return convert(value)
        except ValueError as error:
            shown = repr(value[:40]) if isinstance(value, str) else "this value"
            raise self.fault(key, f"{shown} {error}") from None

    def fault(self, key: str, reason: str) -> UnreadableError:
        return UnreadableError(f"{self.where}{key}: {reason}.")
