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
from forven_tui.ui.figures import chart
from forven_tui.ui.layout import labelled, render

_WIDTH = 68
_CURVE = (2, 3, 2.4, 4, 5, 4.2, 3.4, 5, 6.4, 5.8, 7.4, 9, 8, 7.2, 9, 11, 10.2, 12, 13.6, 12.8, 15, 17)


class Start(Enum):
    DEMO = ("1", "Try the demo", "sample backtests; nothing is kept")
    NEW_LAB = ("2", "Start a lab here", "empty, for your own backtests")
    QUIT = ("q", "Quit", "nothing is created")


class FirstRun(Screen[None], inherit_bindings=False):
    """Ends the app with the `Start` that was chosen."""

    AUTO_FOCUS = "OptionList"
    VERTICAL_BREAKPOINTS = [(0, "-low"), (22, "-high")]
    DEFAULT_CSS = f"""
    FirstRun {{
        align: center middle;
        & > VerticalGroup {{ width: {_WIDTH}; max-width: 100%; }}
        &.-low #curve {{ display: none; }}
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
        others = [
            labelled(question, assemble((command, "$secondary"), effect), indent=16)
            for question, command, effect in (
                ("Run Forven?", "forven-tui --home FOLDER", " opens its home."),
                ("Have results?", "forven-tui ingest FOLDER", " learns from them."),
            )
        ]
        with VerticalGroup():
            yield Static(render(chart(_CURVE, 44, 3), _WIDTH), id="curve")
            yield Static(render([title, BLANK, absent], _WIDTH))
            yield OptionList(*(_prompt(start, start is Start.DEMO) for start in Start), compact=True)
            yield Static(render(others, _WIDTH))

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
