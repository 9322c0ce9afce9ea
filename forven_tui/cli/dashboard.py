"""Opening the dashboard from a command."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from forven_tui.cli.invocation import Callback, Invocation, remember
from forven_tui.core.errors import NoLabError, UnavailableError

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


def dashboard_options(callback: Callback) -> Callback:
    ascii_option = click.option(
        "--ascii", is_flag=True, expose_value=False, callback=remember, help="Draw with ASCII characters only."
    )
    theme_option = click.option(
        "--theme", metavar="NAME", expose_value=False, callback=remember, help="Use this theme for this run."
    )
    return ascii_option(theme_option(callback))


def open_dashboard(invocation: Invocation, open_lab: Callable[[], Lab]) -> None:
    on_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if not (on_terminal or os.environ.get("TEXTUAL_DRIVER")):  # `textual serve` names its driver, and gives pipes.
        raise UnavailableError(
            "The dashboard needs a terminal. Over SSH, use ssh -t; in a script, use a command (see forven-tui --help)."
        )
    try:
        lab = open_lab()
        lab.live.prepare()
        gc.disable()  # Starting makes almost no garbage. The dashboard turns it on again after its first paint.
    except NoLabError:
        if not on_terminal:  # The first-run screen is an app of its own, and a browser's session holds only one.
            raise
        lab = None
    from forven_tui.ui.run import run_dashboard

    sys.exit(run_dashboard(lab, home=invocation.home, ascii_only=invocation.ascii, theme=invocation.theme))
