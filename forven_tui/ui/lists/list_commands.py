"""What can be done with any list, and what the help says about any list."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from forven_tui.core.filters import Kind
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.lists.rows import Rows
from forven_tui.ui.lists.view import Room, View
from forven_tui.ui.text import BLANK, Block, Flow, Labelled, Line, lay_out

if TYPE_CHECKING:
    from forven_tui.ui.lists.pane import ListPane

_COPIED_ROOM = Room(100, 1000, zoomed=True)
_EXAMPLES = {Kind.WORD: ":word", Kind.TEXT: ":text", Kind.NUMBER: ">=N", Kind.AGE: "<30d"}


def list_commands(pane: ListPane) -> Iterator[Command]:
    rows, view = pane.rows, pane.rows.view
    entry, sorts = rows.selected, view.listing().sorts
    if view.is_log:
        yield Command("follow", "stop following" if rows.following else "follow", rows.follow)
    if entry is not None:
        if view.opens:
            yield Command("open", view.opens, partial(_open, view, entry.row))
        yield Command("zoom", "unzoom" if pane.zoomed else "zoom", pane.toggle_zoom, hinted=not pane.zoomed)
        several = len(pane.detail.sections) > 1
        yield Command("next_section", "section", partial(pane.detail.turn, 1), hinted=several)
    if len(pane.lists) > 1:
        yield Command("view", pane.next_view().view.name, pane.show_next_view, hinted=not pane.zoomed)
    listed = not pane.zoomed and (entry is not None or bool(rows.query.filter))
    yield Command("filter", "filter", pane.start_filtering, hinted=listed)
    following = sorts[(sorts.index(rows.query.sort or sorts[0]) + 1) % len(sorts)]
    only_one = None if len(sorts) > 1 else "This list has one order, which can be reversed."
    yield Command("sort", "sort", partial(_sort, rows, following), only_one, hinted=listed and not only_one)
    yield Command("reverse", "reverse the order", partial(_reverse, rows), hinted=False)
    if entry is not None:
        identifier = view.identifier(entry.row, entry.key)
        copy_id = partial(view.shell.copy, identifier, identifier)
        copy_detail = partial(_with_text, pane, lambda text: view.shell.copy(text, "the detail"))
        yield Command("copy", "copy id", copy_id, hinted=False)
        yield Command("copy_detail", "copy the detail", copy_detail, hinted=pane.zoomed)
        yield Command("", "show the detail as plain text", partial(_with_text, pane, view.shell.show_plainly))
        yield Command("", "export the list to CSV", partial(_export, rows))
    for order in sorts if len(sorts) > 1 else ():
        yield Command("", f"sort by {order}", partial(_sort, rows, order))


def list_help(view: View[Any]) -> list[Block]:
    listing = view.listing()
    fields, flags = listing.vocabulary.fields, listing.vocabulary.flags
    terms = [f"{name}{_EXAMPLES[kind]}" for name, kind in fields.items()] + [f"is:{flag}" for flag in flags]
    own = view.help()
    return [
        *own,
        BLANK if own else None,
        Labelled("Orders", ", ".join(listing.sorts)),
        Labelled(
            "Filter",
            Flow("  ", [(term, "tag") for term in terms]),
            'Every term must match. A comma gives alternatives, a minus negates, and "quotes" keep a phrase whole.',
        ),
    ]


def _sort(rows: Rows[Any], order: str) -> None:
    default = order == rows.view.listing().sorts[0]
    rows.ask(rows.query._replace(sort=None if default else order, reverse=False))


def _reverse(rows: Rows[Any]) -> None:
    rows.ask(rows.query._replace(reverse=not rows.query.reverse))


def _open(view: View[Any], row: object) -> None:
    def offer(links: Sequence[Jump]) -> None:
        if not links:
            view.shell.warn(f"This {view.noun} leads to no {view.opens}.")
        elif len(links) == 1:
            view.shell.jump(links[0])
        else:
            from forven_tui.ui.dialogs import Choice, Option

            options = [Option(link.label or link.pane, link, link.pane.title()) for link in links]
            view.shell.ask(Choice("Open", options, width=64), view.shell.jump)

    view.shell.read_first(partial(view.links, row), offer)


def _with_text(pane: ListPane, use: Callable[[str], object]) -> None:
    view, row, section = pane.rows.view, pane.selected, pane.detail.section

    def read() -> str:
        lines = lay_out([Line.of(view.heading(row)), *view.detail(row, section, _COPIED_ROOM)], _COPIED_ROOM.width)
        return "\n".join(line.plain.rstrip() for line in lines)

    view.shell.read_first(read, use)


def _export(rows: Rows[Any]) -> None:
    from forven_tui.ui.lists.export import ask_to_export

    ask_to_export(rows.view, rows.query)
