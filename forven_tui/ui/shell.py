"""What the dashboard does for its panes: reads, writes, dialogs, jumps and the status line."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from textual.app import App, SuspendNotSupported

from forven_tui.core.errors import LabError
from forven_tui.core.keymap import Keymap
from forven_tui.core.status import LabStatus, Mode
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.jobs import Jobs, Lane
from forven_tui.ui.text import Line

if TYPE_CHECKING:
    from forven_tui.ui.dialogs.dialog import Dialog
    from forven_tui.ui.pane import Pane
    from forven_tui.ui.terminal.editor import EditorSession

T = TypeVar("T")


@dataclass(frozen=True)
class Remark:
    """A sentence in the status line, shown until the next key."""

    text: str
    style: str


class Host(Protocol):
    @property
    def panes(self) -> Mapping[str, Pane]: ...

    def retry_soon(self) -> None: ...

    def jump(self, target: Jump) -> None: ...

    def reload(self) -> None: ...

    def restate(self) -> None: ...


class Shell:
    def __init__(self, app: App[Any], hold: Callable[[Awaitable[object]], None], patience: float) -> None:
        self._patience = patience
        self.jobs = Jobs(self._deliver)
        self.status = LabStatus(Mode.STANDALONE, "")
        #: The pane that a jump came from, which the back key returns to.
        self.origin: str | None = None
        self.keymap = Keymap()
        self.host: Host | None = None
        self.remark: Remark | None = None
        #: What the undo key does, until the next write or another pane or view is shown.
        self.undo: Callable[[], object] | None = None
        self.editor: EditorSession | None = None
        #: Keeps the next key waiting until something has been mounted.
        self.hold = hold
        self._app = app
        self._answered = asyncio.Event()

    def start(self) -> None:
        """Called on the UI thread once the app runs, and before any job."""
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()

    @property
    def is_indexing(self) -> bool:
        """Whether the lab is still being read for the first time since it was opened."""
        return self.status.watching == "starting" and self.status.progress is not None

    def read(
        self,
        slot: Hashable,
        work: Callable[[], T],
        done: Callable[[T], object],
        *,
        failed: Callable[[LabError], object] | None = None,
        lane: Lane = "detail",
    ) -> None:
        """Run `work` on a reader thread, then `done` here. The newest read in a slot wins."""
        self.jobs.submit(lane, slot, work, done, failed or self.fail)

    def read_first(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        """Read before the next key is taken: for what a dialog needs before it can open."""
        self.read("first", work, done, lane="first")
        self.hold(self.until(lambda: not self.jobs.pending("first")))

    async def until(self, condition: Callable[[], bool], patience: float | None = None) -> None:
        """Wait for a condition that some job's answer will bring about, but not for ever."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience or self._patience):
                while not condition():
                    self._answered.clear()
                    await self._answered.wait()

    def reload(self) -> None:
        """Read and draw the current pane again, as after a change to the lab."""
        if self.host is not None:
            self.host.reload()

    def retry_soon(self) -> None:
        if self.host is not None:
            self.host.retry_soon()

    def write(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        *,
        failed: Callable[[LabError], object] | None = None,
        doing: str | None = None,
    ) -> None:
        """Run `work` after every earlier write, then read the screen again.

        Without `done`, a string that `work` returns is shown. `doing` is shown meanwhile.
        """

        def finish(callback: Callable[[Any], object], result: object) -> None:
            if doing is not None and self.remark is waiting:
                self.clear_remark()
            callback(result)
            self.reload()

        def report(result: object) -> None:
            if isinstance(result, str) and result:
                self.say(result)

        self.undo = None
        if doing is not None:
            self.say(f"{doing}…", style="muted")
        waiting = self.remark
        on_done, on_failure = partial(finish, done or report), partial(finish, failed or self.fail)
        self.jobs.submit("writes", object(), work, on_done, on_failure)

    def ask(self, dialog: Dialog[T], then: Callable[[T], object] | None = None) -> None:
        """Open a dialog. `then` gets its answer, and is not called if it is cancelled."""
        dialog.shell, dialog.then = self, then
        self.hold(self._app.push_screen(dialog))

    def say(self, text: str, *, style: str = "good", undo: Callable[[], object] | None = None) -> None:
        self.remark = Remark(text, style)
        self.undo = undo or self.undo
        self.restate()

    def warn(self, text: str) -> None:
        self.say(text, style="warning")

    def fail(self, error: LabError) -> None:
        self.say(str(error), style="error")

    def report(self, fault: Exception) -> None:
        """Show an exception instead of ending the app, which could cost what is being typed."""
        self.fail(self.jobs.explain(fault))

    def clear_remark(self) -> None:
        if self.remark is not None:
            self.remark = None
            self.restate()

    def restate(self) -> None:
        """Draw the hints again: a pane's commands have changed other than by a key."""
        if self.host is not None:
            self.host.restate()

    def attempt(self, command: Command) -> None:
        if command.why_not is None:
            command.run()
        else:
            self.warn(command.why_not)

    def jump(self, target: Jump) -> None:
        if self.host is not None:
            self.host.jump(target)

    def link(self, text: str, target: Jump, style: str = "") -> Line:
        """Text that jumps when it is clicked."""
        return Line((text, style), click=partial(self.jump, target))

    def hint(self, command: Command, attempt: Callable[[Command], object], key: str | None = None) -> Line:
        key_style, style = ("muted", "faint") if command.why_not else ("key", "")
        key = key or self.keymap.label(command.key)
        return Line((key, key_style), (f" {command.label}", style), click=partial(attempt, command))

    def copy(self, text: str, what: str) -> None:
        """Whether the terminal took it cannot be known, so the word is "sent"."""
        from forven_tui.core.text import printable
        from forven_tui.ui.terminal.clipboard import load_into_tmux

        text = printable(text)
        self._app.copy_to_clipboard(text)
        if not self._app.is_headless:
            self.read("tmux", partial(load_into_tmux, text), lambda _: None, lane="network")
        self.say(f"Sent {what} to the clipboard.")

    def show_plainly(self, text: str) -> None:
        from forven_tui.ui.terminal.clipboard import show_for_selection

        self._outside(partial(show_for_selection, text))

    def edit_text(self, text: str, file_name: str, *, keep: Callable[[str], object] | None = None) -> str | None:
        """Open `text` in the user's editor and wait. None, with the cause shown, if it failed.

        If the connection drops meanwhile, `keep` gets what the editor last saved.
        """
        from forven_tui.ui.terminal.editor import EditorSession

        self.editor = EditorSession(text, file_name, keep)
        try:
            return self._outside(self.editor.run)
        finally:
            self.editor = None

    def _deliver(self, callback: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # The app has ended.
            self._loop.call_soon_threadsafe(self._answer, callback, context=self._context)

    def _answer(self, callback: Callable[[], object]) -> None:
        try:
            if self._app.screen_stack:
                callback()
        except Exception as fault:
            self.report(fault)
        self._answered.set()

    def _outside(self, work: Callable[[], T]) -> T | None:
        def guarded() -> T | None:
            # An exception that left the `with` below would leave the app suspended and deaf.
            try:
                return work()
            except LabError as error:
                self.fail(error)
                return None

        try:
            with self._app.suspend():
                return guarded()
        except SuspendNotSupported:
            if self._app.is_headless:
                return guarded()
            self.warn("That needs a terminal to hand over, and in a browser there is none.")
            return None
