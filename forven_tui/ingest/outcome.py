"""An import as the dashboard reports it: small enough to leave a child process, and worded without options."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from forven_tui.core.text import counted, listed
from forven_tui.learning.report import LearningReport
from forven_tui.runs.questions import Question
from forven_tui.strategies.records import Offer
from forven_tui.trades.rules import Account

CUT_SHORT = "Its import was cut short."
LEFT_OUT = "You left it out. To have it read, import it by its own name."

#: A clause that names an option or a command.
_ADVICE = re.compile(r"(?:^|[.;:] )(?:(?![.;:] ).)*(?:(?<!\S)--[a-z]{2}|forven-tui [a-z])(?:(?!\. ).)*")


def without_options(text: str) -> str:
    """Less its advice for a command line, where a question or a key does that instead."""
    shorter = _ADVICE.sub("", text.removesuffix(" Nothing was imported from it.")).removesuffix(". See").lstrip(". ")
    return text if shorter == text else shorter and f"{shorter.removesuffix('.')}."


class Occasion(Enum):
    """Why paths are being read."""

    TYPED = auto()
    #: They had failed, waited or been cut short.
    RESUMED = auto()
    ANSWERED = auto()
    WATCHED = auto()


class Fate(StrEnum):
    #: Nothing of it is stored until its question is answered.
    WAITS = "waits"
    FAILED = "failed"
    SKIPPED = "skipped"
    READ = "read"


class Waiting(NamedTuple):
    """A file or folder that needs the operator."""

    path: str
    why: str
    #: Neither is set if its import was cut short.
    has_question: bool = False
    #: It is not just a doubt, or a list of trades among results.
    is_failure: bool = False
    #: Its import takes several transactions, and not all are made.
    is_partial: bool = False

    @property
    def matters(self) -> bool:
        """It looks at the disk. What is stored of a partial import stays partial though its files are gone."""
        return self.is_partial or os.path.lexists(self.path)


class FileNote(NamedTuple):
    path: str
    fate: Fate
    text: str
    question: Question | None = None
    #: It was read as the operator answered.
    was_answered: bool = False
    #: Which of its columns were read as what.
    columns: str = ""

    @property
    def can_be_corrected(self) -> bool:
        return self.was_answered or (self.fate is Fate.SKIPPED and self.question is not None)


@dataclass(slots=True)
class Outcome:
    files: int = 0
    new_runs: int = 0
    known_runs: int = 0
    new_trades: int = 0
    #: Only of the files that there is something to say about.
    notes: list[FileNote] = field(default_factory=list)
    #: Notes that were left out for their number.
    unlisted: int = 0
    learned: LearningReport = field(default_factory=LearningReport)
    headline: str = ""
    #: What came of the wish to keep watching its path.
    watching: str = ""
    #: What registered strategies could take up.
    offers: list[Offer] = field(default_factory=list)
    without_balance: list[Account] = field(default_factory=list)

    def of_fate(self, fate: Fate) -> list[FileNote]:
        return [note for note in self.notes if note.fate is fate]

    def include(self, retry: Outcome, paths: Iterable[str]) -> None:
        """Take in what some of its files gave when they were read again."""
        again = {*paths}
        self.notes = [*retry.notes, *(note for note in self.notes if note.path not in again)]
        self.new_runs += retry.new_runs
        self.new_trades += retry.new_trades
        self.learned.include(retry.learned)
        self.headline, self.offers = retry.headline, retry.offers
        self.without_balance = [*dict.fromkeys((*self.without_balance, *retry.without_balance))]

    def leave_out(self, paths: Iterable[str]) -> None:
        left = {*paths}
        self.notes = [FileNote(each.path, Fate.SKIPPED, LEFT_OUT) if each.path in left else each for each in self.notes]

    @property
    def summary(self) -> str:
        counts = {"new run": self.new_runs, "new trade": self.new_trades}
        new = listed(counted(count, noun) for noun, count in counts.items() if count) or "Nothing new"
        known = f" {counted(self.known_runs, 'run was', 'runs were')} known already." if self.known_runs else ""
        return f"{new} from {counted(self.files, 'file')}.{known}" if self.files else "There are no files there."
