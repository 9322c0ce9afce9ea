"""Blocks of text that can be selected with the mouse, and a container that scrolls them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from rich.segment import Segment
from textual import getters
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Region, Size
from textual.selection import Selection
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from forven_tui.ui.app import ForvenApp
from forven_tui.ui.layout import Block, lay_out

#: For any widget that has these three actions.
MOVES: list[BindingType] = [
    Binding("j,down", "step(1)", id="down", show=False),
    Binding("k,up", "step(-1)", id="up", show=False),
    Binding("space,pagedown", "page(1)", id="page_down", show=False),
    Binding("b,pageup", "page(-1)", id="page_up", show=False),
    Binding("g,home", "go_to_end(False)", id="first", show=False),
    Binding("G,end", "go_to_end(True)", id="last", show=False),
]

#: A width, and some blocks' lines at it.
LaidOut = tuple[int, list[Content]]

#: The mouse selects by offsets. One detail after another has the same styles in the same places.
_with_offset = lru_cache(maxsize=512)(Style.rich_style_with_offset)


class TextView(Widget):
    """Like `Static`, but it lays its blocks out for whatever width it is given."""

    DEFAULT_CSS = "TextView { height: auto; }"

    app = getters.app(ForvenApp)

    def __init__(self, blocks: Iterable[Block] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False  # Links keep the colours of their figures.
        self._blocks = list(blocks)
        self._laid_out: LaidOut | None = None
        self._selection: Selection | None = None

    def show(self, blocks: Iterable[Block], laid_out: LaidOut | None = None, *, floor: int = 0) -> None:
        """Repaint the lines that differ. Within `floor` lines, a change of length needs no new layout."""
        width = self.size.width
        before = self._lines(width) if width else []
        self._blocks, self._laid_out = list(blocks), laid_out
        if not width:
            self.refresh(layout=True)
            return
        after = self._lines(width)
        # A blank line of the text can be selected, unlike one past its end.
        changed = [
            Region(0, y, width if old is None or new is None else max(old.cell_length, new.cell_length), 1)
            for y, (old, new) in enumerate(zip_longest(before, after))
            if old is None or new is None or not new.is_same(old)
        ]
        resized = max(len(before), floor) != max(len(after), floor)
        if changed or resized:
            self.refresh(*changed, layout=resized)
            if self.text_selection is not None:
                self.screen.clear_selection()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        """With the Line API, only the lines that changed and are in view are drawn."""
        width, base = self.outer_size.width, self.visual_style
        if y >= len(lines := self._lines(width)):
            return Strip.blank(width, base.rich_style)
        line = lines[y] if lines[y].cell_length <= width else lines[y].truncate(width)
        if self._selection and (span := self._selection.get_span(y)):
            selected = Style.from_styles(self.screen.get_component_styles("screen--selection"))
            line = line.stylize(selected, span[0], len(line) if span[1] == -1 else span[1])
        segments, x = [], 0
        for text, style in line.render(base, end=""):
            segments.append(Segment(text, _with_offset(style, x, y)))
            x += len(text)
        return Strip(segments, line.cell_length)

    def selection_updated(self, selection: Selection | None) -> None:
        self._selection = selection
        self.refresh()

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.plain for line in self._lines(self.size.width))), "\n"

    def _lines(self, width: int) -> list[Content]:
        if self._laid_out is None or self._laid_out[0] != width:
            try:
                self._laid_out = width, lay_out(self._blocks, width)
            except Exception as fault:  # It must not end the app, which could cost what is being typed.
                self._laid_out = width, lay_out([(str(self.app.explained(fault)), "$error")], width)
        return self._laid_out[1]


class TextScroll(VerticalScroll, inherit_bindings=False):
    DEFAULT_CSS = """
    TextScroll { padding-left: 1; scrollbar-size: 0 1; scrollbar-gutter: stable; }
    TextScroll > TextView { min-height: 100%; }
    """
    BINDINGS = MOVES

    def __init__(self, blocks: Iterable[Block] = (), *, can_focus: bool = True) -> None:
        self.text = TextView(blocks)
        super().__init__(self.text, can_focus=can_focus)

    def show(self, blocks: Iterable[Block], laid_out: LaidOut | None = None, *, keep_place: bool = False) -> None:
        self.text.show(blocks, laid_out, floor=self.size.height)
        if self.scroll_y and not keep_place:
            self.scroll_home(animate=False, immediate=True)

    def action_step(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False, immediate=True)

    def action_go_to_end(self, last: bool) -> None:
        self.action_step(self.max_scroll_y if last else -self.max_scroll_y)

    def action_page(self, direction: int) -> None:
        """Textual's own page includes what is docked over the text, and would skip those lines."""
        self.action_step(direction * max(1, self.size.height - self.text.dock_gutter.height - 1))
