import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from forven_tui.core.listing import Query
from forven_tui.lab.lab import open_lab
from forven_tui.mirror import reviews
from tests.forven.backtests import add_backtest
from tests.forven.small_home import TO_LIVE, TO_PAPER, insert


@pytest.fixture
def evidence(served):
    def gather(number):
        served.mirror.refresh()
        return served.approval_evidence.gather(served.approvals.get(number))

    return gather


def doubts(evidence):
    return [each for each in evidence.warnings if "review" in each or "luck" in each]


def trade(forven, clock, strategy, returns):
    with closing(sqlite3.connect(forven.home / "forven.db")) as db, db:
        for day, gain in enumerate(returns):
            row = {"id": f"P{day}", "strategy_id": strategy, "status": "CLOSED", "execution_type": "paper"}
            row |= {"pnl_usd": gain * 1e4, "net_pnl_pct": gain, "signal_data": {"pnl_is_equity_fraction": True}}
            insert(db, "trades", closed_at=clock() - timedelta(days=80 - day), **row)


def test_the_losers_that_forven_trashed_decide_whether_a_winner_is_luck(forven, evidence):
    add_backtest(forven.home, "S00001", 2.6, days=400)
    alone = evidence(TO_LIVE)
    assert (alone.edge.verdict, alone.edge.trials, doubts(alone)) == ("holds", 1, [])
    for number in range(60):
        loser = {"config": {"strategy_type": "donchian"}, "deleted_at": "2026-11-02", "folder": None}
        add_backtest(forven.home, f"S9{number}", -number / 15, days=90, **loser)
    among = evidence(TO_LIVE)
    assert (among.edge.verdict, among.edge.trials) == ("could_be_luck", 61)
    assert doubts(among) == ["The review does not back this move (could be luck)."]


def test_an_approval_says_whether_paper_bears_the_backtest_out(cli, forven, evidence, clock):
    add_backtest(forven.home, "S00001", 3, days=400)
    assert evidence(TO_LIVE).edge.forward == "on_track"
    trade(forven, clock, "S00001", [-0.02] * 20)
    shown = " ".join(cli("approvals", "show", TO_LIVE).output.split())
    assert "Verdict Holds: with no edge" in shown
    assert "Forward Below its backtest by more than chance allows" in shown
    assert "! The review does not back this move (below its backtest)." in shown
    assert cli.json("review", "S00001")["forward"] == {
        "trades": 32,
        "pnl": pytest.approx(-3720),
        "verdict": "below",
        "compared": True,
    }


def test_returns_on_margin_are_not_set_against_returns_on_equity(forven, evidence, clock):
    add_backtest(forven.home, "S00001", 3, days=400)
    trade(forven, clock, "S00001", [-0.02] * 20)
    forven.sql("UPDATE trades SET signal_data = '{}'")
    assert evidence(TO_LIVE).edge.forward_text.startswith("Losing, but not compared")


PRESENT = {"params": {"fast": 12}}


@pytest.mark.parametrize(
    "other",
    [
        {"timeframe": "1d", "config": PRESENT},
        {"symbol": "SOL", "config": PRESENT},
        {"config": {"params": {"fast": 5}}},
        {"config": {"params": {"fast": 12, "filter": 35}}},
        {"config": {"params": {}}},
        {"config": PRESENT | {"fee_bps": 0}},
    ],
)
def test_the_verdict_is_on_the_setting_that_it_would_trade(forven, served, evidence, other):
    forven.sql("""UPDATE strategies SET params = '{"fast": 12}' WHERE id = 'S00002'""")
    add_backtest(forven.home, "S00002", 4, days=400, **other)
    assert evidence(TO_PAPER).edge.verdict == "too_little"
    assert served.review.get("S00002").is_of_other_setting
    add_backtest(forven.home, "S00002", -3, days=400, config=PRESENT | {"fee_bps": 4.5, "slippage_bps": 2})
    add_backtest(forven.home, "S00002", 4, days=400, **other)
    assert evidence(TO_PAPER).edge.verdict == "loses"
    assert doubts(evidence(TO_PAPER))


@pytest.mark.parametrize(
    ("first", "then", "config", "verdict"),
    [
        (3, -3, {"engine_version": 7}, "loses"),
        (-3, 3, {"trade_mode": "short_only"}, "loses"),
        (3, -3, {"fee_bps": 120}, "holds"),
    ],
)
def test_no_rerun_is_picked_for_its_result(forven, evidence, first, then, config, verdict):
    add_backtest(forven.home, "S00002", first, days=400)
    add_backtest(forven.home, "S00002", then, days=390, config=config)
    assert evidence(TO_PAPER).edge.verdict == verdict


def test_repeating_a_backtest_never_makes_it_less_lucky(forven, evidence):
    for number in range(12):
        add_backtest(forven.home, f"S9{number}", number / 3 - 2, days=400, config={"strategy_type": "macd"})
    add_backtest(forven.home, "S00002", 2.3, days=400)
    once = evidence(TO_PAPER).edge.luck
    for _ in range(30):
        add_backtest(forven.home, "S90", -2, days=400, folder=None)
    assert evidence(TO_PAPER).edge.luck > once


def test_a_strategy_that_holds_is_judged_again_when_its_setting_changes(forven, served):
    add_backtest(forven.home, "S00004", 3, days=400)
    served.mirror.refresh()
    assert not served.review.get("S00004").is_of_other_setting
    forven.sql("UPDATE strategies SET timeframe = '1d' WHERE id = 'S00004'")
    served.mirror.refresh()
    (told,) = served.review.listing.rows()
    assert told.explanation.startswith("Holds, but only with another setting than it has now")


def test_holding_without_the_markets_return_or_the_newest_trials_is_said_to_be_unsure(forven, served, evidence):
    add_backtest(forven.home, "S00001", 3, days=400, folder=None)
    assert evidence(TO_LIVE).edge.explanation.startswith("Holds, unless it only rode its market")
    add_backtest(forven.home, "S00004", -1)
    warnings = served.approval_evidence.gather(served.approvals.get(TO_LIVE)).warnings
    assert [each.split(":")[0] for each in warnings if "market" in each or "luck" in each] == [
        "It may only have ridden its market",
        "Forven's newest backtests are still being read, and may show this to be luck.",
    ]


def test_a_slow_process_leaves_no_stale_verdict_over_a_newer_one(forven, served, clock):
    add_backtest(forven.home, "S00002", 3, days=400)

    def overtaken(*arguments):
        monkeypatch.undo()
        stale = [*reviews._reviews(*arguments)]  # noqa: SLF001
        add_backtest(forven.home, "S00002", -3, days=400)
        with open_lab(forven.home, clock=clock) as other:
            other.mirror.refresh()
        return stale

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(reviews, "_reviews", overtaken)
        served.mirror.refresh()
    served.mirror.refresh()
    assert served.review.get("S00002").verdict == "loses"


def test_a_table_that_cannot_be_read_gives_no_verdict(cli, forven, evidence):
    add_backtest(forven.home, "S00001", 3, days=400)
    assert evidence(TO_LIVE).edge.verdict == "holds"
    forven.sql("ALTER TABLE backtest_results RENAME metrics_json TO figures")
    assert "Whether this is luck is UNKNOWN. Forven's table" in cli("approvals", "show", TO_LIVE).output
    assert "cannot be read" in cli("review").stderr


def test_losses_on_timeframes_that_it_does_not_trade_do_not_condemn_it(forven, evidence):
    add_backtest(forven.home, "S00002", 1)
    for timeframe in ("5m", "15m"):
        add_backtest(forven.home, "S00002", -6, timeframe=timeframe)
    assert (evidence(TO_PAPER).edge.verdict, doubts(evidence(TO_PAPER))) == ("could_be_luck", [])


def test_an_optimisation_counts_for_the_settings_that_it_did_not_store(forven, served, evidence):
    add_backtest(forven.home, "S00002", 2.4, days=400)
    assert evidence(TO_PAPER).edge.verdict == "holds"
    best = {"best_params": {"fast": 12, "slow": 26, "signal": 9, "stop": 2}}
    add_backtest(forven.home, "S00002", 0, result_type="optimization", metrics_json=best, folder=None)
    assert evidence(TO_PAPER).edge.verdict == "could_be_luck"
    review = served.review.get("S00002")
    assert (review.runs, review.trials, review.searched) == (1, 1, 82)


def test_no_verdict_is_given_that_its_latest_results_might_change(forven, served, evidence):
    assert evidence(TO_PAPER).edge.explanation == "Too little to judge: Forven holds no backtest of it."
    add_backtest(forven.home, "S00002", 3)
    early = served.approval_evidence.gather(served.approvals.get(TO_PAPER))
    assert early.edge is None
    assert doubts(early) == ["Whether this is luck is UNKNOWN. Its latest backtests and trades are still being read."]


def test_nor_while_a_backtest_of_its_own_has_just_finished(forven, served, evidence):
    add_backtest(forven.home, "S00002", 3)
    result = add_backtest(forven.home, "S00002", -4)
    restate = "UPDATE backtest_results SET metrics_json = json_set(metrics_json, '$.status', ?) WHERE result_id = ?"
    forven.sql(restate, "running", result)
    assert evidence(TO_PAPER).edge.verdict == "holds"
    forven.sql(restate, "succeeded", result)
    assert served.approval_evidence.gather(served.approvals.get(TO_PAPER)).edge is None


def test_the_next_test_avoids_the_in_sample_dates(cli, forven, clock):
    clock.now = clock.now.replace(month=10, day=20)
    add_backtest(forven.home, "S00002", 1, days=90)
    assert cli.json("review", "ETH-MACD-S00002")["next"]["text"].endswith(f" to {date(2025, 12, 4)}.")


def test_a_family_reviewed_in_parts_gets_the_same_verdicts(forven, served, monkeypatch):
    for number in range(14):
        settings = {"strategy_type": "macd", "params": {"fast": number}}
        add_backtest(forven.home, f"S9{number % 5}", number / 3 - 1, days=90 + 9 * number, config=settings)
    served.mirror.refresh()
    whole = [*served.review.listing.rows(Query())]
    monkeypatch.setattr(reviews, "_BATCH", 2)
    served.store.own.execute_sql("DELETE FROM reviews")
    served.store.own.execute_sql("UPDATE learning_families SET changes = changes + 1")
    served.mirror.refresh()
    assert [*served.review.listing.rows(Query())] == whole
    assert {row.review.trials for row in whole} == {14}
