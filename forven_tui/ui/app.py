"""The Textual app: the terminal, the order of keys, and workers' access to the lab. Screens are given to it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, ParamSpec, TypeVar

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.driver import Driver
from textual.filter import LineFilter, NoColor
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.reactive import var
from textual.screen import Screen
from textual.theme import Theme
from textual.worker import Worker, WorkerState, get_current_worker

from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.keymap import Keymap
from forven_tui.core.places import short_path
from forven_tui.core.status import LabStatus, Mode
from forven_tui.core.text import printable
from forven_tui.ui.key_queue import KeyQueue
from forven_tui.ui.terminal.clipboard import load_into_tmux, show_for_selection
from forven_tui.ui.terminal.driver import SturdyDriver
from forven_tui.ui.terminal.filters import AsciiOnly, NoControls
from forven_tui.ui.themes import with_variables
from forven_tui.ui.threads import CONTROLS, WRITES, Threads

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.terminal.editor import EditorSession

P = ParamSpec("P")
T = TypeVar("T")

#: The group of a worker that names none.
_ACTIONS = "default"


@dataclass(frozen=True)
class Timings:
    """In seconds."""

    #: How long a row that has just changed is marked.
    fresh: float = 4.0
    #: How long a key that acts on a row waits for the cursor to get there.
    settling: float = 1.5
    #: How long a key waits for the dialog that the one before it asked for.
    opening: float = 3.0
    #: How often ages such as "5m ago" are read again.
    ages: float = 30.0
    #: How soon a read that failed is tried again.
    retry: float = 2.0


class Remark(NamedTuple):
    """A sentence under the status line, shown until the next key."""

    text: str
    #: An aside is neither good news nor bad: work under way, or a key with nothing to do.
    severity: SeverityLevel | Literal["aside"]


class LabChanged(Message, bubble=False):
    """By a write of ours, or as the watcher has seen. Any thread may post it to the app."""

    def __init__(self, *, only_status: bool = False) -> None:
        super().__init__()
        self.only_status = only_status


class ForvenApp(App[Any], inherit_bindings=False):
    # The dashboard opens the palette itself, or its key would work inside dialogs too.
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS_PATH = "app.tcss"

    # Not on a screen, where giving `quit` other keys would unbind ctrl+c for this too.
    BINDINGS = [Binding("ctrl+c,super+c", "copy_selection", show=False, priority=True)]

    status = var(LabStatus(Mode.STANDALONE, ""))
    remark: var[Remark | None] = var(None)
    #: What the undo key does, until the next write or another pane or view is shown.
    undo: var[Callable[[], object] | None] = var(None)

    def __init__(
        self,
        screen: Screen[Any],
        theme: Theme,
        lab: Lab | None = None,
        *,
        ascii_only: bool = False,
        timings: Timings | None = None,
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.timings = timings or Timings()
        self.keymap = Keymap(lab.settings.interface.keys if lab else None)
        self.keys = KeyQueue(self, self._deliver, self.timings.opening)
        self.threads = Threads(lab.interrupt if lab else lambda _thread: None)
        #: The latest exceptions that are faults of ours. They are shown as failures; tests expect none.
        self.faults: list[BaseException] = []
        self.editor: EditorSession | None = None
        self._first_screen = screen
        self._last_filters: list[LineFilter] = [NoControls(), *([AsciiOnly()] if ascii_only else [])]
        if self.no_color:
            self._last_filters.append(NoColor())
        if lab is not None:
            self.set_reactive(ForvenApp.status, LabStatus(lab.mode, short_path(lab.home)))
        self.use_theme(theme)

    def get_driver_class(self) -> type[Driver]:
        return super().get_driver_class() if os.environ.get("TEXTUAL_DRIVER") else SturdyDriver

    def get_default_screen(self) -> Screen[Any]:
        screen = self._first_screen
        # Textual applies the breakpoints only after the first paint, which would show the wrong arrangement.
        for size, points in zip(self.size, (screen.HORIZONTAL_BREAKPOINTS, screen.VERTICAL_BREAKPOINTS), strict=True):
            screen.add_class(*[name for least, name in points or () if least <= size][-1:])
        return screen

    def get_key_display(self, binding: Binding) -> str:
        """As the settings and the help spell it."""
        if binding.id == "next_section":
            return f"{self.keymap.label('previous_section')}/{self.keymap.label('next_section')}"
        if binding.id:
            return self.keymap.label(binding.id)
        return binding.key_display or {"escape": "esc"}.get(binding.key, binding.key)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters only convert the terminal's colours to RGB, or all colours to grey.
        return self._last_filters

    def use_theme(self, theme: Theme) -> None:
        self.register_theme(with_variables(theme, limited=self.console.color_system == "256"))
        if theme.name == self.theme:  # Chosen again, to see an edit of its file.
            self.mutate_reactive(ForvenApp.theme)
        self.theme = theme.name

    def on_mount(self) -> None:
        self.set_keymap(self.keymap.remapped)
        self.run_worker(self.keys.run(), group="keys")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        elif not isinstance(event, events.AppBlur | events.AppFocus):  # Blur would take the focus from a field.
            await super().on_event(event)

    def on_lab_changed(self, message: LabChanged) -> None:
        self._first_screen.post_message(LabChanged(only_status=message.only_status))

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR and event.worker.error is not None:
            self.report(event.worker.error)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "copy_selection" or bool(self.screen.selections)

    def action_copy_selection(self) -> None:
        """The selection ends, so that the same key quits or cancels again."""
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard(text)
            self.notify("Sent the selection to the clipboard.")
        self.screen.clear_selection()

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except Exception as error:
            self.report(error)
            return True

    async def read(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """From a worker: run `call` on the thread of the worker's group. Cancelling the worker interrupts the query.

        It raises only `LabError`. The default group is for actions, and the next key waits for their reads. If a key
        has given up waiting, the action ends: a dialog that opened so late could take a letter for its answer.
        """
        group, keys_before = get_current_worker().group, self.keys.count
        reading = self.threads.read(group, partial(call, *args, **kwargs))
        answer = asyncio.wrap_future(reading)
        if group == _ACTIONS:
            self.keys.hold(answer)
        try:
            result = await answer
        except asyncio.CancelledError:
            self.threads.abandon(reading)
            raise
        except Exception as fault:
            raise self.explained(fault) from None
        if group == _ACTIONS and self.keys.count != keys_before:
            raise UnavailableError("That took so long that other keys came first, so it was dropped. Try again.")
        return result

    async def write(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """From a worker: run `call` after every earlier write, then redraw. It raises only `LabError`."""
        return await self._write(partial(call, *args, **kwargs), WRITES)

    async def control(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """As `write`, for a safety control: it waits only for earlier controls, never for a slow approval or cycle."""
        return await self._write(partial(call, *args, **kwargs), CONTROLS)

    async def _write(self, call: Callable[[], T], group: str) -> T:
        self.undo = None
        try:
            return await asyncio.wrap_future(self.threads.write(call, group))
        except Exception as fault:
            raise self.explained(fault) from None
        finally:
            self.post_message(LabChanged())

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Say it under the status line until the next key, never as markup. A toast would cover figures."""
        self.remark = Remark(message, severity)

    def report(self, error: BaseException) -> None:
        """Show an exception instead of ending the app, which could cost what is being typed."""
        self.notify(str(self.explained(error)), severity="error")

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text := printable(text))
        if not (self.is_headless or self.is_web):
            self.threads.read("network", partial(load_into_tmux, text))

    def show_plainly(self, text: str) -> None:
        self._outside(partial(show_for_selection, text))

    def edit_text(self, text: str, file_name: str, keep: Callable[[str], object]) -> str:
        """Open `text` in the user's editor and wait. If the connection drops meanwhile, `keep` gets what it saved."""
        from forven_tui.ui.terminal.editor import EditorSession

        self.editor = EditorSession(text, file_name, keep)
        try:
            return self._outside(self.editor.run)
        finally:
            self.editor = None

    async def _deliver(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and len(self.screen_stack) == 1:
            self.remark = None
        await super().on_event(event)

    def explained(self, error: BaseException) -> LabError:
        if isinstance(error, LabError):
            return error
        self.faults = [*self.faults[-9:], error]
        return LabError(f"A fault in forven-tui: {type(error).__name__}: {error}")

    def _outside(self, work: Callable[[], T]) -> T:
        if self.is_web:
            raise UnavailableError("That needs a terminal to hand over, and in a browser there is none.")
        with nullcontext() if self.is_headless else self.suspend():
            try:
                return work()
            except Exception as error:  # One that left the `with` would leave the app suspended and deaf.
                failure = error
        raise failure

    def _fatal_error(self) -> None:
        # Textual's report prints local variables, which may hold a key.
        import traceback

        from rich.text import Text

        self.panic(Text(traceback.format_exc()))
