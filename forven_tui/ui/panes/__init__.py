"""One package for each pane, and the modules that several of them share."""

from importlib import import_module

from forven_tui.ui.pane import Pane


def pane_class(name: str) -> type[Pane]:
    """`skills.SkillsPane` for "skills", imported now if this is its first use."""
    found: type[Pane] = getattr(import_module(f"{__name__}.{name}"), f"{name.title()}Pane")
    return found
