"""A file's content, parsed once however many importers look at it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import PurePath
from typing import Any

from forven_tui.core.decoding import decode
from forven_tui.importers.errors import NotTextError, UnreadableError
from forven_tui.importers.reading.json_tables import find_json_table
from forven_tui.importers.reading.sheet import Sheet, Wanted
from forven_tui.importers.reading.tables import find_table

_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_OPENING_FENCE = re.compile(r"\s*```[\w-]*[ \t]*(?:\r\n?|\n)")
#: An object or an array of records, and not a log line or a `[section]`. With a comment first it is bad JSON.
_JSON_OPENING = re.compile(r"""(?s)(?:\s|//[^\n\r]*+|/\*.*?\*/)*+(?:\{\s*+(?:["'}/]|\Z)|\[\s*+(?:[\[{\]"/]|\Z))""")
_BETWEEN_VALUES = re.compile(r"[\s,\0]*")
_DECODER = json.JSONDecoder(strict=False)


class Document:
    """Either a JSON value or a text, and the table in it if there is one."""

    def __init__(self, wanted: Wanted, *, value: Any = None, text: str = "") -> None:
        self._wanted = wanted
        self.value = value
        self.text = text
        #: For the report, if it was not Unicode.
        self.encoding_warning = ""
        #: Where it came from. Never decides the format, but may hint at a strategy's name.
        self.path = PurePath()
        #: The JSON value of another member of the same archive, by its name; else None.
        self.sibling: Callable[[str], Any] = lambda _: None

    @classmethod
    def from_bytes(cls, data: bytes, wanted: Wanted) -> Document:
        try:
            decoded = decode(data)
        except ValueError:
            raise NotTextError("The file is not a zip, nor text in Unicode or Windows-1252.") from None
        text = decoded.text.lstrip("\ufeff")
        # A stray NUL or colour code still leaves it text.
        if len(_CONTROL.findall(head := text[:4096])) > len(head) / 25 + 1:
            raise NotTextError("The file is not text or a zip.")
        if fence := _OPENING_FENCE.match(text):
            text = text[fence.end() :].rstrip().removesuffix("```")
        document = cls(wanted, value=_parse_json(text)) if _JSON_OPENING.match(text[:4096]) else cls(wanted, text=text)
        if not decoded.is_unicode:
            name = decoded.encoding.replace("cp125", "Windows-125")
            document.encoding_warning = f"It is not UTF-8, so it was read as {name}. Check any names with accents."
        return document

    @cached_property
    def sheet(self) -> Sheet | None:
        if self.value is not None:
            return find_json_table(self.value, self._wanted)
        return find_table(self.text, self._wanted)


def _parse_json(text: str) -> Any:
    """Several values in a row, as in JSON Lines, give a list."""
    values: list[Any] = []
    position = 0
    try:
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            value, position = _DECODER.raw_decode(text, gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        raise UnreadableError(_json_fault(error)) from None
    except RecursionError:
        raise UnreadableError("The JSON is nested too deeply (hundreds of levels).") from None
    except ValueError:
        raise UnreadableError("The JSON holds a number with thousands of digits.") from None
    if len(values) == 1:
        return values[0]
    # A script that appends an array of records at each run leaves several in a row.
    return [record for value in values for record in (value if _holds_records(value) else [value])]


def _json_fault(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return "The JSON ends too soon. Was the file cut off?"
    advice = " Remove any comments and trailing commas." if error.doc[error.pos] in "/]}," else ""
    return f"Line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}.{advice}"


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)
