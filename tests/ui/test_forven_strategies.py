"""Forven's strategies in the dashboard: its explanations, probation, and archiving."""

import pytest

from forven_tui.ui.jump import Jump
from tests.forven.fake_lifecycle import NO_WALK_FORWARD
from tests.forven.small_home import TO_PAPER
from tests.forven.test_explanations import answer_with
from tests.forven.test_strategies import OPEN_TRADE, put_on_probation


def test_explanations_arrive_in_the_background(dashboard, served, forven):
    forven.sql("DELETE FROM approvals")
    ui = dashboard(served, "pipeline", live=True)
    ui.wait_for(lambda: all(each in ui.text for each in ("waiting: Paper", "ready for live", "Days on paper")))
    assert "Paper trades 6 at least 10 not yet" in ui.words
    assert "no verdict" not in ui.words


def test_a_silent_api_holds_up_no_key(dashboard, served, forven):
    answer_with(forven, "explain", lambda _: None)
    ui = dashboard(served, "pipeline", live=True)
    ui.wait_for(lambda: any(each.path.endswith("explain") for each in forven.requests))
    assert ui.press("j").selected.id == "S00001"
    assert "Forven has not answered yet" in ui.words


def test_a_dead_api_is_named_in_the_list_and_the_detail(dashboard, served, forven):
    forven.sql("DELETE FROM approvals")
    forven.stop()
    served.actions.api_state()
    ui = dashboard(served, "pipeline")
    assert "? API down" in ui.line_with("S00001  ")
    assert "only what is stored. Forven's API cannot be reached" in ui.words


def test_an_approval_gives_forvens_blockers_and_next_action(forven, cli):
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'walk_forward'")
    command = ("approvals", "show", TO_PAPER, "--home", forven.home)
    words = " ".join(cli(*command).stdout.split())
    assert f"Held by {NO_WALK_FORWARD} Next Review the pending approval Run the validation suite" in words
    assert cli.json(*command)["evidence"]["explanation"]["promotable"] is False


def test_probation_shows_at_any_width(dashboard, served, forven, size):
    for state, strategy in (("active", "S00003"), ("demoting", "S00002")):
        put_on_probation(forven, state, strategy=strategy)
    ui = dashboard(served, "pipeline", size=size)
    assert ("live 25%" in ui.line_with("S00003  "), "live demoting" in ui.line_with("S00002  ")) == (True, True)
    assert "on probation, live since" in ui.words
    assert "Probation active, 25% of full size" in ui.words


def test_archiving_says_what_follows_and_goes_through_forven(dashboard, served, forven):
    put_on_probation(forven)
    forven.sql(OPEN_TRADE)
    ui = dashboard(served, "pipeline").press("x")
    for said in ("live 25% → archived", "out of live trading", "1 open position (E9 live long ETH)"):
        assert said in ui.words
    ui.press("enter n")
    assert forven.writes == []
    assert ui.press("x y").remark == "S00003 moved to archived."
    assert forven.sql("SELECT stage FROM strategies WHERE id = 'S00003'") == [("archived",)]


def test_a_strategy_that_goes_live_meanwhile_is_not_archived(dashboard, served, forven):
    ui = dashboard(served, "pipeline").press("x")
    forven.sql("UPDATE strategies SET stage = 'live_graduated'")
    assert "changed while this was open" in ui.changed().press("y").words
    assert forven.writes == []


@pytest.mark.parametrize("is_met", [True, False])
def test_an_explanation_that_comes_during_the_question_matters_only_if_against(dashboard, served, forven, is_met):
    def say(reply):
        return 200, {"strategy": reply["strategy"] | {"promotable": is_met, "gate_reason": "Too few folds"}}

    answer_with(forven, "explain", say)
    ui = dashboard(served, "approvals").jump(Jump("approvals", TO_PAPER)).press("a")
    served.strategies.ask_why("S00002")
    assert ("The evidence changed" in ui.changed().words) is not is_met
