"""Colours for a terminal that has 256, which is what SSH and tmux usually give."""

from __future__ import annotations

from dataclasses import replace

from textual.color import Color
from textual.theme import Theme

_CUBE = (0, 95, 135, 175, 215, 255)
_FIELDS = (
    "primary",
    "secondary",
    "accent",
    "success",
    "warning",
    "error",
    "foreground",
    "background",
    "surface",
    "panel",
)


def nearest_of_256(colour: Color) -> Color:
    """Rich rounds each channel by itself, which turns a dark grey-blue into black or teal."""
    if colour.ansi is not None:
        return colour
    grey = min(238, max(8, round((sum(colour.rgb) / 3 - 8) / 10) * 10 + 8))
    red, green, blue = (min(_CUBE, key=lambda step: abs(step - channel)) for channel in colour.rgb)
    candidates = Color(grey, grey, grey), Color(red, green, blue)
    return min(candidates, key=lambda other: sum((a - b) ** 2 for a, b in zip(colour.rgb, other.rgb, strict=True)))


def within_256(theme: Theme) -> Theme:
    def nearest(text: str) -> str:
        colour = Color.parse(text)
        return text if colour.ansi is not None else nearest_of_256(colour).hex

    fields = {name: nearest(value) for name in _FIELDS if (value := getattr(theme, name))}
    variables = {name: value if name.endswith("-style") else nearest(value) for name, value in theme.variables.items()}
    return replace(theme, variables=variables, **fields)  # type: ignore[arg-type]
