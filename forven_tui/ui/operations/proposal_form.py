"""The dialog in which a proposal is read, corrected and confirmed."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.core.keymap import Keymap
from forven_tui.core.places import short_path
from forven_tui.core.text import counted
from forven_tui.core.typed_paths import typed_path
from forven_tui.gates.searches import parameters
from forven_tui.pipeline.proposal import Proposal, ProposedRun, roles_text
from forven_tui.runs.wording import setting_text
from forven_tui.strategies.records import Role
from forven_tui.strategies.rules import citations
from forven_tui.ui.content import BLANK, Part, assemble, cut, spread
from forven_tui.ui.dialogs import Field, Form
from forven_tui.ui.figures import MISSING, number
from forven_tui.ui.layout import Block, alert, labelled, lay_out, paragraph, table_row, total_width
from forven_tui.ui.widgets.text_view import MOVES, TextView

_BOTH = (Role.OUT_OF_SAMPLE, Role.WALK_FORWARD)
_CHOICES = (*((role,) for role in Role), _BOTH, ())
_FIGURES = (False, True, False, True, True, False, False)
_WIDEST = 118
#: What the border, the list's first and last lines and the answers take, and the border and padding.
_OTHER_LINES, _SIDES = 8, 5
_FEWEST_ROWS = 3
_NARROWEST_REASON = 16
_ROOMY = 30


class _Runs(TextView, can_focus=True):
    """Draws only the rows in view, since a name can have thousands of runs."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "_Runs { margin-top: 1; }"
    BINDINGS = MOVES

    def __init__(self) -> None:
        super().__init__()
        self.rows: tuple[ProposedRun, ...] = ()
        self.at = self._top = 0
        self.room = _FEWEST_ROWS

    def action_step(self, rows: int) -> None:
        self.at = max(0, min(self.at + rows, len(self.rows) - 1))
        self._top = max(min(self._top, self.at, len(self.rows) - self.room), self.at - self.room + 1, 0)
        self.show([self._lines_at] if self.rows else [])

    def action_page(self, direction: int) -> None:
        self.action_step(direction * self.room)

    def action_go_to_end(self, last: bool) -> None:
        self.action_step(len(self.rows) if last else -len(self.rows))

    def _lines_at(self, width: int) -> list[Content]:
        shown, chosen = self.rows[self._top : self._top + self.room], self.rows[self.at]
        headings: list[Part] = [(each, "$muted") for each in ("", "RUN", "DATES", "TRADES", "SHARPE", "ROLE", "WHY")]
        cells = [[*map(assemble, row)] for row in (headings, *(_cells(each, each is chosen) for each in shown))]
        widths = [max(cell.cell_length for cell in column) for column in zip(*cells, strict=True)]
        widths[5] = max(widths[5], len(Role.OUT_OF_SAMPLE))
        left = width - total_width([*widths[:-1], 1]) + 1
        widths[-1] = left if left >= _NARROWEST_REASON else 0
        about = "; ".join(filter(None, (chosen.reason, chosen.market, setting_text(parameters(chosen.run.params)))))
        place = f"{self.at + 1:,} of {len(self.rows):,}" * (len(shown) < len(self.rows))
        beneath = cut(assemble((f"Run {chosen.run.run_id}: {about}", "$muted")), width - len(place) - 1)
        return [
            *(cut(table_row(row, widths, _FIGURES), width) for row in cells),
            spread(beneath, (place, "$muted"), width),
        ]


def _cells(each: ProposedRun, is_chosen: bool) -> list[Part]:
    run = each.run
    style = (
        "bold reverse" if is_chosen else "$warning" if each.roles != each.proposed else "" if each.roles else "$muted"
    )
    return [
        (">" * is_chosen or " ", "bold $accent"),
        str(run.run_id),
        str(run.period) if run.period else MISSING,
        number(run.trades, 0),
        number(run.sharpe),
        ("holdout+fold" if each.roles == _BOTH else roles_text(each.roles), style),
        (each.reason, "$muted"),
    ]


class ProposalForm(Form):
    """`save` runs on the queue of writes, and `for_setting`, which proposes again around one run, on a reader."""

    BINDINGS = [
        Binding("y", "submit", id="yes"),
        Binding("n", "cancel", id="no"),
        Binding("l,right", "change_role(1)", id="next_section", priority=True),
        Binding("h,left", "change_role(-1)", id="previous_section", priority=True),
        Binding("m", "choose_setting", id="mark"),
        Binding("e", "edit", id="edit"),
    ]

    def __init__(
        self, proposal: Proposal, save: Callable[[Proposal], str], for_setting: Callable[[int], Proposal]
    ) -> None:
        title = f"Register {proposal.strategy.name}" if proposal.is_new else proposal.strategy.title
        super().__init__(title, save=lambda _: save(self.proposal), width=_WIDEST)
        self.proposal = self._opened_with = proposal
        self._for_setting = for_setting
        self._runs = _Runs()
        self._warned_of: Proposal | None = None

    def compose_controls(self) -> ComposeResult:
        yield self._runs

    def on_mount(self) -> None:
        self._show(self.proposal)
        self.call_later(self._runs.focus, scroll_visible=False)

    def on_resize(self) -> None:
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("change_role", "choose_setting"):
            return bool(self.proposal.runs) and not self.saving
        return not (action == "edit" and self.saving)

    def hints(self) -> list[Part]:
        if self.saving:
            return super().hints()
        label, proposal = self.app.keymap.label, self.proposal
        turn = f"{label('previous_section')}/{label('next_section')}"
        return [
            self.hint(label("yes"), "register" if proposal.is_new else "save", "submit", answers=True),
            self.hint(turn, "role", "change_role(1)") if proposal.runs else "",
            self.hint(label("mark"), "its setting", "choose_setting")
            if proposal.runs and proposal.settings > 1
            else "",
            self.hint(label("edit"), "module, skills", "edit"),
            self.hint(label("back"), "cancel", "cancel"),
        ]

    def action_cancel(self) -> None:
        if self.saving or self.proposal in (self._opened_with, self._warned_of):
            super().action_cancel()
        else:
            self._warned_of = self.proposal
            self.complain("Nothing is saved yet. Press esc again to discard your corrections.")

    def action_change_role(self, by: int) -> None:
        row = self.proposal.runs[self._runs.at]
        choices = [*dict.fromkeys((*_CHOICES, row.proposed))]
        roles = choices[(choices.index(row.roles) + by) % len(choices)]
        self._show(self.proposal.with_roles({row.run.run_id: roles}))

    def action_choose_setting(self) -> None:
        self.app.keys.hold(self._propose_again(self.proposal.runs[self._runs.at].run.run_id).wait())

    @work(exit_on_error=False)
    async def _propose_again(self, run_id: int) -> None:
        try:
            fresh = await self.app.read(self._for_setting, run_id)
        except LabError as error:
            self.complain(str(error))
            return
        now = self.proposal
        corrections = {each.run.run_id: each.roles for each in now.runs if each.roles != each.proposed}
        listed = [each.run.run_id for each in fresh.runs]
        cites = fresh.cites if now.cites == self._opened_with.cites else now.cites
        self._opened_with = replace(self._opened_with, cites=fresh.cites)
        self._runs.at = listed.index(run_id)
        kept = fresh.with_roles({each: roles for each, roles in corrections.items() if each in listed})
        self._show(replace(kept, module=now.module, cites=cites))

    def action_edit(self) -> None:
        now, edited = self.proposal, []
        shown = short_path(Path(now.module)) if now.module else ""

        def take(typed: dict[str, str]) -> None:
            module = now.module if typed["module"] == shown else _module(typed["module"], now)
            edited.append(replace(now, module=module, cites=citations(typed["cites"].replace(",", " ").split())))

        fields = [
            Field("module", "The Python file with its code", shown, path="file"),
            Field("cites", "The skills that it builds on", ", ".join(now.cites), "names, with commas between"),
        ]
        found = [labelled("Could be", *(short_path(Path(each)) for each in now.modules[:4]))] if now.modules[1:] else []
        form = Form(f"Module and skills of {now.strategy.name}", fields, found, submit="done", save=take)
        self.app.push_screen(form, lambda answer: self._show(edited[-1]) if answer else None)

    def _show(self, proposal: Proposal) -> None:
        self.proposal, self._runs.rows = proposal, proposal.runs
        self._draw()
        self.complain(None)

    def _draw(self) -> None:
        """The list gives way, so that every warning is in view."""
        width, height = self.app.size
        summary = _summary(self.proposal, self.app.keymap, BLANK if height >= _ROOMY else None)
        left = height - _OTHER_LINES - len(lay_out(summary, min(width, _WIDEST) - _SIDES))
        self._runs.room = max(_FEWEST_ROWS, min(left, height // 2))
        self._runs.action_step(0)
        self.body.text.show(summary)


def _module(text: str, proposal: Proposal) -> str | None:
    if not text.strip():
        if proposal.strategy.module:
            raise InvalidInputError("A module can be changed for another, but not taken away.")
        return None
    if not os.path.isfile(path := typed_path(text)):
        raise InvalidInputError(f"There is no file {short_path(Path(path))}.")
    return path


def _summary(proposal: Proposal, keymap: Keymap, gap: Block) -> list[Block]:
    outlook, fails = proposal.outlook()
    module: Block = (
        paragraph(short_path(Path(proposal.module)))
        if proposal.module
        else paragraph(proposal.module_note(f"Press {keymap.label('edit')} to name"), "$warning")
    )
    settings = counted(proposal.settings, "setting")
    setting: Block = (
        paragraph(f"run {proposal.lead.run_id}'s, of {settings}: {proposal.setting or 'unstated'}", limit=1)
        if proposal.lead
        else paragraph(f"Press {keymap.label('mark')} on a run of the one that you trade.", "$warning")
    )
    return [
        gap,
        labelled("Module", module),
        labelled("Cites", ", ".join(proposal.cites) or ("no skill", "$muted")),
        labelled("Setting", setting) if proposal.settings > 1 else None,
        labelled("Runs", proposal.tally),
        labelled("Trades", proposal.trades_note) if proposal.trades else None,
        gap,
        alert(outlook, "$loss") if fails else paragraph(outlook, "bold"),
        *map(alert, proposal.warnings()),
        *(paragraph(each, "$muted") for each in proposal.notes),
    ]
