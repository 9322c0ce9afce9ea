"""The bar that names the panes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice, pairwise

from forven_tui.core.keymap import PANES
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import Bullet, Line
from forven_tui.ui.widgets.canvas import Canvas

_MOST_NOTICE_LINES = 3
#: In the order in which they shorten.
_SHORT = {
    "hypotheses": "Hypoth",
    "pipeline": "Pipe",
    "outcomes": "Outc",
    "memory": "Mem",
    "approvals": "Approv",
    "lessons": "Less",
}


class TabBar(Canvas):
    """Beneath the tabs stand the troubles that last."""

    DEFAULT_CSS = "TabBar { height: 1; }"

    def __init__(self, shell: Shell, active: str, go: Callable[[str], object]) -> None:
        super().__init__()
        self.active = active
        self.rows = 1
        self._shell, self._go = shell, go

    def fit(self, width: int) -> None:
        self.rows = self.styles.height = 1 + len(self._notices(width))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        full = {name: name.title() for name in PANES}
        shortened = (full | dict(islice(_SHORT.items(), count)) for count in range(len(_SHORT) + 1))
        for labels, gap in [(full, " "), *((labels, "") for labels in shortened), ({}, "")]:
            line = Line(*(self._tab(name, labels.get(name, ""), gap) for name in PANES))
            if line.width <= width:
                break
        brand = Line(("forven", "heading"), ("-tui ", "muted"))
        return [line.beside(brand, width) if line.width + brand.width < width else line, *self._notices(width)]

    def _notices(self, width: int) -> list[Line]:
        notices = self._shell.status.notices
        each = max(1, _MOST_NOTICE_LINES // max(1, len(notices)))
        bullets = (Bullet((" !", "warning bold"), (notice, "warning"), limit=each) for notice in notices)
        return [line for bullet in bullets for line in bullet.lines(max(8, width - 1))][:_MOST_NOTICE_LINES]

    def _tab(self, name: str, label: str, gap: str) -> Line:
        key, click = self._shell.keymap.label(name), partial(self._go, name)
        pending = self._shell.status.pending_approvals
        count = f":{pending:,}" if name == "approvals" and pending else ""
        # Without gaps the active tab's padding is its neighbour's too, so that it takes no more room than the others.
        shares_padding = not gap and (self.active, name) in pairwise(PANES)
        if name == self.active:
            end = " " if gap or name != PANES[-1] else ""
            return Line((f" {key} {name.title()}{count}{end}", "selected"), click=click)
        text = (f" {label}" if label else "", "muted")
        return Line("" if shares_padding else " ", (key, "key"), text, (count, "warning bold"), gap, click=click)
