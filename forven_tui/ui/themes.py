"""Theme files, bundled or the user's own, read into Textual's `Theme`."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from textual.color import Color, ColorParseError
from textual.theme import Theme

from forven_tui.core.errors import InvalidInputError, LabError

DEFAULT = "dark"
SIXTEEN_COLOURS = "16-colour"

# A terminal of 256 colours, which is what SSH and tmux usually give, has greys and a cube of these levels.
_CUBE = (0, 95, 135, 175, 215, 255)
_ACCENTS = ("primary", "secondary", "accent", "success", "warning", "error")
_COLOUR_FIELDS = (*_ACCENTS, "foreground", "background", "surface", "panel")

# The terminal's own colours cannot be blended, so these use its effects instead.
_ANSI_VARIABLES = {
    "ansi-background": "ansi_default",
    "ansi-foreground": "ansi_default",
    "muted": "dim",
    "faint": "dim",
    "block-cursor-background": "ansi_default",
    "block-cursor-text-style": "reverse",
    "block-cursor-blurred-background": "ansi_default",
    "block-cursor-blurred-text-style": "bold",
}


class Themes:
    """Themes by file name. A later folder overrides an earlier one; a file is read when chosen."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def names(self) -> list[str]:
        return sorted(self._paths())

    def load(self, name: str) -> Theme:
        path = self._paths().get(name)
        if path is None:
            raise InvalidInputError(f"There is no theme named {name}. Choose from: {', '.join(self.names())}.")
        try:
            return _checked(_parse(path))
        except (OSError, TypeError, ValueError, AttributeError, ColorParseError) as error:
            cause = str(error).replace("Theme.__init__() ", "it ")
            raise InvalidInputError(f"Theme {path.name} was skipped: {cause}") from error

    def first_usable(self, wanted: str | None) -> tuple[Theme, str | None]:
        """The theme to start with, and why it is not the wanted one, if it is not."""
        fallback = SIXTEEN_COLOURS if few_colours(os.environ) else DEFAULT
        if os.environ.get("NO_COLOR"):
            wanted = SIXTEEN_COLOURS  # With any other, Textual would draw in greys.
        try:
            return self.load(wanted or fallback), None
        except LabError as error:
            return Themes(self._folders[:1]).load(fallback), str(error)

    def _paths(self) -> dict[str, Path]:
        return {path.stem: path for folder in self._folders for path in folder.glob("*.toml")}


def with_variables(theme: Theme, *, limited: bool = False) -> Theme:
    """The theme with a value for each variable that the dashboard uses. `limited` is for a terminal of 256 colours."""
    theme = _within_256(theme) if limited else theme
    given, primary = theme.variables, theme.primary
    background = theme.background or ("#121212" if theme.dark else "#efefef")
    foreground = theme.foreground or Color.parse(background).inverse.hex

    def tint(colour: str, share: float) -> str:
        blend = Color.parse(background).blend(Color.parse(colour), share)
        return (_nearest_of_256(blend) if limited else blend).hex

    def word(colour: str) -> str:
        return f"bold underline {colour}" if theme.ansi else f"bold {colour} on {tint(colour, 0.2)}"

    def filled(colour: str) -> str:
        return f"bold reverse {colour}" if theme.ansi else f"bold {background} on {colour}"

    gain, loss = given.get("gain", theme.success or primary), given.get("loss", theme.error or primary)
    muted = given.get("muted", "ansi_default" if theme.ansi else tint(foreground, 0.6))
    faint = given.get("faint", "ansi_default" if theme.ansi else tint(foreground, 0.25))
    cursor = given.get("cursor", tint(primary, 0.25))
    variables = {
        "gain": gain,
        "loss": loss,
        "muted": muted,
        "faint": faint,
        "gain-word": word(gain),
        "loss-word": word(loss),
        "selected": filled(primary),
        "alarm": filled(theme.error or primary),
        # Textual's own, so that stock widgets match.
        "text": foreground,
        "text-muted": muted,
        "border": primary,
        "border-blurred": faint,
        "block-cursor-background": cursor,
        "block-cursor-text-style": "none",
        "block-cursor-blurred-background": tint(cursor, 0.5),
        "scrollbar": faint,
        "scrollbar-hover": primary,
        "scrollbar-active": primary,
        **{f"scrollbar-background{state}": background for state in ("", "-hover", "-active")},
        "footer-key-foreground": theme.accent or primary,
        **(_ANSI_VARIABLES if theme.ansi else {}),
    }
    surface = theme.surface or (None if theme.ansi else tint(foreground, 0.06))
    return replace(theme, surface=surface, success=theme.success or gain, variables=variables | given)


def few_colours(environment: Mapping[str, str]) -> bool:
    term = environment.get("TERM", "")
    rich_terminal = any(word in term for word in ("256", "direct", "kitty", "alacritty", "ghostty"))
    return bool(environment.get("NO_COLOR")) or not (rich_terminal or environment.get("COLORTERM"))


def _parse(path: Path) -> Theme:
    fields = tomllib.loads(path.read_text("utf-8-sig"))
    fields.pop("name", None)
    if fields.get("ansi"):
        fields = {"background": "ansi_default", "foreground": "ansi_default", **fields}
    # Textual makes a CSS class of the name, so it must be an identifier.
    return Theme(name=f"file-{path.stem.encode(errors='replace').hex()}", **fields)


def _checked(theme: Theme) -> Theme:
    """Use every value now, so that a bad one is an error about this file."""
    for name, value in theme.variables.items():
        if name.endswith("-style"):
            from textual.css.constants import VALID_STYLE_FLAGS

            if not value.split() or not set(value.split()) <= VALID_STYLE_FLAGS:
                raise ValueError(f"{name} is not a text style: {value!r}")
        else:
            Color.parse(value)
    with_variables(theme).to_color_system().generate()
    return theme


def _nearest_of_256(colour: Color) -> Color:
    """Rich rounds each channel by itself, which turns a dark grey-blue into black or teal."""
    if colour.ansi is not None:
        return colour
    grey = min(238, max(8, round((sum(colour.rgb) / 3 - 8) / 10) * 10 + 8))
    red, green, blue = (min(_CUBE, key=lambda step: abs(step - channel)) for channel in colour.rgb)
    candidates = Color(grey, grey, grey), Color(red, green, blue)
    return min(candidates, key=lambda other: sum((a - b) ** 2 for a, b in zip(colour.rgb, other.rgb, strict=True)))


def _within_256(theme: Theme) -> Theme:
    def nearest(text: str) -> str:
        colour = Color.parse(text)
        return text if colour.ansi is not None else _nearest_of_256(colour).hex

    fields = {name: nearest(value) for name in _COLOUR_FIELDS if (value := getattr(theme, name))}
    variables = {name: value if name.endswith("-style") else nearest(value) for name, value in theme.variables.items()}
    return replace(theme, variables=variables, **fields)  # type: ignore[arg-type]
