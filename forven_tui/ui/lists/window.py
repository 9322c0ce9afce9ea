"""Reading the few rows around the cursor, however long the list is."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Generic

from forven_tui.core.listing import Entry, Listing, Query, Row


class Absence(StrEnum):
    """Why the selected row is shown although it is not in the list."""

    GONE = "gone"
    UNMATCHED = "no longer matches"


@dataclass(frozen=True)
class Window(Generic[Row]):
    entries: tuple[Entry[Row], ...] = ()
    #: The index of the row that it was read around.
    anchor: int = 0
    more_before: bool = False
    more_after: bool = False
    absence: Absence | None = None


def read_end(listing: Listing[Row], query: Query, reach: int, *, last: bool = False) -> Window[Row]:
    entries, more = listing.page(query, backwards=last, limit=reach)
    return Window(entries, max(0, len(entries) - 1) if last else 0, last and more, more and not last)


def read_again(listing: Listing[Row], query: Query, reach: int, seen: Entry[Row]) -> Window[Row]:
    """The rows around a record where it is now, or where it was if it has left the list."""
    if (found := listing.locate(query, seen.key)) is not None:
        return read_around(listing, query, reach, found)
    unmatched = listing.locate(query._replace(filter=""), seen.key) if query.filter else None
    if unmatched is None:
        return read_around(listing, query, reach, seen, Absence.GONE)
    return read_around(listing, query, reach, seen._replace(row=unmatched.row), Absence.UNMATCHED)


def read_around(
    listing: Listing[Row], query: Query, reach: int, anchor: Entry[Row], absence: Absence | None = None
) -> Window[Row]:
    before = listing.page(query, start=anchor.place, backwards=True, limit=reach)
    after = listing.page(query, start=anchor.place, inclusive=absence is not None, limit=reach)
    # A row that moved between the reads may be in two of them.
    above = [entry for entry in before.entries if entry.key != anchor.key]
    known = {anchor.key, *(entry.key for entry in above)}
    below = [entry for entry in after.entries if entry.key not in known]
    return Window((*above, anchor, *below), len(above), before.more, after.more, absence)
