"""Makes a `Listing` of any select: filter terms become conditions, and pages are read by keyset."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, NamedTuple

from peewee import SQL, Expression, NodeList, fn

from forven_tui.core.database import Database
from forven_tui.core.errors import InvalidInputError
from forven_tui.core.listing import (
    FLAG_FIELD,
    Entry,
    Key,
    Kind,
    Page,
    Place,
    Query,
    Row,
    Term,
    Vocabulary,
    parse_filter,
)
from forven_tui.core.queries import UNIX_EPOCH_AS_JULIAN_DAY, Node, all_of, any_of, bound, contains, equals
from forven_tui.core.times import SECONDS_PER_DAY, Clock

_EVERYTHING = Query()
_BATCH = 2000


class Field(NamedTuple):
    """A filter field: a column to compare, or a function from a (case-folded) value to a condition."""

    kind: Kind
    column: Node = None
    match: Callable[[str], Node] | None = None


class Order(NamedTuple):
    """One step of a sort. Its value is never NULL: see `known_first`."""

    value: Node
    descending: bool = False


def known_first(column: Node, *, descending: bool = False) -> Order:
    """Sort a column that may be NULL, with unknown values last. An index must repeat the `coalesce` to the letter."""
    return Order(fn.coalesce(column, SQL("-9e999" if descending else "x'ff'")), descending)


@dataclass(frozen=True)
class SqlListing(Generic[Row]):
    """Implements `core.listing.Listing`. Building one does no I/O."""

    database: Database
    clock: Clock
    #: Gives the select, with its joins and fixed conditions. It is called for each read, so it may probe the schema.
    select: Callable[[], Node]
    #: Turns a batch of its model instances, or its `dicts()`, into records, one for one.
    build: Callable[[list[Any]], Sequence[Row]]
    #: A unique column. It ends every sort, in the direction of the last step, unless the sort names it.
    key: Node
    #: By name, the default first.
    orders: Mapping[str, Sequence[Order]]
    #: The columns that free text is looked for in, or a function from that text to a condition.
    search: Sequence[Node] | Callable[[str], Node] = ()
    fields: Mapping[str, Field] = field(default_factory=dict)
    #: The conditions behind `is:`, or functions that give them.
    flags: Mapping[str, Node] = field(default_factory=dict)

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary({name: spec.kind for name, spec in self.fields.items()}, tuple(self.flags))

    @property
    def sorts(self) -> tuple[str, ...]:
        return tuple(self.orders)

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
        steps = self._steps(query, backwards)
        select = self._matching(query)
        if start is not None:
            select = select.where(_beyond(steps, start, inclusive))
        ordered = select.order_by(*(step.value.desc() if step.descending else step.value.asc() for step in steps))
        found = self._read(ordered.limit(limit + 1).offset(offset or None), steps)
        entries = self._entries(found[:limit])
        return Page(entries[::-1] if backwards else entries, len(found) > limit)

    def locate(self, query: Query, key: Key) -> Entry[Row] | None:
        steps = self._steps(query)
        found = self._read(self._matching(query).where(Expression(self.key, "=", bound(key))).limit(1), steps)
        return self._entries(found)[0] if found else None

    def count(self, query: Query = _EVERYTHING) -> int:
        return self._count(self._matching(query))

    def position(self, query: Query, place: Place) -> int:
        return self._count(self._matching(query).where(_beyond(self._steps(query, backwards=True), place, False)))

    def rows(self, query: Query = _EVERYTHING, limit: int | None = None) -> Iterator[Row]:
        start = None
        while limit is None or limit > 0:
            page = self.page(query, start=start, limit=min(limit or _BATCH, _BATCH))
            yield from page.rows
            if not page.more:
                return
            start = page.entries[-1].place
            limit = limit and limit - len(page.entries)

    def _steps(self, query: Query, backwards: bool = False) -> list[Order]:
        name = query.sort or self.sorts[0]
        if name not in self.orders:
            raise InvalidInputError(f"No sort '{name}'. Sorts: {', '.join(self.orders)}.")
        steps = list(self.orders[name])
        if not any(step.value is self.key for step in steps):
            steps.append(Order(self.key, steps[-1].descending))
        return [Order(step.value, step.descending ^ query.reverse ^ backwards) for step in steps]

    def _matching(self, query: Query) -> Node:
        select = self.select()
        if terms := parse_filter(query.filter, self.vocabulary):
            now = self.clock()
            return select.where(all_of([condition(t, self.fields, self.flags, self._search, now) for t in terms]))
        return select

    def _search(self, text: str) -> Node:
        if callable(self.search):
            return self.search(text)
        return any_of([contains(column, text) for column in self.search])

    def _read(self, select: Node, steps: Sequence[Order]) -> list[tuple[Place, Any]]:
        """Each row with its sort values and its key. These stay as stored, to be compared in SQL again."""
        values = [*(step.value for step in steps), self.key]
        extra = {f"place_{number}": NodeList((value,)) for number, value in enumerate(values)}
        rows = select.select_extend(*(value.alias(name) for name, value in extra.items())).iterator(self.database)
        return [(tuple(map((row if isinstance(row, dict) else vars(row)).pop, extra)), row) for row in rows]

    def _entries(self, found: list[tuple[Place, Any]]) -> tuple[Entry[Row], ...]:
        records = self.build([row for _, row in found]) if found else ()
        return tuple(Entry(place[-1], place[:-1], record) for (place, _), record in zip(found, records, strict=True))

    def _count(self, select: Node) -> int:
        return int(select.select(fn.count(SQL("*"))).order_by().scalar(self.database))


def _beyond(steps: Sequence[Order], place: Place, inclusive: bool) -> Node:
    """Rows past a place, written so that an index on the steps can seek to it."""
    step, value = steps[0], bound(place[0])
    left = NodeList((step.value,), parens=True)
    past = "<" if step.descending else ">"
    if len(steps) == 1:
        return Expression(left, past + "=" * inclusive, value)
    either = Expression(left, past, value) | _beyond(steps[1:], place[1:], inclusive)
    # The plus sign keeps SQLite from seeking each side of the OR, for which it would hold every row's id in memory.
    return Expression(left, past + "=", value) & NodeList((SQL("+"), either))


def condition(
    term: Term, fields: Mapping[str, Field], flags: Mapping[str, Node], search: Callable[[str], Node], now: datetime
) -> Node:
    if term.field is None:
        matches = [search(str(value)) for value in term.values]
    elif term.field == FLAG_FIELD and FLAG_FIELD not in fields:
        matches = [flag() if callable(flag := flags[str(value)]) else flag for value in term.values]
    else:
        matches = [_compare(fields[term.field], term.operator, value, now) for value in term.values]
    either = any_of([NodeList((match,), parens=True) for match in matches])
    # An unknown value meets no term, so it meets every negated one.
    return fn.coalesce(either, 0) == 0 if term.negated else either


def _compare(field: Field, sign: str, value: str | float, now: datetime) -> Node:
    if isinstance(value, str):
        if field.match:
            return field.match(value)
        return (contains if field.kind is Kind.TEXT and sign == ":" else equals)(field.column, value)
    if field.kind is Kind.NUMBER:
        return Expression(field.column, "=" if sign == ":" else sign, bound(value))
    # julianday() reads every spelling that Forven stores, which do not compare as text.
    today = now.timestamp() / SECONDS_PER_DAY + UNIX_EPOCH_AS_JULIAN_DAY
    age = Expression(bound(today), "-", fn.julianday(field.column))
    return Expression(age, "<=" if sign in (":", "=") else sign, bound(value / SECONDS_PER_DAY))
