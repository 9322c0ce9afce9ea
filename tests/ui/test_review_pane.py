import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from tests.review.folders import backtest, researchers_folder


@pytest.fixture
def reviewed(lab, tmp_path):
    lab.ingest.paths([researchers_folder(tmp_path / "user_data")], Actor.USER)
    lab.judge_runs()
    return lab


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "review", size=size).press("e o j l")
    assert ("Press i to import" in ui.words, ui.dialog) == (True, None)
    ui.snapshot()


def test_each_verdict_is_explained_with_the_next_test(dashboard, reviewed, size):
    ui = dashboard(reviewed, size=size).press("9")
    assert "TwinTurbo_v2 holds 3.0 0.6 3 losing" in ui.words
    assert "Holds: with no edge" in ui.words
    ui.snapshot("holds").press("j j")
    assert "BELOW" in ui.line_with(">  Harmonics_fix")
    assert "freqtrade lookahead-analysis" in ui.words
    assert "Too little to judge" in ui.snapshot("too good").press("G").words


def test_the_breakdown_is_of_the_strongest_setting_and_leads_to_its_runs(dashboard, reviewed):
    ui = dashboard(reviewed, "review").press("l l l")
    assert "Run 1, of its strongest setting. MARKET TRADES PROFIT WON" in ui.words
    assert (ui.press("o").selected.id, len(ui.pane.rows.entries)) == (1, 3)


def test_declaring_trials_changes_the_verdict(dashboard, reviewed):
    ui = dashboard(reviewed, "review").press("e").type("many\n")
    assert "Give a whole number" in ui.words
    ui.snapshot().press("backspace " * 4).type("5,000\n")
    assert ui.remark == "Declared 5,000 for TwinTurbo_v2. Its verdict: could be luck."


def test_a_new_backtest_appears_by_itself_and_its_name_stays_text(dashboard, reviewed, tmp_path):
    ui = dashboard(reviewed, "review", live=True)
    reviewed.ingest.paths([backtest(tmp_path / "more", "[bold]Late[/USDT]", 1.2)], Actor.USER)
    ui.wait_for(lambda: "[bold]Late[/USDT]" in ui.text)
    assert ui.selected.review.strategy == "TwinTurbo_v2"


def test_a_key_map_that_already_uses_9_keeps_it(dashboard, lab, clock):
    (lab.home / "forven-tui.toml").write_text('[interface.keys]\nruns = "9"\n')
    with open_lab(lab.home, clock=clock) as remapped:
        ui = dashboard(remapped).press("9")
        assert type(ui.pane).__name__ == "RunsPane"
        assert type(ui.menu("go to review").pane).__name__ == "ReviewPane"
