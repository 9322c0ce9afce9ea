"""A field that holds one of a few fixed values, all of them in view."""

from __future__ import annotations

from collections.abc import Sequence

from textual import events
from textual.binding import Binding

from forven_tui.ui.content import clickable
from forven_tui.ui.layout import flow
from forven_tui.ui.widgets.text_view import TextView

BETWEEN_FIELDS = [Binding("down", "screen.move(1)", show=False), Binding("up", "screen.move(-1)", show=False)]


class PickField(TextView, can_focus=True):
    """Textual's `Select` and `RadioSet` take `enter`, which in a form goes on to the next field."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "PickField { margin: 0 1; }"
    BINDINGS = [
        Binding("right,space", "step(1)", show=False),
        Binding("left", "step(-1)", show=False),
        Binding("enter", "screen.leave_field", show=False),
        *BETWEEN_FIELDS,
    ]

    def __init__(self, options: Sequence[str], value: str = "") -> None:
        super().__init__()
        self._options = options
        self.value = value if value in options else options[0]

    def on_mount(self) -> None:
        self.watch(self, "has_focus", self._draw)

    def on_key(self, event: events.Key) -> None:
        """A letter picks the next value that begins with it, and is never a key of the dialog."""
        if event.is_printable and (letter := (event.character or "").strip().casefold()):
            event.stop()
            after = self._options.index(self.value) + 1
            onward = (*self._options[after:], *self._options[:after])
            self.action_pick(next((each for each in onward if each.casefold().startswith(letter)), self.value))

    def action_step(self, by: int) -> None:
        self.action_pick(self._options[(self._options.index(self.value) + by) % len(self._options)])

    def action_pick(self, value: str) -> None:
        self.value = value
        self._draw()

    def _draw(self) -> None:
        chosen = "bold reverse" if self.has_focus else "bold"
        parts = {
            each: (f"● {each}", chosen) if each == self.value else (f"○ {each}", "$muted") for each in self._options
        }
        self.show([flow("   ", [clickable(part, "pick", each) for each, part in parts.items()])])
