"""The Skills pane: what the lab believes, ranked by confidence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING

from textual import work
from textual.binding import Binding

from forven_tui.core.errors import LabError
from forven_tui.core.listing import Listing, Query
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.text import counted
from forven_tui.memory.merge import merge_lines
from forven_tui.skills.rules import SkillRow
from forven_tui.ui.content import BLANK, Part, assemble
from forven_tui.ui.diffs import diff_between
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, bullet, labelled
from forven_tui.ui.lists import Column, ListPane, Room, View
from forven_tui.ui.panes import skill_sections
from forven_tui.ui.panes.skill_sections import skill_columns
from forven_tui.ui.panes.skill_summary import MOST_LATEST, draft_name, summary

if TYPE_CHECKING:
    pass

_SECTIONS = ("Summary", "Evidence", "History", "Outcomes", "Record")


class SkillsView(View[SkillRow]):
    name, title, noun, opens = "skills", "Skills", "skill", "links"
    row_actions = dict.fromkeys(("edit", "edit_outside", "archive"), Action.CHANGE)
    aside_title, creates = "Recent outcomes", "new_skill"

    def listing(self) -> Listing[SkillRow]:
        return self.lab.skills.listing

    def columns(self) -> Sequence[Column[SkillRow]]:
        return skill_columns(self.lab)

    def mark(self, row: SkillRow) -> Part:
        if row.problem or row.warning:
            return "!", "bold $error" if row.problem else "bold $warning"
        return ("★", "$warning") if row.read_by_agents else ""

    def heading(self, row: SkillRow) -> Part:
        return assemble(row.name, ("" if row.version is None else f" v{row.version}", "$muted"))

    def sections(self, row: SkillRow) -> Sequence[str]:
        return _SECTIONS

    def detail(self, row: SkillRow, section: str, room: Room) -> Iterable[Block]:
        if section == "Record":
            return skill_sections.record(self.lab, row)
        if section == "Summary":
            return summary(self, self.lab.skills.detail_of(row, most=MOST_LATEST), room)
        detail = self.lab.skills.detail_of(row)
        return {
            "Evidence": skill_sections.evidence,
            "History": skill_sections.history,
            "Outcomes": skill_sections.outcomes,
        }[section](self, detail, room)

    def empty(self) -> Iterable[Block]:
        if self.lab.live.watching == "starting":
            return [("Reading the skills…", "$muted")]

        def key(name: str) -> Part:
            return self.keymap.label(name), "bold $accent"

        title = ("No skills yet.", "bold")
        write = None if self.lab.attached else bullet(key("new"), "Write one of your own.")
        if waiting := self.lab.hypotheses.listing.count():
            gathering = counted(waiting, "hypothesis that is", "hypotheses that are")
            return [title, BLANK, bullet(key("hypotheses"), f"See the {gathering} gathering support."), write]
        if self.lab.attached:
            return [title, "Forven writes one when three backtests support a hypothesis. It will appear here."]
        return [
            title,
            "A pattern becomes a skill once it has held in enough backtests.",
            BLANK,
            bullet(key("import"), "Import your backtests."),
            write,
        ]

    def beside_count(self) -> Part:
        unreadable = self.listing().count(Query("is:unreadable"))
        return (f"{unreadable:,} unreadable", "$error") if unreadable else ""

    def aside(self, room: Room) -> Iterable[Block]:
        return skill_sections.recent_outcomes(self, room)

    def links(self, row: SkillRow) -> Sequence[Jump]:
        runs = [
            Jump("runs", filter=f'{field}:"{row.name}"', label=label)
            for field, label in (("pattern", "All its runs"), ("for", "Runs for it"), ("against", "Runs against it"))
        ]
        return [
            *(runs if row.periods is not None and not self.lab.attached else ()),
            Jump("outcomes", filter=f'skill="{row.name}"', label="Its outcomes"),
            Jump("pipeline", filter=f'skill:"{row.name}"', label="Strategies that cite it"),
        ]

    def help(self) -> Sequence[Block]:
        return [
            labelled(("★", "$warning"), "Agents are given this skill now."),
            labelled(("!", "bold $error"), "The file cannot be read, or Forven would read it differently."),
            labelled(("≈", "$warning"), "Contested: its runs fall short of promotion, or its trades disagree."),
            labelled(("•", "$warning"), "It has just changed."),
            labelled("TREND", "The course of its confidence, coloured by where it ends against where it began."),
            labelled("30D", "The change in confidence over 30 days."),
            labelled("N", "Samples: the backtests behind it."),
            labelled("RECORD", "Wins among the closed trades of strategies that cite it."),
            labelled("BOUND", "The least win rate which that record supports (Wilson)."),
        ]


class ArchivedView(SkillsView):
    name, noun = "archived", "archived skill"
    row_actions = {"restore": Action.CHANGE}
    aside_title = creates = ""

    def listing(self) -> Listing[SkillRow]:
        return self.lab.skills.archived

    def columns(self) -> Sequence[Column[SkillRow]]:
        # The archive's rows carry no trend, which would read as "no change".
        return [column for column in super().columns() if column.heading not in ("trend", ">30d")]

    def empty(self) -> Iterable[Block]:
        back = self.keymap.label("view")
        return [
            ("Nothing is archived.", "bold"),
            assemble(
                "Consolidation moves skills here once many samples speak against them. ",
                (back, "bold $accent"),
                " goes back.",
            ),
        ]

    def beside_count(self) -> Part:
        return ""


@dataclass(frozen=True)
class _Draft:
    #: The file as it was when the edit began.
    base: str
    text: str


class SkillsPane(ListPane):
    """It is the first pane, so it imports its dialogs only when it opens one."""

    VIEWS = (SkillsView, ArchivedView)

    BINDINGS = [
        Binding("e", "edit", "edit", id="edit"),
        Binding("E", "edit_outside", "edit in $EDITOR", id="editor", show=False),
        Binding("x", "archive", "archive", id="remove"),
        Binding("u", "restore", "restore", id="undo"),
        Binding("P", "consolidate", "consolidate", id="consolidate", show=False),
    ]

    @work(exit_on_error=False)
    async def action_archive(self) -> None:
        from forven_tui.ui.dialogs import Confirm

        seen: SkillRow = self.selected
        reading = (
            "Agents read it now, and will stop at once." if seen.read_by_agents else "Agents will not be given it."
        )
        body = [f"{reading} Its text, evidence and history are kept, and it can be restored."]
        stale = partial(_changed, self.lab.skills.listing, seen)
        if await self.confirmed(Confirm(f"Archive {seen.name}?", body, yes="archive", stale=stale)):
            name_in_archive = await self.app.write(self.lab.skills.archive, seen.name, Actor.UI, seen.revision)
            self.notify_with_undo(f"Archived {seen.name}.", partial(self._restore, name_in_archive))

    @work(exit_on_error=False)
    async def action_restore(self) -> None:
        from forven_tui.ui.dialogs import Confirm

        seen: SkillRow = self.selected
        body = ["It returns to the ranking, and agents may be given it from their next task on."]
        stale = partial(_changed, self.lab.skills.archived, seen)
        if await self.confirmed(Confirm(f"Restore {seen.name}?", body, yes="restore", stale=stale)):
            self._restore(seen.name)

    @work(exit_on_error=False)
    async def action_consolidate(self) -> None:
        from forven_tui.ui.panes.consolidation import consolidate

        await consolidate(self)

    def action_edit_outside(self) -> None:
        self.action_edit()

    @work(exit_on_error=False)
    async def action_edit(self) -> None:
        """What comes back from the user's editor is a draft on disk until it is saved."""
        from forven_tui.ui.dialogs import Choice, Option

        name: str = self.selected.name
        current, draft = await self.app.read(self._text_and_draft, name)
        options = [
            Option("Go on with it", "edit"),
            Option("Review it, to save it", "save"),
            Option("Discard it", "discard"),
        ]
        choice = (
            await self.app.push_screen_wait(Choice(f"An unsaved edit of {name}", options, width=64))
            if draft
            else "edit"
        )
        base, text = (draft.base, draft.text) if draft else (current, current)
        if choice == "edit":
            text = self.app.edit_text(text, "SKILL.md", keep=lambda saved: self._keep(name, _Draft(base, saved)))
        if choice == "discard":
            await self.app.write(self.lab.drafts.discard, draft_name(name))
            self.notify_with_undo("Discarded the edit.", partial(self._bring_back, name, _Draft(base, text)))
        elif choice and text == base:
            await self.app.write(self.lab.drafts.discard, draft_name(name))
            self.notify("Nothing was changed.")
        elif choice:
            await self._review(name, _Draft(base, text))

    async def _review(self, name: str, draft: _Draft) -> None:
        from forven_tui.ui.dialogs import Confirm

        skills, warnings = self.lab.skills, []
        resume = f"Your edit is kept. Press {self.app.keymap.label('edit')} to go on with it."
        try:
            await self.app.read(self._keep, name, draft)
        except LabError as error:
            warnings.append(f"No draft could be kept, so this edit is only on screen: {error}")
        current, revision = await self.app.read(skills.text, name)
        self.reload()
        merged = merge_lines(draft.base, draft.text, current)
        text = draft.text if merged.overlaps else merged.text
        if merged.overlaps:
            warnings.append("The file changed meanwhile, on lines that you changed too. Saving replaces that change.")
        elif current != draft.base:
            warnings.append("The file changed meanwhile. That change is kept, and yours is added to it.")
        body: list[Block] = [part for each in warnings for part in (bullet(("!", "bold $warning"), each), BLANK)]
        question = Confirm(
            f"Save {name} as a new version?",
            [*body, diff_between(current, text, context=2)],
            yes="save",
            no="keep as a draft",
            danger=bool(merged.overlaps),
            stale=lambda: None if skills.text(name)[1] == revision else f"The file has changed again. {resume}",
        )

        def save() -> str:
            skill = skills.save_text(name, text, revision, Actor.UI)
            self.lab.drafts.discard(draft_name(name))
            return f"Saved {name} as v{skill.version}."

        if await self.confirmed(question):
            try:
                self.notify(await self.app.write(save))
            except LabError as error:
                self.notify(f"{error} {resume}", severity="error")

    @work(exit_on_error=False)
    async def _restore(self, name_in_archive: str) -> None:
        self.notify(f"Restored {await self.app.write(self.lab.skills.restore, name_in_archive, Actor.UI)}.")

    @work(exit_on_error=False)
    async def _bring_back(self, name: str, draft: _Draft) -> None:
        await self.app.write(self._keep, name, draft)

    def _text_and_draft(self, name: str) -> tuple[str, _Draft | None]:
        kept = self.lab.drafts.load(draft_name(name)) or {}
        base, text = kept.get("base"), kept.get("text")
        draft = _Draft(base, text) if isinstance(base, str) and isinstance(text, str) else None
        return self.lab.skills.text(name)[0], draft

    def _keep(self, name: str, draft: _Draft) -> None:
        self.lab.drafts.save(draft_name(name), asdict(draft))


def _changed(listing: Listing[SkillRow], seen: SkillRow) -> str | None:
    found = listing.locate(Query(), seen.name)
    if found is None:
        return f"{seen.name} has gone since this opened."
    return None if found.row.revision == seen.revision else f"{seen.name} has changed since this opened. Look again."
