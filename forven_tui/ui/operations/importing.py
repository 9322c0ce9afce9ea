"""Importing a file or a folder, and what follows: its progress, its report and its questions."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.core.typed_paths import typed_path
from forven_tui.ingest.outcome import Fate, FileNote, Occasion, Outcome
from forven_tui.runs.questions import HOLDS, LABELS, NOTHING
from forven_tui.ui.app import ForvenApp, LabChanged
from forven_tui.ui.dialogs import Choice, Confirm, Field, Form, Option
from forven_tui.ui.jump import Jump
from forven_tui.ui.operations.import_questions import Reply, ask, groups_of
from forven_tui.ui.operations.import_report import ImportReport, Step, name_of
from forven_tui.ui.operations.trades import ask_for_balance
from forven_tui.ui.operations.watching import watch

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_WHAT_IS_READ = (
    "Backtests from freqtrade, backtesting.py, vectorbt, Lean, TradingView and others, any table of runs, "
    "bots' databases, and lists of paper or live trades. Your files are only read, and nothing counts twice."
)
_WATCH = ("no", "yes, import new files as they appear")


async def import_files(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    path = ""

    def find(typed: dict[str, str]) -> None:
        nonlocal path
        path = typed_path(typed["path"])
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise InvalidInputError(f"There is no file or folder {short_path(Path(path))}")

    def begin(keep_watching: bool) -> str:
        lab.imports.begin(path)
        return watch(lab, path) if keep_watching else ""

    fields = [
        Field("path", "File or folder", placeholder="such as ~/user_data/backtest_results", required=True, path="file"),
        Field("watch", "Keep watching it", options=_WATCH),
    ]
    form = Form("Import results or trades", fields, [(_WHAT_IS_READ, "$muted")], submit="import", save=find)
    if (typed := await app.push_screen_wait(form)) is None:
        return None
    visit = _Visit(app, lab)
    return await visit.attend(visit.start([path], Occasion.TYPED, partial(begin, typed["watch"] != _WATCH[0])))


async def answer_files(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    """They are read again, since they may have changed, and so may what the lab remembers of their headings."""
    if not (waiting := await app.read(lab.imports.waiting)):
        app.notify("No file waits for an answer, and none has failed.")
        return None
    paths = [each.path for each in waiting]
    if partial_paths := [each.path for each in waiting if each.is_partial]:
        gone = await app.read(lambda: {each for each in partial_paths if not os.path.exists(each)})
        if not await _wants_it_finished(app, lab, partial_paths, are_gone=len(gone) == len(partial_paths)):
            return None
        paths = [each for each in paths if each not in gone]
    visit = _Visit(app, lab)
    return await visit.attend(visit.start(paths, Occasion.RESUMED))


async def _wants_it_finished(app: ForvenApp, lab: Lab, paths: Sequence[str], *, are_gone: bool) -> bool:
    options = [
        Option("Finish it", "finish", "nothing counts twice", "Its files are not there now." if are_gone else None),
        Option("Keep only what is stored", "accept"),
    ]
    body = [f"The import of {_named(paths)} is stored only in part, so verdicts lack trials and nothing can go live."]
    chosen = await app.push_screen_wait(Choice("An unfinished import", options, body))
    if chosen == "accept":
        body = [
            "The fewer trials the lab knows of, the more easily luck passes for an edge. "
            f"Declare those that you leave out, with {app.keymap.label('edit')} in Review."
        ]
        if await app.push_screen_wait(Confirm("Judge on what is stored?", body, yes="judge", danger=True)) is not None:
            await app.write(lab.imports.accept_as_whole, paths)
    return chosen == "finish"


async def last_import(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None:
    if (outcome := lab.imports.last) is None:
        app.notify("No import has ended since the dashboard was opened.")
        return None
    visit = _Visit(app, lab)
    return await visit.attend(visit.report(outcome))


async def stop_import(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    if not (paths := lab.imports.reading):
        app.notify("No import is under way.")
        return
    body = [f"What it has stored of {_named(paths)} stays, and the Overview then offers to finish it."]
    question = Confirm("Stop the import?", body, yes="stop", no="let it go on")
    if await app.push_screen_wait(question) is not None and lab.imports.reading is paths:
        await app.write(lab.imports.give_up)


def _named(paths: Sequence[str]) -> str:
    return short_path(Path(paths[0])) if len(paths) == 1 else counted(len(paths), "file")


class _Visit:
    """A dialog is up from the first key to the last, so none arrives late. Once the operator leaves, none returns."""

    def __init__(self, app: ForvenApp, lab: Lab) -> None:
        self._app, self._lab = app, lab
        self._outcome = Outcome()
        self._put_off: set[str] = set()

    async def attend(self, dialog: ImportReport) -> Jump | None:
        while (step := await self._app.push_screen_wait(dialog)) is not None:
            if step is Step.REVIEW:
                return Jump("review")
            if step is Step.STOP:
                await stop_import(self._app, self._lab, None)
                return None
            go_on = {Step.ANSWER: self._answer, Step.CORRECT: self._correct, Step.FORGET: self._forget_failures}[step]
            dialog = await go_on() or self.report(self._outcome)
        return None

    def report(self, outcome: Outcome) -> ImportReport:
        self._outcome = outcome
        return ImportReport(outcome, self._open_questions())

    def start(self, paths: Sequence[str], occasion: Occasion, record: Callable[[], str | None] = str) -> ImportReport:
        earlier = self._lab.imports.reading
        dialog = ImportReport(None, doing=_named(paths) + (f", after {_named(earlier)}" if earlier else ""))
        self._app.run_worker(self._run(dialog, paths, occasion, record), group="importing", exit_on_error=False)
        return dialog

    async def _run(
        self, dialog: ImportReport, paths: Sequence[str], occasion: Occasion, record: Callable[[], str | None]
    ) -> None:
        app = self._app
        try:
            watching = await app.write(record)
            outcome = await app.read(lambda: self._lab.imports.run(paths, occasion))
            if outcome is None:
                app.notify("The import is stopped.")
        except LabError as error:
            outcome = None
            app.notify(f"The import did not finish: {error}", severity="error")
        app.post_message(LabChanged())
        if outcome is None:
            if dialog in app.screen_stack:
                dialog.action_cancel()
            return
        self._outcome = outcome
        outcome.watching = watching or outcome.watching
        questions = self._open_questions()
        if dialog not in app.screen_stack:
            failed = len(outcome.of_fate(Fate.FAILED))
            needs = f" {counted(failed, 'file')} failed." * bool(failed)
            needs += f" {counted(questions, 'question')} to answer." * bool(questions)
            where = f"For the report press {app.keymap.label('menu')} and type last."
            app.notify(f"{outcome.summary}{needs} {where}", severity="warning" if needs else "information")
            return
        dialog.show(outcome, questions)
        # Only on to a choice with nothing chosen: a field could take keys that were meant for a pane.
        if occasion is not Occasion.TYPED and any(group[0].fate is Fate.WAITS for group in self._groups()):
            dialog.answer(Step.ANSWER)

    def _groups(self) -> list[list[FileNote]]:
        notes = (each for each in self._outcome.notes if each.fate is not Fate.SKIPPED)
        return groups_of(each for each in notes if each.path not in self._put_off)

    def _open_questions(self) -> int:
        return len(self._groups()) + len(self._outcome.without_balance)

    async def _answer(self) -> ImportReport | None:
        """Up to an answer that lets files in, which may settle later questions. Labels are read together at the end."""
        labelled: list[str] = []
        while (groups := self._groups()) and (reply := await ask(self._app, self._lab, groups[0])):
            if LABELS in reply.answers:
                self._write(partial(self._lab.imports.answer, *reply))
                labelled += reply.paths
            elif dialog := self._follow(reply):
                return dialog
            self._put_off.update(reply.paths)
        while not groups and (accounts := self._outcome.without_balance):
            await ask_for_balance(self._app, self._lab, accounts.pop(0))
        return self.start(labelled, Occasion.ANSWERED) if labelled else None

    def _follow(self, reply: Reply) -> ImportReport | None:
        if reply.answers.get(HOLDS) == NOTHING:
            self._leave_out(reply.paths)
        elif reply.answers:
            return self.start(reply.paths, Occasion.ANSWERED, partial(self._lab.imports.answer, *reply))
        return None

    async def _forget_failures(self) -> None:
        self._leave_out([each.path for each in self._outcome.of_fate(Fate.FAILED)])

    def _leave_out(self, paths: Sequence[str]) -> None:
        self._outcome.leave_out(paths)
        self._write(partial(self._lab.imports.leave_out, paths))

    def _write(self, call: Callable[[], None]) -> None:
        """Not awaited, or the next dialog would wait for the lock, and then open late."""
        self._app.run_worker(self._app.write(call), group="answers", exit_on_error=False)

    async def _correct(self) -> ImportReport | None:
        notes = [each for each in self._outcome.notes if each.can_be_corrected]
        options = [
            Option(name_of(each.path), each, "answer again" if each.was_answered else "say what it holds")
            for each in notes
        ]
        if (note := await self._app.push_screen_wait(Choice("Which file?", options))) is None:
            return None
        self._put_off.discard(note.path)
        if note.was_answered:
            return self.start([note.path], Occasion.ANSWERED, partial(self._lab.imports.answer, [note.path], None))
        group = next(each for each in groups_of(self._outcome.of_fate(Fate.SKIPPED)) if note in each)
        reply = await ask(self._app, self._lab, group)
        return self._follow(reply) if reply else None
