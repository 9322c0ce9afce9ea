"""Dialogs. Open one with `shell.ask`; import this package only when one is needed."""

from forven_tui.ui.dialogs.choice import Choice, Option
from forven_tui.ui.dialogs.confirm import Confirm, Notice
from forven_tui.ui.dialogs.fields import Field
from forven_tui.ui.dialogs.form import Form

__all__ = ["Choice", "Confirm", "Field", "Form", "Notice", "Option"]
