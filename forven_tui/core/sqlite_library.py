"""Whether the SQLite that Python was built with can hold a lab."""

import sqlite3
from contextlib import closing

from forven_tui.core.errors import StoreError

#: Generated columns need it.
_OLDEST = (3, 31)
_EXTENSIONS = {"JSON1": "SELECT json('1')", "FTS5": "CREATE VIRTUAL TABLE probe USING fts5(text)"}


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
