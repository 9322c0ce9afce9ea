"""The menu of every command, and the choice of a theme."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from textual.theme import Theme

from forven_tui.core.keymap import PANES
from forven_tui.core.places import theme_folders
from forven_tui.lab.preferences import Preferences
from forven_tui.ui.commands import Command
from forven_tui.ui.dialogs import Choice, Option
from forven_tui.ui.themes import Themes

if TYPE_CHECKING:
    from forven_tui.ui.app import ForvenApp
    from forven_tui.ui.dashboard import Dashboard

_IN_FULL = {"next_section": "next section", "sort": "sort by the next order"}
_PREFIXES = {"view": "view: ", "open": "open: "}


def open_menu(dashboard: Dashboard) -> None:
    shell, themes = dashboard.shell, Themes(theme_folders(dashboard.lab.environ))

    def offer(theme_names: list[str]) -> None:
        commands = [
            *(command for command in dashboard.commands() if command.key != "menu"),
            *(Command(name, f"go to {name.title()}", partial(dashboard.go, name)) for name in PANES),
            *(Command("", f"theme: {name}", partial(_choose_theme, dashboard, themes, name)) for name in theme_names),
        ]
        options = [Option(_label(c), c, (c.key and shell.keymap.label(c.key), "key"), c.why_not) for c in commands]
        shell.ask(Choice("Menu", options, search=True, width=64), shell.attempt)

    shell.read_first(themes.names, offer)


def _label(command: Command) -> str:
    label = _PREFIXES.get(command.key, "") + _IN_FULL.get(command.key, command.label)
    return label[:1].upper() + label[1:]


def _choose_theme(dashboard: Dashboard, themes: Themes, name: str) -> None:
    app, shell = cast("ForvenApp", dashboard.app), dashboard.shell

    def remember() -> str:
        Preferences(dashboard.lab.environ).set("theme", name)
        if app.no_color:
            return f"Theme {name} is remembered. NO_COLOR is set, so it does not show now."
        if fixed := dashboard.lab.settings.interface.theme:
            return f"Theme {name}, for now: this lab's settings choose {fixed} at each start."
        return f"Theme {name}, remembered."

    def use(theme: Theme) -> None:
        if not app.no_color:
            app.use_theme(theme)
        shell.write(remember)

    shell.read_first(partial(themes.load, name), use)
