"""The Textual app: a theme, a queue of keys and one screen."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar, cast

from rich.console import RenderableType
from rich.segment import Segment
from textual import events
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App
from textual.errors import NoWidget
from textual.filter import LineFilter, NoColor
from textual.screen import Screen
from textual.theme import Theme
from textual.widget import Widget

from forven_tui.ui.key_queue import KeyQueue
from forven_tui.ui.palette import Palette
from forven_tui.ui.shell import Shell
from forven_tui.ui.terminal.colours import within_256
from forven_tui.ui.terminal.driver import SturdyDriver
from forven_tui.ui.terminal.filters import AsciiOnly, NoControls
from forven_tui.ui.terminal.painter import ChangesOnly, Piece, pieces_of
from forven_tui.ui.themes import with_variables


class ForvenApp(App[Any], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS: ClassVar[str | None] = None

    def __init__(self, screen: Callable[[Shell], Screen[Any]], theme: Theme, *, ascii_only: bool = False) -> None:
        super().__init__(driver_class=SturdyDriver)
        self.animation_level = "none"
        self.keys = KeyQueue(self, super().on_event)
        self.shell = Shell(self, self.keys.hold)
        self._first_screen = screen
        self._waiting: list[Piece] = []
        self._last_filters: list[LineFilter] = [NoControls(), *([AsciiOnly()] if ascii_only else [])]
        if self.no_color:
            self._last_filters.append(NoColor())
        self.use_theme(theme)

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
        self._key_task = asyncio.create_task(self.keys.run(self.shell.report))

    def on_unmount(self) -> None:
        self._key_task.cancel()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keys.put(event)
        elif not isinstance(event, events.AppBlur | events.AppFocus):  # Blur would take the focus from a field.
            await super().on_event(event)

    def on_resize(self) -> None:
        self.repaint()

    def repaint(self) -> None:
        """Send every cell again, over whatever else has been written to the terminal."""
        if isinstance(self._driver, SturdyDriver) and self.screen_stack:
            self._driver.painter.forget()
            self.screen.refresh()

    def paint_directly(self, widget: Widget, lines: Mapping[int, Sequence[Segment]]) -> bool:
        """Send whole lines of a widget without waiting for the compositor's timer, or paying for its work.

        False, with nothing sent, unless they are in plain view.
        """
        screen = widget.screen
        if self.is_headless or self._batch_count or screen is not self.screen:
            return False
        try:
            place = screen.find_widget(widget)
            x, y, width, _ = place.region
            # Only its own children can cover a widget, and the footer, which grows from below.
            at_risk = list(lines) if widget.children else [max(lines)]
            covered = any(screen.get_widget_at(x + width // 2, y + line)[0] is not widget for line in at_risk)
        except NoWidget:
            return False
        if covered or place.visible_region != place.region:
            return False
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._send, screen, ())
        self._waiting += [(x, y + line, width, segments) for line, segments in lines.items()]
        return True

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate):
            self._send(screen, pieces_of(renderable))
        else:
            super()._display(screen, renderable)

    def _send(self, screen: Screen[Any], pieces: Iterable[Piece]) -> None:
        waiting, self._waiting = self._waiting, []
        if self._batch_count and waiting:
            screen.refresh()  # Textual displays nothing during a batch.
        elif isinstance(self._driver, SturdyDriver) and self.screen_stack and self._running and not self._batch_count:
            update = ChangesOnly(chain(waiting, pieces), self._driver.painter, screen._compositor.size)
            # Even for an empty update, Textual would send the cursor's position.
            if update.render_segments(self.console) or self.cursor_position != self._previous_cursor_position:
                super()._display(screen, cast("RenderableType", update))

    def _fatal_error(self) -> None:
        # Textual's report prints local variables, which may hold a key.
        import traceback

        from rich.text import Text

        self.panic(Text(traceback.format_exc()))
