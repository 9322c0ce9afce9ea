"""The dialog that shows an import's progress, and then becomes its report."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import partial
from pathlib import PurePath

from textual import events
from textual.binding import Binding

from forven_tui.core.status import LabStatus, Progress
from forven_tui.core.text import counted, listed
from forven_tui.ingest.outcome import Fate, Outcome, without_options
from forven_tui.learning.report import ChangeKind
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.dialogs.dialog import Dialog
from forven_tui.ui.figures import bar
from forven_tui.ui.layout import Block, bullet, heading, labelled, paragraph

_WIDTH, _METER = 100, 30
_MOST_NAMED = 500
_CHANGES: list[tuple[ChangeKind, tuple[str, str], str]] = [
    ("promoted", ("skill", "skills"), "made"),
    ("updated", ("skill", "skills"), "updated"),
    ("opened", ("hypothesis", "hypotheses"), "opened"),
    ("recounted", ("hypothesis", "hypotheses"), "recounted"),
]


class Step(Enum):
    REVIEW = auto()
    ANSWER = auto()
    CORRECT = auto()
    FORGET = auto()
    STOP = auto()


def name_of(path: str) -> str:
    return os.path.basename(path) or path


class ImportReport(Dialog[Step]):
    """Nothing here confirms anything, so a key that was typed ahead does no harm."""

    BINDINGS = [
        Binding("enter", "go_on", id="zoom", show=False),
        Binding("e", "step('CORRECT')", id="edit", show=False),
        Binding("x", "remove", id="remove", show=False),
    ]

    def __init__(self, outcome: Outcome | None, questions: int = 0, *, doing: str = "") -> None:
        super().__init__("Import", _report(outcome) if outcome else [doing], width=_WIDTH)
        self._outcome, self._questions, self._doing = outcome, questions, doing

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._show_progress)

    def on_key(self, event: events.Key) -> None:
        """A pane's key or a safety control closes it, and goes on to the dashboard."""
        key = self.app.keymap.meaning(event.key, event.character)
        if key and (key.group in ("Panes", "Safety") or key.name in ("menu", "quit", "import")):
            self.action_cancel()

    def show(self, outcome: Outcome, questions: int) -> None:
        self._outcome, self._questions = outcome, questions
        self.body.show([BLANK, *_report(outcome)])
        self.show_answers()

    def hints(self) -> list[Part]:
        label = self.app.keymap.label
        if self._outcome is None:
            return [
                self.hint(label("back"), "go on working while it imports", "cancel"),
                self.hint(label("remove"), "stop", "remove"),
            ]
        steps = self._steps()
        offers = {
            Step.ANSWER: (label("zoom"), f"answer {counted(self._questions, 'question')}"),
            Step.REVIEW: (label("review" if self._questions else "zoom"), "Review"),
            Step.CORRECT: (label("edit"), "correct"),
            Step.FORGET: (label("remove"), "drop failures"),
        }
        hints = [self.hint(*offers[step], f"step('{step.name}')") for step in steps]
        return [*hints, self.hint(label("back"), "close", "cancel")]

    def action_go_on(self) -> None:
        if self._outcome is not None:
            self.answer(Step.ANSWER if self._questions else Step.REVIEW)

    def action_remove(self) -> None:
        if self._outcome is None:
            self.answer(Step.STOP)
        else:
            self.action_step(Step.FORGET.name)

    def action_step(self, name: str) -> None:
        if Step[name] in self._steps():
            self.answer(Step[name])

    def _steps(self) -> list[Step]:
        notes = self._outcome.notes if self._outcome else []
        is_offered = {
            Step.ANSWER: self._questions,
            Step.REVIEW: self._outcome,
            Step.CORRECT: any(each.can_be_corrected for each in notes),
            Step.FORGET: any(each.fate is Fate.FAILED for each in notes),
        }
        return [step for step, offered in is_offered.items() if offered]

    def _show_progress(self, status: LabStatus) -> None:
        if self._outcome is None:
            label, done, total = status.progress or Progress("Starting", 0, 0)
            figures = f" {done:,} of {total:,}" if total else "…"
            meter = assemble(bar(done / max(total, 1), _METER), "  ", label, (figures, "$muted"))
            self.body.show([BLANK, self._doing, meter])


def _report(outcome: Outcome) -> Iterator[Block]:
    yield outcome.summary, "bold"
    waits, failed, skipped, read = map(outcome.of_fate, (Fate.WAITS, Fate.FAILED, Fate.SKIPPED, Fate.READ))
    counts = {"waiting for an answer": waits, "failed": failed, "skipped": skipped}
    if said := listed(f"{len(notes):,} {what}" for what, notes in counts.items() if notes):
        yield f"Of those files: {said}.", "$warning" if waits or failed else "$muted"
    if not (outcome.files or outcome.watching):
        return
    yield BLANK
    yield labelled("Verdicts", without_options(outcome.headline))
    learned = outcome.learned
    changes = [
        f"{counted(len(names), *noun)} {what}" for kind, noun, what in _CHANGES if (names := learned.names(kind))
    ]
    yield labelled("Learned", f"{listed(changes)}.") if changes else None
    yield labelled("Watching", outcome.watching) if outcome.watching else None
    if offers := listed(f"{each.summary} to {each.name}" for each in outcome.offers):
        yield labelled("On offer", f"{offers}. Take them up in the Overview.")
    for account in outcome.without_balance:
        yield labelled("Balance", f"No gate can read the {account.kind} drawdown of {account.strategy} without one.")
    section = partial(_section, Counter(name_of(each.path) for each in outcome.notes))
    yield from section("Waiting for an answer", ("?", "bold $warning"), {each.path: each.text for each in waits})
    yield from section("Failed", ("✗", "bold $error"), {each.path: each.text for each in failed})
    remarks = {each.path: f"{each.text} {each.question.text if each.question else ''}".strip() for each in read}
    yield from section("Imported", ("✓", "$success"), remarks, 12)
    if learned:
        yield from (BLANK, heading("What was learned"))
        for line in learned.lines():
            yield bullet((" " if line[0] == " " else "·", "$muted"), without_options(line.strip()))
    yield from section("How tables were read", ("·", "$muted"), {each.path: each.columns for each in read}, 3)
    yield from section("Skipped", ("-", "$muted"), {each.path: each.text for each in skipped})
    yield (f"{outcome.unlisted:,} more failed or were skipped.", "$muted") if outcome.unlisted else None


def _section(
    namesakes: Counter[str], title: str, mark: Part, remarks: Mapping[str, str], most: int = _MOST_NAMED
) -> Iterator[Block]:
    """Files of which the same is said are named together, and those of one name by their folders too."""
    alike = defaultdict(list)
    for path, text in remarks.items():
        if text:
            alike[text].append("/".join(PurePath(path).parts[-2:]) if namesakes[name_of(path)] > 1 else name_of(path))
    if alike:
        yield from (BLANK, heading(title))
    for text, names in alike.items():
        yield bullet(mark, listed(names, most), paragraph(text, "$muted", limit=6))
