"""Editing, archiving and restoring a skill."""

from __future__ import annotations

from functools import partial

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.skills.rules import SkillRow
from forven_tui.ui.lists import View


def draft_name(row: SkillRow) -> str:
    return f"skill-{row.name}"


def edit(view: View[SkillRow], row: SkillRow) -> None:
    from forven_tui.ui.panes.skills.editing import SkillEdit

    SkillEdit(view.lab, view.shell, row.name, draft_name(row)).start()


def archive(view: View[SkillRow], row: SkillRow) -> None:
    from forven_tui.ui.dialogs import Confirm

    lab, shell = view.lab, view.shell

    def archived(name_in_archive: str) -> None:
        shell.say(f"Archived {row.name}.", undo=partial(_restore, view, name_in_archive))

    reading = "Agents read it now, and will stop at once." if row.read_by_agents else "Agents will not be given it."
    body = [f"{reading} Its text, evidence and history are kept, and it can be restored."]
    dialog = Confirm(f"Archive {row.name}?", body, yes="archive", stale=partial(_changed, view, row))
    shell.ask(dialog, lambda _: shell.write(partial(lab.skills.archive, row.name, Actor.UI, row.revision), archived))


def restore(view: View[SkillRow], row: SkillRow) -> None:
    from forven_tui.ui.dialogs import Confirm

    body = ["It returns to the ranking, and agents may be given it from their next task on."]
    dialog = Confirm(f"Restore {row.name}?", body, yes="restore", stale=partial(_changed, view, row))
    view.shell.ask(dialog, lambda _: _restore(view, row.name))


def consolidate(view: View[SkillRow]) -> None:
    from forven_tui.ui.panes.consolidation import consolidate_command

    view.shell.attempt(consolidate_command(view.lab, view.shell))


def _restore(view: View[SkillRow], archived_name: str) -> None:
    view.shell.write(lambda: f"Restored {view.lab.skills.restore(archived_name, Actor.UI)}.")


def _changed(view: View[SkillRow], seen: SkillRow) -> str | None:
    found = view.listing().locate(Query(), seen.name)
    if found is None:
        return f"{seen.name} has gone since this opened."
    return None if found.row.revision == seen.revision else f"{seen.name} has changed since this opened. Look again."
