"""Two expressions that peewee lacks."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from peewee import SQL, ColumnBase

from forven_tui.store.conditions import Node


def among(column: Node, values: Iterable[str | int]) -> Node:
    """Like `in_`, as one bound value: SQLite limits their number, and peewee is slow to build many."""
    return column.in_(SQL("(SELECT value FROM json_each(?))", (json.dumps(list(values)),)))


class Deferred(ColumnBase):
    """An expression that depends on the schema, which is probed only when a query is run."""

    def __init__(self, build: Callable[[], Node]) -> None:
        super().__init__()
        self._build = build

    def __sql__(self, context: Any) -> Any:
        return context.sql(self._build())
