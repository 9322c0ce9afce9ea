"""What waits for the operator, and what they have said of each file, so that neither is lost with the process."""

from collections.abc import Iterable, Mapping

from forven_tui.core.database import Database
from forven_tui.core.kv import read_object, write_value
from forven_tui.core.store import Transaction
from forven_tui.ingest.outcome import Waiting
from forven_tui.runs.questions import Answers

#: Kept beside a file's answers: the `Columns.shape` that they were given for, and what the file was like then.
SHAPE, SIGNATURE = "shape", "signature"

_WAITING, _ANSWERS = "ingest:waiting", "ingest:answers"


def waiting(database: Database) -> list[Waiting]:
    return [Waiting(path, *rest) for path, rest in read_object(database, _WAITING).items()]


def set_waiting(transaction: Transaction, files: Iterable[Waiting], *, instead_of: Iterable[str] = ()) -> None:
    settled = {*instead_of}
    kept = (each for each in waiting(transaction.db) if each.path not in settled)
    write_value(transaction, _WAITING, {path: rest for path, *rest in (*kept, *files)})


def answers(database: Database) -> dict[str, Answers]:
    """By path. A folder is here, with none, once it has been imported by someone who can be asked."""
    return read_object(database, _ANSWERS)


def set_answers(transaction: Transaction, changes: Mapping[str, Answers | None]) -> None:
    now = {**answers(transaction.db), **changes}
    write_value(transaction, _ANSWERS, {path: each for path, each in now.items() if each is not None})
