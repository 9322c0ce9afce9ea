"""What is shown where there is no lab yet."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import partial

from textual.app import ComposeResult
from textual.screen import Screen

from forven_tui.ui.shell import Shell
from forven_tui.ui.text import BLANK, Block, Labelled, Line, centred, chart
from forven_tui.ui.widgets.canvas import Canvas

_WIDTH = 68
_CURVE = (2, 3, 2.4, 4, 5, 4.2, 3.4, 5, 6.4, 5.8, 7.4, 9, 8, 7.2, 9, 11, 10.2, 12, 13.6, 12.8, 15, 17)


class Start(Enum):
    DEMO = "1"
    NEW_LAB = "2"
    QUIT = "q"


class FirstRun(Screen[None], inherit_bindings=False):
    """Ends the app with the `Start` that was chosen."""

    def __init__(self, home: str, shell: Shell) -> None:
        super().__init__()
        self._keymap = shell.keymap
        self._offer = _Offer(home)

    def compose(self) -> ComposeResult:
        yield self._offer

    async def press(self, key: str) -> bool:
        meaning, starts = self._keymap.meaning(key), list(Start)
        if meaning in ("quit", "back"):
            self.app.exit(Start.QUIT)
        elif meaning == "zoom" or key in ("1", "2"):
            self.app.exit(self._offer.chosen if meaning == "zoom" else Start(key))
        elif meaning in ("down", "up", "region"):
            self._offer.chosen = starts[(starts.index(self._offer.chosen) + (-1 if meaning == "up" else 1)) % 3]
            self._offer.redraw()
        return True


class _Offer(Canvas):
    DEFAULT_CSS = "_Offer { height: 1fr; }"

    def __init__(self, home: str) -> None:
        super().__init__()
        self.chosen = Start.DEMO
        self._home = home

    def draw(self, width: int, height: int) -> Sequence[Line]:
        inner = max(2, min(width - 2, _WIDTH))
        blocks: list[Block] = [
            *(chart(_CURVE, min(inner, 44), 3) if height >= 22 else ()),
            Line(("forven", "heading"), ("-tui", "bold"), ("  a quant research lab that learns", "muted")),
            BLANK,
            Line("There is no lab at ", (self._home, "tag"), " yet."),
            BLANK,
            self._option(Start.DEMO, "Try the demo", "sample backtests; nothing is kept", inner),
            self._option(Start.NEW_LAB, "Start a lab here", "empty, for your own backtests", inner),
            self._option(Start.QUIT, "Quit", "nothing is created", inner),
            BLANK,
            Labelled("Run Forven?", Line(("forven-tui --home FOLDER", "tag"), " opens its home."), indent=16),
            Labelled("Have results?", Line(("forven-tui ingest FOLDER", "tag"), " learns from them."), indent=16),
        ]
        return centred(blocks, width, height, inner)

    def _option(self, start: Start, label: str, note: str, width: int) -> Line:
        here = start is self.chosen
        line = Line((f"{'>' if here else ' '} {start.value}  ", "key"), Line((label, "bold")).fit(20), (note, "muted"))
        return Line(line.fit(width), style="cursor" if here else "", click=partial(self.app.exit, start))
