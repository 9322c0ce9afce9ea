"""The Overview: what it puts first, where its rows lead, and that it stays true."""

import pytest

from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from forven_tui.ui.dashboard import Dashboard
from tests.builders import write_hypothesis, write_skill
from tests.conftest import writable_copy
from tests.ui.pipeline_scene import FOR_LIVE

TITLES = ("Needs you", "Paper and live", "Review", "Skills", "Hypotheses", "Outcomes", "Memory")


@pytest.fixture
def busy(scene):
    write_hypothesis(scene.lab.home, "h-900", "combo-macd-volume", 2)
    scene.lab.memory.set("Trend systems on 4h bars first.", Actor.USER)
    scene.lab.review.refresh()
    return scene.lab


@pytest.fixture
def sample(sample_home, home):
    with open_lab(writable_copy(sample_home, home)) as lab:
        yield lab


def needs(ui):
    return [row.cells[0].plain for row in ui.pane.panels[0].glance.rows]


def test_the_dashboard_opens_on_it(open_app, lab):
    assert open_app(Dashboard(lab, watch=False)).pane.id == "overview"


def test_a_busy_lab(picture, busy, size):
    picture(busy, pane="overview", size=size, shows=[*TITLES, "paper → live", "CAPITAL", "2 of 3", "Trend systems"])


def test_an_empty_lab_offers_to_import(picture, lab, size):
    picture(lab, pane="overview", size=size, shows=[*TITLES, "Import a folder of backtests"])


def test_a_forven_home(dashboard, served, size):
    ui = dashboard(served, "overview", size=size).snapshot()
    assert "live" in needs(ui)[0]
    assert len([each for each in needs(ui) if each.startswith("?")]) == served.approvals.pending_count()
    assert not {"import", "new"} & {*ui.lines[-1].split()}


def test_brakes_come_first_then_real_money_and_each_goes_when_it_is_seen_to(dashboard, busy):
    ui = dashboard(busy, "overview")
    assert FOR_LIVE in needs(ui)[0]
    for equity in (10_000, 5_000):
        busy.risk.report_equity(equity, Actor.USER)
    busy.risk.set_paused(True, Actor.USER)
    assert needs(ui.changed())[:2] == ["! The kill switch is on", "! Trading is paused"]
    assert "K resets" in ui.line_with("kill switch is on")
    assert not any("kill switch" in each for each in needs(ui.press("K y")))


def test_a_strategy_below_its_backtest_is_pointed_out_and_one_that_holds_is_suggested(dashboard, sample):
    ui = dashboard(sample, "overview", size=(160, 48))
    assert needs(ui)[1] == "! CentredFade runs below its backtest"
    assert [each for each in needs(ui) if each.startswith("·")] == [
        "· DownDays holds. Register it to put it through the gates"
    ]
    assert ui.press("j enter").selected.review.strategy == "CentredFade"


def test_a_verdict_that_trades_have_not_borne_out_never_reads_as_plain_holds(dashboard, busy):
    assert "holds, losing" in dashboard(busy, "overview").text


def test_later_runs_and_files_that_wait_lead_to_their_dialogs(dashboard, lab, cli, tmp_path):
    cli("sample", folder := tmp_path / "research")
    first = (folder / "results" / "SnapBack_2.jsonl").read_text().splitlines()[0]
    (tmp_path / "first.jsonl").write_text(first)
    cli("ingest", tmp_path / "first.jsonl")
    assert cli("strategies", "register", "SnapBack_2", "--yes").exit_code == 0
    cli("ingest", folder / "results" / "SnapBack_2.jsonl")
    ui = dashboard(lab, "overview")
    assert needs(ui) == ["? SnapBack_2 is offered 8 runs"]
    assert "out-of-sample" in ui.press("enter").words
    ui.press("escape i").type(f"{folder / 'paper-trades'}\n").wait_for("1 waiting").press("escape")
    assert needs(ui.changed())[0] == "! 1 file waits for an answer"
    assert "paper or live?" in ui.press("g enter").words


def test_a_flatten_that_failed_comes_first_and_leads_to_another_try(dashboard, busy):
    busy.change_setting("risk.flatten_command", ["false"], Actor.USER)
    for equity in (10_000, 5_000):
        busy.risk.report_equity(equity, Actor.USER)
    ui = dashboard(busy, "overview")
    assert "positions may still be open" in needs(ui)[0]
    assert "Type FLATTEN" in ui.press("enter").words


def test_a_bot_that_stopped_long_ago_needs_nobody(dashboard, sample, monkeypatch):
    now = sample.clock()
    monkeypatch.setattr(sample, "clock", lambda: now.replace(year=now.year + 1, day=1))
    assert not any("CentredFade" in each for each in needs(dashboard(sample, "overview")))


@pytest.mark.parametrize(
    ("panels", "pane"), [*enumerate(("approvals", "pipeline", "review", "skills", "hypotheses", "outcomes", "memory"))]
)
def test_each_panel_leads_to_its_record_and_esc_comes_back(dashboard, busy, panels, pane):
    ui = dashboard(busy, "overview").press("tab " * panels)
    panel = ui.pane.panel
    assert ui.press("enter").pane.id == pane
    if panel.row:
        assert (ui.pane.rows.selected.key, ui.remark) == (panel.row.leads_to.key, "")
    assert ui.press("escape").pane.panel is panel
    assert panel.has_focus


def test_the_cursor_goes_down_the_column_and_keeps_its_record(dashboard, lab, home):
    for name, confidence in (("alpha", 0.8), ("beta", 0.6)):
        write_skill(home, name, confidence)
    ui = dashboard(lab, "overview").press("j j j")
    assert ui.pane.panel.row.leads_to.key == "beta"
    write_skill(home, "newcomer", 0.9)
    assert "> beta" in ui.changed().text
    assert ui.press("j").pane.panel.id == "latest_outcomes"
    assert ui.press("shift+tab").pane.panel.id == "nearest_hypotheses"
    assert ui.press("g").pane.panel.id == "needs"


def test_what_needs_the_operator_scrolls_and_says_how_much_is_out_of_sight(dashboard, busy):
    for number in range(6):
        busy.tasks.add("code_fix", f"Mend clock {number}", Actor.AGENT)
    ui = dashboard(busy, "overview")
    count = len(needs(ui))
    assert f"{count - 5} more ↓" in ui.lines[1]
    assert needs(ui)[-1][:20] in ui.press("j " * (count - 1)).line_with("> ")
    assert "more ↓" not in ui.lines[1]


def test_a_double_click_opens_a_row(dashboard, busy):
    assert dashboard(busy, "overview", size=(160, 48)).click("+6.0%", times=2).selected.id == FOR_LIVE


def test_no_strategy_is_given_the_verdict_on_trades_that_it_shares_a_name_with(dashboard, busy):
    assert busy.review.get("RsiDip").forward.verdict == "losing"
    ui = dashboard(busy, "overview", size=(160, 48))
    assert "in profit" in ui.line_with("+6.0%")
    assert "losing" in ui.line_with("-17.0%")


def test_a_failed_read_is_never_shown_as_calm_and_hides_nothing_else(dashboard, busy, monkeypatch):
    def fail(*_, **__):
        raise StoreError("The table is gone.")

    busy.risk.set_paused(True, Actor.USER)
    monkeypatch.setattr(type(busy.approvals), "pending", property(fail))
    monkeypatch.setattr(busy.memory, "note", fail)
    ui = dashboard(busy, "overview")
    assert needs(ui)[:2] == ["! The table is gone.", "! Trading is paused"]
    assert ui.text.count("The table is gone.") == 2
    assert "Nothing needs you" not in ui.text


@pytest.mark.parametrize("small", [(60, 24), (100, 12), (20, 6)])
def test_a_small_screen_has_one_panel_at_a_time(dashboard, busy, small):
    ui = dashboard(busy, "overview", size=small)
    for title in TITLES:
        assert title[:5] in ui.lines[1]
        ui.press("l")
