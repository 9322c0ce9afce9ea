"""The protocol by which every list is read, in pages, and the parser of its filters.

A filter looks like `rsi type:regime conf>=0.6 -is:proven age<30d "mean reversion"`.
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.text import storable
from forven_tui.core.values import as_float

MAX_FILTER_LENGTH = 500
MAX_TERMS = 24
FLAG_FIELD = "is"

_TOKEN = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_COMPARISON = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(>=|<=|:|=|>|<)(.*)", re.DOTALL)
_ALTERNATIVE = re.compile(r'(?:"[^"]*"|[^,"])+')
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?)([mhdwy]?)")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "": 86_400, "w": 604_800, "y": 31_536_000}

Row = TypeVar("Row")
Key = str | int
#: A row's place in one order. It stays valid when that row changes or goes.
Place = tuple[Any, ...]


class FilterError(InvalidInputError):
    """The filter is half typed or names something unknown."""


class Kind(Enum):
    #: Equal to the value, in any letter case.
    WORD = auto()
    #: Contains the value with `:`, equals it with `=`.
    TEXT = auto()
    NUMBER = auto()
    #: A moment, compared by how long ago it was.
    AGE = auto()


class Vocabulary(NamedTuple):
    """What a list can be filtered by."""

    fields: Mapping[str, Kind]
    flags: tuple[str, ...] = ()
    #: A list of prose takes any text: an unknown field or a lone quotation mark is just more to look for.
    prose: bool = False

    @property
    def hint(self) -> str:
        return ", ".join([*self.fields, *([f"{FLAG_FIELD}:" + "|".join(self.flags)] if self.flags else [])])


class Term(NamedTuple):
    """One condition, met by any of its values. Free text has no field; an age is in seconds."""

    field: str | None
    operator: str
    values: tuple[str | float, ...]
    negated: bool = False


def parse_filter(text: str, vocabulary: Vocabulary) -> tuple[Term, ...]:
    if len(text) > MAX_FILTER_LENGTH:
        raise FilterError(f"A filter takes at most {MAX_FILTER_LENGTH} characters.")
    terms = tuple(_term(token, vocabulary) for token in _TOKEN.findall(storable(text).replace("\0", " ")))
    if sum(len(term.values) for term in terms) > MAX_TERMS:
        raise FilterError(f"A filter takes at most {MAX_TERMS} values.")
    return terms


def _term(token: str, vocabulary: Vocabulary) -> Term:
    if token.count('"') % 2 and not vocabulary.prose:
        raise FilterError("Close the quotation mark.")
    negated = token.startswith("-") and len(token) > 1
    token = token[negated:]
    comparison = _COMPARISON.fullmatch(token)
    if comparison is None or (vocabulary.prose and comparison[1].lower() not in vocabulary.fields):
        return Term(None, ":", _alternatives(token) or (token.replace('"', "").casefold(),), negated)
    field, operator, values = comparison[1].lower(), comparison[2], _alternatives(comparison[3])
    if field == FLAG_FIELD and vocabulary.flags:
        if operator not in (":", "=") or not values or not set(values) <= set(vocabulary.flags):
            raise FilterError(f"{FLAG_FIELD}: takes {', '.join(vocabulary.flags)}.")
        return Term(field, ":", values, negated)
    if field not in vocabulary.fields:
        raise FilterError(f"No field '{field}' (quote it to search for the text). Fields: {vocabulary.hint}.")
    if not values:
        raise FilterError(f"{field}{operator} needs a value. Fields: {vocabulary.hint}.")
    return Term(field, operator, _typed(field, vocabulary.fields[field], operator, values), negated)


def _alternatives(text: str) -> tuple[str, ...]:
    values = (value.replace('"', "").casefold() for value in _ALTERNATIVE.findall(text))
    return tuple(value for value in values if value)


def _typed(field: str, kind: Kind, operator: str, values: tuple[str, ...]) -> tuple[str | float, ...]:
    if kind in (Kind.WORD, Kind.TEXT):
        if operator not in (":", "="):
            raise FilterError(f"{field} is text: write {field}:{values[0]}.")
        return values
    if len(values) > 1 and operator not in (":", "="):
        raise FilterError(f"{field}{operator} takes one value, with a point for decimals.")
    read = _number if kind is Kind.NUMBER else _seconds
    return tuple(read(field, value) for value in values)


def _number(field: str, value: str) -> float:
    number = as_float(value.removesuffix("%"))
    if number is None:
        raise FilterError(f"{field} takes a number, such as {field}>=0.6.")
    return round(number / 100, 12) if value.endswith("%") else number


def _seconds(field: str, value: str) -> float:
    span = _SPAN.fullmatch(value)
    if span is None:
        raise FilterError(f"{field} takes a length of time, such as {field}<30d (m, h, d, w or y).")
    return float(span[1]) * _SECONDS[span[2]]


class Query(NamedTuple):
    filter: str = ""
    #: One of the listing's `sorts`; None is the first.
    sort: str | None = None
    reverse: bool = False


class Entry(NamedTuple, Generic[Row]):
    key: Key
    place: Place
    row: Row


class Page(NamedTuple, Generic[Row]):
    #: Always in the list's own order, also when read backwards.
    entries: tuple[Entry[Row], ...]
    #: Whether more rows lie beyond, in the direction read.
    more: bool

    @property
    def rows(self) -> list[Row]:
        return [entry.row for entry in self.entries]


class Listing(Protocol[Row]):
    @property
    def vocabulary(self) -> Vocabulary:
        """Filter fields, for `parse_filter` and for hints. No I/O."""

    @property
    def sorts(self) -> tuple[str, ...]:
        """The orders on offer, the default first. No I/O."""

    def page(
        self,
        query: Query = ...,
        *,
        start: Place | None = None,
        backwards: bool = False,
        inclusive: bool = False,
        limit: int = 100,
        offset: int = 0,
    ) -> Page[Row]:
        """The rows after `start`, or before it when `backwards`; with no `start`, the first or the last rows."""

    def locate(self, query: Query, key: Key) -> Entry[Row] | None:
        """The record as it is now, or None if it is gone or does not match."""

    def count(self, query: Query = ...) -> int:
        """How many rows match. It may scan the table."""

    def position(self, query: Query, place: Place) -> int:
        """How many matching rows come before a place. It may scan the table."""

    def rows(self, query: Query = ..., limit: int | None = None) -> Iterator[Row]:
        """Every matching row, in order, read a page at a time."""
