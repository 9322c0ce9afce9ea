"""A file's content, parsed once however many importers look at it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import PurePath
from typing import Any

from forven_tui.importers.reading.json_tables import find_json_table
from forven_tui.importers.reading.json_text import looks_like_json, parse_json
from forven_tui.importers.reading.sheet import Sheet, Wanted
from forven_tui.importers.reading.tables import find_table
from forven_tui.importers.reading.text import decode


class Document:
    """Either a JSON value or a text, and the table in it if there is one."""

    def __init__(self, wanted: Wanted, *, value: Any = None, text: str = "") -> None:
        self._wanted = wanted
        self.value = value
        self.text = text
        self.guessed_encoding = False
        #: Where it came from. Never decides the format, but may hint at a strategy's name.
        self.path = PurePath()
        #: The JSON value of another member of the same archive, by its name; else None.
        self.sibling: Callable[[str], Any] = lambda _: None

    @classmethod
    def from_bytes(cls, data: bytes, wanted: Wanted) -> Document:
        text, guessed = decode(data)
        document = cls(wanted, value=parse_json(text)) if looks_like_json(text) else cls(wanted, text=text)
        document.guessed_encoding = guessed
        return document

    @cached_property
    def sheet(self) -> Sheet | None:
        if self.value is not None:
            return find_json_table(self.value, self._wanted)
        return find_table(self.text, self._wanted)
