import pytest

from forven_tui.ui.layout import lay_out
from forven_tui.ui.panes.skill_record import record_section
from tests.builders import write_skill
from tests.effectiveness.histories import RULES, record, won
from tests.trades.files import trade
from tests.ui.harness import Typed

CONFIDENCES = {"helpful": 0.9, "lucky": 0.8, "lone": 0.7, "nearly": 0.6, "poor": 0.5, "unused": 0.4}


@pytest.fixture
def traded(lab, home):
    for name, confidence in CONFIDENCES.items():
        write_skill(home, name, confidence)
    for number in range(12):
        trade(lab, f"helped {number}", won(20 + number % 5, 30), "helpful")
        trade(lab, f"hindered {number}", won(10 + number % 5, 30), "poor")
        trade(lab, f"spot {number}", won(17 + number % 3, 30), "lucky" if number < 5 else "", domain="spot")
    trade(lab, "helped 0", "WWW", "helpful", kind="live")
    trade(lab, "alone", won(27, 40), "lone")
    trade(lab, "new", "LWWWW", "nearly")
    lab.effectiveness.refresh()
    return lab


def open_record(ui, name):
    ui.press("/").type(f"{name}\n").press("h")
    assert ui.selected.name == name
    return ui


def names(ui):
    return [name for line in ui.lines[:9] for name in CONFIDENCES if f" {name} " in line and "━" in line]


def test_the_list_shows_each_record(dashboard, traded):
    ui = dashboard(traded)
    for name, cell in {"lucky": "59% proven", "nearly": "4/5 unproven", "poor": "39% failing"}.items():
        assert cell in ui.line_with(f" {name} ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("is:proven", ["helpful", "lucky", "lone"]), ("is:failing", ["poor"]), ("is:helps", ["helpful"])],
)
def test_filters(dashboard, traded, text, expected):
    assert names(dashboard(traded).press("/").type(f"{text}\n")) == expected


def test_sorting_by_record_ranks_by_the_bound(dashboard, traded):
    assert names(dashboard(traded).click("RECORD")) == ["helpful", "lone", "lucky", "nearly", "poor", "unused"]


def test_each_domain_is_drawn_against_the_line_and_the_labs_rate(dashboard, traded, size):
    ui = open_record(dashboard(traded, size=size), "helpful")
    for shown in ("paper 261/360 proven, helps", "45% line", "lab 57%", "not proof of cause"):
        assert shown in ui.words
    ui.snapshot()
    assert "2 more wins in a row would prove it" in ui.press("enter").words
    ui.snapshot("zoomed")


def test_in_colour(picture, traded):
    picture(traded, "/", Typed("poor\nh"), shows=["failing, hurts"])


def test_a_disagreement_is_explained(dashboard, traded, size):
    ui = open_record(dashboard(traded, size=size), "lucky")
    assert "not known to help: proof only has to beat 45%, and strategies without it win 60% anyway." in ui.words
    ui.snapshot()


def test_one_strategys_record_says_so_in_ascii(dashboard, traded):
    ui = open_record(dashboard(traded, ascii_only=True), "lone")
    assert "All 40 trades are from one strategy." in ui.words
    assert "Needs trades from 2 more strategies that cite it." in ui.words


def test_no_record_yet(dashboard, traded, size):
    ui = open_record(dashboard(traded, size=size), "unused")
    assert "No strategy that cites this skill has closed a trade yet." in ui.words
    ui.snapshot()


def test_an_imported_trade_reaches_the_open_dashboard(dashboard, traded):
    ui = dashboard(traded, live=True).wait_for("nearly")
    assert "1 more win would prove it" in open_record(ui, "nearly").words
    trade(traded, "newer", "W", "nearly")
    ui.wait_for(lambda: "paper 5/6 proven" in ui.text and ui.selected.standing.proven)


def test_a_domains_name_is_text(dashboard, lab, home):
    write_skill(home, "lone")
    trade(lab, "a", "W", "lone", domain="[/USDT] close[i]")
    lab.effectiveness.refresh()
    assert "[/USDT] close[i] 1/1 too few" in open_record(dashboard(lab), "lone").words


@pytest.mark.parametrize("wins", [0, 9, 20])
def test_the_section_fits_any_width(wins):
    section = record_section([record(*[won(wins, 20)] * 3, others=[won(20 - wins, 20)] * 3)], RULES)
    for width in range(14, 130):
        assert max(line.cell_length for line in lay_out(section, width)) <= width
