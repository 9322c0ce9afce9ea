"""How every list is read: filtered, sorted and in pages, however long it is."""

from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from forven_tui.core.filters import Vocabulary

Row = TypeVar("Row")
Key = str | int
#: A row's place in one order. It stays valid when that row changes or goes.
Place = tuple[Any, ...]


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
