"""What waits for the operator, and what they have said of each file, so that neither is lost with the process."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, write_value
from forven_tui.core.store import Transaction
from forven_tui.ingest.outcome import Waiting
from forven_tui.runs.questions import Answers

#: Kept beside a file's answers: the `Columns.shape` that they were given for, and what the file was like then.
SHAPE, SIGNATURE = "shape", "signature"

_WAITING, _ANSWERS = "ingest:waiting", "ingest:answers"


def waiting(database: Database) -> list[Waiting]:
    return [Waiting(path, *rest) for path, rest in _read(database, _WAITING).items()]


def set_waiting(transaction: Transaction, files: Iterable[Waiting], *, instead_of: Iterable[str] = ()) -> None:
    settled = {*instead_of}
    kept = (each for each in waiting(transaction.db) if each.path not in settled)
    _write(transaction, _WAITING, {path: rest for path, *rest in (*kept, *files)})


def answers(database: Database) -> dict[str, Answers]:
    """By path. One that is here, even with none, was imported by someone who can be asked."""
    return _read(database, _ANSWERS)


def set_answers(transaction: Transaction, changes: Mapping[str, Answers]) -> None:
    if changes:
        _write(transaction, _ANSWERS, {**answers(transaction.db), **changes})


def _read(database: Database, key: str) -> dict[str, Any]:
    return {unquote(path, errors="surrogateescape"): each for path, each in read_object(database, key).items()}


def _write(transaction: Transaction, key: str, by_path: Mapping[str, object]) -> None:
    """A name may hold bytes that are not text, and JSON would lose them."""
    write_value(transaction, key, {quote(path, errors="surrogateescape"): each for path, each in by_path.items()})
