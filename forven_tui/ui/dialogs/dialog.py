"""What every dialog shares: a frame, a body that scrolls, a problem line and a row of answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from textual.app import ComposeResult
from textual.screen import ModalScreen
from textual.widget import Widget

from forven_tui.ui.commands import Command
from forven_tui.ui.text import BLANK, Block, Line, Text, alert, join
from forven_tui.ui.widgets.panel import Panel
from forven_tui.ui.widgets.text_view import TextView

if TYPE_CHECKING:
    from forven_tui.ui.shell import Shell

T = TypeVar("T")

#: Runs on a reader thread whenever the lab changes. Returns why the dialog is out of date, or None.
Staleness = Callable[[], str | None]

_FRAME = 6


class Dialog(ModalScreen[None], Generic[T], inherit_bindings=False):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 55%; overflow: hidden; }
    Dialog:ansi { background: transparent; }
    Dialog > Panel { padding: 1 3; background: $background; }
    """

    shell: Shell

    def __init__(
        self,
        title: Text,
        body: Iterable[Block] = (),
        *,
        danger: bool = False,
        width: int = 76,
        stale: Staleness | None = None,
    ) -> None:
        super().__init__()
        self.then: Callable[[T], object] | None = None
        #: Why the record is no longer the one this dialog opened with. Once set, it stays.
        self.outdated: str | None = None
        self._stale, self._wanted_width = stale, width
        self._problem: str | None = None
        self._answered = False
        blocks = list(body)
        self.body = TextView([BLANK, *blocks] if blocks else [])
        self._foot = TextView()
        self._panel = Panel()
        self._panel.label(title)
        self._panel.highlight(focused=True, style="warning" if danger else "accent")

    def fields(self) -> Iterable[Widget]:
        """Widgets between the body and the answers."""
        return ()

    def fields_height(self) -> int:
        return 0

    def commands(self) -> Sequence[Command]:
        """The answers on offer now."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self._panel:
            yield self.body
            yield from self.fields()
            yield self._foot

    def on_mount(self) -> None:
        self.arrange_parts()
        self.reload()

    def on_resize(self) -> None:
        self.arrange_parts()

    async def press(self, key: str) -> bool:
        meaning = self.shell.keymap.meaning(key)
        if key in ("escape", "ctrl+c"):
            self.cancel()
        elif command := next((c for c in self.commands() if c.key == meaning), None):
            self.attempt(command)
        elif meaning == "back":
            self.cancel()
        elif meaning is not None:
            self.body.move(meaning)
        return True

    def attempt(self, command: Command) -> None:
        if command.why_not is None:
            command.run()
        else:
            self.complain(command.why_not)

    def reload(self) -> None:
        """The lab has changed: see whether this dialog's record has."""
        if self._stale is not None and self.outdated is None:
            self.shell.read((self, "stale"), self._stale, self._learn_staleness, lane="detail")

    def complain(self, problem: str | None) -> None:
        self._problem = problem
        self.arrange_parts()

    def answer(self, value: T) -> None:
        if self._leave() and self.then is not None:
            self.then(value)

    def cancel(self) -> None:
        self._leave()

    def hints(self) -> list[Text]:
        return [self.shell.hint(command, self.attempt) for command in self.commands() if command.hinted]

    def arrange_parts(self) -> None:
        """Size the dialog to what it holds; the body scrolls if the screen is too short."""
        screen = self.app.size
        width = min(self._wanted_width, screen.width)
        inner = max(2, width - _FRAME)
        problem = self.outdated or self._problem
        warning: list[Block] = [alert(problem), BLANK] if problem else []
        self._foot.show([BLANK, *warning, join("   ", self.hints())])
        foot = len(self._foot.lines_at(inner))
        body = len(self.body.lines_at(inner))
        around = 2 + self.fields_height() + foot
        shown = max(0, min(body, screen.height - around - (2 if screen.height > 24 else 0)))
        self._panel.styles.width, self._panel.styles.height = width, around + shown
        self._foot.styles.height, self.body.styles.height = foot, shown
        keys = "/".join(self.shell.keymap.label(name) for name in ("down", "up"))
        hint = Line((keys, "key"), (" scroll for more", "muted")) if shown < body else ""
        self._panel.label_below(hint)

    def _learn_staleness(self, reason: str | None) -> None:
        if reason is not None and not self._answered:
            self.outdated = reason
            self.arrange_parts()

    def _leave(self) -> bool:
        if self._answered or self.app.screen is not self:
            return False
        self._answered = True
        self.shell.hold(self.app.pop_screen())
        return True
