"""What each result file held when it was last read."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from forven_tui import __version__
from forven_tui.core.database import Database
from forven_tui.core.store import Transaction
from forven_tui.runs.records import RunFigures
from forven_tui.runs.rows import figure_values, figures_of


class ReadFile(NamedTuple):
    #: With no runs, why it is not a result. Otherwise what the user should check, if anything.
    remark: str
    run_ids: Sequence[int]
    runs: Sequence[RunFigures]


def recall_file(database: Database, path: str, signature: str) -> ReadFile | None:
    """None unless the file is as it was."""
    query = "SELECT remark, runs FROM run_files WHERE path = ? AND signature = ?"
    row = database.one(query, _key(path, signature))
    if row is None:
        return None
    ids, runs = json.loads(row[1])
    return ReadFile(row[0], ids, [RunFigures(**figures_of(values)) for values in runs])


def is_unchanged(database: Database, path: str, signature: str) -> bool:
    query = "SELECT 1 FROM run_files WHERE path = ? AND signature = ?"
    return database.one(query, _key(path, signature)) is not None


def remember_file(transaction: Transaction, path: str, signature: str, read: ReadFile) -> None:
    runs = json.dumps([read.run_ids, [*map(figure_values, read.runs)]], separators=(",", ":"))
    query = "INSERT OR REPLACE INTO run_files VALUES (?, ?, ?, ?)"
    transaction.db.run(query, (*_key(path, signature), read.remark, runs))


def _key(path: str, signature: str) -> tuple[bytes, str]:
    """Another release may read the same file differently."""
    return os.fsencode(path), f"{__version__} {signature}"
