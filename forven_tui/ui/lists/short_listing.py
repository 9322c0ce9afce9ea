"""A list short enough to be read whole each time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Generic

from forven_tui.core.listing import Entry, Key, Page, Place, Query, Row, Vocabulary, parse_filter

_EVERYTHING = Query()


class ShortListing(Generic[Row]):
    """A `Listing` of whatever `read` returns, in that order, filtered by words in `text`."""

    vocabulary = Vocabulary({})

    def __init__(
        self, read: Callable[[], Iterable[Row]], key: Callable[[Row], Key], text: Callable[[Row], str], order: str
    ) -> None:
        self.sorts = (order,)
        self._read, self._key, self._text = read, key, text

    def page(
        self,
        query: Query = _EVERYTHING,
        *,
        start: Place | None = None,
        backwards: bool = False,
        inclusive: bool = False,
        limit: int = 100,
        offset: int = 0,
    ) -> Page[Row]:
        entries = self._entries(query)[:: -1 if backwards else 1]
        if start is not None:
            entries = [e for e in entries if (inclusive if e.place == start else (e.place < start) == backwards)]
        return Page(tuple(entries[offset : offset + limit][:: -1 if backwards else 1]), len(entries) > offset + limit)

    def locate(self, query: Query, key: Key) -> Entry[Row] | None:
        return next((entry for entry in self._entries(query) if entry.key == key), None)

    def count(self, query: Query = _EVERYTHING) -> int:
        return len(self._entries(query))

    def position(self, query: Query, place: Place) -> int:
        return sum(entry.place < place for entry in self._entries(query))

    def rows(self, query: Query = _EVERYTHING, limit: int | None = None) -> Iterator[Row]:
        return (entry.row for entry in self._entries(query)[:limit])

    def _entries(self, query: Query) -> list[Entry[Row]]:
        terms = parse_filter(query.filter, self.vocabulary)
        entries = [
            Entry(self._key(row), (-index if query.reverse else index,), row)
            for index, row in enumerate(self._read())
            if all(any(str(word) in self._text(row).casefold() for word in t.values) != t.negated for t in terms)
        ]
        return entries[::-1] if query.reverse else entries
