"""What waits for the operator, and what they have said of each file, so that neither is lost with the process."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any
from urllib.parse import quote, unquote

from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, write_value
from forven_tui.core.store import Transaction
from forven_tui.ingest.outcome import CUT_SHORT, Waiting
from forven_tui.runs.questions import Answers
from forven_tui.runs.store import PARTLY_IMPORTED

#: Kept beside a file's answers: the `Columns.shape` that they were given for, and what the file was like then.
SHAPE, SIGNATURE = "shape", "signature"

_WAITING, _ANSWERS = "ingest:waiting", "ingest:answers"


def waiting(database: Database) -> list[Waiting]:
    return [Waiting(path, *rest) for path, rest in _read(database, _WAITING).items()]


def set_waiting(transaction: Transaction, files: Iterable[Waiting], *, instead_of: Iterable[str] = ()) -> None:
    settled = {*map(_key, instead_of)}
    kept = {key: rest for key, rest in read_object(transaction.db, _WAITING).items() if key not in settled}
    kept |= {_key(path): rest for path, *rest in files}
    write_value(transaction, _WAITING, kept)
    write_value(transaction, PARTLY_IMPORTED, any(Waiting(key, *rest).is_partial for key, rest in kept.items()))


def settle_within(transaction: Transaction, paths: Iterable[str]) -> None:
    """These were read to the end, which finishes every import of them, or inside them, that was cut short."""
    places = {*map(PurePath, paths)}
    cut_short = (PurePath(each.path) for each in waiting(transaction.db) if each.why == CUT_SHORT)
    set_waiting(transaction, (), instead_of=(str(each) for each in cut_short if places & {each, *each.parents}))


def answers(database: Database) -> dict[str, Answers]:
    """By path. One that is here, even with none, was imported by someone who can be asked."""
    return _read(database, _ANSWERS)


def set_answers(transaction: Transaction, changes: Mapping[str, Answers]) -> None:
    if changes:
        changed = {_key(path): each for path, each in changes.items()}
        write_value(transaction, _ANSWERS, read_object(transaction.db, _ANSWERS) | changed)


def _read(database: Database, key: str) -> dict[str, Any]:
    return {unquote(path, errors="surrogateescape"): each for path, each in read_object(database, key).items()}


def _key(path: str) -> str:
    """A name may hold bytes that are not text, and JSON would lose them."""
    return quote(path, errors="surrogateescape")
