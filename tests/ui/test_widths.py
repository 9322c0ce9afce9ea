"""What each list must still show, at the widths where the layout changes."""

import re

import pytest

from forven_tui.core.permissions import Actor
from tests.builders import write_skill
from tests.review.folders import backtest

WIDTHS = (80, 119, 120, 139, 140, 160)


def at_each_width(ui):
    return {width: ui.resize(width, 40).text for width in WIDTHS}


def test_a_long_name_never_costs_a_skill_its_bar_trend_or_record(dashboard, lab, home):
    write_skill(home, "params-stochastic-1d-lower-20-n-14-upper-80")
    screens = at_each_width(dashboard(lab))
    assert [width for width, text in screens.items() if not re.search("CONFIDENCE +TREND .*RECORD", text)] == []
    assert "BOUND" in screens[160]


@pytest.mark.parametrize(("pane", "heading"), [("approvals", "EXPIRES"), ("pipeline", "HELD BY")])
def test_a_wider_screen_keeps_deadlines_and_blockers(dashboard, attached, pane, heading):
    screens = at_each_width(dashboard(attached, pane))
    assert [width for width, text in screens.items() if heading not in text] == []


@pytest.fixture
def full(scene, tmp_path):
    for name in ("DoubleEMACrossoverWithTrend", "HarmonicDivergence_fix"):
        backtest(tmp_path / "runs", name, 1.5, days=120, start="2023-11-01")
    scene.lab.ingest.paths([tmp_path / "runs"], Actor.USER)
    scene.lab.judge_runs()
    return scene.lab


@pytest.mark.parametrize(
    ("pane", "telling"),
    [
        ("runs", "STRATEGY PERIOD TRADES SHARPE RETURN DD"),
        ("review", "STRATEGY VERDICT SHARPE EXPECT TRIALS FORWARD"),
        ("pipeline", "STRATEGY STAGE SHARPE HELD"),
        ("approvals", "REQUEST SUBJECT STAKES EXPIRES"),
        ("skills", "SKILL CONFIDENCE TREND RECORD"),
        ("hypotheses", "PATTERN SUPPORT STRENGTH"),
        ("outcomes", "SKILL CHANGE CONFIDENCE"),
    ],
)
def test_no_screen_shows_less_of_a_list_than_80_columns_do(dashboard, full, pane, telling):
    ui, words = dashboard(full, pane), {}
    for width in WIDTHS:
        region = ui.resize(width, 60).pane.panels.table.region
        lines = [strip.crop(region.x, region.right - 1).text for strip in ui.strips()[region.y : region.y + 5]]
        words[width] = {word for line in lines for word in line.split() if "…" not in word}
    assert words[80] >= set(telling.split())
    assert {width: words[80] - shown for width, shown in words.items() if words[80] - shown} == {}
