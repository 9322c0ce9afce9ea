import pytest

from forven_tui.core.permissions import Actor
from forven_tui.core.times import iso
from tests.builders import write_skill


def close(lab, skill, strategy, won, notes=""):
    kind, delta, stage = ("positive", 0.03, "live_graduated") if won else ("negative", -0.05, "archived")
    lab.outcomes.close(skill, strategy, kind, delta, f"transition_stage:{stage}", notes)


@pytest.fixture
def eventful(lab, home, clock):
    for name, confidence in (("indicator-slow-macd", 0.7), ("regime-range-rsi-fade", 0.6), ("params-old-idea", 0.5)):
        write_skill(home, name, confidence)
    strategy = lab.strategies.add("RangeFade", Actor.USER).id
    for days, *outcome in (
        (40, "params-old-idea", "S00090", False),
        (5, "indicator-slow-macd", "S00091", True, "14 days in profit on paper"),
        (2, "regime-range-rsi-fade", "S00092", True),
        (1, "regime-range-rsi-fade", strategy, False, "paper drawdown 16% on [/USDT] \x1b[2J"),
    ):
        close(lab, *outcome)
        clock.advance(days=days)
    return lab


@pytest.fixture
def ui(dashboard, eventful):
    return dashboard(eventful, "outcomes")


def listed(ui):
    return [entry.key for entry in ui.pane.rows.entries]


def test_the_newest_comes_first_with_before_and_after(dashboard, eventful, size):
    ui = dashboard(eventful, "outcomes", size=size)
    assert listed(ui) == [4, 3, 2, 1]
    assert "-0.05  0.63 → 0.58" in ui.line_with(">  1d ago")
    assert "1 declining" in ui.lines[1]
    assert "S00001 RangeFade now quick screen" in ui.words
    ui.snapshot()


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "outcomes", size=size)
    assert "No outcomes yet." in ui.words
    assert "No skill is declining." in ui.snapshot().press("t").words


@pytest.mark.parametrize(
    ("typed", "found"), [("is:negative", [4, 1]), ("is:positive rsi", [3]), ("age<30d change<0", [4])]
)
def test_filters(ui, typed, found):
    assert listed(ui.press("/").type(f"{typed}\n")) == found


def test_the_cursor_stays_on_its_row_unless_it_follows(ui, lab):
    close(lab, "indicator-slow-macd", "S00093", True)
    assert ui.changed().selected.id == 4
    ui.press("f")
    close(lab, "indicator-slow-macd", "S00094", True)
    assert (ui.changed().selected.id, "following" in ui.lines[1]) == (6, True)
    ui.press("j")
    close(lab, "indicator-slow-macd", "S00095", True)
    assert (ui.changed().selected.id, "following" in ui.lines[1]) == (5, False)


def test_it_leads_to_the_skill_even_once_archived_and_to_the_strategy(ui, lab):
    assert ui.press("o").selected.name == "regime-range-rsi-fade"
    assert ui.press("escape").menu("open the strategy").selected.name == "RangeFade"
    lab.skills.archive("params-old-idea", Actor.USER)
    assert "archived, removed or unreadable" in ui.press("escape G").changed().words
    assert ui.press("o").selected.archived


def test_declining_skills_follow_outcomes_edits_and_time(dashboard, eventful, home, clock, size):
    ui = dashboard(eventful, "outcomes", size=size).press("t")
    assert (ui.selected.skill_name, ui.selected.total_delta, ui.selected.event_count) == (
        "regime-range-rsi-fade",
        -0.02,
        2,
    )
    ui.snapshot()
    write_skill(home, "regime-range-rsi-fade", 0.25)
    assert ui.changed().selected.confidence == 0.25
    for strategy in ("S00093", "S00094"):
        close(eventful, "indicator-slow-macd", strategy, False)
    assert listed(ui.changed()) == ["indicator-slow-macd", "regime-range-rsi-fade"]
    clock.advance(days=31)
    assert ui.changed().pane.rows.count == 0


def test_a_long_log_is_never_read_whole(dashboard, lab, clock):
    with lab.store.write() as transaction:
        transaction.db.execute_sql(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) INSERT INTO"
            " skill_outcome_events SELECT i, 'skill-' || (i % 7), 'S' || i, 'positive', 0.03, 0.5, 0.53,"
            " NULL, 'x', '', ?, 0 FROM n",
            (iso(clock()),),
        )
    ui = dashboard(lab, "outcomes").press("G k")
    assert (ui.selected.id, ui.pane.rows.count) == (2, 20_000)
    assert len(listed(ui)) < 100


def test_a_real_home_gives_forvens_figures(dashboard, attached, forven_facts):
    ui = dashboard(attached, "outcomes")
    assert f"{forven_facts['outcome_events_total']} outcomes" in ui.lines[1]
    losses = sum(counts["negative"] for counts in forven_facts["outcome_counts"].values())
    assert ui.press("/").type("is:negative\n").pane.rows.count == losses
