"""What is shown where there is no lab yet."""

from __future__ import annotations

from enum import Enum

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static

from forven_tui.ui.content import BLANK, assemble, fit
from forven_tui.ui.layout import render

_WIDTH = 68


class Start(Enum):
    DEMO = ("1", "Try the demo", "sample backtests; nothing is kept")
    NEW_LAB = ("2", "Start a lab here", "and import your own backtests")
    QUIT = ("q", "Quit", "nothing is created")


class FirstRun(Screen[None], inherit_bindings=False):
    """Ends the app with the `Start` that was chosen."""

    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = f"""
    FirstRun {{
        align: center middle;
        & > VerticalGroup {{ width: {_WIDTH}; max-width: 100%; }}
        OptionList, OptionList:focus {{ margin: 1 0; background: transparent; background-tint: transparent; }}
    }}
    """

    BINDINGS = [
        Binding("1", "start('DEMO')"),
        Binding("2", "start('NEW_LAB')"),
        Binding("q,escape,ctrl+c,ctrl+q", "start('QUIT')"),
        Binding("j,tab,shift+tab", "step(1)"),
        Binding("k", "step(-1)"),
    ]

    def __init__(self, home: str) -> None:
        super().__init__()
        self._home = home

    def compose(self) -> ComposeResult:
        title = assemble(
            ("forven", "bold $primary"), ("-tui", "bold"), ("  a quant research lab that learns", "$muted")
        )
        absent = assemble("There is no lab at ", (self._home, "$secondary"), " yet.")
        purpose = "It reads your backtests, and says which strategies hold, which could be luck, and what to test next."
        forven = assemble("Run Forven? ", ("forven-tui --home FOLDER", "$secondary"), " opens its home.")
        with VerticalGroup():
            yield Static(render([title, BLANK, purpose, BLANK, absent], _WIDTH))
            yield OptionList(*(_prompt(start, start is Start.DEMO) for start in Start), compact=True)
            yield Static(render([forven], _WIDTH))

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        for index, start in enumerate(Start):
            event.option_list.replace_option_prompt_at_index(index, _prompt(start, index == event.option_index))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.app.exit(list(Start)[event.option_index])

    def action_start(self, name: str) -> None:
        self.app.exit(Start[name])

    def action_step(self, rows: int) -> None:
        options = self.query_one(OptionList)
        options.highlighted = ((options.highlighted or 0) + rows) % options.option_count


def _prompt(start: Start, highlighted: bool) -> Content:
    key, label, note = start.value
    lead = f"{'>' if highlighted else ' '} {key}  "
    return assemble((lead, "bold $accent"), fit((label, "bold"), 20), (note, "$muted"))
