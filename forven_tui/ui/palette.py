"""What the style names in a `Line` look like under the current theme."""

from __future__ import annotations

from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

from forven_tui.ui.terminal.colours import nearest_of_256
from forven_tui.ui.text import Line


class Palette:
    """Meaning-named styles. Colour only ever repeats a word or a sign."""

    def __init__(self, theme: Theme, *, limited: bool = False) -> None:
        """`limited` is for a terminal of 256 colours."""
        self._named = _named_styles(theme, limited)
        self._style = lru_cache(maxsize=None)(self._combine)

    def strip(self, line: Line, width: int) -> Strip:
        """The line in exactly `width` cells, in as few segments as possible: each costs bytes."""
        segments: list[Segment] = []
        for text, names, _ in line.fit(width).spans:
            style = self._style(names)
            last = segments[-1].style if segments else None
            if last is not None and (last is style or (text.isspace() and same_paper(last, style))):
                segments[-1] = Segment(segments[-1].text + text, last)
            elif last is not None and segments[-1].text.isspace() and same_paper(last, style):
                segments[-1] = Segment(segments[-1].text + text, style)
            else:
                segments.append(Segment(text, style))
        return Strip(segments, width)

    def _combine(self, names: str) -> Style:
        chosen = names.split()
        if "cursor" in chosen and self._named["cursor"].reverse:
            chosen = ["cursor"]  # Reversed colours would turn the row into patches.
        return Style.chain(self._named["text"], *(self._named[name] for name in chosen))


def same_paper(one: Style, other: Style) -> bool:
    """Whether a space looks the same in both."""
    return (one.bgcolor, one.reverse, one.underline) == (other.bgcolor, other.reverse, other.underline)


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
        "badge": filled(warning),
        "alarm": filled(error),
        "band": Style() if theme.ansi else Style(bgcolor=colour("surface", tint(ink, 0.06)).rich_color),
        "cursor": Style(reverse=True) if theme.ansi else Style(bgcolor=cursor.rich_color),
        "cursor-away": Style(bold=True) if theme.ansi else Style(bgcolor=tint(cursor, 0.5).rich_color),
    }
