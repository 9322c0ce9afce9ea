"""Running the dashboard on a real terminal, from the first-run screen to the last draft."""

from __future__ import annotations

import codecs
import contextlib
import ctypes
import gc
import io
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError
from forven_tui.core.places import find_home, short_path, theme_folders
from forven_tui.lab.preferences import Preferences
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dashboard import Dashboard
from forven_tui.ui.terminal.hang_up import leaving_on_signals
from forven_tui.ui.themes import DEFAULT, Themes

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

_WRITE_PATIENCE_SECONDS = 10.0
#: A key crosses several threads, and at each it waits this long for any that is busy. Python's default is 5 ms.
_TURN_SECONDS = 0.0005
_M_ARENA_MAX = -8


def run_dashboard(lab: Lab | None, *, home: Path | None, ascii_only: bool, theme: str | None) -> int:
    """Return the exit status. With no lab, the first-run screen offers to make one at `home`."""
    themes = Themes(theme_folders())
    if theme:
        themes.load(theme)
    served = not os.isatty(0)
    ascii_only = (not served and _prepare_output()) or ascii_only
    _tune_interpreter()
    lab = lab or _first_run(find_home(home), themes, theme, ascii_only)
    if lab is None:
        return 0
    with lab:
        settings = lab.settings.interface
        look, problem = themes.first_usable(
            theme or settings.theme or Preferences().get("theme") or (DEFAULT if served else None)
        )
        dashboard = Dashboard(lab, greeting=problem)
        app = ForvenApp(dashboard, look, lab, ascii_only=ascii_only or settings.ascii)
        with leaving_on_signals(partial(_rescue, app, dashboard)):
            try:
                app.run(mouse=settings.mouse)
            finally:
                _keep_work(app, dashboard, _WRITE_PATIENCE_SECONDS)
    return app.return_code or 0


def _tune_interpreter() -> None:
    sys.setswitchinterval(_TURN_SECONDS)
    # Widgets and their lines die old and in cycles, so the older generations are collected sooner than by default.
    gc.set_threshold(gc.get_threshold()[0], 4, 1)
    # glibc keeps freed memory apart for each thread, 5 MB in all. Other C libraries have no such setting.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _first_run(home: Path, themes: Themes, theme: str | None, ascii_only: bool) -> Lab | None:
    from forven_tui.lab.demo import BUILDING, open_demo_lab
    from forven_tui.lab.lab import create_lab
    from forven_tui.ui.first_run import FirstRun, Start

    look, _ = themes.first_usable(theme or Preferences().get("theme"))
    app = ForvenApp(FirstRun(short_path(home)), look, ascii_only=ascii_only)
    with leaving_on_signals(lambda: None):
        start = app.run()
    if start is Start.DEMO:
        print(BUILDING, file=sys.stderr)
        return open_demo_lab()
    return create_lab(home) if start is Start.NEW_LAB else None


def _prepare_output() -> bool:
    """Make sure that no character can fail to print, and say whether only ASCII can be shown."""
    stream = sys.__stderr__
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    if not os.isatty(2):  # Textual draws on standard error, which may have been sent to a log.
        sys.__stderr__ = stream = sys.__stdout__  # type: ignore[misc]
    return stream is None or codecs.lookup(stream.encoding).name != "utf-8"


def _keep_work(app: ForvenApp, dashboard: Dashboard, patience: float) -> None:
    for pane in dashboard.panes.values():
        with contextlib.suppress(LabError):
            pane.save_draft()
    if app.editor is not None:
        with contextlib.suppress(LabError):
            app.editor.rescue()
    app.threads.close(patience)


def _rescue(app: ForvenApp, dashboard: Dashboard) -> None:
    _keep_work(app, dashboard, 1.0)
    dashboard.lab.close()
