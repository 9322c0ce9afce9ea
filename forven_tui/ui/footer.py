"""The foot of the screen: the state of the lab, then the keys on offer or the last remark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from forven_tui.core.api_state import ApiWord
from forven_tui.core.status import LabStatus
from forven_tui.ui.commands import Command
from forven_tui.ui.pane import Pane
from forven_tui.ui.shell import Shell
from forven_tui.ui.text import DOT, Bullet, Line, Text, bar, join
from forven_tui.ui.widgets.canvas import Canvas

FOOTER_HEIGHT = 2

_MOST_REMARK_LINES = 4
_SIGNS = {"good": "✓", "warning": "!", "error": "✗"}
_API_STYLES = {ApiWord.OK: "good", ApiWord.UNCHECKED: "muted", ApiWord.OFF: "muted"}


class _Host(Protocol):
    pane: Pane

    def commands(self) -> Sequence[Command]: ...

    def act(self, meaning: str) -> None: ...


class Footer(Canvas):
    """A long remark grows over the pane, so that nothing else moves."""

    DEFAULT_CSS = "Footer { layer: above; dock: bottom; height: 2; }"

    def __init__(self, shell: Shell, host: _Host) -> None:
        super().__init__()
        self._shell, self._host = shell, host
        self._rows = FOOTER_HEIGHT
        self._hinted: tuple[object, Line] | None = None
        self._state: tuple[LabStatus, int, Line] | None = None

    def update(self) -> None:
        rows = max(FOOTER_HEIGHT, 1 + len(self._remark(self.app.size.width)))
        if rows != self._rows:
            self._rows = self.styles.height = rows
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if self._state is None or self._state[:2] != (self._shell.status, width):
            self._state = self._shell.status, width, status_line(self._shell.status, width)
        return [self._state[2], *(self._remark(width) or [self._hints(width)])]

    def _remark(self, width: int) -> list[Line]:
        shell, remark = self._shell, self._shell.remark
        if remark is None:
            return []
        offer = (
            Line("  ", (shell.keymap.label("undo"), "key"), " undo") if shell.undo and remark.style == "good" else ""
        )
        sign = (f" {_SIGNS.get(remark.style, '·')}", f"{remark.style} bold")
        text = Line((remark.text, "" if remark.style == "good" else remark.style), offer)
        return Bullet(sign, text, limit=_MOST_REMARK_LINES).lines(max(8, width - 1))

    def _hints(self, width: int) -> Line:
        typing = self._host.pane.typing()
        if typing is not None:
            return _those_that_fit(typing, width)
        commands = self._host.commands()
        offer = (width, [(c.key, c.label, c.why_not, c.hinted) for c in commands])
        if self._hinted is None or self._hinted[0] != offer:
            self._hinted = (
                offer,
                self._hint_line([replace(c, run=partial(self._host.act, c.key)) for c in commands], width),
            )
        return self._hinted[1]

    def _hint_line(self, commands: Sequence[Command], width: int) -> Line:
        shell = self._shell
        always = join("  ", [shell.hint(c, shell.attempt) for c in commands if c.key in ("menu", "help")])
        turn = f"{shell.keymap.label('previous_section')}/{shell.keymap.label('next_section')}"
        offered = sorted((c for c in commands if c.key and c.hinted), key=lambda c: c.why_not is not None)
        hints = (shell.hint(c, shell.attempt, turn if c.key == "next_section" else None) for c in offered)
        return _those_that_fit(list(hints), width - always.width - 3).beside(Line(always, " "), width)


def _those_that_fit(hints: Sequence[Text], width: int) -> Line:
    line = Line()
    for hint in hints:
        longer = Line(line, "  " if line else " ", hint)
        if longer.width <= width or not line:
            line = longer
    return line.cut(width)


def status_line(status: LabStatus, width: int) -> Line:
    """The mode, the API and the kill switch are always there; the home and the regime give way."""
    api = status.api and Line(("API ", "muted"), (status.api.word, _API_STYLES.get(status.api.word, "error bold")))
    switch = {
        True: Line((" KILL SWITCH ON ", "alarm")),
        False: Line(("kill switch off", "muted")),
        None: Line(("kill switch ?", "muted")),
    }[status.kill_switch]
    if status.paused:
        paused = Line((" PAUSED ", "alarm"))
        switch = paused if status.kill_switch is False else Line(paused, " ", switch)
    regime = status.regime and Line((status.regime, "tag"))
    mode = Line(" ", (status.mode, "heading"))
    for optional, meter in ((regime, 12), (None, 6), (None, 0)):
        right = Line(join(DOT, (optional or None, api, switch, _activity(status, meter))), " ")
        if (room := width - mode.width - right.width - 3) >= (min(len(status.home), 16) if optional else 0):
            break
    home = status.home if len(status.home) <= room else f"…{status.home[1 - room :]}" if room > 6 else ""
    if mode.width + right.width >= width:
        return Line(
            join(" ", (mode, switch if status.kill_switch or status.paused else None, api)).fit(width), style="band"
        )
    return Line(Line(mode, (f" {home}", "muted")).beside(right, width), style="band")


def _activity(status: LabStatus, meter: int) -> Line:
    if status.progress is None:
        return Line(("● ", "good"), "live") if status.watching == "live" else Line((f"○ {status.watching}", "muted"))
    label, done, total = status.progress
    if not meter:
        return Line((f"{done / total:.0%}" if total else "…", "accent"))
    figures = f" {done:,}/{total:,}" if meter > 6 else f" {done / max(total, 1):.0%}"
    return Line(Line(label).cut(2 * meter), *([" ", bar(done / total, meter), (figures, "muted")] if total else ["…"]))
