"""The base of every pane. Most start from `ui.lists.ListPane` instead."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from textual import getters
from textual.binding import Binding
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import Worker

from forven_tui.ui.app import ForvenApp, Remark
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Pane(Widget):
    """Mounted on first use, and hidden rather than removed.

    A binding's id is its name in `core.keymap.KEYS`. An action that reads, asks or writes is a worker with
    `exit_on_error=False`, and a `LabError` that it raises is shown to the operator.
    """

    BLANK = True
    DEFAULT_CSS = "Pane { layout: vertical; height: 1fr; }"

    #: Actions that have no key, with their titles in the command palette.
    MENU: ClassVar[Mapping[str, str]] = {}

    app = getters.app(ForvenApp)

    @dataclass
    class Jumped(Message):
        target: Jump

    @dataclass
    class Operated(Message):
        """Asks for one of `ui.operations.OPERATIONS`."""

        operation: str
        subject: str | None = None

    class ReadFailed(Message):
        """The dashboard has the pane read again soon."""

    def __init__(self, lab: Lab) -> None:
        super().__init__()
        self.lab = lab
        #: Whether the back key has a jump to return from.
        self.was_jumped_to = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.offers(action) and (None if self.why_not(action) else True)

    def offers(self, action: str) -> bool:
        """Whether it applies to what is shown. This and `why_not` are asked often, so they do no I/O."""
        return True

    def why_not(self, action: str) -> str | None:
        """Why an action that applies cannot be done now. Its key then says so."""
        return None

    def subject_of(self, action: str) -> object:
        """The key of the record that an action would apply to now, if it applies to one."""
        return None

    def hint(self, binding: Binding) -> str:
        """How a binding reads in the footer now; empty to leave it out."""
        return binding.description if binding.show else ""

    @property
    def hints_controls(self) -> bool:
        """Whether the footer has the keys of the safety controls, which work everywhere."""
        return False

    @property
    def hints_import(self) -> bool:
        """The same for the import key."""
        return False

    def menu(self) -> Iterable[tuple[str, str]]:
        return [(action, title) for action, title in self.MENU.items() if self.offers(action)]

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.app.on_worker_state_changed(event)

    async def confirmed(self, dialog: Screen[Any]) -> bool:
        """From a worker. A cancelled dialog answers None, and a confirmed one may answer with an empty note."""
        return await self.app.push_screen_wait(dialog) is not None

    def notify_progress(self, doing: str) -> None:
        self.app.remark = Remark(f"{doing}…", "aside")

    def notify_with_undo(self, message: str, undo: Callable[[], object]) -> None:
        self.app.undo = undo
        self.notify(message)

    def copy(self, text: str, what: str) -> None:
        """Whether the terminal took it cannot be known, so the word is "sent"."""
        self.app.copy_to_clipboard(text)
        self.notify(f"Sent {what} to the clipboard.")

    def enter(self) -> None:
        """It has just been shown: take the focus."""

    def leave(self) -> None:
        """Another pane is about to be shown."""

    def reload(self) -> None:
        """Read again: the pane was just shown, or the lab changed while it is showing."""

    async def until_read(self, patience: float) -> bool:
        """Wait until what the keys so far have asked for is there. False if it takes longer than `patience` seconds."""
        return True

    def show(self, target: Jump) -> None:
        """Go to the place that another pane asked for."""
        self.reload()

    def here(self) -> Jump | None:
        """What it shows now, as `show` could bring it back. It names no pane."""
        return None

    def help(self) -> Sequence[Block]:
        """What the help says about this pane: its marks, columns and filter."""
        return ()

    def unsaved(self) -> str | None:
        """A sentence about unsaved text, if there is any. Quitting then asks first."""
        return None

    def save_draft(self) -> None:
        """Put unsaved text on disk before returning: the process is about to end.

        Called on a thread of its own while the UI stands still, so it must not touch the screen.
        """
