"""A bordered container with text at both ends of its title."""

from __future__ import annotations

from textual.containers import Vertical
from textual.widget import Widget

from forven_tui.ui.content import BLANK, Part, assemble, cut

#: What Textual keeps of the top edge for corners and spaces, and the least that parts the two ends of a title.
_CORNERS, _BETWEEN = 6, 3
_LEAST_TITLE = 12


class Frame(Vertical):
    DEFAULT_CSS = """
    Frame { border: round $border-blurred; }
    Frame:focus-within { border: round $border; }
    """

    def __init__(self, *children: Widget, id: str | None = None) -> None:
        super().__init__(*children, id=id)
        self.auto_links = False
        self._ends, self._title = (BLANK, BLANK), BLANK

    @property
    def title_room(self) -> int:
        """The cells that the two ends of the title share."""
        return self.outer_size.width - _CORNERS - _BETWEEN

    def set_title(self, left: Part, right: Part = "") -> None:
        self._ends = assemble(left).stylize_before("$foreground"), assemble(right).stylize_before("$foreground")
        self._fit_title()

    def on_resize(self) -> None:
        self._fit_title()

    def _fit_title(self) -> None:
        left, right = self._ends
        title = left = cut(left, self.title_room + _BETWEEN)
        if right := cut(right, self.title_room - min(left.cell_length, _LEAST_TITLE)):
            left = cut(left, self.title_room - right.cell_length)
            title = assemble(left, f" {'─' * (self.title_room - left.cell_length - right.cell_length + 1)} ", right)
        if not title.is_same(self._title):  # Setting it repaints the whole frame.
            self.border_title = self._title = title
