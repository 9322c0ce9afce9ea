"""What every dialog shares: a body that scrolls, a problem line and a row of answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from textual import events, getters, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen

from forven_tui.core.errors import LabError
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import BLANK, Part, assemble, clickable
from forven_tui.ui.layout import Block, alert, flow
from forven_tui.ui.widgets.text_view import TextScroll, TextView

T = TypeVar("T")

#: Runs on a reader thread whenever the lab changes. Returns why the dialog is out of date, or None.
Staleness = Callable[[], str | None]


class _Body(TextScroll):
    # A change of focus changes the answers, so the button would go down on one and come up on another.
    FOCUS_ON_CLICK = False


class _Answers(TextView):
    def on_click(self, event: events.Click) -> None:
        """The second half of a double click lands on whatever the first brought up, which nobody has read yet."""
        if event.chain > 1:
            event.prevent_default().stop()


class Dialog(ModalScreen[T]):
    """Dismissed with its answer, or with None if it is cancelled."""

    AUTO_FOCUS = "TextScroll"
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        overflow: hidden;
        & > TextScroll {
            height: auto; max-height: 100%; max-width: 100%; padding: 0 1 0 2;
            background: $background; border: round $primary;
            border-title-color: $foreground; border-title-style: bold;
            & > TextView { min-height: 0; }
        }
        &.-danger > TextScroll { border: round $warning; }
        #foot { dock: bottom; background: $background; }
    }
    """
    BINDINGS = [Binding("escape", "cancel", "Cancel", id="back"), Binding("ctrl+c", "cancel", show=False)]

    app = getters.app(ForvenApp)

    def __init__(
        self,
        title: Part,
        body: Iterable[Block] = (),
        *,
        danger: bool = False,
        width: int = 76,
        stale: Staleness | None = None,
    ) -> None:
        super().__init__(classes="-danger" if danger else None)
        #: Why the record is no longer the one this dialog opened with. Once set, it stays.
        self.outdated: str | None = None
        self._stale = stale
        self._problem: str | None = None
        blocks = list(body)
        self.body = _Body([BLANK, *blocks] if blocks else [])
        self.body.border_title, self.body.styles.width = assemble(title), width
        self._answers = _Answers()

    def compose(self) -> ComposeResult:
        self.show_answers()
        with self.body, VerticalGroup(id="foot"):
            yield from self.compose_controls()
            yield self._answers

    def compose_controls(self) -> ComposeResult:
        """Widgets between the body and the answers, which stay in view while the body scrolls."""
        return ()

    def hints(self) -> list[Part]:
        """The answers on offer now."""
        raise NotImplementedError

    def hint(self, key: str, label: str, action: str, *, answers: bool = False) -> Content:
        """A key and what it does. One that `answers` is dimmed once the dialog is out of date."""
        key_style, style = ("$muted", "$faint") if answers and self.outdated else ("bold $accent", "")
        return clickable(assemble((key, key_style), (f" {label}", style)), f"screen.{action}")

    def on_mount(self) -> None:
        self.watch(self.body, "show_vertical_scrollbar", self._offer_scrolling)
        self.reload()

    def key_escape(self, event: events.Key) -> None:
        """It cancels whatever the key map says."""
        event.stop()
        self.action_cancel()

    def action_cancel(self) -> None:
        if self.is_active:
            self.dismiss(None)

    def answer(self, value: T) -> None:
        if self.outdated is None and self.is_active:
            self.dismiss(value)

    def complain(self, problem: str | None) -> None:
        self._problem = problem
        self.show_answers()

    def show_answers(self) -> None:
        problem = self.outdated or self._problem
        self._answers.show([BLANK, *((alert(problem), BLANK) if problem else ()), flow("   ", self.hints())])

    def reload(self) -> None:
        """The lab has changed: see whether this dialog's record has."""
        if self._stale is not None and self.outdated is None:
            self._check(self._stale)

    @work(group="stale", exclusive=True)
    async def _check(self, stale: Staleness) -> None:
        try:
            self.outdated = await self.app.read(stale)
        except LabError as error:
            self.notify(str(error), severity="error")
        self.show_answers()

    def _offer_scrolling(self, scrolls: bool) -> None:
        keys = f"{self.app.keymap.label('down')}/{self.app.keymap.label('up')}"
        self.body.border_subtitle = assemble((keys, "bold $accent"), (" scroll for more", "$muted")) if scrolls else ""


class Notice(Dialog[None]):
    """A message that only needs reading."""

    BINDINGS = [
        Binding("enter", "cancel", id="zoom", show=False),
        Binding("q,ctrl+q", "cancel", id="quit", show=False),
        Binding("question_mark", "cancel", id="help", show=False),
    ]

    def hints(self) -> list[Part]:
        return [self.hint(self.app.keymap.label("back"), "close", "cancel")]
