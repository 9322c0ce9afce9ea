"""Theme files: the bundled ones, and the user's own."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from textual.color import Color, ColorParseError
from textual.theme import Theme

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.ui.palette import Palette

DEFAULT = "dark"
SIXTEEN_COLOURS = "16-colour"

# Textual's own sheets need these in a 16-colour theme, and give them no default.
_ANSI_VARIABLES = {"ansi-background": "ansi_default", "ansi-foreground": "ansi_default"}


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


def few_colours(environment: Mapping[str, str]) -> bool:
    term = environment.get("TERM", "")
    rich_terminal = any(word in term for word in ("256", "direct", "kitty", "alacritty", "ghostty"))
    return bool(environment.get("NO_COLOR")) or not (rich_terminal or environment.get("COLORTERM"))


def _parse(path: Path) -> Theme:
    fields = tomllib.loads(path.read_text("utf-8-sig"))
    fields.pop("name", None)
    if fields.get("ansi"):
        fields = {"background": "ansi_default", "foreground": "ansi_default", **fields}
        fields["variables"] = {**_ANSI_VARIABLES, **fields.get("variables", {})}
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
    theme.to_color_system().generate()
    Palette(theme)
    return theme
