"""Changing hypotheses in a standalone lab: the file and the index, in one transaction."""

from itertools import count
from pathlib import Path

from forven_tui.core import kv
from forven_tui.core.store import Transaction
from forven_tui.hypotheses.files import (
    LAST_NUMBER,
    SUFFIX,
    HypothesisFiles,
    encoded,
    is_hypothesis_id,
    parse,
    reserve_numbers,
)
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.skills.folders import UNSETTLED, copy_name

_PRUNED = "_pruned"


class HypothesisWriter:
    """Reads the files themselves, so that a person's edit counts even if the index has not seen it."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._files = HypothesisFiles(tx.store)
        self._caught_up = False

    def get(self, hypothesis_id: str) -> Hypothesis | None:
        if not is_hypothesis_id(hypothesis_id) or (content := self._tx.files.read(self._path(hypothesis_id))) is None:
            return None
        return parse(hypothesis_id, content).hypothesis()

    def for_pattern(self, pattern: str) -> Hypothesis | None:
        self._catch_up()
        ids = self._tx.db.rows("SELECT id FROM hypothesis_index WHERE pattern = ? ORDER BY id", (pattern,))
        found = (self.get(hypothesis_id) for (hypothesis_id,) in ids)
        return next((each for each in found if each and each.pattern == pattern and not each.problem), None)

    def new_id(self) -> str:
        self._catch_up()
        number = reserve_numbers(self._tx, []) + 1
        kv.write_value(self._tx, LAST_NUMBER, number)
        return f"h-{number:03}"

    def write(self, hypothesis: Hypothesis) -> None:
        content, path = encoded(hypothesis), self._path(hypothesis.id)
        if self._tx.files.read(path) != content:
            self._tx.files.write(path, content)
            self._files.record(self._tx, [(parse(hypothesis.id, content), UNSETTLED)])

    def remove(self, hypothesis_id: str) -> None:
        reserve_numbers(self._tx, [hypothesis_id])
        self._tx.files.write(self._path(hypothesis_id), None)
        self._tx.db.run("DELETE FROM hypothesis_index WHERE id = ?", (hypothesis_id,))

    def prune(self, hypothesis_id: str) -> None:
        """Keeps a copy, since pruning runs unattended and a person may have written in the file."""
        path = self._path(hypothesis_id)
        if (content := self._tx.files.read(path)) is not None:
            places = (path.parent / _PRUNED / f"{copy_name(hypothesis_id, number)}{SUFFIX}" for number in count(1))
            self._tx.files.write(next(each for each in places if self._tx.files.read(each) in (None, content)), content)
        self.remove(hypothesis_id)

    def _catch_up(self) -> None:
        """Index the files that something else has put there."""
        if self._caught_up:
            return
        self._caught_up = True
        indexed = {each for (each,) in self._tx.db.rows("SELECT id FROM hypothesis_index")}
        contents = {each: self._tx.files.read(self._path(each)) for each in set(self._files.keys()) - indexed}
        self._files.record(
            self._tx, [(parse(each, text), UNSETTLED) for each, text in contents.items() if text is not None]
        )

    def _path(self, hypothesis_id: str) -> Path:
        return self._files.folder / f"{hypothesis_id}{SUFFIX}"
