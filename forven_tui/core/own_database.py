"""Creating, checking and migrating `forven-tui.db`."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from forven_tui.core import schema
from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.files import explained, make_folder, temporary_beside
from forven_tui.core.privacy import make_private
from forven_tui.core.schema import require_sqlite


def open_own_database(path: Path) -> Database:
    """Open our database, creating or migrating it. One that we cannot use is refused before any write."""
    require_sqlite()
    if not os.path.lexists(path):
        _create(path)
    database = Database(path)
    if database.application_id != schema.APPLICATION_ID:
        database.close()
        raise StoreError(
            f"{path} is not a forven-tui database. It was left untouched: move it away or restore a backup."
        )
    version = database.user_version
    if version > schema.LATEST:
        database.close()
        raise StoreError(
            f"{path} was written by a newer forven-tui (format {version}; this one reads up to {schema.LATEST}). "
            "It was left untouched: upgrade forven-tui."
        )
    make_private(path)
    if version < schema.LATEST:
        with database.explained():
            schema.migrate(database.connection())
    return database


def _create(path: Path) -> None:
    """Build it under another name, so that neither a crash nor a second process ever meets half a database."""
    unfinished = temporary_beside(path)
    with explained(path, "created"), Database(path).explained():
        make_folder(path.parent)
        try:
            unfinished.touch(0o600)
            with closing(sqlite3.connect(unfinished, isolation_level=None)) as connection:
                schema.migrate(connection)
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
