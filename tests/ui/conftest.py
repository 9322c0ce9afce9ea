"""Fixtures for tests of the dashboard. `tests.ui.harness.Harness` says what a test can do with one."""

import contextlib
import shutil

import pytest
from textual.css.parse import parse
from textual.screen import Screen

from forven_tui.ui.app import LabChanged
from forven_tui.ui.dashboard import Dashboard
from tests.ui.harness import (
    PATIENCE_SECONDS,
    Harness,
    come_to_rest,
    finish_drawing,
    key_events,
    make_app,
    screen_strips,
    screen_words,
)
from tests.ui.pipeline_scene import built_scene, scene  # noqa: F401


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Emptied for each test and always in one place, so that the paths in a copy of the scene's lab still hold."""
    folder = tmp_path_factory.getbasetemp() / "ui"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


@pytest.fixture(scope="session")
def parsed_css():
    return {}


@pytest.fixture(autouse=True)
def css_parsed_once(parsed_css, monkeypatch):
    """Hundreds of apps are started, and each would parse the same stylesheets with the same theme."""

    def parse_once(*source, variable_tokens, **options):
        theme = tuple((name, *(token.value for token in tokens)) for name, tokens in variable_tokens.items())
        if (key := (source, theme, *options.items())) not in parsed_css:
            parsed_css[key] = list(parse(*source, variable_tokens=variable_tokens, **options))
        return parsed_css[key]

    monkeypatch.setattr("textual.css.stylesheet.parse", parse_once)


@pytest.fixture(params=[(80, 24), (160, 48)], ids=["80x24", "160x48"])
def size(request):
    return request.param


@pytest.fixture
def surroundings(tmp_path, monkeypatch):
    # With this as the user's folder, a lab's path is the same on every machine: ~/home.
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setattr("forven_tui.pipeline.evidence_gathering._KEPT_SECONDS", 0)


@pytest.fixture
def open_app(snapshot, tmp_path, surroundings):
    """Runs any screen of the app until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda screen, **options: stack.enter_context(Harness(screen, snapshot, tmp_path, **options))


@pytest.fixture
def dashboard_of(monkeypatch):
    def screen(lab, pane_name="skills", *, live=False):
        if not live:
            lab.skills.refresh()
            monkeypatch.setattr(type(lab.live), "watching", "live")
        return Dashboard(lab, first=pane_name, watch=live)

    return screen


@pytest.fixture
def dashboard(open_app, dashboard_of):
    """`ui = dashboard(lab, "approvals", size=(80, 24))`. With `live=True` the real watcher runs."""

    def open_dashboard(lab, pane_name="skills", *, live=False, **options):
        return open_app(dashboard_of(lab, pane_name, live=live), **options)

    return open_dashboard


@pytest.fixture
def picture(snap_compare, dashboard_of, surroundings):
    """Takes a lab's dashboard, or a screen, through steps: keys, `Typed` text or a change to the lab.

    It checks that each of `shows` is on screen, then compares the picture. snapshot_report.html shows a difference.
    """

    def compare(subject, *steps, shows, size=(80, 24), pane="skills", **options):
        app = make_app(subject if isinstance(subject, Screen) else dashboard_of(subject, pane), **options)

        async def take_steps(pilot):
            await come_to_rest(pilot)
            for step in steps:
                if callable(step):
                    step()
                for event in [LabChanged()] if callable(step) else key_events(step):
                    app.post_message(event)
                await come_to_rest(pilot)
            words = screen_words(app, screen_strips(app))
            assert [text for text in shows if text not in words] == [], words
            assert app.faults == []
            await finish_drawing(pilot)

        try:
            assert snap_compare(app, terminal_size=size, run_before=take_steps)
        finally:
            app.threads.close(PATIENCE_SECONDS)

    return compare
