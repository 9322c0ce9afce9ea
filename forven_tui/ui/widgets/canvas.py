"""A widget made of lines, which sends the terminal only what changed."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import commonprefix
from typing import Protocol, cast

from rich.cells import cell_len
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from forven_tui.ui.palette import Palette, same_paper
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import BLANK, Line


class _Painted(Protocol):
    palette: Palette
    shell: Shell


class Canvas(Widget):
    """Subclasses give `draw`, and call `redraw` whenever its result may have changed."""

    ALLOW_SELECT = False

    def __init__(self, *children: Widget, id: str | None = None) -> None:
        super().__init__(*children, id=id)
        self._lines: list[Line] = []
        self._strips: list[Strip] = []
        self._drawn_for: tuple[Size, Palette] | None = None
        self._redraw_due = False

    def draw(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Draw again soon. Many calls make one drawing, so a held key builds no backlog."""
        if not self._redraw_due and self._drawn_for is not None:
            self._redraw_due = self.call_later(self._send_changes)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self._conditions():
            self._paint()
        strips = self._strips[crop.y : crop.bottom]
        for line_filter in self.get_line_filters():
            paper = self.background_colors[1]
            strips = [strip.apply_filter(line_filter, paper) for strip in strips]
        return [strip.crop(crop.x, crop.right) for strip in strips]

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
            known = {line.spans: strip for line, strip in zip(self._lines, self._strips, strict=True)}
        try:
            lines = list(self.draw(width, height))[:height]
        except Exception as fault:
            lines = Line((str(self._painted.shell.jobs.explain(fault)), "error")).wrap(width)[:height]
        self._lines = lines + [BLANK] * (height - len(lines))
        self._strips = [known.get(line.spans) or palette.strip(line, width) for line in self._lines]
        self._drawn_for = conditions

    def _send_changes(self) -> None:
        self._redraw_due = False
        if self._drawn_for != self._conditions():
            self.refresh()
            return
        before = self._strips
        self._paint()
        # `refresh` counts from inside the padding, which a canvas draws over.
        left, top = self.content_offset
        changed = [
            Region(-left, y - top, end, 1)
            for y, (old, new) in enumerate(zip(before, self._strips, strict=True))
            if old is not new and (end := _changed_up_to(old, new))
        ]
        if changed:
            self.refresh(*changed)


def _changed_up_to(old: Strip, new: Strip) -> int:
    """The column after the last cell that differs. Textual always writes from the left edge."""
    end = new.cell_length
    for was, now in zip(reversed(old), reversed(new), strict=False):
        if was == now:
            end -= cell_len(now.text)
            continue
        same = commonprefix([was.text[::-1], now.text[::-1]])  # noqa: RUF071 - these are not paths
        if was.style != now.style:
            blanks = same[: len(same) - len(same.lstrip(" "))]
            same = blanks if was.style and now.style and same_paper(was.style, now.style) else ""
        return max(1, end - cell_len(same[::-1]))
    return 0
