"""Creating, checking and migrating `forven-tui.db`, and whether this Python's SQLite can hold it."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from forven_tui.core import migrations
from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.files import explained, make_folder, temporary_beside
from forven_tui.core.privacy import make_private

#: Generated columns need it.
_OLDEST = (3, 31)
_EXTENSIONS = {"JSON1": "SELECT json('1')", "FTS5": "CREATE VIRTUAL TABLE probe USING fts5(text)"}


def open_own_database(path: Path) -> Database:
    """Open our database, creating or migrating it. One that we cannot use is refused before any write."""
    require_sqlite()
    if not os.path.lexists(path):
        _create(path)
    database = Database(path)
    if database.application_id != migrations.APPLICATION_ID:
        database.close()
        raise StoreError(
            f"{path} is not a forven-tui database. It was left untouched: move it away or restore a backup."
        )
    version = database.user_version
    if version > migrations.LATEST:
        database.close()
        raise StoreError(
            f"{path} was written by a newer forven-tui (format {version}; this one reads up to {migrations.LATEST}). "
            "It was left untouched: upgrade forven-tui."
        )
    make_private(path)
    if version < migrations.LATEST:
        with database.explained():
            migrations.migrate(database.connection())
    return database


def _create(path: Path) -> None:
    """Build it under another name, so that neither a crash nor a second process ever meets half a database."""
    unfinished = temporary_beside(path)
    with explained(path, "created"), Database(path).explained():
        make_folder(path.parent)
        try:
            unfinished.touch(0o600)
            with closing(sqlite3.connect(unfinished, isolation_level=None)) as connection:
                migrations.migrate(connection)
                connection.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                _link_or_rename(unfinished, path)
        finally:
            with suppress(OSError):
                unfinished.unlink()


def _link_or_rename(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Either another process won, or this filesystem has no hard links.
        if not target.exists():
            source.rename(target)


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
