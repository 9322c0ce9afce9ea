"""One SQLite file, shared by threads and processes, whose failures are messages."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import methodcaller
from pathlib import Path
from typing import Any

import peewee

from forven_tui.core.errors import BusyError, InvalidInputError, StoreError, UnavailableError
from forven_tui.core.text import storable
from forven_tui.core.values import MAX_INTEGER

Tuple = tuple[Any, ...]
#: A peewee query, or SQL text for what peewee cannot say.
Statement = peewee.Node | str

#: Readers of a WAL database wait only for a program that has locked it whole.
READ_PATIENCE_SECONDS = 2
WRITE_PATIENCE_SECONDS = 30

_DIALECT = peewee.SqliteDatabase(None)


class InterruptedReadError(UnavailableError):
    """Nobody wants the read's result any more. It is no `StoreError`, so that no fallback carries on after it."""


class _Connection(sqlite3.Connection):
    """A subclass can be held weakly, so that it closes when its thread ends."""

    def __del__(self) -> None:
        self.close()


class Database:
    """Runs queries built from unbound models, on one connection per thread. Rows come back as tuples."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self.read_only = read_only
        self._local = threading.local()
        self._connections: weakref.WeakValueDictionary[int, _Connection] = weakref.WeakValueDictionary()
        self._columns: dict[str, frozenset[str]] = {}
        self._statements: dict[object, str] = {}
        self._generation = 0

    def rows(self, query: Statement, parameters: Sequence[Any] = ()) -> list[Tuple]:
        with self.explained():
            return self._execute(query, parameters).fetchall()

    def one(self, query: Statement, parameters: Sequence[Any] = ()) -> Tuple | None:
        with self.explained():
            cursor = self._execute(query, parameters)
            row: Tuple | None = cursor.fetchone()
            cursor.close()
            return row

    def scalar(self, query: Statement, parameters: Sequence[Any] = ()) -> Any:
        row = self.one(query, parameters)
        return row[0] if row else None

    def stream(self, query: Statement, parameters: Sequence[Any] = (), batch: int = 2000) -> Iterator[list[Tuple]]:
        """A long result in batches. Until it is exhausted or closed, it pins this thread's view of the data."""
        with self.explained():
            cursor = self._execute(query, parameters)
            try:
                while rows := cursor.fetchmany(batch):
                    yield rows
            finally:
                cursor.close()

    def run(self, query: Statement, parameters: Sequence[Any] = ()) -> int:
        """Run a write, and return how many rows it changed."""
        with self.explained():
            return self._execute(query, parameters).rowcount

    def insert(self, query: Statement, parameters: Sequence[Any] = ()) -> int:
        """Run an insert, and return the new row's id; 0 if it was ignored."""
        with self.explained():
            cursor = self._execute(query, parameters)
            return cursor.lastrowid or 0 if cursor.rowcount else 0

    def insert_many(self, fields: Sequence[Any], rows: Iterable[Sequence[Any]], *, on_conflict: str = "ABORT") -> int:
        """Insert plain tuples into the fields' table with one prepared statement. `IGNORE` and `REPLACE` also work."""
        table = fields[0].model._meta.table_name
        names = ", ".join(f'"{field.column_name}"' for field in fields)
        marks = ", ".join("?" * len(fields))
        return self.run_many(f'INSERT OR {on_conflict} INTO "{table}" ({names}) VALUES ({marks})', rows)

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self.explained():
            return self.connection.executemany(sql, rows).rowcount

    def columns(self, model: type[peewee.Model]) -> frozenset[str]:
        """The columns that a table really has; none if it is missing."""
        table = model._meta.table_name
        if table not in self._columns:
            found = self.rows("SELECT name FROM pragma_table_info(?)", (table,))
            self._columns[table] = frozenset(name for (name,) in found)
        return self._columns[table]

    def has(self, model: type[peewee.Model]) -> bool:
        return bool(self.columns(model))

    def require(self, model: type[peewee.Model]) -> None:
        if not self.has(model):
            raise StoreError(f"{self.path.name} has no table {model._meta.table_name}, so this cannot be shown.")

    def optional(self, field: Any) -> Any:
        """The field, or NULL where this database lacks the column."""
        return field if field.column_name in self.columns(field.model) else peewee.SQL("NULL")

    def select(self, *fields: Any) -> Any:
        """A select from the fields' table, which must exist, with NULL for each column that it lacks."""
        self.require(fields[0].model)
        return fields[0].model.select(*map(self.optional, fields))

    def statement(self, build: Callable[["Database"], peewee.Node]) -> str:
        """The SQL of a query with `?` for every value, built once: building takes longer than running it."""
        if (sql := self._statements.get(build)) is None:
            sql = self._statements[build] = _compiled(build(self))[0]
        return sql

    def forget_schema(self) -> None:
        self._columns, self._statements = {}, {}

    def skip_syncing(self) -> None:
        """Stop waiting for the disk on this thread's connection: for data that can all be made again."""
        self.run("PRAGMA synchronous = OFF")

    def data_version(self) -> int:
        """Changes when another connection commits. Compare values from one thread only."""
        return int(self.scalar("PRAGMA data_version"))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several reads see one state of the data. Keep it short."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN")
        try:
            yield
        finally:
            self.connection.rollback()

    def interrupt(self, thread_id: int) -> None:
        """Stop the read that another thread is running, unless it is inside a transaction."""
        if (connection := self._connections.get(thread_id)) and not connection.in_transaction:
            connection.interrupt()

    def reconnect(self) -> None:
        """Have every thread open the file anew, after it was replaced or became writable."""
        self._generation += 1
        self.forget_schema()

    def follow_file(self) -> None:
        """Call before a write: SQLite would commit it to a file that has been deleted or moved away."""
        if hasattr(self._local, "connection") and self._local.file != self._file():
            self.reconnect()

    def close(self) -> None:
        """Close this thread's connection. Other threads' close as those threads end."""
        if connection := self._local.__dict__.pop("connection", None):
            self._connections.pop(threading.get_ident(), None)
            connection.close()

    @property
    def connection(self) -> sqlite3.Connection:
        connection: _Connection | None = getattr(self._local, "connection", None)
        if connection is None or (self._local.generation != self._generation and not connection.in_transaction):
            generation, file = self._generation, self._file()
            with self.explained():
                connection = self._local.connection = self._connections[threading.get_ident()] = self._connect()
            self._local.generation, self._local.file = generation, file
        return connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        except (OverflowError, UnicodeEncodeError) as error:
            raise InvalidInputError(f"A value cannot be stored: {error}.") from error

    def _file(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def _execute(self, query: Statement, parameters: Sequence[Any]) -> sqlite3.Cursor:
        sql, parameters = (query, parameters) if isinstance(query, str) else _compiled(query)
        try:
            return self.connection.execute(sql, parameters)
        except (OverflowError, UnicodeEncodeError):
            return self.connection.execute(sql, [_bindable(value) for value in parameters])

    def _connect(self) -> _Connection:
        try:
            size = self.path.stat().st_size
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened: {error.strerror}.") from error
        if size == 0:
            raise StoreError(f"{self.path} is empty. It was left untouched: restore it from a backup or move it away.")
        try:
            return self._open("mode=ro" if self.read_only else "mode=rw")
        except sqlite3.OperationalError:
            # WAL needs side files. Where they are absent and cannot be made, nobody is writing.
            if os.access(self.path.parent, os.W_OK) or Path(f"{self.path}-wal").exists():
                raise
            return self._open("mode=ro&immutable=1")

    def _open(self, options: str) -> _Connection:
        connection = sqlite3.connect(
            f"{self.path.absolute().as_uri()}?{options}",
            uri=True,
            timeout=READ_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )
        try:
            if self.read_only:
                connection.text_factory = methodcaller("decode", "utf-8", "replace")
            connection.create_function("casefold", 1, _casefold, deterministic=True)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = FULL")
            # Every thread has a cache of its own, and the system's serves them all.
            connection.execute("PRAGMA cache_size = -128")
            connection.execute("PRAGMA journal_size_limit = 16777216")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _explain(self, error: sqlite3.DatabaseError) -> UnavailableError:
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


def _compiled(query: peewee.Node) -> tuple[str, Sequence[Any]]:
    context: Any = _DIALECT.get_sql_context()
    sql, parameters = context.sql(query).query()
    return sql, parameters


def _casefold(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _bindable(value: object) -> object:
    """The nearest value that SQLite takes, so that an absurd id finds nothing instead of raising."""
    if isinstance(value, str):
        return storable(value)
    return float(max(-1e300, min(value, 1e300))) if isinstance(value, int) and abs(value) > MAX_INTEGER else value
