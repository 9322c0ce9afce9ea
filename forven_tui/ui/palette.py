"""What the style names in a `Line` look like under the current theme."""

from __future__ import annotations

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from forven_tui.ui.terminal.colours import nearest_of_256
from forven_tui.ui.text import Line


class Palette:
    """Meaning-named styles. Colour only ever repeats a word or a sign."""

    def __init__(self, theme: Theme, *, limited: bool = False) -> None:
        """`limited` is for a terminal of 256 colours."""
        self._named = _named_styles(theme, limited)
        self._style = lru_cache(maxsize=None)(self._combine)

    def segments(self, line: Line, width: int) -> list[Segment]:
        """The line in exactly `width` cells."""
        segments = [Segment(text, self._style(names)) for text, names, _ in line.cut(width).spans]
        if line.width < width:
            segments.append(Segment(" " * (width - line.width), self._style("")))
        return segments

    def _combine(self, names: str) -> Style:
        renamed = {"$primary": "accent", "$accent": "key", "$secondary": "tag", "$success": "good"}
        renamed |= {"$gain-word": "added-word", "$loss-word": "removed-word"}
        chosen = [renamed.get(name, name.lstrip("$")) for name in names.split()]
        if "cursor" in chosen and self._named["cursor"].reverse:
            chosen = ["cursor"]  # Reversed colours would turn the row into patches.
        return Style.chain(self._named["text"], *(self._named[name] for name in chosen))


def _named_styles(theme: Theme, limited: bool) -> dict[str, Style]:
    paper = Color.parse(theme.background or ("#121212" if theme.dark else "#efefef"))
    ink = Color.parse(theme.foreground) if theme.foreground else paper.inverse
    primary = Color.parse(theme.primary)

    def colour(name: str, default: Color) -> Color:
        given = theme.variables.get(name) or getattr(theme, name, None)
        return Color.parse(given) if given else default

    def tint(strong: Color, share: float) -> Color:
        return nearest_of_256(paper.blend(strong, share)) if limited else paper.blend(strong, share)

    def quiet(name: str, share: float) -> Style:
        if theme.ansi and name not in theme.variables:
            return Style(dim=True)
        return Style(color=colour(name, tint(ink, share)).rich_color)

    def filled(fill: Color) -> Style:
        if theme.ansi:
            return Style(color=fill.rich_color, reverse=True, bold=True)
        return Style(color=paper.rich_color, bgcolor=fill.rich_color, bold=True)

    def word(strong: Color) -> Style:
        if theme.ansi:
            return Style(color=strong.rich_color, bold=True, underline=True)
        return Style(color=strong.rich_color, bgcolor=tint(strong, 0.2).rich_color, bold=True)

    gain = colour("gain", colour("success", primary))
    loss = colour("loss", colour("error", primary))
    warning, error = colour("warning", primary), colour("error", primary)
    cursor = colour("cursor", tint(primary, 0.25))
    return {
        "text": Style(color=ink.rich_color, bgcolor=paper.rich_color),
        "bold": Style(bold=True),
        "muted": quiet("muted", 0.6),
        "label": quiet("muted", 0.6),
        "faint": quiet("faint", 0.25),
        "accent": Style(color=primary.rich_color),
        "heading": Style(color=primary.rich_color, bold=True),
        "key": Style(color=colour("accent", primary).rich_color, bold=True),
        "tag": Style(color=colour("secondary", primary).rich_color),
        "gain": Style(color=gain.rich_color),
        "loss": Style(color=loss.rich_color),
        "good": Style(color=colour("success", gain).rich_color),
        "warning": Style(color=warning.rich_color),
        "error": Style(color=error.rich_color),
        "added": Style(color=gain.rich_color),
        "removed": Style(color=loss.rich_color),
        "added-word": word(gain),
        "removed-word": word(loss),
        "selected": filled(primary),
        "alarm": filled(error),
        "band": Style() if theme.ansi else Style(bgcolor=colour("surface", tint(ink, 0.06)).rich_color),
        "cursor": Style(reverse=True) if theme.ansi else Style(bgcolor=cursor.rich_color),
        "cursor-away": Style(bold=True) if theme.ansi else Style(bgcolor=tint(cursor, 0.5).rich_color),
    }
