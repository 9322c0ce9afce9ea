"""Applies the numbered files in `migrations/`, and checks that SQLite can. A released file is never edited."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from forven_tui.core.errors import StoreError

#: "FTUI", in the database's header: it tells our files from any other SQLite file.
APPLICATION_ID = 0x46545549
#: Readers of a WAL database wait only for a program that has locked it whole.
READ_PATIENCE_SECONDS = 2

_STEPS = {int(path.name.partition("_")[0]): path for path in Path(__file__).with_name("migrations").glob("*.sql")}
LATEST = max(_STEPS)

#: Generated columns need it.
_OLDEST = (3, 31)
_EXTENSIONS = {"JSON1": "SELECT json('1')", "FTS5": "CREATE VIRTUAL TABLE probe USING fts5(text)"}


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a database up to date in one transaction. Another process may be doing the same."""
    # Not every build of SQLite has it.
    connection.create_function("sqrt", 1, math.sqrt)
    connection.execute("BEGIN IMMEDIATE")
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        for number in sorted(number for number in _STEPS if number > version):
            for statement in _statements(_STEPS[number].read_text("utf-8")):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {number}")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.commit()
    finally:
        connection.rollback()


def _statements(script: str) -> Iterator[str]:
    """One by one, since `executescript` would commit the transaction first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def require_sqlite() -> None:
    found = ".".join(map(str, sqlite3.sqlite_version_info))
    if sqlite3.sqlite_version_info >= _OLDEST:
        if not (missing := [name for name, probe in _EXTENSIONS.items() if not _runs(probe)]):
            return
        found += f" without {' and '.join(missing)}"
    raise StoreError(
        f"forven-tui needs SQLite 3.31 or newer, with JSON1 and FTS5, and this Python has SQLite {found}. "
        "Nothing was changed. Install forven-tui with another Python, such as one from uv or conda-forge."
    )


def _runs(statement: str) -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(statement)
    except sqlite3.OperationalError:
        return False
    return True
