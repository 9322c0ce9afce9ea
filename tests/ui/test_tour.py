"""Seven panes of one lab in colour, each reached by its key. A difference shows in snapshot_report.html."""

from functools import partial

import pytest

from forven_tui.core.keymap import PANES
from forven_tui.core.permissions import Actor
from forven_tui.core.places import theme_folders
from forven_tui.lessons.rules import LessonContent
from forven_tui.ui.app import ForvenApp
from forven_tui.ui.dashboard import Dashboard
from forven_tui.ui.themes import Themes
from tests.builders import write_hypothesis
from tests.ui.harness import come_to_rest


@pytest.mark.usefixtures("open_app")
@pytest.mark.parametrize("pane", [*PANES[:6], "review"])
def test_pane(snap_compare, scene, home, monkeypatch, pane):
    lab = scene.lab
    write_hypothesis(home, "h-900", "combo-macd-volume", 2)
    lab.memory.set("Trend systems on 4h bars first.", Actor.USER)
    lab.lessons.add(LessonContent("Thin books", "Use limit orders."), Actor.USER)
    lab.review.refresh()
    lab.skills.refresh()
    monkeypatch.setattr(type(lab.live), "watching", "live")
    app = ForvenApp(partial(Dashboard, lab, watch=False), Themes(theme_folders()).load("dark"), ascii_only=False)

    async def go_there(pilot):
        await come_to_rest(pilot)
        await pilot.press(str(PANES.index(pane) + 1))
        await come_to_rest(pilot)
        assert type(app.screen.pane).__name__ == f"{pane.title()}Pane"
        assert app.shell.jobs.faults == []

    assert snap_compare(app, terminal_size=(100, 30), run_before=go_there)
    app.shell.jobs.close(1)
