"""Modal screens. Import this package only when one is needed: its widgets are slow to load."""

from forven_tui.ui.dialogs.choice import Choice, Option
from forven_tui.ui.dialogs.dialog import Notice
from forven_tui.ui.dialogs.form import Confirm, Field, Form

__all__ = ["Choice", "Confirm", "Field", "Form", "Notice", "Option"]
