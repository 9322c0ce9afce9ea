"""The lines above and below the pane: tabs, lasting troubles, the state of the lab, the last remark and the keys."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import islice, pairwise
from typing import Any, TypeAlias

from textual import getters
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, Label, Tab, Tabs

from forven_tui.core.keymap import KEYS, PANES
from forven_tui.core.status import ApiWord, LabStatus, Mode
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import DOT, assemble, cut, fit, join, spread
from forven_tui.ui.figures import bar
from forven_tui.ui.layout import bullet, lay_out, render

#: How a node's binding reads in the footer now; empty to leave it out.
Hint: TypeAlias = Callable[[object, Binding], str]

_MOST_NOTICE_LINES, _MOST_REMARK_LINES = 3, 4
#: In the order in which they shorten.
_SHORT_TABS = {
    "hypotheses": "Hypo",
    "pipeline": "Pipe",
    "outcomes": "Outc",
    "memory": "Mem",
    "lessons": "Less",
    "overview": "Over",
    "approvals": "Appr",
    "review": "Rev",
}
_BRAND = assemble(("forven", "bold $primary"), ("-tui ", "$muted"))
_SIGNS = {"information": ("✓", "$success"), "warning": ("!", "$warning"), "error": ("✗", "$error")}
_API_STYLES = {ApiWord.OK: "$success", ApiWord.UNCHECKED: "$muted", ApiWord.OFF: "$muted"}
_RANKS = {"back": 0} | {key.name: 1 for key in KEYS if key.group in ("Act", "Safety")}
_ALWAYS_HINTED = ("menu", "help")


class PaneTabs(Tabs, can_focus=False):
    """Names shorten until all of them fit, but the open one is always in full."""

    DEFAULT_CSS = """
    PaneTabs {
        height: 1;
        Underline { display: none; }
        Tab, Tab:ansi, Tab:ansi.-active { padding: 0; color: $foreground; text-style: none; }
        & > Label { dock: right; }
    }
    """

    app = getters.app(ForvenApp)

    def __init__(self, active: str) -> None:
        self._pane_tabs = {name: Tab("", id=name) for name in PANES}
        self._brand = Label(_BRAND)
        super().__init__(*self._pane_tabs.values(), active=active)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._brand

    def on_mount(self) -> None:
        self.watch(self, "active", self._relabel)
        self.watch(self.app, "status", self._relabel, init=False)

    def on_resize(self) -> None:
        self._relabel()

    def _relabel(self) -> None:
        full, width = {name: name.title() for name in PANES}, self.app.size.width
        shortened = (full | dict(islice(_SHORT_TABS.items(), count)) for count in range(len(_SHORT_TABS) + 1))
        for names, gap in [(full, " "), *((names, "") for names in shortened), ({}, "")]:
            labels = {pane: self._label(pane, names.get(pane, ""), gap) for pane in PANES}
            if (spare := width - sum(label.cell_length for label in labels.values())) >= 0:
                break
        self._brand.display = spare > _BRAND.cell_length
        for pane, tab in self._pane_tabs.items():
            if not tab.label.is_same(labels[pane]):
                tab.label = labels[pane]

    def _label(self, pane: str, name: str, gap: str) -> Content:
        key, pending = self.app.keymap.label(pane), self.app.status.pending_approvals
        count = f":{pending:,}" if pane == "approvals" and pending else ""
        if pane == self.active:
            return assemble((f" {key} {pane.title()}{count}{' ' if gap or pane != PANES[-1] else ''}", "$selected"))
        # Without gaps the active tab's padding is its neighbour's too, so that it takes no more room than the others.
        start = "" if not gap and (self.active, pane) in pairwise(PANES) else " "
        return assemble(start, (key, "bold $accent"), (name and f" {name}", "$muted"), (count, "bold $warning"), gap)


class Notices(Widget):
    """The troubles that last."""

    DEFAULT_CSS = "Notices { height: auto; display: none; text-wrap: nowrap; }"

    app = getters.app(ForvenApp)

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._status_changed, init=False)

    def _status_changed(self, before: LabStatus, status: LabStatus) -> None:
        if status.notices != before.notices:
            self.display = bool(status.notices)
            self.refresh(layout=True)

    def render(self) -> Content:
        notices = self.app.status.notices
        each = max(1, _MOST_NOTICE_LINES // max(1, len(notices)))
        bullets = (bullet((" !", "bold $warning"), (notice, "$warning"), limit=each) for notice in notices)
        return Content("\n").join(lay_out(bullets, max(8, self.app.size.width - 1))[:_MOST_NOTICE_LINES])


class StatusLine(Widget):
    DEFAULT_CSS = "StatusLine { height: 1; background: $surface; text-wrap: nowrap; }"

    app = getters.app(ForvenApp)

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._status_changed, init=False)

    def _status_changed(self) -> None:
        self.refresh()

    def render(self) -> Content:
        return status_line(self.app.status, self.size.width)


class RemarkLine(Widget):
    """It stands in the footer's place."""

    DEFAULT_CSS = "RemarkLine { height: auto; display: none; background: $background; text-wrap: nowrap; }"

    app = getters.app(ForvenApp)

    def on_mount(self) -> None:
        self.watch(self.app, "remark", self._remark_changed)

    def _remark_changed(self) -> None:
        self.display = self.app.remark is not None
        self.screen.query_one(Footer).display = not self.display
        self.refresh(layout=True)

    def render(self) -> Content:
        if (remark := self.app.remark) is None:
            return Content()
        sign, style = _SIGNS.get(remark.severity, ("·", "$muted"))
        done = remark.severity == "information"
        undo = ("  ", (self.app.keymap.label("undo"), "bold $accent"), " undo") if done and self.app.undo else ()
        text = assemble((remark.text, "" if done else style), *undo)
        said = bullet((f" {sign}", f"bold {style}"), text, limit=_MOST_REMARK_LINES)
        return render([said], max(8, self.app.size.width - 1))


class KeyHints(Footer):
    """A `Footer` of the keys that fit whole, the most useful first, with the menu and the help at the far end."""

    DEFAULT_CSS = """
    KeyHints, KeyHints:ansi {
        dock: none;
        background: $background;
        &.-compact FooterKey { background: transparent; margin: 0; }
        FooterKey > .footer-key--key { background: transparent; padding: 0 1 !important; }
        FooterKey > .footer-key--description { background: transparent; padding: 0 !important; }
        & > Label { margin: 0 1; color: $text-muted; }
    }
    """

    def __init__(self, hint: Hint) -> None:
        super().__init__(compact=True)
        self._hint = hint
        self._shown: object = None

    def bindings_changed(self, screen: Screen[Any]) -> None:
        """Most cursor keys change no hint, and mounting them all again would cost more than the rest of the key."""
        if self._is_outdated:
            super().bindings_changed(screen)

    async def recompose(self) -> None:
        if self._is_outdated:  # One key can ask several times.
            await super().recompose()

    def on_resize(self) -> None:
        self.bindings_changed(self.screen)

    def compose(self) -> ComposeResult:
        stock: list[Any] = list(super().compose())
        keys = {key.action: key for key in stock}
        wanted = self._hints()
        self._shown = (wanted, self.app.size.width) if stock else None
        hints = [(keys[action], label) for action, _, label, _ in wanted if action in keys]
        for key, label in hints:
            key.description = label
        sizes = {key: Content(f"{key.key_display} {label}").cell_length + 2 for key, label in hints}
        for key, size in sizes.items():
            # Or Textual would style it twice as it is mounted, and draw it to measure it at every layout.
            key.add_class("-compact", update=False).styles.width = size
        last = [key for key in sizes if key.action in _ALWAYS_HINTED]
        room = self.app.size.width - sum(sizes.pop(key) for key in last)
        for key, size in sizes.items():
            if size <= room:
                room -= size
                yield key
        if (advice := self.screen.focused and self.screen.focused.HELP) and len(advice) + 2 <= room:
            yield Label(advice, markup=False)
        elif last:
            last[0].styles.margin = (0, 0, 0, max(0, room))
            yield from last

    @property
    def _is_outdated(self) -> bool:
        return self.is_attached and (self._hints(), self.app.size.width) != self._shown

    def _hints(self) -> list[tuple[str, str, str, bool]]:
        """Each action with its first key, its label and whether it is enabled."""
        hints: dict[str, tuple[str, str, str, bool]] = {}
        for node, binding, enabled, _ in ranked_bindings(self.screen):
            if binding.show and (label := self._hint(node, binding)):
                hints.setdefault(binding.action, (binding.action, binding.key, label, enabled))
        return list(hints.values())


def ranked_bindings(screen: Screen[Any]) -> list[ActiveBinding]:
    """The way back, what changes the lab, then the rest. What is disabled comes last."""
    nodes = (screen.focused or screen).ancestors_with_self

    def rank(active: ActiveBinding) -> tuple[bool, int, int, int]:
        node, binding, enabled, _ = active
        # Textual lists a remapped binding last, where the footer would have no room left for it.
        place = _declared_ids(type(node)).get(binding.id, 0)
        return not enabled, _RANKS.get(binding.id or "", 2), nodes.index(node), place

    return sorted(screen.active_bindings.values(), key=rank)


@cache
def _declared_ids(kind: type) -> dict[str | None, int]:
    bindings = (binding for base in reversed(kind.__mro__) for binding in vars(base).get("BINDINGS", ()))
    return {name: place for place, name in enumerate(dict.fromkeys(binding.id for binding in bindings))}


def status_line(status: LabStatus, width: int) -> Content:
    """The mode, the API, the kill switch and each brake are always there; the home and the regime give way."""
    api = status.api and assemble(
        ("API ", "$muted"), (status.api.word, _API_STYLES.get(status.api.word, "bold $error"))
    )
    brakes = {
        "PAUSED": status.paused,
        "KILL SWITCH ON": status.kill_switch,
        "DISARMED" if status.kill_switch else "KILL SWITCH DISARMED": status.disarmed,
        "DAILY HALT": status.daily_halt,
    }
    alarms = [(f" {word} ", "$alarm") for word, applies in brakes.items() if applies]
    # Forven's can be disarmed, which "off" would seem to say.
    untripped = "kill switch armed" if status.mode is Mode.ATTACHED else "kill switch off"
    calm = "kill switch ?" if status.kill_switch is None else "" if alarms else untripped
    switch = join(" ", [*alarms, (calm, "$muted")])
    mode = assemble(" ", (status.mode, "bold $primary"))
    for regime, meter in ((status.regime, 12), (None, 6), (None, 0)):
        right = assemble(join(DOT, ((regime or "", "$secondary"), api, switch, _activity(status, meter))), " ")
        if (room := width - mode.cell_length - right.cell_length - 3) >= (min(len(status.home), 16) if regime else 0):
            break
    if mode.cell_length + right.cell_length >= width:
        return fit(join(" ", (mode, switch if alarms else None, api)), width)
    home = status.home if len(status.home) <= room else f"…{status.home[1 - room :]}" if room > 6 else ""
    return spread(assemble(mode, (home and f" {home}", "$muted")), right, width)


def _activity(status: LabStatus, meter: int) -> Content:
    if status.progress is None:
        live = status.watching == "live"
        return assemble(("● ", "$success"), "live") if live else assemble((f"○ {status.watching}", "$muted"))
    label, done, total = status.progress
    if not meter:
        return assemble((f"{done / total:.0%}" if total else "…", "$primary"))
    figures = f" {done:,}/{total:,}" if meter > 6 else f" {done / max(total, 1):.0%}"
    rest = (" ", bar(done / total, meter), (figures, "$muted")) if total else ("…",)
    return assemble(cut(assemble(label), 2 * meter), *rest)
