"""Saving a list as CSV."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from forven_tui.domain.csv_export import write_csv
from forven_tui.domain.errors import ConflictError, InvalidInputError, StoreError
from forven_tui.domain.listing import Query
from forven_tui.domain.text import counted
from forven_tui.lab.places import short_path
from forven_tui.ui.dialogs import Field, Form
from forven_tui.ui.lists.view import View


def ask_to_export(view: View[Any], query: Query) -> None:
    nouns = view.nouns or f"{view.noun}s"
    which = f"the {nouns} that match {query.filter}" if query.filter else f"all {nouns}"
    name = f"{nouns.replace(' ', '-')}-{view.lab.clock():%Y%m%d-%H%M%S}.csv"
    body = [f"Writes {which}, in the list's order, to a new file on the machine that runs the dashboard."]
    field = Field("path", "File", name, required=True)
    view.shell.ask(
        Form("Export to CSV", [field], body, submit="export", save=lambda typed: _export(view, query, typed["path"]))
    )


def _export(view: View[Any], query: Query, typed: str) -> str:
    if "\0" in typed:
        raise InvalidInputError("That is not a file name.")
    path = Path(os.path.abspath(os.path.expanduser(typed.strip())))
    if view.lab.attached and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(view.lab.home)):
        raise InvalidInputError("That is inside Forven's home, where nothing is written. Choose another folder.")
    try:
        with path.open("x", encoding="utf-8", newline="") as out:
            try:
                count = write_csv(view.listing().rows(query), out)
                out.flush()
            except BaseException:
                path.unlink()
                raise
    except FileExistsError as error:
        raise ConflictError(f"{short_path(path)} exists already. Choose another name.") from error
    except OSError as error:
        raise StoreError(f"{short_path(path)} could not be written: {error.strerror}.") from error
    return f"Wrote {counted(count, view.noun, view.nouns)} to {short_path(path)}."
