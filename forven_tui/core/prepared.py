"""For hot paths: Peewee's queries without its costs of about 150 µs to build one and 10 µs to convert a wide row.

Rows are `sqlite3.Row`s, read by column name or alias. They hold values as stored, which no field has converted.
"""

import json
from collections.abc import Callable, Iterator
from sqlite3 import Cursor, Row
from typing import Any, NamedTuple

from peewee import SQL, NodeList, Value

from forven_tui.core.conditions import Node
from forven_tui.core.database import Database


class _Parameter(NamedTuple):
    name: str
    convert: Callable[[Any], Any]


def param(name: str, convert: Callable[[Any], Any] = lambda value: value) -> Node:
    """Stands in a `PreparedQuery` for the value that is given under this name each time that it runs."""
    return Value(_Parameter(name, convert), converter=False, unpack=False)


def list_param(name: str) -> Node:
    """A `param` for `in_`. It is bound as one JSON list, as in `among`."""
    listed = param(name, lambda values: json.dumps(list(values)))
    return NodeList((SQL("SELECT value FROM json_each("), listed, SQL(")")), parens=True)


class PreparedQuery:
    """A query on our own tables that is turned into SQL once, when it first runs."""

    def __init__(self, query: Node) -> None:
        self._query = query
        self._compiled: tuple[str, list[Any]] | None = None

    def execute(self, database: Database, **values: Any) -> Cursor:
        sql, slots = self._compiled = self._compiled or self._query.clone().bind(database).sql()
        bound = [slot.convert(values[slot.name]) if type(slot) is _Parameter else slot for slot in slots]
        cursor = database.execute_sql(sql, bound)
        cursor.row_factory = Row
        return cursor

    def iterator(self, database: Database, **values: Any) -> Iterator[Row]:
        with database.explained():
            yield from self.execute(database, **values)

    def scalar(self, database: Database, **values: Any) -> Any:
        row = self.execute(database, **values).fetchone()
        return row[0] if row else None

    def scalars(self, database: Database, **values: Any) -> list[Any]:
        return [row[0] for row in self.execute(database, **values).fetchall()]


def stored_rows(database: Database, query: Node) -> Iterator[Row]:
    """The rows of a query that runs once. Read them to the end."""
    return PreparedQuery(query).iterator(database)
