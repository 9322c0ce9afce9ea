"""What became of each file of an import."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from forven_tui.runs.columns import Columns
from forven_tui.runs.questions import Question
from forven_tui.runs.records import RunFigures
from forven_tui.trades.rules import TradeImport


class FileStatus(StrEnum):
    #: At least one of its runs or trades is new.
    IMPORTED = "imported"
    #: Every run in it was stored already.
    KNOWN = "known"
    #: It lay in a folder, and is not a result.
    IGNORED = "ignored"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class FileReport:
    path: str
    status: FileStatus
    message: str
    #: As this file states them, in its order, with the user's labels in their gaps.
    runs: Sequence[RunFigures] = ()
    #: The stored run behind each of `runs`. None for one that a dry run would have stored.
    run_ids: Sequence[int | None] = ()
    new_runs: int = 0
    #: Something that the user should check, though the file was read. Also ends `message`.
    warning: str = ""
    #: What a bot's database gave.
    trades: TradeImport | None = None
    #: How each of its tables was read.
    columns: Sequence[Columns] = ()
    #: What would let it be read.
    question: Question | None = None

    def after(self, earlier: FileReport | None) -> FileReport:
        """One report for a watched file that was read twice: what it first brought is still new."""
        if earlier and earlier.trades and self.trades:
            trades = replace(self.trades, imported=earlier.trades.imported + self.trades.imported)
            return replace(self, status=FileStatus.IMPORTED if trades.imported else self.status, trades=trades)
        if earlier is None or not earlier.new_runs or not self.runs:
            return self
        return replace(self, status=FileStatus.IMPORTED, new_runs=earlier.new_runs + self.new_runs)

    def as_json(self) -> dict[str, Any]:
        runs = zip(self.run_ids, self.runs, strict=True)
        return {
            "path": self.path,
            "status": self.status.value,
            "message": self.message,
            "runs": [{"id": run_id, **run.as_json()} for run_id, run in runs],
            "columns": [each.as_json() for each in self.columns],
        } | ({"trades": self.trades} if self.trades else {})


@dataclass(frozen=True, slots=True)
class IngestReport:
    files: Sequence[FileReport]
    dry_run: bool = False
    #: The id of the strategy that runs were attached to, how many, their role, and what attaching warned of.
    attached_to: str | None = None
    attached: int = 0
    role: str | None = None
    warnings: Sequence[str] = ()

    @property
    def new_runs(self) -> int:
        return sum(file.new_runs for file in self.files)

    @property
    def new_trades(self) -> int:
        return sum(file.trades.imported for file in self.files if file.trades)

    @property
    def run_ids(self) -> list[int]:
        """Every stored run that the files hold, new or known, once each."""
        ids = (run_id for file in self.files for run_id in file.run_ids if run_id is not None)
        return [*dict.fromkeys(ids)]

    def count(self) -> Counter[FileStatus]:
        return Counter(file.status for file in self.files)

    def as_json(self) -> dict[str, Any]:
        return {
            "files": [file.as_json() for file in self.files],
            "new_runs": self.new_runs,
            "new_trades": self.new_trades,
            "dry_run": self.dry_run,
            "attached_to": self.attached_to,
            "attached": self.attached,
            "role": self.role,
            "warnings": [*self.warnings],
        }
