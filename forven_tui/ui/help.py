"""The help: this pane's marks and filters, and the keys as they are now."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from forven_tui import __version__
from forven_tui.core.keymap import KEYS, PANES, Keymap
from forven_tui.ui.commands import Command
from forven_tui.ui.dialogs import Notice
from forven_tui.ui.text import BLANK, Block, Flow, Heading, Labelled, Line

NOT_ADVICE = "A research tool. Figures describe the past and are not financial advice."


def help_dialog(keymap: Keymap, pane: str, commands: Sequence[Command], about_pane: Sequence[Block]) -> Notice:
    offered = [Line((keymap.label(c.key), "key"), f" {c.label}") for c in commands if c.key and c.why_not is None]
    blocks: list[Block] = [(NOT_ADVICE, "muted"), BLANK, Heading(pane.title()), Flow("   ", offered)]
    if about_pane:
        blocks += [BLANK, *about_pane]
    panes = [Line((keymap.label(name), "key"), f" {name.title()}") for name in PANES]
    blocks += [BLANK, Heading("Panes"), Flow("   ", panes)]
    for group, keys in groupby((key for key in KEYS if key.name not in PANES), lambda key: key.group):
        blocks += [BLANK, Heading(group)]
        blocks += [Labelled((" ".join(keymap.keys(key.name)), "key"), key.meaning, indent=18) for key in keys]
    blocks += [BLANK, ("Change a key under [interface.keys] in the home's forven-tui.toml.", "muted")]
    return Notice(Line("Help", (f"  forven-tui {__version__}", "muted")), blocks, width=92)
