"""The folders whose new files are imported, which are the setting `ingest.watch`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.places import short_path
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dialogs import Choice, Option

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def watch(lab: Lab, path: str) -> str:
    """Says how it went, since a setting that cannot be written must not stop the import."""
    name, watched = short_path(Path(path)), lab.settings.ingest.watch
    try:
        if path not in map(lab.ingest.watched_folder, watched):
            lab.change_setting("ingest.watch", [*watched, name], Actor.UI)
    except LabError as error:
        return f"No. {error}"
    return f"{name}, whenever the dashboard or the server runs."


async def stop_watching(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    if not (watched := lab.settings.ingest.watch):
        app.notify(f"No folder is watched. Press {app.keymap.label('import')}, and choose to keep watching one.")
        return
    body = ["Their new files are imported as they appear. Choose one to stop watching it; what it gave stays."]
    choice = Choice("Watched folders", [Option(each, each) for each in watched], body, undecided=True)
    if (folder := await app.push_screen_wait(choice)) is not None:
        kept = [each for each in lab.settings.ingest.watch if each != folder]
        await app.write(lab.change_setting, "ingest.watch", kept or None, Actor.UI)
        app.notify(f"{folder} is no longer watched.")
