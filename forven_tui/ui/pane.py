"""What the dashboard asks of a pane. Most panes start from `ui.lists.ListPane` instead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual import getters
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from forven_tui.ui.app import ForvenApp
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import Block, Text
from forven_tui.ui.widgets.canvas import backdrop

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Pane(Widget):
    """Mounted on first use, and hidden rather than removed. Panes declare no Textual bindings:
    the dashboard looks each key up in the keymap, then in `commands`."""

    DEFAULT_CSS = "Pane { layout: vertical; overflow: hidden; }"

    app = getters.app(ForvenApp)

    def __init__(self, lab: Lab, shell: Shell) -> None:
        super().__init__()
        self.lab = lab
        self.shell = shell
        self.room = Size(80, 21)

    def render_lines(self, crop: Region) -> list[Strip]:
        return backdrop(self, crop)

    def fit(self, size: Size) -> None:
        """The pane is about to be shown at this size, or the screen has changed."""
        self.room = size
        self.styles.height = size.height

    def commands(self) -> Sequence[Command]:
        """What can be done now, most useful first. Called often, so it must do no I/O."""
        return ()

    def reload(self) -> None:
        """Read again: the pane was just shown, or the lab changed while it is showing."""

    def leave(self) -> None:
        """Another pane is about to be shown."""

    def show(self, target: Jump) -> None:
        """Go to the place that another pane asked for."""

    def here(self) -> Jump | None:
        """What it shows now, as `show` could bring it back. It names no pane."""
        return None

    def move(self, meaning: str) -> bool:
        """Take a key that needs no hint or menu entry, such as "down"; false if it is not one."""
        return False

    async def prepare(self, meaning: str) -> None:
        """Awaited before the command for a key is looked up."""

    def typing(self) -> Sequence[Text] | None:
        """The hints to show while a text field has the keys; None when none has.

        While typing, each key goes to `typed`, and if that declines it, to the focused widget.
        """
        return None

    def typed(self, key: str) -> bool:
        """Take a raw key, such as "tab", "escape" or "ctrl+s", from the field being typed in."""
        return False

    def help(self) -> Sequence[Block]:
        """What the help screen says about this pane: its marks, columns and filter."""
        return ()

    def unsaved(self) -> str | None:
        """A sentence about unsaved text, if there is any. Quitting then asks first."""
        return None

    def save_draft(self) -> None:
        """Put unsaved text on disk before returning: the process is about to end.

        Called on a thread of its own while the UI stands still, so it must not touch the screen.
        """
