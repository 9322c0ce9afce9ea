"""The dashboard's screen: tabs, the current pane, the status line and the footer."""

from __future__ import annotations

import gc
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from textual import events, getters, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Tabs
from textual.worker import Worker

from forven_tui.core.keymap import PANES
from forven_tui.core.permissions import Action
from forven_tui.core.places import theme_folders
from forven_tui.core.status import LabStatus, Topic
from forven_tui.lab.preferences import Preferences
from forven_tui.ui.app import ForvenApp, LabChanged, Remark
from forven_tui.ui.bars import KeyHints, Notices, PaneTabs, RemarkLine, StatusLine
from forven_tui.ui.jump import Jump
from forven_tui.ui.operations import OPERATIONS
from forven_tui.ui.pane import Pane
from forven_tui.ui.themes import Themes

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_USUAL_GC_THRESHOLD = 2000
_FIRST_ROWS_SECONDS = 0.3
#: The safety controls, each a method of `Controls`, and the kind of write that the lab must allow for it.
_CONTROLS = {
    **{f"control('{name}')": Action.STOP for name in ("pause", "halt")},
    **{f"control('{name}')": Action.CONTROL for name in ("resume", "reset", "autonomy", "arm")},
}
#: What the lab must allow for each of the dashboard's own actions.
_NEEDS = _CONTROLS | {f"operate({name!r})": each.needs for name, each in OPERATIONS.items() if each.needs}


class Dashboard(Screen[None], inherit_bindings=False):
    BLANK = True
    HORIZONTAL_BREAKPOINTS = [(0, "-tiny"), (80, "-narrow"), (120, "-medium"), (140, "-wide"), (160, "-huge")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (21, "-usual"), (39, "-tall")]
    DEFAULT_CSS = """
    Dashboard { layers: base above; overflow: hidden; }
    Dashboard > ContentSwitcher { height: 1fr; margin-bottom: 2; }
    /* A long remark grows over the pane, so that nothing else moves. */
    Dashboard > #foot { layer: above; dock: bottom; }
    """

    BINDINGS = [
        Binding("escape", "back", "back", id="back"),
        Binding("u", "undo", "undo", id="undo", priority=True),
        Binding("Z", "control('pause')", "pause", id="pause", tooltip="pause trading"),
        Binding("U", "control('resume')", "resume", id="resume", tooltip="resume trading"),
        Binding("H", "control('halt')", "halt", id="halt", tooltip="emergency halt"),
        Binding("K", "control('reset')", "reset", id="reset", tooltip="reset the kill switch"),
        Binding("A", "control('autonomy')", "autonomy", id="autonomy", tooltip="change the autonomy"),
        Binding("i", "operate('import_files')", "import", id="import", tooltip=OPERATIONS["import_files"].title),
        Binding("comma", "operate('change_settings')", "change a setting", id="settings", show=False),
        Binding("r", "reload", "read everything again", id="reload", show=False),
        Binding(":,ctrl+p", "menu", "menu", id="menu"),
        Binding("?", "help", "help", id="help"),
        Binding("q,ctrl+c,ctrl+q", "quit", "quit", id="quit", show=False),
        *(Binding(str(n), f"go('{to}')", f"go to {to.title()}", id=to, show=False) for n, to in enumerate(PANES)),
    ]

    app = getters.app(ForvenApp)

    def __init__(self, lab: Lab, *, first: str = PANES[0], watch: bool = True, greeting: str | None = None) -> None:
        super().__init__()
        self.lab = lab
        self.panes: dict[str, Pane] = {}
        self.pane_name = first
        self._watch, self._greeting = watch, greeting
        self._reading_status = self._status_stale = self._retrying = False
        #: Where each jump came from, and what its pane showed before.
        self._trail: list[tuple[str, Jump | None]] = []

    @property
    def pane(self) -> Pane:
        return self.panes[self.pane_name]

    def compose(self) -> ComposeResult:
        yield PaneTabs(self.pane_name)
        yield Notices()
        yield ContentSwitcher(self._build(self.pane_name), initial=self.pane_name)
        with VerticalGroup(id="foot"):
            yield StatusLine()
            yield RemarkLine()
            yield KeyHints(self.hint)

    async def on_mount(self) -> None:
        """The first paint waits a moment for its rows, and everything else waits for that paint."""
        self.watch(self.app, "undo", self.refresh_bindings, init=False)
        self.pane.enter()
        self.pane.reload()
        if self._greeting:
            self.notify(self._greeting, severity="warning")
        await self.pane.until_read(_FIRST_ROWS_SECONDS)
        self.call_after_refresh(self._go_live)

    def on_key(self, event: events.Key) -> None:
        """A key that will do nothing says why."""
        key = self.app.keymap.meaning(event.key, event.character)
        if key is None or key.group not in ("Act", "Look"):
            return
        if (active := self.active_bindings.get(event.key)) is None:
            self.app.remark = Remark(f"{self.app.keymap.label(key.name)} does nothing here. ({key.meaning}.)", "aside")
        elif not active.enabled and isinstance(active.node, Pane):
            event.stop()
            self.notify(active.node.why_not(active.binding.action) or "", severity="warning")

    def on_mouse_down(self) -> None:
        self.app.remark = None

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.app.on_worker_state_changed(event)

    def on_lab_changed(self, message: LabChanged) -> None:
        if not message.only_status:
            self.pane.reload()
            for dialog in self.app.screen_stack[1:]:
                getattr(dialog, "reload", lambda: None)()
        self._status_stale = True
        if not self._reading_status:
            self._reading_status = True
            self._keep_status()

    def on_pane_read_failed(self) -> None:
        def retry() -> None:
            self._retrying = False
            self.post_message(LabChanged())

        if not self._retrying:
            self._retrying = True
            self.set_timer(self.app.timings.retry, retry)

    async def on_pane_jumped(self, message: Pane.Jumped) -> None:
        target = message.target
        known = self.panes.get(target.pane)
        self._trail.append((self.pane_name, known.here() if known else Jump(target.pane)))
        await self._switch(target.pane)
        self.pane.show(target)

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if event.tab.id == event.tabs.active != self.pane_name:
            await self.action_go(event.tabs.active)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Not while a field takes the letters: the pane offers no command then.
        if action in ("menu", "control", "operate"):
            return not (self.focused and self.focused.check_consume_key("a", "a"))
        return {"back": bool(self._trail), "undo": self.app.undo is not None}.get(action, True)

    def hint(self, node: object, binding: Binding) -> str:
        """How a binding of any widget reads in the footer now."""
        if node is self and binding.action == "back":
            return f"back to {self._trail[-1][0].title()}"
        if node is self and binding.action in _CONTROLS:
            return binding.description if self._is_hinted(binding) else ""
        if node is self and binding.id == "import":
            return binding.description if self.pane.hints_import and not self.why_not(binding.action) else ""
        if not isinstance(node, Pane):
            return binding.description * binding.show
        never_here = self.lab.attached and node.why_not(binding.action) == self.lab.why_not(Action.CHANGE)
        return "" if never_here else node.hint(binding)

    def why_not(self, action: str) -> str | None:
        return self.lab.why_not(_NEEDS[action]) if action in _NEEDS else None

    def subject_of(self, action: str) -> None:
        return None

    def menu(self) -> list[tuple[str, str]]:
        bound = {active.binding.action for active in self.active_bindings.values()}
        operations = [(f"operate({name!r})", each.title) for name, each in OPERATIONS.items()]
        arm = [("control('arm')", "arm the kill switch")] * self.app.status.disarmed
        return [*arm, *((action, title) for action, title in operations if action not in bound)]

    @work(exit_on_error=False)
    async def action_operate(self, name: str, subject: str | None = None) -> None:
        if refusal := self.why_not(f"operate({name!r})"):
            self.notify(refusal, severity="warning")
            return
        operation = getattr(import_module(f"forven_tui.ui.operations.{OPERATIONS[name].module}"), name)
        if target := await operation(self.app, self.lab, subject):
            self.post_message(Pane.Jumped(target))

    def on_pane_operated(self, message: Pane.Operated) -> None:
        self.action_operate(message.operation, message.subject)

    @work(exit_on_error=False)
    async def action_control(self, name: str) -> None:
        from forven_tui.ui.controls import Controls

        if refusal := self.why_not(f"control('{name}')"):
            self.notify(refusal, severity="warning")
        else:
            await getattr(Controls(self.app, self.lab), name)()

    async def action_go(self, name: str) -> None:
        self._trail.clear()
        await self._switch(name)
        self.pane.reload()

    def action_jump(self, pane: str, key: object, terms: str | None, view: str | None, section: str | None) -> None:
        self.post_message(Pane.Jumped(Jump(pane, key, terms, view, section)))

    async def action_back(self) -> None:
        origin, before = self._trail.pop()
        if before is not None:
            self.pane.show(before)
        await self._switch(origin)
        self.pane.reload()

    def action_undo(self) -> None:
        undo, self.app.undo = self.app.undo, None
        if undo is not None:
            undo()

    @work(group="network", exit_on_error=False)
    async def action_reload(self) -> None:
        self.refresh()  # Over whatever else has been written to the terminal.
        await self.app.read(self.lab.skills.refresh)
        self.post_message(LabChanged())
        self.notify("Read everything again.")

    @work(exit_on_error=False)
    async def action_menu(self) -> None:
        from forven_tui.ui.menu import Menu

        themes = await self.app.read(Themes(theme_folders(self.lab.environ)).names)
        self.app.push_screen(Menu(self, self.hint, themes))

    def action_help(self) -> None:
        from forven_tui.ui.menu import help_dialog

        self.app.push_screen(help_dialog(self, self.hint, self.pane_name, self.pane.help()))

    @work(exit_on_error=False)
    async def action_theme(self, name: str) -> None:
        theme = await self.app.read(Themes(theme_folders(self.lab.environ)).load, name)
        if not self.app.no_color:
            self.app.use_theme(theme)
        await self.app.write(Preferences(self.lab.environ).set, "theme", name)
        if self.app.no_color:
            self.notify(f"Theme {name} is remembered. NO_COLOR is set, so it does not show now.")
        elif fixed := self.lab.settings.interface.theme:
            self.notify(f"Theme {name}, for now: this lab's settings choose {fixed} at each start.")
        else:
            self.notify(f"Theme {name}, remembered.")

    @work(exit_on_error=False)
    async def action_quit(self) -> None:
        unsaved = [sentence for pane in self.panes.values() if (sentence := pane.unsaved())]
        if self.app.threads.writing:
            unsaved.append("A change is still being made. It is given a few more seconds, and is never half made here.")
        if unsaved:
            from forven_tui.ui.dialogs import Confirm

            if await self.app.push_screen_wait(Confirm("Quit?", unsaved, yes="quit", no="stay")) is None:
                return
        self.app.exit()

    def _is_hinted(self, control: Binding) -> bool:
        """What lifts a brake is hinted in every pane while that brake is on, and the rest where the pane asks."""
        status, asked = self.app.status, self.pane.hints_controls
        when = {
            "resume": status.paused,
            "reset": bool(status.kill_switch or status.daily_halt),
            "pause": asked and not status.paused,
        }
        return when.get(control.id or "", asked) and not self.why_not(control.action)

    def _build(self, name: str) -> Pane:
        """`panes.skills.SkillsPane` for "skills", imported on its first use."""
        pane: Pane = getattr(import_module(f"forven_tui.ui.panes.{name}"), f"{name.title()}Pane")(self.lab)
        pane.id, self.panes[name] = name, pane
        return pane

    async def _switch(self, name: str) -> None:
        if name != self.pane_name:
            switcher = self.query_one(ContentSwitcher)
            if name not in self.panes:
                await switcher.add_content(self._build(name))
            self.pane.leave()
            self.app.undo = None
            self.pane_name = switcher.current = self.query_one(Tabs).active = name
            self.pane.enter()
        self.pane.was_jumped_to = bool(self._trail)
        self.refresh_bindings()

    def _go_live(self) -> None:
        gc.enable()
        self.set_interval(self.app.timings.ages, lambda: self.post_message(LabChanged()))
        self._reading_status = self._status_stale = True
        self._keep_status(then_watch=self._watch)

    @work(group="status", exit_on_error=False)
    async def _keep_status(self, *, then_watch: bool = False) -> None:
        """A reading under way is left to finish, so that steady changes cannot starve it."""
        try:
            while self._status_stale:
                self._status_stale = False
                before, self.app.status = self.app.status, await self.app.read(self._read_status)
                if self._watch and before.watching != self.app.status.watching:
                    self.pane.reload()  # An empty list was only unread until now.
                self.refresh_bindings()
        finally:
            self._reading_status = False
            if then_watch:
                self._start_watching()

    def _read_status(self) -> LabStatus:
        return self.lab.status.read()  # The first use imports it, which is better done off the UI thread.

    @work(group="network", exit_on_error=False)
    async def _start_watching(self) -> None:
        """Starting a watch holds the interpreter, so it comes after the first rows and the status."""
        app = self.app

        def changed(topics: frozenset[Topic]) -> None:
            with suppress(RuntimeError):  # The app has ended.
                app.post_message(LabChanged(only_status=topics == {Topic.STATUS}))

        gc.collect()
        gc.freeze()  # What starting has made stays, so later collections need not look at it.
        gc.set_threshold(_USUAL_GC_THRESHOLD)
        await app.read(lambda: self.lab.live.start(changed))
