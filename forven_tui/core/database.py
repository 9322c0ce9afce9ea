"""Peewee's `SqliteDatabase` for a file that other processes share and may replace. Its failures are our errors."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any, TypeVar

from peewee import SQL, DatabaseError, Model, SqliteDatabase

from forven_tui.core.errors import BusyError, InvalidInputError, LabError, StoreError, UnavailableError
from forven_tui.core.schema import READ_PATIENCE_SECONDS
from forven_tui.core.text import storable
from forven_tui.core.values import MAX_INTEGER

T = TypeVar("T")

WRITE_PATIENCE_SECONDS = 30

_PRAGMAS = {
    "foreign_keys": "ON",
    "synchronous": "FULL",
    # Every thread has a cache of its own, and the system's serves them all.
    "cache_size": -128,
    "journal_size_limit": 16 * 2**20,
}
_FAILURES = (sqlite3.DatabaseError, OverflowError, UnicodeEncodeError)
_OUR_MISTAKES = (sqlite3.IntegrityError, sqlite3.ProgrammingError)


class InterruptedReadError(UnavailableError):
    """Nobody wants the read's result any more. It is no `StoreError`, so that no fallback carries on after it."""


class _Connection(sqlite3.Connection):
    """A subclass can be held weakly, and closes when its thread ends."""

    generation = 0
    inode: int | None = None
    last_failure = "The change was rolled back."

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # It never opened.
            self.close()


def _explaining(method: Callable[..., Any]) -> Callable[..., Any]:
    def explained(cursor: Any, *arguments: Any) -> Any:
        try:
            return method(cursor, *arguments)
        except _OUR_MISTAKES:
            raise
        except _FAILURES as error:
            explanation = cursor.explain(error)
            cursor.connection.last_failure = str(explanation)
            # The traceback keeps the cursor. Freed later by any thread, an open one waits for the query running then.
            cursor.close()
            raise explanation from error

    return explained


class _Cursor(sqlite3.Cursor):
    """SQLite runs a query as its rows are fetched, so any of these can fail."""

    explain: Callable[[Exception], LabError]

    execute = _explaining(sqlite3.Cursor.execute)
    executemany = _explaining(sqlite3.Cursor.executemany)
    fetchone = _explaining(sqlite3.Cursor.fetchone)
    fetchmany = _explaining(sqlite3.Cursor.fetchmany)
    fetchall = _explaining(sqlite3.Cursor.fetchall)


class Database(SqliteDatabase):
    """Opens an existing file, on one connection per thread, and never creates one."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self.read_only = read_only
        self._opening = threading.Lock()
        self._by_thread: weakref.WeakValueDictionary[int, _Connection] = weakref.WeakValueDictionary()
        self._columns: dict[str, frozenset[str]] = {}
        self._built: dict[object, Any] = {}
        self._inserts: dict[object, str] = {}
        self._generation = 0
        super().__init__(
            str(path),
            pragmas=_PRAGMAS,
            timeout=READ_PATIENCE_SECONDS,
            uri=True,
            factory=_Connection,
            check_same_thread=False,
        )
        self.register_function(_casefold, "casefold", 1, deterministic=True)

    # Peewee's own methods.

    def connect(self, reuse_if_open: bool = False) -> bool:
        if not self.is_closed():
            return super().connect(reuse_if_open)
        generation = self._generation
        try:
            found = self.path.stat()
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened: {error.strerror}.") from error
        if found.st_size == 0:
            raise StoreError(f"{self.path} is empty. It was left untouched: restore it from a backup or move it away.")
        try:
            self._open("mode=ro" if self.read_only else "mode=rw")
        except StoreError:
            # WAL needs side files. Where they are absent and cannot be made, nobody is writing.
            if os.access(self.path.parent, os.W_OK) or Path(f"{self.path}-wal").exists():
                raise
            self._open("mode=ro&immutable=1")
        connection = self._by_thread[threading.get_ident()] = super().connection()
        connection.generation, connection.inode = generation, found.st_ino
        if self.read_only:
            connection.text_factory = methodcaller("decode", "utf-8", "replace")
        return True

    def connection(self) -> _Connection:
        connection: _Connection = super().connection()
        if connection.generation != self._generation and not (connection.in_transaction or self.in_transaction()):
            # Not closed, since a long read may still be using it.
            self.dispose()
            connection = super().connection()
        return connection

    def close(self) -> bool:
        """Close this thread's connection. Other threads' close as those threads end."""
        self._by_thread.pop(threading.get_ident(), None)
        return super().close()

    def cursor(self, named_cursor: object = None) -> sqlite3.Cursor:
        connection = self.connection()
        if self.in_transaction() and not connection.in_transaction:
            # SQLite rolls back by itself on a full disk. What follows must not commit alone, or hide the cause.
            raise StoreError(connection.last_failure)
        cursor = connection.cursor(_Cursor)
        cursor.explain = self._explain
        return cursor

    def rollback(self) -> None:
        """Unlike the statement, this is no error once SQLite has rolled back by itself."""
        super().connection().rollback()

    def execute_sql(self, sql: str, params: Sequence[Any] | None = None) -> sqlite3.Cursor:
        cursor: sqlite3.Cursor
        try:
            cursor = super().execute_sql(sql, params)
        except InvalidInputError:
            cursor = super().execute_sql(sql, [_bindable(value) for value in params or ()])
        return cursor

    # Tables and columns that Forven's database may lack.

    def columns(self, model: type[Model]) -> frozenset[str]:
        """The columns that a table really has; none if it is missing."""
        table = model._meta.table_name
        if (names := self._columns.get(table)) is None:
            names = self._columns[table] = frozenset(column.name for column in self.get_columns(table))
        return names

    def has(self, model: type[Model]) -> bool:
        return bool(self.columns(model))

    def require(self, model: type[Model]) -> None:
        if not self.has(model):
            raise StoreError(f"{self.path.name} has no table {model._meta.table_name}, so this cannot be shown.")

    def optional(self, field: Any) -> Any:
        """The field, or NULL where this database lacks the column."""
        return field if field.column_name in self.columns(field.model) else SQL("NULL")

    def select(self, *fields: Any) -> Any:
        """`Model.select` of some fields or a whole model, bound to this database. A missing column reads as NULL."""
        if isinstance(fields[0], type):
            fields = fields[0]._meta.sorted_fields  # type: ignore[attr-defined]
        model = fields[0].model
        self.require(model)
        present = self.columns(model)
        columns = [field if field.column_name in present else SQL("NULL").alias(field.name) for field in fields]
        return model.select(*columns).bind(self)

    def for_schema(self, build: Callable[["Database"], T]) -> T:
        """What `build` makes of the columns that are there, such as a prepared query. It is kept until they change."""
        if build not in (built := self._built):
            built[build] = build(self)
        return built[build]  # type: ignore[no-any-return]

    def forget_schema(self) -> None:
        self._columns, self._built = {}, {}

    # One prepared statement for many rows. `Model.insert_many` builds SQL for each value, at four times the cost.

    def bulk_insert(self, model: type[Model], rows: Iterable[Mapping[str, Any]], on_conflict: str = "ABORT") -> int:
        """Insert dicts that all have the same keys, and count the rows stored. `IGNORE` and `REPLACE` also work."""
        rows = iter(rows)
        if (first := next(rows, None)) is None:
            return 0
        converters = {name: getattr(model, name).db_value for name in first}
        if (sql := self._inserts.get(key := (model, on_conflict, *first))) is None:
            query = model.insert_many([[SQL("?")] * len(first)], list(first)).on_conflict(on_conflict)
            sql = self._inserts[key] = query.bind(self).sql()[0]
        values = ([convert(row[name]) for name, convert in converters.items()] for row in chain([first], rows))
        return self.cursor().executemany(sql, values).rowcount

    def execute_many(self, query: Any, rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> int:
        """Run a write whose values are all `SQL("?")` or `SQL(":name")` for each row, and count the rows changed."""
        return self.cursor().executemany(query.bind(self).sql()[0], rows).rowcount

    # Threads and processes.

    def snapshot(self) -> AbstractContextManager[object]:
        """A deferred transaction, in which several reads see one state of the data. Keep it short."""
        return self.transaction()

    def interrupt(self, thread_id: int) -> None:
        """Stop the read that another thread is running, unless it is inside a transaction."""
        if (connection := self._by_thread.get(thread_id)) and not connection.in_transaction:
            connection.interrupt()

    def reconnect(self) -> None:
        """Have every thread open the file anew, after it was replaced or became writable."""
        self._generation += 1
        self.forget_schema()

    def follow_file(self) -> None:
        """Call before a write: SQLite would commit it to a file that has been deleted or moved away."""
        if not self.is_closed() and super().connection().inode != _inode(self.path):
            self.reconnect()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """For work on a bare `sqlite3` connection."""
        try:
            yield
        except _OUR_MISTAKES:
            raise
        except _FAILURES as error:
            raise self._explain(error) from error

    def _open(self, options: str) -> None:
        with self._opening:
            self.database = f"{self.path.absolute().as_uri()}?{options}"
            try:
                super().connect()
            except DatabaseError as error:
                raise self._explain(error.orig) from error  # type: ignore[attr-defined]

    def _explain(self, error: Exception) -> LabError:
        if not isinstance(error, sqlite3.Error):
            return InvalidInputError(f"A value cannot be stored: {error}.")
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            return InterruptedReadError("The read was stopped.")
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return BusyError(f"{self.path.name} is busy: another program has it locked. Try again shortly.")
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            return StoreError(f"{self.path} is corrupt ({error}). It was left untouched: restore it from a backup.")
        if code == sqlite3.SQLITE_FULL:
            return StoreError(f"The disk is full, so nothing was changed. Free some space under {self.path.parent}.")
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            return StoreError(f"{self.path} is read-only or out of reach ({error}). Check its folder's permissions.")
        if code == sqlite3.SQLITE_IOERR:
            return StoreError(f"{self.path} could not be read or written ({error}). The disk may be full or failing.")
        self.forget_schema()
        return StoreError(f"{self.path.name} is not laid out as expected: {error}.")


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _casefold(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _bindable(value: object) -> object:
    """The nearest value that SQLite takes, so that an absurd id finds nothing instead of raising."""
    if isinstance(value, str):
        return storable(value)
    return float(max(-1e300, min(value, 1e300))) if isinstance(value, int) and abs(value) > MAX_INTEGER else value
