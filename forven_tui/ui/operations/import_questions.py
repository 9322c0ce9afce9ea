"""Asks what an import left open: once for all the files that share a question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from forven_tui.core.places import short_path
from forven_tui.core.text import listed, name_key
from forven_tui.ingest.outcome import Fate, FileNote
from forven_tui.runs.questions import HOLDS, LABELS, NOTHING, STRATEGY, Answers, Offer, Question
from forven_tui.runs.records import RunLabels
from forven_tui.runs.rules import check_dates
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import assemble
from forven_tui.ui.dialogs import Choice, Field, Form, Option
from forven_tui.ui.layout import Block, Layout, paragraph
from forven_tui.ui.operations.import_report import name_of

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_MOST_NAMES = 200
_TITLE = "A question about {}"
_EXAMPLES = {"start": "such as 2024-01-01", "end": "such as 2024-12-31"}

_Choice = Offer | Literal["each", "name"]


class Reply(NamedTuple):
    paths: Sequence[str]
    #: Empty if it was put off.
    answers: Answers
    shape: str = ""


def groups_of(notes: Iterable[FileNote]) -> list[list[FileNote]]:
    """Those that keep files out come first."""
    groups = defaultdict(list)
    for note in sorted(notes, key=lambda each: each.fate is not Fate.WAITS):
        if question := note.question:
            groups[question.topic, question.shape or note.path, len(question.offers)].append(note)
    return [*groups.values()]


async def ask(app: ForvenApp, lab: Lab, notes: Sequence[FileNote]) -> Reply | None:
    """None if the operator goes back."""
    first, paths = notes[0], [each.path for each in notes]
    assert first.question
    if first.question.topic == LABELS:
        labels = await _ask_for_labels(app, lab, first.path, first.question)
        return None if labels is None else Reply(paths, labels)
    pending, answers = [first.question], dict[str, str]()
    while pending:
        question = pending.pop(0)
        names = await app.read(_strategies, lab, first.path) if question.topic == STRATEGY and not notes[1:] else None
        chosen: _Choice | None = await app.push_screen_wait(_choice(notes, question, names))
        if chosen == "each":
            return await ask(app, lab, notes[:1])
        if chosen == "name":
            field = Field(STRATEGY, "Its name, as its backtests have it", required=True)
            typed = await app.push_screen_wait(Form(question.text, [field], submit="go on"))
            chosen = Offer("", "", typed) if typed else None
        if not isinstance(chosen, Offer):
            return None
        if not chosen.gives or chosen.gives.get(HOLDS) == NOTHING:
            return Reply(paths, chosen.gives)
        answers |= {question.topic: "", **chosen.gives}
        pending += chosen.then
    return Reply(paths, answers, first.question.shape if any(":" in topic for topic in answers) else "")


def _choice(notes: Sequence[FileNote], question: Question, names: dict[str, str] | None) -> Choice[_Choice]:
    several = len(notes) > 1
    offers = [*question.offers, *(Offer(name, note, {STRATEGY: name}) for name, note in (names or {}).items())]
    options: list[Option[_Choice]] = [Option(each.label, each, each.note) for each in offers]
    if names is not None:
        options.insert(len(question.offers), Option("Type a name", "name"))
    if several:
        options.append(Option("They differ", "each", "ask about the first alone"))
    options += [
        Option("Not now", Offer("", "", {}), "it waits in the Overview" * (notes[0].fate is Fate.WAITS)),
        Option(f"Leave {'them' if several else 'it'} out", Offer("", "", {HOLDS: NOTHING}), "until the file changes"),
    ]
    body: list[Block] = [
        _where(notes[0].path),
        paragraph(f"and {listed((name_of(each.path) for each in notes[1:]), 2)}", limit=1) if several else None,
        paragraph(notes[0].text, "$muted", limit=3) if question is notes[0].question else None,
        (question.text, "bold"),
    ]
    title = _TITLE.format(f"{len(notes):,} files" if several else name_of(notes[0].path))
    return Choice(title, options, body, undecided=True)


async def _ask_for_labels(app: ForvenApp, lab: Lab, path: str, question: Question) -> Answers | None:
    fields = [Field(each.label, each.note, placeholder=_EXAMPLES.get(each.label, "")) for each in question.offers]
    body: list[Block] = [
        _where(path),
        (question.text, "bold"),
        ("They are stored. Leave blank what you do not know.", "$muted"),
    ]

    def given(typed: Answers) -> dict[str, str]:
        return {name: text for name, text in typed.items() if text.strip()}

    def check(typed: Answers) -> None:
        check_dates(RunLabels(**given(typed)).given(), lab.clock())

    typed = await app.push_screen_wait(Form(_TITLE.format(name_of(path)), fields, body, submit="go on", save=check))
    return None if typed is None else given(typed) and {LABELS: "", **given(typed)}


def _where(path: str) -> Layout:
    """Its end says most."""
    text = short_path(Path(path))
    return lambda width: [assemble(text if len(text) <= width else f"…{text[1 - width :]}")]


def _strategies(lab: Lab, path: str) -> dict[str, str]:
    """Each name with where it is from. Those that the file's name holds come first."""
    names = {each.name: f"registered, {each.id}" for each in lab.strategies.listing.rows(limit=_MOST_NAMES)}
    for each in lab.review.listing.rows(limit=_MOST_NAMES):
        names.setdefault(each.review.strategy, "has backtests")
    stem = name_key(PurePath(path).stem)
    return dict(sorted(names.items(), key=lambda each: name_key(each[0]) not in stem))
