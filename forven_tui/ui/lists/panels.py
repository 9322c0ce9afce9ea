"""A list, the detail of its current row and an aside, each in a frame. `app.tcss` arranges them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Grid, Vertical
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive, var

from forven_tui.core.text import counted
from forven_tui.ui.content import BLANK, DOT, Part, assemble, clickable, join
from forven_tui.ui.layout import Block
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.table import RowList
from forven_tui.ui.lists.view import Room
from forven_tui.ui.widgets.frame import Frame
from forven_tui.ui.widgets.text_view import LaidOut, TextScroll

#: What a frame takes from the text in it: a border and a space at each side, and a border above and below.
_SIDES, _ENDS = 4, 2
_SECTION_LINES = 2
_LEAST_HEADING = 24


class RoomChanged(Message):
    """A detail or an aside has another size, so what it shows may have to be written again."""


class ListPanel(Frame):
    """A list, with its views, order, filter and count in the title."""

    @dataclass
    class ViewChosen(Message):
        rows: Rows[Any]

    def __init__(self, lists: Sequence[Rows[Any]]) -> None:
        self.rows, self.lists = lists[0], lists
        self.table = RowList(self.rows)
        super().__init__(self.table)

    def action_choose(self, name: str) -> None:
        self.post_message(self.ViewChosen(next(rows for rows in self.lists if rows.view.name.capitalize() == name)))

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        """Where room is short what stands beside the count goes, then the default order, then the other views."""
        self.table.update()
        tally = self._tally()
        for views, order, right in (
            (True, True, join(DOT, (self.rows.beside_count, tally))),
            (True, True, tally),
            (True, False, tally),
            (False, False, tally),
        ):
            left = self._title_text(views=views, order=order)
            if left.cell_length + right.cell_length <= self.title_room:
                break
        self.set_title(left, right)

    def _title_text(self, *, views: bool, order: bool) -> Content:
        view, query = self.rows.view, self.rows.query
        parts: list[Part] = [(view.title, "bold")]
        if len(self.lists) > 1:
            names = tuple(rows.view.name.capitalize() for rows in self.lists)
            tabs = _tab_row(names if views else (view.name.capitalize(),), view.name.capitalize())
            parts = [tabs] if view.title in names else [*parts, tabs]
        sorts = view.listing().sorts
        if query.reverse or (query.sort or sorts[0]) != sorts[0] or (order and len(sorts) > 1):
            parts.append(("·", "$faint") if len(self.lists) > 1 else "")
            parts.append((f"by {query.sort or sorts[0]}{', reversed' if query.reverse else ''}", "$muted"))
        return join(" ", [*parts, (f"/{query.filter}", "$secondary") if query.filter else None])

    def _tally(self) -> Content:
        rows = self.rows
        if rows.count is None or rows.seeking:
            return assemble(("" if rows.error else "reading…", "$muted"))
        if not rows.query.filter:
            tally = counted(rows.count, rows.view.noun, rows.view.nouns)
        else:
            tally = f"{rows.count:,} match" if rows.total is None else f"{rows.count:,} of {rows.total:,} match"
        newest_first = rows.view.is_log and rows.query.sort is None and not rows.query.reverse
        newer = (f"↑ {rows.above:,} newer", "$muted") if newest_first and rows.above else None
        return join(DOT, [("following", "bold $success") if rows.following else newer, (tally, "$muted")])


class _DetailTop(Frame):
    """The detail's top edge, or its sections: apart, because a new border title repaints all that its widget covers."""

    ALLOW_SELECT = False

    sections = reactive(BLANK)

    def render(self) -> Content:
        return self.sections

    def action_choose(self, section: str) -> None:
        self.post_message(DetailPanel.SectionChosen(section))


class DetailPanel(Vertical):
    """Its heading changes together with its text, so that one record's figures never stand under another's name."""

    BLANK = True
    DEFAULT_CSS = """
    DetailPanel {
        & > TextScroll { border: round $border-blurred; border-top: none; }
        &:focus-within > TextScroll { border: round $border; border-top: none; }
        & > Frame { height: 1; padding: 0 1; border: round $border-blurred; border-bottom: none; }
        &:focus-within > Frame { border: round $border; border-bottom: none; }
        & > #sections { display: none; height: 2; border-top: none; }
    }
    """

    @dataclass
    class SectionChosen(Message):
        section: str

    def __init__(self) -> None:
        self.body = TextScroll()
        self._top, self._section_line = _DetailTop(), _DetailTop(id="sections")
        super().__init__(self._top, self._section_line, self.body)
        self._heading: Content = BLANK
        self._sections: Sequence[str] = ()
        self._section = ""

    def room(self, sections: Sequence[str], *, zoomed: bool) -> Room:
        """While it is hidden, that of a detail beneath a list on a small screen."""
        if not self.size:
            return Room(76, 12, zoomed)
        height = self.size.height - _ENDS - _SECTION_LINES * self._has_section_line(sections)
        return Room(self.size.width - _SIDES, height, zoomed)

    def show(
        self,
        heading: Part = "",
        sections: Sequence[str] = (),
        section: str = "",
        blocks: Iterable[Block] | None = (),
        *,
        laid_out: LaidOut | None = None,
        keep_place: bool = False,
    ) -> None:
        """With None for `blocks`, the text stays as it is."""
        self._heading, self._sections, self._section = assemble(heading).stylize_before("bold"), sections, section
        self._entitle()
        if blocks is not None:
            self.body.show(blocks, laid_out, keep_place=keep_place)

    def on_resize(self) -> None:
        self._entitle()
        self.post_message(RoomChanged())

    def _has_section_line(self, sections: Sequence[str]) -> bool:
        """Beside the list there is height to spare and no width, so the sections get a line of their own."""
        return len(sections) > 1 and self.region.x > 0

    def _entitle(self) -> None:
        names, top = self._sections, self._top
        own_line = self._has_section_line(names)
        room = self.size.width - _SIDES if own_line else top.title_room - min(self._heading.cell_length, _LEAST_HEADING)
        tabs = _tab_row(tuple(names), self._section) if len(names) > 1 else BLANK
        if tabs and tabs.cell_length > room:
            tabs = _some_tabs(tuple(names), self._section, room)
        top.set_title(self._heading, "" if own_line else tabs)
        self._section_line.sections, self._section_line.display = tabs, own_line


class AsidePanel(Frame):
    def __init__(self) -> None:
        self.body = TextScroll(can_focus=False)
        super().__init__(self.body)

    @property
    def room(self) -> Room | None:
        """None while it is hidden."""
        width, height = self.region.size
        return Room(width - _SIDES, height - _ENDS, zoomed=False) if self.display and width else None

    def on_resize(self) -> None:
        self.post_message(RoomChanged())


class ListAndDetail(Grid):
    """Its classes tell the stylesheet which view it shows and which panels it has."""

    BLANK = True  # Or Textual would draw it, unseen, beneath every line that changes.

    zoomed = var(False)
    #: Whether it has too little of the screen for a detail beneath the list.
    cramped = var(False)
    #: Whether the detail has the keys. A small screen shows only the panel that has them.
    on_detail = var(False, toggle_class="-on-detail")

    def __init__(self, lists: Sequence[Rows[Any]]) -> None:
        super().__init__()
        self.list_panel, self.detail, self.aside = ListPanel(lists), DetailPanel(), AsidePanel()
        self.table = self.list_panel.table
        self.use(lists[0])

    def compose(self) -> ComposeResult:
        yield from (self.list_panel, self.detail, self.aside)

    def use(self, rows: Rows[Any]) -> None:
        self.aside.set_title((rows.view.aside_title, "bold"))
        self.list_panel.rows = rows
        self.table.use(rows)
        self._classify()

    def update(self) -> None:
        rows = self.list_panel.rows
        if not rows.entries and self.on_detail:
            self.focus_list()
        self._classify()

    def watch_zoomed(self) -> None:
        self._classify()

    def watch_cramped(self) -> None:
        self._classify()

    def focus_list(self) -> None:
        self.zoomed = self.on_detail = False
        self.screen.set_focus(self.table, scroll_visible=False)

    def focus_detail(self, *, zoom: bool = False) -> None:
        if self.list_panel.rows.entries:
            self.zoomed, self.on_detail = zoom, True
            self.screen.set_focus(self.detail.body, scroll_visible=False)

    def on_row_list_opened(self) -> None:
        self.focus_detail(zoom=True)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.screen.focused:
            self.on_detail = event.widget is self.detail.body

    def _classify(self) -> None:
        """All at once, since each change styles every panel again."""
        rows = self.list_panel.rows
        empty = not rows.entries and not rows.query.filter and (rows.read_at is not None or rows.error is not None)
        single = empty or self.zoomed or self.cramped
        views = {f"{each.view.name}-view": each is rows for each in self.list_panel.lists}
        panels = {"-single": single, "-split": not single, "-with-aside": bool(rows.view.aside_title)}
        self.update_classes(views | panels)


@lru_cache(maxsize=4)
def _some_tabs(names: tuple[str, ...], current: str, room: int) -> Content:
    """As many as fit: the current one, the next, and then those nearest to them."""
    at = names.index(current)
    places = sorted(range(len(names)), key=lambda other: abs(other - at - 0.4))
    for count in range(len(names) - 1, 0, -1):
        first, last = min(places[:count]), max(places[:count])
        before, after = (("…" * is_cut, "$muted") for is_cut in (first > 0, last < len(names) - 1))
        if (tabs := join(" ", [before, _tab_row(names[first : last + 1], current), after])).cell_length <= room:
            break
    return tabs


@lru_cache(maxsize=4)
def _tab_row(names: tuple[str, ...], current: str) -> Content:
    """Names that can be clicked, the current one in brackets."""
    tabs = (
        clickable((f"[{name}]", "bold $primary") if name == current else (name, "$muted"), "choose", name)
        for name in names
    )
    return join(" ", tabs)
