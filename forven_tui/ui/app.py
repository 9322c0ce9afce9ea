"""The Textual app: the terminal, the order of keys, and workers' access to the lab. Screens are given to it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeVar

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter, NoColor
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.theme import Theme
from textual.worker import get_current_worker

from forven_tui.core.keymap import Keymap
from forven_tui.ui.key_queue import KeyQueue
from forven_tui.ui.palette import Palette
from forven_tui.ui.shell import Shell
from forven_tui.ui.terminal.colours import within_256
from forven_tui.ui.terminal.driver import SturdyDriver
from forven_tui.ui.terminal.filters import AsciiOnly, NoControls
from forven_tui.ui.themes import with_variables
from forven_tui.ui.threads import Threads

P = ParamSpec("P")
T = TypeVar("T")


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


class ForvenApp(App[Any], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self,
        screen: Callable[[Shell], Screen[Any]],
        theme: Theme,
        *,
        ascii_only: bool = False,
        timings: Timings | None = None,
    ) -> None:
        super().__init__()
        self.animation_level = "none"
        self.timings = timings or Timings()
        self.keys = KeyQueue(self, self._deliver, self.timings.opening)
        self.shell = Shell(self, self.keys.hold, self.timings.opening)
        self.threads = Threads(lambda thread: self.shell.jobs.interrupt(thread))  # noqa: PLW0108
        self._first_screen = screen
        self._last_filters: list[LineFilter] = [NoControls(), *([AsciiOnly()] if ascii_only else [])]
        if self.no_color:
            self._last_filters.append(NoColor())
        self.use_theme(theme)

    @property
    def keymap(self) -> Keymap:
        return self.shell.keymap

    def get_driver_class(self) -> type[Driver]:
        return super().get_driver_class() if os.environ.get("TEXTUAL_DRIVER") else SturdyDriver

    def get_default_screen(self) -> Screen[Any]:
        self.shell.start()
        return self._first_screen(self.shell)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters only convert the terminal's colours to RGB, or all colours to grey.
        return self._last_filters

    def use_theme(self, theme: Theme) -> None:
        limited = self.console.color_system == "256"
        self.palette = Palette(within_256(theme) if limited else theme, limited=limited)
        self.register_theme(with_variables(theme, limited=limited))
        self.theme = theme.name

    def on_mount(self) -> None:
        self.set_keymap(self.keymap.remapped)
        self.run_worker(self.keys.run, group="keys")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        elif not isinstance(event, events.AppBlur | events.AppFocus):  # Blur would take the focus from a field.
            await super().on_event(event)

    async def read(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """From a worker: run `call` on the thread of the worker's group. Cancelling the worker interrupts the query.

        The default group is for actions, and the next key waits for their reads. It raises only `LabError`.
        """
        group = get_current_worker().group
        reading = self.threads.read(group, partial(call, *args, **kwargs))
        answer = asyncio.wrap_future(reading)
        if group == "default":
            self.keys.hold(answer)
        try:
            return await answer
        except asyncio.CancelledError:
            self.threads.abandon(reading)
            raise
        except Exception as fault:
            raise self.shell.jobs.explain(fault) from None

    async def write(self, call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """From a worker: run `call` after every earlier write, then redraw. It raises only `LabError`."""
        self.shell.undo = None
        try:
            return await asyncio.wrap_future(self.threads.write(partial(call, *args, **kwargs)))
        except Exception as fault:
            raise self.shell.jobs.explain(fault) from None
        finally:
            self.call_later(self.shell.reload)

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
        self.shell.say(message, style="good" if severity == "information" else severity)

    async def _deliver(self, event: events.Event) -> None:
        press = getattr(self.screen, "press", None)
        if press is not None and isinstance(event, events.Key):
            try:
                if await press(event.character if event.is_printable and event.key != "space" else event.key):
                    return
            except Exception as fault:
                self.shell.report(fault)
                return
        if press is None or self.focused is not None:
            await super().on_event(event)

    def _fatal_error(self) -> None:
        # Textual's report prints local variables, which may hold a key.
        import traceback

        from rich.text import Text

        self.panic(Text(traceback.format_exc()))
