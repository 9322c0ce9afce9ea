"""Blocks of text that scroll."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from textual import events

from forven_tui.ui.text import Block, Line, lay_out
from forven_tui.ui.widgets.canvas import Canvas
from forven_tui.ui.widgets.panel import Panel

_WHEEL_LINES = 3


class TextView(Canvas):
    """Shows blocks, laid out again when its width changes. First in a `Panel`, it marks the edge."""

    DEFAULT_CSS = "TextView { height: 1fr; }"

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        super().__init__()
        self._blocks = list(blocks)
        self._laid_out: tuple[int, list[Line]] | None = None
        self._top = 0

    def show(
        self,
        blocks: Iterable[Block],
        *,
        keep_place: bool = False,
        laid_out: tuple[int, list[Line]] | None = None,
    ) -> None:
        """`laid_out` is a width and the blocks' lines at it, if a reader thread has made them."""
        self._blocks, self._laid_out = list(blocks), laid_out
        self._top = self._top if keep_place else 0
        self.redraw()

    def lines_at(self, width: int) -> list[Line]:
        if self._laid_out is None or self._laid_out[0] != width:
            self._laid_out = width, lay_out(self._blocks, width)
        return self._laid_out[1]

    def move(self, key: str) -> bool:
        """Scroll for a key of the keymap's "Move" group; false if it is not one that scrolls."""
        width, height = self.outer_size
        page, total = max(1, height - 1), len(self.lines_at(width))
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        step = {**steps, "last": total, "first": -total}.get(key)
        if step is not None:
            self._scroll(step)
        return step is not None

    def draw(self, width: int, height: int) -> Sequence[Line]:
        lines = self.lines_at(width)
        self._top = max(0, min(self._top, len(lines) - height))
        if isinstance(self.parent, Panel) and self.parent.children[0] is self:
            self.parent.show_scroll(self._top, height, len(lines))
        return lines[self._top : self._top + height]

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll(-_WHEEL_LINES)

    def _scroll(self, step: int) -> None:
        width, height = self.outer_size
        self._top = max(0, min(self._top + step, len(self.lines_at(width)) - height))
        self.redraw()
