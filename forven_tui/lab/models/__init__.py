"""Language models: optional help with words, after the lab has done its work without them."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

from forven_tui.store import model_calls

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


class Models:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def spent_since(self, moment: datetime) -> float:
        """The cost of calls that no task's cost already includes."""
        return model_calls.unbooked_cost_since(self._lab.store.own, moment)

    def tick(self) -> None:
        pass
