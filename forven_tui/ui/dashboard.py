"""The dashboard's screen: tabs, the current pane, and the status line."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from textual import getters
from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.strip import Strip

from forven_tui.core.keymap import KEYS, PANES, Keymap
from forven_tui.core.places import short_path
from forven_tui.core.status import LabStatus, Topic
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.commands import Command, Jump
from forven_tui.ui.footer import FOOTER_HEIGHT, Footer
from forven_tui.ui.pane import Pane
from forven_tui.ui.panes import pane_class
from forven_tui.ui.shell import Shell
from forven_tui.ui.tabs import TabBar
from forven_tui.ui.widgets.canvas import backdrop

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_USUAL_GC_THRESHOLD = 2000
_FIRST_ROWS_SECONDS = 0.3


class Dashboard(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = "Dashboard { layers: base above; overflow: hidden; }"

    app = getters.app(ForvenApp)

    def __init__(
        self, lab: Lab, shell: Shell, *, first: str = PANES[0], watch: bool = True, greeting: str | None = None
    ) -> None:
        super().__init__()
        self.lab, self.shell = lab, shell
        shell.keymap, shell.host, shell.jobs.interrupt = Keymap(lab.settings.interface.keys), self, lab.interrupt
        shell.status = LabStatus(lab.mode, short_path(lab.home))
        self.panes: dict[str, Pane] = {}
        self.pane = self._build(first)
        self._tabs = TabBar(shell, first, self.go)
        self._footer = Footer(shell, self)
        self._watch, self._greeting = watch, greeting
        self._status_stale = self._retrying = False
        #: Where each jump came from, and what its pane showed before.
        self._trail: list[tuple[str, Jump | None]] = []

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self.pane, self._footer)

    async def on_mount(self) -> None:
        """The first paint waits a moment for its rows, and everything else waits for that paint."""
        jobs = self.shell.jobs
        jobs.serve_only("rows")
        self._fit()
        self.reload()
        if self._greeting:
            self.shell.warn(self._greeting)
        await self.shell.until(lambda: not jobs.is_busy("rows"), _FIRST_ROWS_SECONDS)
        self.call_after_refresh(self._go_live)

    def render_lines(self, crop: Region) -> list[Strip]:
        return backdrop(self, crop)

    def on_resize(self) -> None:
        self._fit()

    async def press(self, key: str) -> bool:
        self.shell.clear_remark()
        self.restate()
        pane, meaning = self.pane, self.shell.keymap.meaning(key)
        if pane.typing() is not None and not (meaning == "quit" and key.startswith("ctrl+")):
            return pane.typed(key)
        if meaning in PANES:
            self.go(meaning)
        elif meaning is not None and not pane.move(meaning):
            await pane.prepare(meaning)
            if self.is_active and pane is self.pane:  # A click may have come meanwhile.
                self.act(meaning)
        return True

    def commands(self) -> Sequence[Command]:
        shell = self.shell
        own = list(self.pane.commands())
        if shell.origin is not None:
            zoomed = any(command.key == "back" for command in own)
            own.insert(zoomed, Command("back", f"back to {shell.origin.title()}", self._go_back, hinted=not zoomed))
        if shell.undo is not None:
            own = [Command("undo", "undo", self._undo), *(replace(c, key="") if c.key == "undo" else c for c in own)]
        return [
            *own,
            Command("reload", "read everything again", self._read_everything, hinted=False),
            Command("menu", "menu", self._open_menu, hinted=False),
            Command("help", "help", self._open_help, hinted=False),
            Command("quit", "quit", self._quit, hinted=False),
        ]

    def go(self, name: str) -> None:
        self._trail.clear()
        self._switch(name)
        self.pane.reload()

    def action_jump(self, pane: str, key: object, terms: str | None, view: str | None, section: str | None) -> None:
        self.jump(Jump(pane, key, terms, view, section))

    def jump(self, target: Jump) -> None:
        origin, known = self._tabs.active, self.panes.get(target.pane)
        self._trail.append((origin, known.here() if known else Jump(target.pane)))
        self._switch(target.pane)
        self.pane.show(target)

    def reload(self, *, only_status: bool = False) -> None:
        if not only_status:
            self.pane.reload()
            for dialog in self.app.screen_stack[1:]:
                dialog.reload()  # type: ignore[attr-defined]
        if self.shell.jobs.pending("status"):
            self._status_stale = True
        else:
            self.shell.read("status", self._read_status, self._show_status, lane="status")

    def restate(self) -> None:
        self._footer.update()

    def retry_soon(self) -> None:
        def retry() -> None:
            self._retrying = False
            self.reload()

        if not self._retrying:
            self._retrying = True
            self.set_timer(self.app.timings.retry, retry)

    def _build(self, name: str) -> Pane:
        self.panes[name] = pane_class(name)(self.lab, self.shell)
        return self.panes[name]

    def _switch(self, name: str) -> None:
        self.shell.origin = self._trail[-1][0] if self._trail else None
        if name != self._tabs.active:
            is_new = name not in self.panes
            pane = self._build(name) if is_new else self.panes[name]
            self.pane.leave()
            self.shell.undo = None
            self.set_focus(None)
            self.pane.display, pane.display = False, True
            self.pane, self._tabs.active = pane, name
            self._fit()
            if is_new:
                self.shell.hold(self.mount(pane, before=self._footer))
            self._tabs.redraw()
        self.restate()

    def _go_back(self) -> None:
        origin, before = self._trail.pop()
        if before is not None:
            self.pane.show(before)
        self._switch(origin)
        self.pane.reload()

    def _fit(self) -> None:
        width, height = self.app.size
        self._tabs.fit(width)
        self.pane.fit(Size(width, max(0, height - self._tabs.rows - FOOTER_HEIGHT)))
        self.restate()

    def act(self, meaning: str) -> None:
        if command := next((command for command in self.commands() if command.key == meaning), None):
            self.shell.attempt(command)
        elif key := next((key for key in KEYS if key.name == meaning and key.group in ("Act", "Look")), None):
            self.shell.say(f"{self.shell.keymap.label(key.name)} does nothing here. ({key.meaning}.)", style="muted")

    def _go_live(self) -> None:
        self.shell.jobs.serve_only(None)
        self.set_interval(self.app.timings.ages, self.reload)
        if self._watch:
            self._watcher = asyncio.create_task(self._start_watching())

    async def _start_watching(self) -> None:
        """Starting a watch holds the interpreter, so it waits until the detail and the status are read."""

        def changed(topics: frozenset[Topic]) -> None:
            self.shell.jobs.deliver(partial(self.reload, only_status=topics == {Topic.STATUS}))

        await self.shell.until(lambda: self.shell.jobs.idle, patience=0.5)
        gc.collect()
        gc.freeze()  # What starting has made stays, so later collections need not look at it.
        gc.set_threshold(_USUAL_GC_THRESHOLD)
        self.shell.read("watch", lambda: self.lab.live.start(changed), lambda _: None, lane="network")

    def _read_status(self) -> LabStatus:
        return self.lab.status.read()  # The first use imports it, which is better done off the UI thread.

    def _show_status(self, status: LabStatus) -> None:
        started = self.shell.status.watching != status.watching and self._watch
        self.shell.status = status
        if started:
            self.pane.reload()  # An empty list was only unread until now.
        self._tabs.redraw()
        self._fit()
        if self._status_stale:
            self._status_stale = False
            self.reload(only_status=True)

    def _read_everything(self) -> None:
        def done(_: object) -> None:
            self.reload()
            self.shell.say("Read everything again.")

        self.refresh()  # Over whatever else has been written to the terminal.
        self.shell.read("refresh", self.lab.skills.refresh, done, lane="network")

    def _undo(self) -> None:
        undo, self.shell.undo = self.shell.undo, None
        if undo is not None:
            undo()

    def _open_menu(self) -> None:
        from forven_tui.ui.menu import open_menu

        open_menu(self)

    def _open_help(self) -> None:
        from forven_tui.ui.help import help_dialog

        self.shell.ask(help_dialog(self.shell.keymap, self._tabs.active, self.commands(), self.pane.help()))

    def _quit(self) -> None:
        unsaved = [sentence for pane in self.panes.values() if (sentence := pane.unsaved())]
        if self.shell.jobs.writing or self.app.threads.writing:
            unsaved.append("A change is still being made. It is given a few more seconds, and is never half made here.")
        if not unsaved:
            self.app.exit()
            return
        from forven_tui.ui.dialogs import Confirm

        self.shell.ask(Confirm("Quit?", unsaved, yes="quit", no="stay"), lambda _: self.app.exit())
