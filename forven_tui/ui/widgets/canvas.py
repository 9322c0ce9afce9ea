"""A widget made of lines, of which only the changed ones are painted again."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Protocol, cast

from rich.segment import Segment
from textual import events
from textual.color import TRANSPARENT
from textual.filter import LineFilter
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from forven_tui.ui.palette import Palette
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import BLANK, Line


class _Painted(Protocol):
    palette: Palette
    shell: Shell


def backdrop(widget: Widget, crop: Region) -> list[Strip]:
    """The lines of a widget that only holds others. Textual renders those too, at some cost, for every change."""
    painted = cast("_Painted", widget.app)
    segments = painted.palette.segments(BLANK, crop.width)
    return [Strip(_filtered(segments, widget.get_line_filters()), crop.width)] * crop.height


def _filtered(segments: list[Segment], filters: Sequence[LineFilter]) -> list[Segment]:
    for line_filter in filters:
        segments = line_filter.apply(segments, TRANSPARENT)
    return segments


class Canvas(Widget):
    """Subclasses give `draw`, and call `redraw` whenever its result may have changed."""

    ALLOW_SELECT = False

    def __init__(self, *children: Widget) -> None:
        super().__init__(*children)
        self._lines: list[Line] = []
        #: Each line as it is drawn. A `Strip` sets up seven caches, so those are made only when Textual asks.
        self._segments: list[list[Segment]] = []
        self._drawn_for: tuple[Size, Palette] | None = None
        self._redraw_due = False

    def draw(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Draw again soon. Many calls make one drawing, so a held key builds no backlog."""
        if not self._redraw_due and self._drawn_for is not None:
            self._redraw_due = True
            asyncio.get_running_loop().call_soon(self._send_changes)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self._conditions():
            self._paint()
        width = self.outer_size.width
        strips = [Strip(segments, width) for segments in self._segments[crop.y : crop.bottom]]
        return strips if crop.width == width else [strip.crop(crop.x, crop.right) for strip in strips]

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and 0 <= event.y < len(self._lines):
            action = self._lines[event.y].click_at(event.x)
            if action is not None:
                event.stop()
                self._painted.shell.clear_remark()
                self._painted.shell.jobs.deliver(action)

    @property
    def _painted(self) -> _Painted:
        return cast("_Painted", self.app)

    def _conditions(self) -> tuple[Size, Palette]:
        return self.outer_size, self._painted.palette

    def _paint(self) -> None:
        conditions = (width, height), palette = self._conditions()
        known = {}
        if conditions == self._drawn_for:
            known = {line.spans: segments for line, segments in zip(self._lines, self._segments, strict=True)}
        try:
            lines = list(self.draw(width, height))[:height]
        except Exception as fault:
            lines = Line((str(self._painted.shell.jobs.explain(fault)), "error")).wrap(width)[:height]
        self._lines = lines + [BLANK] * (height - len(lines))
        self._segments, filters = [], self.get_line_filters()
        for line in self._lines:
            if (segments := known.get(line.spans)) is None:
                segments = known[line.spans] = _filtered(palette.segments(line, width), filters)
            self._segments.append(segments)
        self._drawn_for = conditions

    def _send_changes(self) -> None:
        self._redraw_due = False
        if not self.is_attached:
            return
        if self._drawn_for != self._conditions():
            self.refresh()
            return
        before = self._segments
        self._paint()
        changed = [y for y, segments in enumerate(self._segments) if segments is not before[y]]
        if changed:
            # `refresh` counts from inside the padding, which a canvas draws over.
            left, top = self.content_offset
            self.refresh(*(Region(-left, y - top, self.outer_size.width, 1) for y in changed))
