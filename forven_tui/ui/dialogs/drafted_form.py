"""A form for longer writing, which a dropped connection cannot cost."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from textual import work
from textual.worker import Worker

from forven_tui.core.values import as_text
from forven_tui.memory.drafts import DraftSlot
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dialogs.form import Field, Form

Values = dict[str, str]


class DraftedForm(Form):
    """What is typed is on disk until it is saved or given up."""

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        slot: DraftSlot,
        recovered: Mapping[str, object],
        save: Callable[[Values], object],
    ) -> None:
        self._slot = slot
        self._prose = {field.name for field in fields if field.required or field.lines > 1}
        fields = [replace(field, value=as_text(recovered.get(field.name, field.value))) for field in fields]
        super().__init__(title + " (unsaved draft from earlier)" * bool(recovered), fields, save=save)
        # The editor knows one kind of line break, and that must not pass for an edit.
        self._untouched = {name: text for name, text in self.values.items() if name not in recovered}

    @staticmethod
    async def recover(app: ForvenApp, slot: DraftSlot) -> Mapping[str, object]:
        """From a worker: what an earlier form of this kind left behind."""
        if (left_behind := await app.read(slot.left_behind)) is None:
            return {}
        slot.adopt(*left_behind)
        return left_behind[1]

    def changes(self, values: Mapping[str, str]) -> Values:
        return {name: text for name, text in values.items() if text != self._untouched.get(name)}

    def on_input_changed(self) -> None:
        self._keep(self.changes(self.values) or None)

    def on_text_area_changed(self) -> None:
        self.on_input_changed()

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        self.app.on_worker_state_changed(event)

    def answer(self, value: Values) -> None:
        self._keep(None)
        super().answer(value)

    def has_unsaved_text(self, values: Values) -> bool:
        return bool(self.changes(values).keys() & self._prose)

    def action_cancel(self) -> None:
        super().action_cancel()
        if self not in self.app.screen_stack and not self.saving:
            self._keep(None)

    def _keep(self, draft: Values | None) -> None:
        """The worker ends with the form, so whoever opened that flushes the slot once more."""
        self._slot.hold(draft)
        self._flush()

    @work(group="drafts", exit_on_error=False)
    async def _flush(self) -> None:
        await self.app.read(self._slot.flush)
