"""Numbered changes to our schema. A released file is never edited: add the next number."""

import math
import sqlite3
from collections.abc import Iterator
from pathlib import Path

#: "FTUI", in the database's header: it tells our files from any other SQLite file.
APPLICATION_ID = 0x46545549

_STEPS = {int(path.name.partition("_")[0]): path for path in Path(__file__).parent.glob("[0-9]*.sql")}
LATEST = max(_STEPS)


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
