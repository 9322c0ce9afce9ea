"""SQL conditions, and filter terms as conditions. What was typed is only ever a bound value."""

import json
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import reduce
from typing import Any, NamedTuple

from peewee import SQL, ColumnBase, Expression, NodeList, Value, fn

from forven_tui.core.database import Database
from forven_tui.core.filters import FLAG_FIELD, Kind, Term
from forven_tui.core.times import SECONDS_PER_DAY
from forven_tui.core.values import MAX_INTEGER

#: Any peewee expression. Its stubs cannot say that more exactly.
Node = Any

UNIX_EPOCH_AS_JULIAN_DAY = 2440587.5


class Field(NamedTuple):
    """A filter field: a column to compare, or a function from a (case-folded) value to a condition."""

    kind: Kind
    column: Node = None
    match: Callable[[str], Node] | None = None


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


#: For `IN` in SQL text: the values of one bound JSON list.
GIVEN = "(SELECT value FROM json_each(?))"


def among(column: Node, values: Iterable[str | int]) -> Node:
    """Like `in_`, as one bound value: SQLite limits their number, and peewee is slow to build many."""
    return column.in_(SQL(GIVEN, (json.dumps(list(values)),)))


def contains(column: Node, folded: str) -> Node:
    if not folded.isascii():
        return fn.instr(fn.casefold(column), bound(folded)) > 0
    # LIKE ignores ASCII case without leaving SQLite, which is many times faster than calling Python.
    escaped = folded.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return NodeList((column, SQL("LIKE"), bound(f"%{escaped}%"), SQL("ESCAPE '\\'")), parens=True)


def equals(column: Node, folded: str) -> Node:
    return Expression(fn.lower(column) if folded.isascii() else fn.casefold(column), "=", bound(folded))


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
