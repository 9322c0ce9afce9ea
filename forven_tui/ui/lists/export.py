"""Saving a list as CSV."""

from __future__ import annotations

from typing import Any

from forven_tui.core.listing import Query
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.ui.dialogs import Field, Form
from forven_tui.ui.lists.view import View


def ask_to_export(view: View[Any], query: Query) -> None:
    nouns = view.plural
    which = f"the {nouns} that match {query.filter}" if query.filter else f"all {nouns}"
    name = f"{nouns.replace(' ', '-')}-{view.lab.clock():%Y%m%d-%H%M%S}.csv"
    body = [f"Writes {which}, in the list's order, to a new file on the machine that runs the dashboard."]
    field = Field("path", "File", name, required=True)
    view.shell.ask(
        Form("Export to CSV", [field], body, submit="export", save=lambda typed: _export(view, query, typed["path"]))
    )


def _export(view: View[Any], query: Query, typed: str) -> str:
    count, path = view.lab.save_csv(view.listing().rows(query), typed)
    return f"Wrote {counted(count, view.noun, view.nouns)} to {short_path(path)}."
