"""Editing a SKILL.md in the user's editor. What comes back is a draft on disk until it is saved."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Actor
from forven_tui.memory.merge import merge_lines
from forven_tui.ui.content import BLANK
from forven_tui.ui.dialogs import Choice, Confirm, Option
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.layout import Block, bullet
from forven_tui.ui.shell import Shell

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


@dataclass(frozen=True)
class _Draft:
    #: The file as it was when the edit began.
    base: str
    text: str


class SkillEdit:
    def __init__(self, lab: Lab, shell: Shell, name: str, draft_name: str) -> None:
        self._lab, self._shell, self._name, self._draft_name = lab, shell, name, draft_name
        self._resume = f"Press {shell.keymap.label('edit')} to go on with it."

    def start(self) -> None:
        self._shell.read_first(self._read, lambda found: self._offer(*found))

    def _read(self) -> tuple[str, _Draft | None]:
        kept = self._lab.drafts.load(self._draft_name) or {}
        base, text = kept.get("base"), kept.get("text")
        draft = _Draft(base, text) if isinstance(base, str) and isinstance(text, str) else None
        return self._lab.skills.text(self._name)[0], draft

    def _offer(self, current: str, draft: _Draft | None) -> None:
        if draft is None:
            self._open_editor(_Draft(current, current))
            return
        options = [
            Option("Go on with it", partial(self._open_editor, draft)),
            Option("Review it, to save it", partial(self._review, draft)),
            Option("Discard it", partial(self._discard, draft)),
        ]
        self._shell.ask(Choice(f"An unsaved edit of {self._name}", options, width=64), lambda chosen: chosen())

    def _open_editor(self, draft: _Draft) -> None:
        text = self._shell.edit_text(draft.text, "SKILL.md", keep=lambda saved: self._keep(_Draft(draft.base, saved)))
        if text == draft.base:
            self._shell.write(partial(self._lab.drafts.discard, self._draft_name))
            self._shell.say("Nothing was changed.", style="muted")
        elif text is not None:
            self._review(_Draft(draft.base, text))

    def _keep(self, draft: _Draft) -> None:
        self._lab.drafts.save(self._draft_name, asdict(draft))

    def _review(self, draft: _Draft) -> None:
        def read() -> tuple[str, str, str | None]:
            try:
                self._keep(draft)
            except LabError as error:
                return *self._lab.skills.text(self._name), str(error)
            return *self._lab.skills.text(self._name), None

        def ask(found: tuple[str, str, str | None]) -> None:
            self._confirm(draft, *found)
            self._shell.reload()

        self._shell.read_first(read, ask)

    def _confirm(self, draft: _Draft, current: str, revision: str, not_kept: str | None) -> None:
        merged = merge_lines(draft.base, draft.text, current)
        text = draft.text if merged.overlaps else merged.text
        warnings = [not_kept and f"No draft could be kept, so this edit is only on screen: {not_kept}"]
        if merged.overlaps:
            warnings.append("The file changed meanwhile, on lines that you changed too. Saving replaces that change.")
        elif current != draft.base:
            warnings.append("The file changed meanwhile. That change is kept, and yours is added to it.")
        body: list[Block] = [
            part for each in warnings if each for part in (bullet(("!", "bold $warning"), each), BLANK)
        ]

        def stale() -> str | None:
            same = self._lab.skills.text(self._name)[1] == revision
            return None if same else f"The file has changed again. Your edit is kept. {self._resume}"

        dialog = Confirm(
            f"Save {self._name} as a new version?",
            [*body, diff_between(current, text, context=2)],
            yes="save",
            no="keep as a draft",
            danger=bool(merged.overlaps),
            stale=stale,
        )
        self._shell.ask(dialog, lambda _: self._shell.write(partial(self._save, text, revision), failed=self._refused))

    def _save(self, text: str, revision: str) -> str:
        skill = self._lab.skills.save_text(self._name, text, revision, Actor.UI)
        self._lab.drafts.discard(self._draft_name)
        return f"Saved {self._name} as v{skill.version}."

    def _refused(self, error: LabError) -> None:
        self._shell.fail(LabError(f"{error} Your edit is kept. {self._resume}"))

    def _discard(self, draft: _Draft) -> None:
        def discarded(_: object) -> None:
            self._shell.say("Discarded the edit.", undo=partial(self._shell.write, partial(self._keep, draft)))

        self._shell.write(partial(self._lab.drafts.discard, self._draft_name), discarded)
