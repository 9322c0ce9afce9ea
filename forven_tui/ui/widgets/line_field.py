"""A one-line text field that never blinks, so that an idle screen sends nothing."""

from __future__ import annotations

from textual.widgets import Input


class LineField(Input):
    DEFAULT_CSS = """
    LineField, LineField:focus, LineField:ansi {
        height: 1; border: none; padding: 0 1 !important; background: $surface; background-tint: transparent;
    }
    LineField:ansi { text-style: underline; }
    /* Textual's own is black on white and then reversed, which a dark terminal does not show. */
    LineField:ansi > .input--cursor { color: ansi_default !important; background: ansi_default !important; }
    """

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False
