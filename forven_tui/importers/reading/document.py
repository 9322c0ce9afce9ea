"""A file's content, parsed once however many importers look at it, and typed reading of its JSON objects."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeVar

from forven_tui.core.decoding import CODE_PAGES, CutOffError, Decoded, decode
from forven_tui.importers.limits import NotAResultError, NotTextError, UnreadableError
from forven_tui.importers.reading.archives import Zip
from forven_tui.importers.reading.dates import PLAIN_DATES
from forven_tui.importers.reading.json_tables import find_json_table
from forven_tui.importers.reading.numbers import PLAIN_NUMBERS, is_missing
from forven_tui.importers.reading.pages import Page, read_html, read_workbook
from forven_tui.importers.reading.sheet import Sheet, Wanted
from forven_tui.importers.reading.tables import find_table, table_in
from forven_tui.runs.questions import ENCODING, Offer, Question, asking
from forven_tui.runs.records import clean_label

_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_OPENING_FENCE = re.compile(r"\s*```[\w-]*[ \t]*(?:\r\n?|\n)")
#: An object or an array of records, and not a log line or a `[section]`. With a comment first it is bad JSON.
_JSON_OPENING = re.compile(r"""(?s)(?:\s|//[^\n\r]*+|/\*.*?\*/)*+(?:\{\s*+(?:["'}/]|\Z)|\[\s*+(?:[\[{\]"/]|\Z))""")
_HTML_OPENING = re.compile(r"(?is)\s*<(?:\?xml.*?<)?(?:!|html|head|meta|body|style|div|table|h\d|p>)")
_CELL_END = re.compile(r'[,;|<>":\t\r\n]')
_BETWEEN_VALUES = re.compile(r"[\s,\0]*")
_DECODER = json.JSONDecoder(strict=False)
_ENCODINGS = "--encoding, such as cp1251 for Russian, gbk for Chinese or cp932 for Japanese"
_NOT_ASCII = re.compile(r"\w{0,12}[^\0-\x7f\s]+\w{0,12}")
_LANGUAGES = ("Western", "Russian", "Chinese", "Japanese", "Korean", "Taiwanese", "Central European", "Turkish")
_WRITTEN_IN = dict(zip(CODE_PAGES, _LANGUAGES, strict=True))

T = TypeVar("T")


@dataclass
class Document:
    """A JSON value, a text or pages of rows, and the tables in it."""

    wanted: Wanted
    value: Any = None
    text: str = ""
    pages: Sequence[Page] = ()
    #: Of a web page.
    title: str = ""
    #: The numbers that a workbook holds as fractions and shows in percent.
    shown_in_percent: Collection[float] = ()
    #: For the report, if it was not Unicode.
    encoding_warning: str = ""
    #: If its encoding was guessed.
    doubt: Question | None = None
    #: Where it came from. Never decides the format, but may hint at a strategy's name.
    path: PurePath = field(default_factory=PurePath)
    #: The JSON value of another member of the same archive, by its name; else None.
    sibling: Callable[[str], Any] = lambda _: None

    @classmethod
    def from_workbook(cls, archive: Zip, wanted: Wanted) -> Document:
        pages, fractions = read_workbook(archive)
        return cls(wanted, pages=pages, shown_in_percent=fractions)

    @classmethod
    def from_bytes(cls, data: bytes, wanted: Wanted, encoding: str | None = None) -> Document:
        """`encoding` is that of text which is not Unicode."""
        decoded = _decoded(data, wanted, encoding)
        text = decoded.text.lstrip("\ufeff")
        # A stray NUL or colour code still leaves it text.
        if len(_CONTROL.findall(head := text[:4096])) > len(head) / 25 + 1:
            raise NotTextError("The file is not text, a workbook or a zip.")
        if fence := _OPENING_FENCE.match(text):
            text = text[fence.end() :].rstrip().removesuffix("```")
        document = cls(wanted)
        if _JSON_OPENING.match(text[:4096]):
            document.value = _parse_json(text)
        elif _HTML_OPENING.match(text[:4096]) and re.search("<tr", text, re.IGNORECASE):
            document.pages, document.title = read_html(text)
        else:
            document.text = text
        if not decoded.is_unicode:
            name = decoded.encoding.replace("cp1252", "Windows-1252")
            odd = _NOT_ASCII.search(text)
            example = f", as in {odd[0][:30]!r}" if odd else ""
            advice = "" if encoding else f" If that is garbled, import it again with {_ENCODINGS}."
            document.encoding_warning = f"It is not UTF-8, so it was read as {name}{example}.{advice}"
            document.doubt = None if encoding else _which_encoding(data, decoded.encoding)
        return document

    @cached_property
    def sheets(self) -> list[Sheet]:
        """One for each page that has any."""
        if self.pages:
            return [sheet for page in self.pages if (sheet := self._table_on(page)) is not None]
        sheet = find_table(self.text, self.wanted) if self.value is None else find_json_table(self.value, self.wanted)
        return [] if sheet is None else [sheet]

    def _table_on(self, page: Page) -> Sheet | None:
        try:
            sheet = table_in(page.lines, self.wanted)
        except NotAResultError:
            return None
        except UnreadableError as error:
            raise UnreadableError(f"In {page.name}: {error}") from None
        if sheet is not None:
            sheet.name, sheet.shown_in_percent = page.name, self.shown_in_percent
        return sheet


def _decoded(data: bytes, wanted: Wanted, encoding: str | None) -> Decoded:
    """Text that is not Unicode is in the code page in which most of its headings are known ones."""

    def known(code_page: str) -> int:
        return sum(wanted(cell.strip()) for cell in {*_CELL_END.split(data[:20_000].decode(code_page, "replace"))})

    try:
        if (decoded := decode(data, errors="replace")).is_unicode:
            return decoded
    except CutOffError as error:
        raise NotTextError(f"The file cannot be read: {error}.") from None
    except ValueError:
        pass
    encoding = encoding or max(CODE_PAGES, key=known)
    try:
        return Decoded(data.decode(encoding), encoding)
    except ValueError:
        refusal = NotTextError(f"It is not text in Unicode or {encoding}. If it is text, give {_ENCODINGS}.")
        raise asking(refusal, _which_encoding(data, encoding)) from None


def _which_encoding(data: bytes, guess: str) -> Question:
    offers = []
    for page in sorted(CODE_PAGES, key=lambda each: each != guess):
        with suppress(ValueError):
            words = (each[0] for each in islice(_NOT_ASCII.finditer(data.decode(page)), 4))
            offers.append(Offer(f"{_WRITTEN_IN[page]} ({page})", "  ".join(dict.fromkeys(words)), {ENCODING: page}))
    return Question(ENCODING, "It is not UTF-8. In which encoding do its words read rightly?", tuple(offers), guess)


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


class Fields:
    """Typed reading of one JSON object, with errors that name the key. The first key that has a value is read."""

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
