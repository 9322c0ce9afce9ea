"""Imports whatever paths hold, results or trades, as the operator has answered, and notes what must be asked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError, StoreError
from forven_tui.core.permissions import Actor
from forven_tui.core.status import Progress
from forven_tui.core.store import Store
from forven_tui.core.text import listed, storable
from forven_tui.importers.folders import Found, find_files, is_prose
from forven_tui.ingest import store
from forven_tui.ingest.outcome import CUT_SHORT, LEFT_OUT, Fate, FileNote, Occasion, Outcome, Waiting, without_options
from forven_tui.ingest.report import FileReport, FileStatus
from forven_tui.ingest.service import Ingest, IngestOptions
from forven_tui.runs.columns import Choices
from forven_tui.runs.questions import (
    ENCODING,
    HOLDS,
    LABELS,
    NOTHING,
    PAPER_OR_LIVE,
    SAME,
    STRATEGY,
    Answers,
    Offer,
    Question,
    question_in,
)
from forven_tui.runs.records import LABEL_NAMES, OWN_FORMAT, RunLabels
from forven_tui.runs.store import runs_by_id
from forven_tui.trades.rules import TradeKind, TradeLabels

if TYPE_CHECKING:
    from forven_tui.trades.service import Trades

#: Each lot is one transaction, so that an approval or a pause never waits long for the lock.
_FILES_IN_A_LOT = 500
_MOST_NOTES = {Fate.WAITS: 5000, Fate.FAILED: 500, Fate.SKIPPED: 500, Fate.READ: 500}
_RUNS_CHECKED = 50


class Intake:
    def __init__(self, lab_store: Store, ingest: Ingest, trades: Trades, occasion: Occasion) -> None:
        self._store, self._ingest, self._trades, self._occasion = lab_store, ingest, trades, occasion
        self._is_watched = occasion is Occasion.WATCHED
        self._remembered = store.answers(lab_store.own)
        self._outcome = Outcome()
        self._fates: Counter[Fate] = Counter()
        self._questions: dict[tuple[str, str], Question] = {}
        self._traders: set[str] = set()

    def run(self, paths: Sequence[str], progress: Callable[[Progress], None]) -> Outcome:
        progress(Progress("Finding files", 0, 0))
        files = find_files(paths, avoiding=self._store.skills_folder)
        alike: defaultdict[tuple[tuple[str, str], ...] | None, list[Found]] = defaultdict(list)
        for found in files:
            answers = self._answers_for(found)
            is_named = bool(answers) or (found.is_named and not self._is_watched)
            alike[None if answers is None else (*answers.items(),)].append(found._replace(is_named=is_named))
        if len(files) > _FILES_IN_A_LOT:
            with self._store.write() as transaction:
                store.set_waiting(transaction, (Waiting(path, CUT_SHORT, is_partial=True) for path in paths))
        for pairs, group in alike.items():
            for at in range(0, len(group), _FILES_IN_A_LOT):
                self._import(
                    group[at : at + _FILES_IN_A_LOT],
                    None if pairs is None else dict(pairs),
                    lambda told: progress(Progress(told.label, self._outcome.files + told.done, len(files))),
                )
        with self._store.write() as transaction:
            store.settle_within(transaction, paths)
            folders = {*paths} - {found.path for found in files}
            gone = (each.path for each in store.waiting(transaction.db) if not each.matters)
            store.set_waiting(transaction, (), instead_of=(*folders, *gone))
        if self._traders and not self._is_watched:
            self._outcome.without_balance = [
                each for each in self._trades.accounts(self._traders) if each.needs_balance
            ]
        return self._outcome

    def _answers_for(self, found: Found) -> Answers | None:
        """None where nobody is there to be asked: in a folder that is watched by the settings alone."""
        answers = dict(self._remembered.get(found.path, {}))
        answers.pop(store.SHAPE, None)
        has_changed = answers.pop(store.SIGNATURE, found.signature) != found.signature
        is_typed = self._occasion is Occasion.TYPED
        if answers.get(HOLDS) == NOTHING:
            answers = {} if has_changed or (is_typed and found.is_named) else {HOLDS: NOTHING}
        elif is_typed and has_changed:
            answers = {}  # The same name may now hold another account's trades.
        if answers or not self._is_watched:
            return answers
        places = (found.path, *map(str, PurePath(found.path).parents))
        return {} if any(each in self._remembered for each in places) else None

    def _import(self, lot: list[Found], answers: Answers | None, progress: Callable[[Progress], None]) -> None:
        reports = [*self._reports(lot, answers, progress)]
        notes = [self._note(each, answers or {}) for each in reports]
        waiting = [
            Waiting(note.path, note.text[:300], note.fate is Fate.WAITS, is_failure)
            for report, note in zip(reports, notes, strict=True)
            # Where nobody is expected to answer, a question is a failure like any other.
            if (is_failure := report.status is FileStatus.FAILED and (answers is None or not note.question))
            or note.fate is Fate.WAITS
        ]
        with self._store.write() as transaction:
            store.set_waiting(transaction, waiting, instead_of=(each.path for each in lot))
            known = (each for each in zip(lot, notes, strict=True) if each[0].path in self._remembered)
            store.set_answers(transaction, {each.path: self._kept(each, note, answers or {}) for each, note in known})
        self._outcome.files += len(lot)
        for report, note in zip(reports, notes, strict=True):
            self._count(report, note)

    def _reports(
        self, lot: list[Found], answers: Answers | None, progress: Callable[[Progress], None]
    ) -> Iterator[FileReport]:
        options = _options(answers)
        if answers and answers.get(HOLDS) == NOTHING:
            yield from (FileReport(each.path, FileStatus.IGNORED, LEFT_OUT) for each in lot)
        elif options.trades.kind and not any(each.is_database for each in lot):
            yield from (self._trades_in(each.path, options.trades) for each in lot)
        else:
            actor = Actor.SYSTEM if self._is_watched else Actor.UI
            for found, report in zip(lot, self._ingest.found(lot, actor, options, progress).files, strict=True):
                is_an_accounts = report.question and report.question.offers == PAPER_OR_LIVE and not found.is_database
                yield self._trades_in(found.path, options.trades) if is_an_accounts and answers is not None else report

    def _trades_in(self, path: str, labels: TradeLabels) -> FileReport:
        try:
            trades = self._trades.import_file(Path(path), labels, actor=Actor.BOT if self._is_watched else Actor.UI)
        except StoreError:
            raise
        except LabError as error:
            why = storable(str(error)).removeprefix(f"{storable(path)}: ")
            return FileReport(path, FileStatus.FAILED, why, question=question_in(error))
        columns = [trades.columns] if trades.columns else []
        return FileReport(path, FileStatus.IMPORTED, "", warning=" ".join(trades.notes), trades=trades, columns=columns)

    def _note(self, report: FileReport, answers: Answers) -> FileNote:
        question = report.question if report.question and report.question.topic not in answers else None
        if question and question.shape:  # One copy, however many files share it.
            question = self._questions.setdefault((question.topic, question.shape), question)
        if report.status is FileStatus.FAILED or (question and question.offers == PAPER_OR_LIVE):
            fate = Fate.WAITS if question else Fate.FAILED
            return FileNote(report.path, fate, _worded(report.message), question, bool(answers))
        if report.status is FileStatus.IGNORED and is_prose(PurePath(report.path)):
            return FileNote(report.path, Fate.SKIPPED, "A document or a log.")
        if report.status is FileStatus.IGNORED:
            return FileNote(report.path, Fate.SKIPPED, _worded(report.message), question)
        text = report.warning
        if (trades := report.trades) and trades.strategies:
            text = f"{listed(trades.strategies)}: {trades.summary}. {text}"
        is_a_table = report.trades or (report.new_runs and report.runs[0].tool == OWN_FORMAT)
        columns = " ".join(line for each in report.columns[:1] if is_a_table for line in each.lines(most=6))
        was_answered = bool(
            self._remembered.get(report.path, {}).get(store.SHAPE) or {*answers} - {LABELS, *LABEL_NAMES}
        )
        question = None if LABELS in answers else self._labels_lacking(report)
        return FileNote(
            report.path, Fate.READ, _worded(text), question, was_answered or bool(report.trades and answers), columns
        )

    def _labels_lacking(self, report: FileReport) -> Question | None:
        """As the runs are stored, since another file or the operator may have given what this one lacks."""
        pairs = zip(report.run_ids, report.runs, strict=True)
        ids = [run_id for run_id, run in pairs if run_id and not (run.name and run.start and run.end)]
        runs = runs_by_id(self._store.own, ids[:_RUNS_CHECKED]).values() if ids else ()
        lacks, offers = [], []
        if any(not run.name for run in runs):
            lacks.append("Runs without a strategy's name get no verdict.")
            offers.append(Offer(STRATEGY, "The strategy's name", {}))
        if any(not (run.start and run.end) for run in runs):
            lacks.append("Runs without dates add no time to the evidence.")
            offers += [Offer("start", "The first day tested", {}), Offer("end", "The last day tested", {})]
        return Question(LABELS, " ".join(lacks), tuple(offers)) if lacks else None

    def _kept(self, found: Found, note: FileNote, answers: Answers) -> Answers:
        """Once a file is read, its columns are remembered by its headings, and its labels are on its runs."""
        if not answers or (note.fate is Fate.FAILED and not self._is_watched):
            return {}
        if note.fate is Fate.READ:
            lasting = (HOLDS, SAME) if LABELS in answers else (HOLDS, SAME, STRATEGY)
            answers = {topic: answer for topic, answer in answers.items() if topic in lasting}
        return {
            **answers,
            store.SHAPE: self._remembered[found.path].get(store.SHAPE, ""),
            store.SIGNATURE: found.signature,
        }

    def _count(self, report: FileReport, note: FileNote) -> None:
        outcome = self._outcome
        outcome.new_runs += report.new_runs
        outcome.known_runs += len(report.runs) - report.new_runs
        if report.trades:
            outcome.new_trades += report.trades.imported
            self._traders.update(report.trades.strategies)
        if note.text or note.question or note.was_answered or note.columns:
            self._fates[note.fate] += 1
            if self._fates[note.fate] <= _MOST_NOTES[note.fate]:
                outcome.notes.append(note)
            elif note.fate is not Fate.READ:
                outcome.unlisted += 1


def _worded(text: str) -> str:
    return without_options(text.strip())


def _options(answers: Answers | None) -> IngestOptions:
    if answers is None:
        return IngestOptions()
    columns, units = (
        {topic.removeprefix(kind): answer for topic, answer in answers.items() if topic.startswith(kind)}
        for kind in ("column:", "unit:")
    )
    choices = Choices(columns, units, answers.get(ENCODING), answered=tuple(sorted(answers)))
    trades = TradeLabels(
        answers.get(STRATEGY) or None,
        next((kind for kind in TradeKind if kind == answers.get(HOLDS)), None),
        allow_unknown=STRATEGY in answers,
        same_trades={"yes": True, "no": False}.get(answers.get(SAME, "")),
        choices=choices,
    )
    labels = RunLabels(**{name: answer for name in LABEL_NAMES if (answer := answers.get(name))})
    return IngestOptions(labels, choices=choices, trades=trades)
