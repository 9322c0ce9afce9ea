"""Panes that are a list and the detail of its current row."""

from forven_tui.ui.lists.columns import Column
from forven_tui.ui.lists.pane import ListPane
from forven_tui.ui.lists.view import Room, View

__all__ = ["Column", "ListPane", "Room", "View"]
