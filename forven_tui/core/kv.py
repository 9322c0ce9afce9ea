"""Small JSON values by key, in Forven's `kv` table or ours."""

from typing import Any

from forven_tui.core.database import Database
from forven_tui.core.models import KeyValue
from forven_tui.core.queries import PreparedQuery, param
from forven_tui.core.store import Transaction
from forven_tui.core.values import as_object

#: The key that holds when the lab's database was made.
CREATED_AT = "lab:created_at"


def _value(database: Database) -> PreparedQuery:
    return PreparedQuery(database.select(KeyValue.value).where(KeyValue.key == param("key")))


def read_value(database: Database, key: str) -> Any:
    """The value, or None if the key is missing or its JSON is broken."""
    return next((row.value for row in database.for_schema(_value).converted(database, key=key)), None)


def write_value(transaction: Transaction, key: str, value: object) -> None:
    KeyValue.insert(key=key, value=value, updated_at=transaction.now).on_conflict_replace().execute(transaction.db)


def read_object(database: Database, key: str) -> dict[str, Any]:
    return as_object(read_value(database, key))
