"""A rounded frame with text in its corners."""

from __future__ import annotations

from collections.abc import Sequence

from textual.geometry import Region
from textual.widget import Widget

from forven_tui.ui.text import Line, Text
from forven_tui.ui.widgets.canvas import Canvas


class Panel(Canvas):
    """A frame around any widgets. Textual's own border has one title and repaints all it holds."""

    DEFAULT_CSS = """
    Panel { padding: 1 2; height: 1fr; width: 1fr; layout: vertical; }
    Panel.-open-below { padding: 1 2 0 2; }
    """

    def __init__(self, *children: Widget) -> None:
        super().__init__(*children)
        self._label_left = self._label_right = self._label_below = Line()
        self._style = "faint"
        self._thumb: tuple[float, float] | None = None
        self._sides: dict[tuple[int, str, bool], Line] = {}

    def label(self, title: Text = "", right: Text = "") -> None:
        self._label_left, self._label_right = Line.of(title), Line.of(right)
        self.redraw()

    def label_below(self, right: Text = "") -> None:
        self._label_below = Line.of(right)
        self.redraw()

    def highlight(self, focused: bool, style: str = "accent") -> None:
        if (style := style if focused else "faint") != self._style:
            self._style = style
            self.redraw()

    def place(self, region: Region | None, *, open_below: bool = False, joined_above: bool = False) -> None:
        """Take exactly that part of the parent, or hide."""
        self.display = region is not None
        if region is not None:
            self.styles.position, self.styles.offset = "absolute", region.offset
            self.styles.width, self.styles.height = region.size
            self.set_class(open_below, "-open-below").set_class(joined_above, "-joined-above")

    def corners(self, width: int) -> tuple[Line, Line]:
        """The title, and the text at the other end of the top edge."""
        return Line(self._label_left, style="bold"), self._label_right

    def show_scroll(self, top: int, shown: int, total: int) -> None:
        """Mark on the right edge which part of the content is in view."""
        thumb = (top / total, (top + shown) / total) if total > shown > 0 else None
        if thumb != self._thumb:
            self._thumb = thumb
            self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        ends = "├┤" if self.has_class("-joined-above") else "╭╮"
        lines = [self._edge(ends, *self.corners(width), width)]
        closed = not self.has_class("-open-below")
        inner = height - 1 - closed
        thumb = range(0)
        if self._thumb is not None:
            start = min(int(self._thumb[0] * inner), inner - 1)
            thumb = range(start, max(start + 1, int(self._thumb[1] * inner)))
        lines += [self._side(width, y in thumb) for y in range(inner)]
        return [*lines, self._edge("╰╯", Line(), self._label_below, width)] if closed else lines

    def inside(self, text: Line, width: int) -> Line:
        """A line of the frame's own, where no child covers it."""
        return Line(("│ ", self._style), text.fit(width - 4), (" │", self._style))

    def _side(self, width: int, thumb: bool) -> Line:
        key = (width, self._style, thumb)
        if key not in self._sides:
            edge = ("│", self._style)
            mark = ("┃", "muted" if self._style == "faint" else self._style)
            self._sides[key] = Line(edge, " " * (width - 2), mark if thumb else edge)
        return self._sides[key]

    def _edge(self, ends: str, left: Line, right: Line, width: int) -> Line:
        right = _padded(right.cut(max(0, width - 9 - min(left.width, 12))))
        left = _padded(left.cut(width - right.width - 7))
        rule = "─" * (width - left.width - right.width - 4)
        style = self._style
        return Line((f"{ends[0]}─", style), left, (rule, style), right, (f"─{ends[1]}", style))


def _padded(text: Line) -> Line:
    return Line(" ", text, " ") if text else text
