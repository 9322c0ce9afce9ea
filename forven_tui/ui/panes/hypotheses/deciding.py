"""Promoting or dismissing a hypothesis by hand."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.dialogs import Confirm
from forven_tui.ui.layout import Block, paragraph
from forven_tui.ui.panes.hypotheses.detail import support
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def ask_to_promote(lab: Lab, shell: Shell, seen: Hypothesis) -> None:
    name = seen.skill_name

    def promote() -> str:
        return f"Promoted {seen.id} to the skill {lab.hypotheses.promote(seen, Actor.UI)}."

    def ask(exists: bool) -> None:
        if exists and lab.attached:
            shell.warn(f"Forven would overwrite the skill {name} and lose its evidence, so this cannot be promoted.")
            return
        consequence = (
            f"Its evidence is merged into the existing skill {name}."
            if exists
            else f"It becomes the skill {name}, which agents may read from their next task."
        )
        body = [*_subject(lab, seen), consequence]
        dialog = Confirm(f"Promote {seen.id} now?", body, yes="promote", stale=partial(_changed, lab, seen))
        shell.ask(dialog, lambda _: shell.write(promote, doing="Promoting"))

    shell.read_first(lambda: name in lab.skills.skills([name]), ask)


def ask_to_dismiss(lab: Lab, shell: Shell, seen: Hypothesis) -> None:
    def dismiss() -> str:
        lab.hypotheses.dismiss(seen, Actor.UI)
        return f"Dismissed {seen.id}."

    body = [
        *_subject(lab, seen),
        "Its file is deleted. That cannot be undone; only new evidence brings the pattern back.",
    ]
    dialog = Confirm(f"Dismiss {seen.id}?", body, yes="dismiss", danger=True, stale=partial(_changed, lab, seen))
    shell.ask(dialog, lambda _: shell.write(dismiss, doing="Dismissing"))


def _subject(lab: Lab, hypothesis: Hypothesis) -> list[Block]:
    if hypothesis.problem:
        return [(f"It cannot be read: {hypothesis.problem}", "$error"), BLANK]
    against = (f", {hypothesis.against:,} against", "$loss") if hypothesis.against else ""
    return [
        assemble((hypothesis.pattern, "bold"), "  ", support(hypothesis, lab.hypotheses.promote_at), against),
        paragraph(hypothesis.observation, "$muted", limit=4),
        BLANK,
    ]


def _changed(lab: Lab, seen: Hypothesis) -> str | None:
    with suppress(NotFoundError):
        return None if lab.hypotheses.get(seen.id) == seen else f"{seen.id} has just changed. Look at it again."
    return f"{seen.id} has just been promoted, dismissed or pruned."
