"""Choosing one of a few options."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from forven_tui.ui.content import Part, assemble, cut, spread
from forven_tui.ui.dialogs.dialog import Dialog, Staleness
from forven_tui.ui.layout import Block
from forven_tui.ui.widgets.text_view import MOVES

T = TypeVar("T")

#: What the dialog's border, padding and scrollbar take of its width.
_SIDES = 6


@dataclass(frozen=True)
class Option(Generic[T]):
    label: str
    value: T
    #: Shown at the right: what it does.
    note: Part = ""
    #: Why it cannot be chosen, which choosing it then says.
    why_not: str | None = None


class _Options(OptionList):
    """The cursor stops at either end, so that a held key never comes round to another answer."""

    BINDINGS = MOVES

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:  # The first click opened this dialog.
            event.prevent_default()

    def action_step(self, rows: int) -> None:
        self.highlighted = max(
            0, min((-1 if self.highlighted is None else self.highlighted) + rows, self.option_count - 1)
        )

    def action_page(self, direction: int) -> None:
        self.action_step(direction * self.size.height)

    def action_go_to_end(self, last: bool) -> None:
        self.highlighted = self.option_count - 1 if last else 0


class Choice(Dialog[T]):
    """Answers with the chosen option's value. If `undecided`, `enter` does nothing until the cursor is on one."""

    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = """
    Choice OptionList, Choice OptionList:focus {
        margin-top: 1; max-height: 14; scrollbar-size-vertical: 1;
        background: $background; background-tint: transparent; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """
    BINDINGS = [Binding("enter", "choose", "Choose", id="zoom")]

    def __init__(
        self,
        title: Part,
        options: Sequence[Option[T]],
        body: Iterable[Block] = (),
        *,
        width: int = 76,
        stale: Staleness | None = None,
        undecided: bool = False,
    ) -> None:
        super().__init__(title, body, width=width, stale=stale)
        self._options, self._width = options, width
        self._list = _Options(*[""] * len(options), compact=True)
        if undecided:
            self._list.highlighted = None

    def compose_controls(self) -> ComposeResult:
        self._write_options()
        yield self._list

    def hints(self) -> list[Part]:
        label = self.app.keymap.label
        return [
            assemble((f"{label('down')}/{label('up')}", "bold $accent"), " move to an answer")
            if self._list.highlighted is None
            else self.hint(label("zoom"), "choose", "choose", answers=True),
            self.hint(label("back"), "cancel", "cancel"),
        ]

    def action_choose(self) -> None:
        self._list.action_select()

    def on_resize(self) -> None:
        self._write_options()

    def on_option_list_option_highlighted(self) -> None:
        self._write_options()
        self.complain(None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        option = self._options[event.option_index]
        if option.why_not:
            self.complain(option.why_not)
        else:
            self.answer(option.value)

    def _write_options(self) -> None:
        width = min(self._width, self.app.size.width) - _SIDES
        for index, option in enumerate(self._options):
            self._list.replace_option_prompt_at_index(index, _prompt(option, index == self._list.highlighted, width))


def _prompt(option: Option[T], highlighted: bool, width: int) -> Content:
    label = assemble(
        ("> " if highlighted else "  ", "bold $accent"), (option.label, "$muted" if option.why_not else "")
    )
    note = cut(assemble(option.note).stylize_before("$muted"), max(8, width - label.cell_length - 3))
    return spread(label, note, width - 1)
