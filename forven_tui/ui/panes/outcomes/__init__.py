"""The Outcomes pane: what became of strategies, and what that did to the skills they cited."""

from __future__ import annotations

from forven_tui.ui.lists import ListPane
from forven_tui.ui.panes.outcomes.declining import DecliningView
from forven_tui.ui.panes.outcomes.log import LogView


class OutcomesPane(ListPane):
    VIEWS = (LogView, DecliningView)

    def reload(self) -> None:
        if isinstance(self.rows.view, DecliningView):
            self.rows.view.forget()
        super().reload()
