"""The dialogs that change a run."""

from __future__ import annotations

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.permissions import Actor
from forven_tui.core.stages import REGIMES
from forven_tui.runs.records import LABEL_NAMES, Run, RunDetail, RunLabels
from forven_tui.ui.content import BLANK
from forven_tui.ui.layout import Block, bullet
from forven_tui.ui.lists import View

if TYPE_CHECKING:
    from forven_tui.learning.report import LearningReport

_PLACEHOLDERS = {
    "family": "from the name",
    "timeframe": "such as 1h",
    "start": "such as 2024-01-01",
    "regime": ", ".join(REGIMES),
}


def ask_for_note(view: View[Run], run: Run) -> None:
    from forven_tui.ui.dialogs import Field, Form

    seen = run.note

    def save(typed: dict[str, str]) -> str:
        nonlocal seen
        # After a clash has been shown, saving again is a decision to write over it.
        started_from, seen = seen, view.lab.runs.get(run.id).note
        saved = view.lab.runs.set_note(run.id, typed["note"], Actor.UI, seen=started_from)
        return f"{'Saved' if saved.note else 'Removed'} the note on run {run.id}."

    field = Field("note", "Note", run.note, lines=4 if "\n" in run.note else 1)
    view.shell.ask(Form(f"Note on run {run.id}", [field], save=save))


def ask_for_labels(view: View[Run], run: Run, *, dates: bool = False) -> None:
    from forven_tui.ui.dialogs import Field, Form

    names = [name for name in LABEL_NAMES if (name in ("start", "end")) is dates]
    labels = {name: getattr(run, name) or "" for name in names}
    before = {name: str(value.date()) if isinstance(value, datetime) else value for name, value in labels.items()}

    def save(typed: dict[str, str]) -> str:
        labels = RunLabels(**{name: text for name, text in typed.items() if text != before[name]})
        return _told(f"Labelled run {run.id}.", view.lab.runs.label([run.id], labels, Actor.UI))

    fields = [Field(name, name.capitalize(), before[name], _PLACEHOLDERS.get(name, "")) for name in names]
    body = [("The run is judged again. An emptied field goes back to what the file says.", "$muted")]
    view.shell.ask(Form(f"{'Dates' if dates else 'Labels'} of run {run.id}", fields, body, save=save, width=80))


def ask_to_toggle(view: View[Run], run: Run) -> None:
    view.shell.read_first(partial(view.lab.runs.detail, run.id), partial(_confirm, view, not run.excluded))


def _confirm(view: View[Run], exclude: bool, detail: RunDetail) -> None:
    from forven_tui.ui.dialogs import Confirm

    run = detail.run
    verb, done = ("Exclude", "Excluded") if exclude else ("Include", "Included")

    def write() -> str:
        return _told(f"{done} run {run.id}.", view.lab.runs.set_excluded([run.id], exclude, Actor.UI))

    body: list[Block] = [
        "It stays in the list, but is evidence for nothing until you include it again."
        if exclude
        else "It becomes evidence again, and its family's skills and hypotheses are scored anew."
    ]
    bears_on = [name for name, _ in detail.patterns]
    bears_on += [f"the gates of {strategy_id}" for strategy_id, _ in detail.strategies]
    if bears_on:
        body += [BLANK, ("Judged again:", "$muted"), *(bullet(("·", "$muted"), name) for name in bears_on)]
    title = f"{verb} run {run.id}{f' ({run.name})' if run.name else ''}?"
    view.shell.ask(Confirm(title, body, yes=verb.lower()), lambda _: view.shell.write(write))


def _told(done: str, learned: LearningReport) -> str:
    if not learned.changes:
        return f"{done} No skill or hypothesis changed."
    first, *others = learned.changes
    return f"{done} {first.name} {first.kind}{f', and {len(others)} more' if others else ''}."
