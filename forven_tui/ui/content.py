"""One line of Textual `Content`, made from stored text and cut to a width.

Styles are Textual's, with the theme's variables: "$gain", "bold $warning". Nothing here parses markup.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

from rich.cells import cell_len
from textual.content import Content
from textual.style import Style

from forven_tui.core.text import printable
from forven_tui.ui.jump import Jump

#: What `Content.assemble` takes: plain text, `(text, style)`, or content.
Part: TypeAlias = str | tuple[str, str] | Content

BLANK = Content()
#: What stands between short facts on one line.
DOT = (" · ", "$faint")

_MORE_DIGITS = re.compile(r"[.,]?[0-9]")


def assemble(*parts: Part) -> Content:
    """`Content.assemble`, with control characters made visible and line breaks made spaces."""
    if len(parts) == 1 and isinstance(parts[0], Content):
        return parts[0]
    return Content.assemble(*map(_safe, parts), strip_control_codes=False)


def join(separator: Part, parts: Iterable[Part | None]) -> Content:
    """The parts that are not empty, with `separator` between them."""
    kept = (part for part in parts if part and (not isinstance(part, tuple) or part[0]))
    return assemble(*[each for part in kept for each in (separator, part)][1:])


def clickable(part: Part, action: str, *arguments: object) -> Content:
    """Text that runs a Textual action when it is clicked."""
    return assemble(part).stylize(Style.from_meta({"@click": f"{action}({', '.join(map(repr, arguments))})"}))


def link(text: str, to: Jump, style: str = "") -> Content:
    """Text that leads to another record."""
    return clickable((text, style), "screen.jump", to.pane, to.key, to.filter, to.view, to.section)


def cut(line: Content, width: int) -> Content:
    """At most `width` cells, ending in an ellipsis. Part of a number is a wrong number, so a split one goes whole."""
    if line.cell_length <= width:
        return line
    if width < 1:
        return BLANK
    shorter = line.truncate(width, ellipsis=True)
    if not _MORE_DIGITS.match(line.plain, len(head := shorter.plain[:-1])):
        return shorter
    return line.truncate(cell_len(head.rstrip("0123456789.,")) + 1, ellipsis=True)


def fit(part: Part, width: int, *, right: bool = False) -> Content:
    """Exactly `width` cells."""
    line = cut(assemble(part), width)
    spare = max(0, width - line.cell_length)
    return line.pad_left(spare) if right else line.pad_right(spare)


def spread(left: Part, right: Part, width: int) -> Content:
    """One part at each end of a line; the left one gives way."""
    end = cut(assemble(right), width)
    return assemble(fit(left, width - end.cell_length - 1), " ", end) if end else cut(assemble(left), width)


def _safe(part: Part) -> Part:
    if isinstance(part, tuple):
        return _one_line(part[0]), part[1] if part[0] else ""
    return _one_line(part) if isinstance(part, str) else part


def _one_line(text: str) -> str:
    return text if text.isprintable() else printable(" ".join(text.expandtabs(4).splitlines()))
