import pytest

from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.lab.sample_folder import write_sample_folder
from forven_tui.trades.rules import TradeLabels
from tests.pipeline.test_registration import SEARCH, attached, register, run, store


@pytest.fixture
def practised(lab, tmp_path):
    write_sample_folder(tmp_path / "research")
    lab.ingest.paths([tmp_path / "research"], Actor.USER)
    lab.judge_runs()
    return lab


def test_two_keys_in_review_lead_to_a_request(dashboard, practised, size):
    ui = dashboard(practised, "review", size=size).press("+ enter")
    assert practised.strategies.find("SnapBack_2") is None
    assert "Module ~/research/strategies/SnapBack_2.py" in ui.words
    ui.snapshot().press("y")
    assert ui.remark == "Registered S00001 SnapBack_2. Its stage is gauntlet: waits for approval to go to paper."
    assert (ui.selected.id, practised.approvals.pending_count()) == ("S00001", 1)
    assert "It is registered as S00001" in ui.press("9 +").remark


def test_a_sweep_asks_for_its_setting(dashboard, lab, size):
    store(lab, *SEARCH)
    ui = dashboard(lab, "review", size=size).press("+")
    assert "Press m on a run" in ui.words
    ui.snapshot().press("j m y")
    assert attached(lab) == [(1, "perturbation"), (2, "in-sample")]


def test_a_correction_is_checked_at_once_and_not_lost_to_one_key(dashboard, lab):
    store(lab, *SEARCH, run(2021, -1, n=14))
    ui = dashboard(lab, "review").press("+")
    assert "it fails, and will be ended" in ui.words
    assert "run 1 overlaps in-sample run 2" in ui.press("j j h h").words
    assert "Press esc again" in ui.snapshot().press("escape").words
    assert (ui.press("escape").dialog, lab.strategies.find("Dip")) == (None, None)


def test_module_skills_and_roles_are_corrected_from_the_pipeline(dashboard, lab, tmp_path):
    store(lab, run(2020), run(2021))
    register(lab)
    lab.strategies.edit("Dip", Actor.USER, cite=["old"])
    (tmp_path / "code.py").write_text("")
    ui = dashboard(lab, "pipeline").press("e h e").type("~/cod").press("ctrl+s")
    assert "There is no file ~/cod." in ui.words
    ui.press("tab down backspace backspace backspace").type("[new]\n").press("y")
    strategy = lab.strategies.get("Dip")
    assert (strategy.module, strategy.cited_skills) == (str(tmp_path / "code.py"), ("new",))
    assert attached(lab) == [(1, "backtest"), (2, "out-of-sample")]


def test_the_pipeline_lists_offers_and_then_unregistered_names(dashboard, lab, size):
    ui = dashboard(lab, "pipeline", size=size).press("+")
    assert "No strategy in the review waits" in ui.remark
    store(lab, run(2020), run(2020, name="[bold]Other"))
    register(lab)
    store(lab, run(2021))
    assert "Dip 1 run on offer [bold]Other could be luck" in ui.changed().press("+").words
    ui.snapshot().press("enter y")
    assert attached(lab) == [(1, "backtest"), (3, "out-of-sample")]


def test_a_missing_gate_gives_keys_that_supply_it(dashboard, lab):
    store(lab, run(2020))
    register(lab)
    lab.brain.run()
    ui = dashboard(lab, "pipeline").press("enter")
    assert "Then press i to import that, and + here to count it." in ui.words
    assert ("Press e, then e again." in ui.words, "forven-tui" in ui.words) == (True, False)
    lab.strategies.move("Dip", Stage.PAPER, Actor.USER)
    trades = [{"closed_at": f"2022-01-0{day}", "pnl": day, "kind": "paper"} for day in (1, 2)]
    lab.trades.import_value(trades, "a test", TradeLabels(strategy="Dip"), actor=Actor.USER)
    assert """Press : and choose "give an account's balance".""" in ui.changed().words
    assert "Balance of Dip, paper" in ui.menu("give an account's balance").words


def test_a_refusal_keeps_the_dialog_and_its_corrections(dashboard, lab):
    store(lab, run(2020))
    ui = dashboard(lab, "review").press("+ l")
    lab.strategies.add("Dip", Actor.USER)
    assert "S00001 is already named Dip" in ui.press("y").words
    assert "1 in-sample" in ui.words


def test_a_strategy_without_runs_can_be_corrected(dashboard, lab, size):
    lab.strategies.add("Dip", Actor.USER)
    ui = dashboard(lab, "pipeline", size=size).press("e j l m")
    assert "No run has a role" in ui.words
    assert ui.snapshot().press("y").dialog is None


def test_the_list_gives_way_to_warnings(dashboard, lab):
    store(lab, run(2020, n=1), run(2021, n=1), *(run(2020, n=n) for n in range(10, 30)))
    ui = dashboard(lab, "review").press("+ j" + " j h h h h" * 6)
    assert ui.words.count("was not proposed as a holdout") == 6
    assert "y register" in ui.words


def test_hundreds_of_runs_scroll(dashboard, lab):
    store(lab, *(run(2020, n=n) for n in range(1, 401)))
    ui = dashboard(lab, "review").press("+ G")
    assert "400 of 400" in ui.line_with("Run 400")
    assert "1 in-sample, 200 perturbation" in ui.press("m").words
