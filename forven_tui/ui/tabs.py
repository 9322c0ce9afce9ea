"""The panes, and the bar that names them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from forven_tui.domain.keymap import PANES, Keymap
from forven_tui.ui.pane import Pane
from forven_tui.ui.text import Line
from forven_tui.ui.widgets.canvas import Canvas

_SHORT = {
    "skills": "Skills",
    "hypotheses": "Hypoth",
    "outcomes": "Outc",
    "memory": "Mem",
    "approvals": "Approv",
    "lessons": "Lessons",
    "pipeline": "Pipe",
    "runs": "Runs",
}


def pane_class(name: str) -> type[Pane]:
    """`ui.panes.skills.SkillsPane` for "skills", imported now if this is its first use."""
    found: type[Pane] = getattr(import_module(f"forven_tui.ui.panes.{name}"), f"{name.title()}Pane")
    return found


class TabBar(Canvas):
    DEFAULT_CSS = "TabBar { dock: top; height: 1; }"

    def __init__(self, keymap: Keymap, go: Callable[[str], object]) -> None:
        super().__init__()
        self.active = PANES[0]
        self.pending = 0
        self._keymap, self._go = keymap, go

    def draw(self, width: int, height: int) -> Sequence[Line]:  # noqa: ARG002
        # The other tabs' labels shorten, then go, until the bar fits.
        forms: list[tuple[Callable[[str], str], str]] = [
            (str.title, " "),
            (str.title, ""),
            (_SHORT.__getitem__, " "),
            (_SHORT.__getitem__, ""),
            (lambda _: "", ""),
        ]
        for label, gap in forms:
            line = Line(*(self._tab(name, label(name), gap) for name in PANES))
            if line.width <= width:
                break
        brand = Line(("forven", "heading"), ("-tui ", "muted"))
        return [line.beside(brand, width) if line.width + brand.width < width else line]

    def _tab(self, name: str, label: str, gap: str) -> Line:
        key, click = self._keymap.label(name), partial(self._go, name)
        count = f":{self.pending:,}" if name == "approvals" and self.pending else ""
        if name == self.active:
            return Line((f" {key} {name.title()}{count} ", "selected"), click=click)
        text = (f" {label}" if label else "", "muted")
        return Line(" ", (key, "key"), text, (count, "warning bold"), gap, click=click)
