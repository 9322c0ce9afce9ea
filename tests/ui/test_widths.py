"""What each list must still show, at the widths where the layout changes."""

import re

import pytest

from tests.builders import write_skill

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
