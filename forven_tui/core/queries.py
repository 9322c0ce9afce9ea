"""Peewee expressions that stores share, and prepared queries. What was typed is only ever a bound value."""

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from sqlite3 import Cursor, Row
from typing import Any, NamedTuple

from peewee import SQL, ColumnBase, Expression, NodeList, Value, fn

from forven_tui.core.database import Database
from forven_tui.core.values import MAX_INTEGER

#: Any peewee expression. Its stubs cannot say that more exactly.
Node = Any

UNIX_EPOCH_AS_JULIAN_DAY = 2440587.5


class Deferred(ColumnBase):
    """An expression that depends on the schema, which is probed only when a query is run."""

    def __init__(self, build: Callable[[], Node]) -> None:
        super().__init__()
        self._build = build

    def __sql__(self, context: Any) -> Any:
        return context.sql(self._build())


def deferred_column(database: Database, field: Node) -> Node:
    """`Database.optional` for a listing, which must do no I/O while it is built."""
    return Deferred(lambda: database.optional(field))


def bound(value: object) -> Node:
    """A value that no field may convert: an integer column would otherwise cut 0.5 to 0."""
    return Value(value, converter=False)


def at_most(limit: int | None) -> int | None:
    """A limit that SQLite takes, however large the one asked for."""
    return None if limit is None else min(limit, MAX_INTEGER)


def all_of(conditions: Sequence[Node]) -> Node:
    return reduce(operator.and_, conditions) if conditions else SQL("1")


def any_of(conditions: Sequence[Node]) -> Node:
    return reduce(operator.or_, conditions) if conditions else SQL("0")


def among(column: Node, values: Iterable[str | int]) -> Node:
    """Like `in_`, as one bound value: SQLite limits their number, and peewee is slow to build many."""
    return column.in_(SQL("(SELECT value FROM json_each(?))", (json.dumps(list(values)),)))


def contains(column: Node, folded: str) -> Node:
    if not folded.isascii():
        return fn.instr(fn.casefold(column), bound(folded)) > 0
    # LIKE ignores ASCII case without leaving SQLite, which is many times faster than calling Python.
    escaped = folded.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return NodeList((column, SQL("LIKE"), bound(f"%{escaped}%"), SQL("ESCAPE '\\'")), parens=True)


def equals(column: Node, folded: str) -> Node:
    return Expression(fn.lower(column) if folded.isascii() else fn.casefold(column), "=", bound(folded))


class _Parameter(NamedTuple):
    name: str
    convert: Callable[[Any], Any]


def param(name: str, convert: Callable[[Any], Any] = lambda value: value) -> Node:
    """Stands in a `PreparedQuery` for the value that is given under this name each time that it runs."""
    return Value(_Parameter(name, convert), converter=False, unpack=False)


def limit_param(name: str) -> Node:
    """A `param` for `limit`, where None is no limit."""
    return param(name, lambda limit: -1 if limit is None else at_most(limit))


def list_param(name: str) -> Node:
    """A `param` for `in_`. It is bound as one JSON list, as in `among`."""
    listed = param(name, lambda values: json.dumps(list(values)))
    return NodeList((SQL("SELECT value FROM json_each("), listed, SQL(")")), parens=True)


class PreparedQuery:
    """A query that is turned into SQL once, when it first runs. Keep one on Forven's tables with `for_schema`.

    For hot paths: Peewee takes about 150 µs to build a query and 10 µs to convert a wide row. Rows are
    `sqlite3.Row`s, read by column name or alias. They hold values as stored, which no field has converted.
    """

    def __init__(self, query: Node) -> None:
        self._query = query
        self._compiled: tuple[str, list[Any]] | None = None

    def execute(self, database: Database, **values: Any) -> Cursor:
        cursor = database.execute_sql(*self._statement(database, values))
        cursor.row_factory = Row
        return cursor

    def converted(self, database: Database, **values: Any) -> Node:
        """As a `Model.raw` query, whose rows the fields do convert, by their columns' names."""
        sql, bound = self._statement(database, values)
        return self._query.model.raw(sql, *bound).bind(database)

    def iterator(self, database: Database, **values: Any) -> Iterator[Row]:
        with database.explained():
            yield from self.execute(database, **values)

    def scalar(self, database: Database, **values: Any) -> Any:
        row = self.execute(database, **values).fetchone()
        return row[0] if row else None

    def scalars(self, database: Database, **values: Any) -> list[Any]:
        return [row[0] for row in self.execute(database, **values).fetchall()]

    def _statement(self, database: Database, values: dict[str, Any]) -> tuple[str, list[Any]]:
        sql, slots = self._compiled = self._compiled or self._query.clone().bind(database).sql()
        return sql, [slot.convert(values[slot.name]) if type(slot) is _Parameter else slot for slot in slots]


def stored_rows(database: Database, query: Node) -> Iterator[Row]:
    """The rows of a query that runs once. Read them to the end."""
    return PreparedQuery(query).iterator(database)
