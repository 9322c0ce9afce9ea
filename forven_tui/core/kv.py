"""Small JSON values by key, in Forven's `kv` table or ours."""

from typing import Any

from forven_tui.core.core_models import KeyValue
from forven_tui.core.database import Database
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso
from forven_tui.core.values import as_object, dump_json, load_json

#: The key that holds when the lab's database was made.
CREATED_AT = "lab:created_at"


def read_value(database: Database, key: str) -> Any:
    """The value, or None if the key is missing or its JSON is broken."""
    database.require(KeyValue)
    return load_json(database.scalar("SELECT value FROM kv WHERE key = ?", (key,)))


def write_value(transaction: Transaction, key: str, value: object) -> None:
    fields = (KeyValue.key, KeyValue.value, KeyValue.updated_at)
    transaction.db.insert_many(fields, [(key, dump_json(value), iso(transaction.now))], on_conflict="REPLACE")


def remove_value(transaction: Transaction, key: str) -> None:
    transaction.db.run(KeyValue.delete().where(KeyValue.key == key))


def read_object(database: Database, key: str) -> dict[str, Any]:
    return as_object(read_value(database, key))
