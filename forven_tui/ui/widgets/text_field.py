"""A text editor of several lines. Import it only when it is needed: it is slow to load."""

from __future__ import annotations

from textual.widgets import TextArea


class TextField(TextArea):
    """Never blinks, so that an idle screen sends nothing."""

    DEFAULT_CSS = """
    TextField, TextField:focus, TextField:ansi {
        border: none; padding: 0 1; background: $surface; scrollbar-size-vertical: 1;
    }
    """

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(text, placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.match_cursor_bracket = False
