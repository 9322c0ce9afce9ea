"""Fixtures for tests of the dashboard. `tests.ui.harness.Harness` says what a test can do with one."""

import contextlib

import pytest

from tests.ui.harness import Harness
from tests.ui.pipeline_scene import scene  # noqa: F401


@pytest.fixture(params=[(80, 24), (160, 48)], ids=["80x24", "160x48"])
def size(request):
    return request.param


@pytest.fixture
def open_app(snapshot, tmp_path, monkeypatch):
    """Runs any screen of the app until the test ends."""
    # With this as the user's folder, a lab's path is the same on every machine: ~/home.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setattr("forven_tui.pipeline.evidence_gathering._KEPT_SECONDS", 0)
    with contextlib.ExitStack() as stack:
        yield lambda screen, **options: stack.enter_context(Harness(screen, snapshot, tmp_path, **options))


@pytest.fixture
def dashboard(open_app, monkeypatch):
    """`ui = dashboard(lab, "approvals", size=(80, 24))`. With `live=True` the real watcher runs."""
    from forven_tui.ui.dashboard import Dashboard

    def open_dashboard(lab, pane_name="skills", *, live=False, **options):
        if not live:
            lab.skills.refresh()
            monkeypatch.setattr(type(lab.live), "watching", "live")
        return open_app(Dashboard(lab, first=pane_name, watch=live), **options)

    return open_dashboard
