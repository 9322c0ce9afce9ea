"""A field for a path, which `tab` completes as a shell does. What it shows is what `enter` takes."""

from __future__ import annotations

from os.path import commonprefix

from textual import getters, work
from textual.binding import Binding
from textual.content import Content

from forven_tui.core.typed_paths import Completions, completions
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.content import Part, assemble, cut
from forven_tui.ui.layout import flow, lay_out
from forven_tui.ui.widgets.line_field import LineField
from forven_tui.ui.widgets.pick_field import BETWEEN_FIELDS
from forven_tui.ui.widgets.text_view import TextView

_LINES, _NAMES_SHOWN = 3, 60


class PathField(LineField):
    """textual-autocomplete's would list folders on the UI thread, and let `enter` take a name that nobody chose."""

    BINDINGS = [Binding("tab", "complete", show=False), *BETWEEN_FIELDS]

    app = getters.app(ForvenApp)

    def __init__(self, value: str = "", placeholder: str = "", *, only_folders: bool = False) -> None:
        super().__init__(value, placeholder)
        self._only_folders = only_folders
        #: What `tab` is going through, and the text that it last put in the field.
        self._round: tuple[Completions, str] | None = None
        #: To be mounted beneath the field.
        self.names = TextView()
        self.names.styles.height, self.names.styles.margin = _LINES, (0, 1)

    def on_mount(self) -> None:
        self.watch(self, "value", self._changed)

    def action_complete(self) -> None:
        self.app.keys.hold(self._complete(self.value).wait())

    def _changed(self, text: str) -> None:
        if self._round is None or self._round[1] != text:
            self._round = None
            self._list(text)

    @work(group="names", exclusive=True, exit_on_error=False)
    async def _list(self, text: str) -> None:
        found = await self.app.read(completions, text, only_folders=self._only_folders)
        if self._round is None:
            self._show(found)

    @work(group="completing", exit_on_error=False)
    async def _complete(self, text: str) -> None:
        """As far as the names agree, and then each in turn."""
        if self._round:
            found = self._round[0]
            at = (found.names.index(text.removeprefix(found.folder)) + 1) % len(found.names)
        else:
            found, at = await self.app.read(completions, text, only_folders=self._only_folders), 0
            if self.value != text or not found.names or not found.are_all:
                return
            shared = found.folder + commonprefix(found.names)  # noqa: RUF071
            if len(found.names) == 1 or len(shared) > len(text):
                self._put(shared)
                return
        self._round = found, found.folder + found.names[at]
        self._put(self._round[1])
        self._show(found, at)

    def _put(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)

    def _show(self, found: Completions, chosen: int | None = None) -> None:
        first = max(0, (chosen or 0) - 1) if len(found.names) > _LINES else 0

        def name(at: int, text: str) -> Part:
            return text, "reverse" if at == chosen else "$primary" if text.endswith("/") else "$muted"

        def lines(width: int) -> list[Content]:
            names = [cut(assemble(name(*each)), width) for each in [*enumerate(found.names)][first:][:_NAMES_SHOWN]]
            rows = lay_out([flow("  ", names) or (found.trouble, "$muted")], width)
            if len(rows) <= _LINES and len(found.names) <= _NAMES_SHOWN:
                return rows
            count = f"{len(found.names):,}{'' if found.are_all else ' or more'} names. Type more of one."
            return [*rows[: _LINES - 1], assemble((count, "$faint"))]

        self.names.show([lines])
