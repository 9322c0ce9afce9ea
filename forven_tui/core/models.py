"""The base model, our field types, and the tables that every subject uses."""

import json
from dataclasses import fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from peewee import AutoField, BlobField, Field, Model, TextField

from forven_tui.core.times import iso, parse_time
from forven_tui.core.values import as_float, as_int, as_text, dump_json, load_json

Record = TypeVar("Record")

if TYPE_CHECKING:
    _Field = Field
else:

    class _Field(Field, Generic[Record]):
        """Peewee's `Field` is generic only in its stubs."""


class BaseModel(Model):
    """A table of our database. Migrations create it, and a test holds the two to each other.

    No model is bound, as a process may have several databases with the same tables open on many threads.
    Each query is given its own: `query.execute(database)`, `query.get_or_none(database)`.
    """

    class Meta:
        legacy_table_names = False
        #: The fields that only Forven's table of this name has.
        forven_only: tuple[str, ...] = ()


class ForvenModel(Model):
    """A table that only Forven's database has."""


def to_record(kind: type[Record], row: Model, /, **given: Any) -> Record:
    """A dataclass or named tuple, of the values given and otherwise the row's attributes of the same names."""
    names = getattr(kind, "_fields", None) or [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: getattr(row, name) for name in names if name not in given}, **given)


class IsoTimeField(_Field[datetime | None]):
    """An aware time, stored in UTC to the second so that it sorts as text. A damaged one reads as None."""

    field_type = "TEXT"

    def db_value(self, value: object) -> object:
        return iso(value) if isinstance(value, datetime) else value

    def python_value(self, value: object) -> datetime | None:
        return parse_time(value)


class JsonTextField(_Field[Any]):
    """Strict JSON in ASCII; a damaged value reads as None. Peewee's `JSONField` needs SQLite 3.38."""

    field_type = "TEXT"

    def db_value(self, value: object) -> str | None:
        return None if value is None else dump_json(value)

    def python_value(self, value: object) -> Any:
        return load_json(value)


class PlainJsonField(_Field[Any]):
    """JSON as `json.dumps` spells it, in which a named tuple is a list and infinity is kept. Damage is an error."""

    field_type = "TEXT"

    def db_value(self, value: object) -> str | None:
        return None if value is None else json.dumps(value, default=datetime.isoformat)

    def python_value(self, value: str | None) -> Any:
        return None if value is None else json.loads(value)


# SQLite lets any column hold any value. These are for tables that Forven writes, where Peewee's own would raise.


class LenientTextField(_Field[str]):
    """Reads any value as text, and NULL as an empty one."""

    field_type = "TEXT"

    def python_value(self, value: object) -> str:
        return value if type(value) is str else as_text(value)


class LenientIntegerField(_Field[int | None]):
    """Reads what is no whole number as None."""

    field_type = "INT"

    def python_value(self, value: object) -> int | None:
        return value if type(value) is int else as_int(value)


class LenientFloatField(_Field[float | None]):
    """Reads what is no finite number as None."""

    field_type = "FLOAT"

    def python_value(self, value: object) -> float | None:
        return as_float(value)


class KeyValue(BaseModel):
    key = TextField(primary_key=True)
    value = JsonTextField(null=True)
    updated_at = IsoTimeField(null=True)

    class Meta:
        table_name = "kv"
        without_rowid = True


class PendingFile(BaseModel):
    """A change to a file that is committed and not yet carried out."""

    id = AutoField()
    path = TextField()
    #: The new bytes; NULL removes the file.
    content = BlobField(null=True)
    #: Where the folder at `path` moves to, if this is a move.
    target = TextField(null=True)
    #: A digest of what the file held when the change was decided.
    replaces = TextField(null=True)

    class Meta:
        table_name = "pending_files"
