"""The gate into live that tells an edge from luck, and what an approval shows of it."""

import random
from datetime import date, timedelta

import pytest

from forven_tui.approvals.rules import NotAppliedError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.trades.rules import TradeLabels
from tests.pipeline.bench import GO_LIVE, HELD_OUT

ONE_SETTING = {"params": {"n": 14}}


def years(first, last):
    return {"start": f"{first}-01-01", "end": f"{last}-12-31"}


def on_paper(bench, role="backtest", **figures):
    """With one run, and paper trades that pass every other gate."""
    strategy = bench.register()
    bench.attach(strategy, role, **ONE_SETTING | figures)
    bench.lab.strategies.move(strategy, Stage.PAPER, Actor.USER)
    bench.trade(strategy)
    return strategy


def edge(bench, strategy):
    return bench.lab.strategies.detail(strategy).edge


def gate(bench, strategy):
    return next(each for each in bench.lab.strategies.detail(strategy).gates if each.name == "edge")


def search(bench, count, **labels):
    chance = random.Random(1)
    runs = [
        {"strategy": "RsiDip", "trades": 40, "sharpe": chance.gauss(0, 0.5), "params": {"n": -n}} for n in range(count)
    ]
    return bench.lab.ingest.value([run | years(2018, 2021) | labels for run in runs], "a sweep", Actor.USER).run_ids


def trade_daily(bench, strategy, first, returns):
    rows = [
        {"closed_at": f"{first + timedelta(days=n)}", "pnl": 1000 * each, "return": each}
        for n, each in enumerate(returns)
    ]
    bench.lab.trades.import_value(rows, f"from {first}", TradeLabels(strategy=strategy), actor=Actor.BOT)


def test_a_kind_paper_record_after_a_result_that_could_be_luck_is_held_and_told_what_would_settle_it(bench):
    strategy = on_paper(bench, sharpe=0.5, **years(2018, 2021))
    bench.cycle()
    held = bench.strategy(strategy)
    assert (held.stage, held.blocking_gate, bench.waiting()) == (Stage.PAPER, "edge", [])
    assert [each.name for each in bench.lab.strategies.detail(strategy).gates if not each.passed] == ["edge"]
    assert "years more like this, on paper or in a new holdout such as 2022-01-01 to" in held.blocker


@pytest.mark.parametrize(
    "hide",
    [
        lambda bench: search(bench, 200),
        lambda bench: search(bench, 200, strategy="RsiDip_v7"),
        lambda bench: search(bench, 200, family="something else"),
        lambda bench: bench.lab.runs.set_excluded(search(bench, 200), True, Actor.USER),
        lambda bench: bench.lab.review.declare_trials("RsiDip", 200, Actor.USER),
    ],
    ids=["imported", "renamed", "relabelled", "excluded", "declared"],
)
def test_the_trials_behind_a_result_count_even_after_it_was_put_up(bench, hide):
    strategy = on_paper(bench, sharpe=1.1, **years(2018, 2021))
    bench.cycle()
    hide(bench)
    assert (edge(bench, strategy).verdict, edge(bench, strategy).trials) == ("could_be_luck", 201)
    with pytest.raises(NotAppliedError, match="an edge beyond luck"):
        bench.decide(strategy, GO_LIVE)


def test_a_detached_run_stays_a_trial_whatever_its_name(bench):
    strategy = on_paper(bench, **HELD_OUT)
    bench.lab.strategies.detach(strategy, bench.attach(strategy, "out-of-sample", 3, strategy="Other"), Actor.USER)
    assert edge(bench, strategy).trials == 4


def test_a_variant_named_after_an_indicator_answers_for_the_search_that_it_came_from(bench):
    search(bench, 30, strategy="ElliotV8")
    assert edge(bench, on_paper(bench, strategy="ElliotV5_SMA", **years(2018, 2021))).trials == 31


@pytest.mark.parametrize("excluded", [False, True])
def test_retrying_a_holdout_on_other_dates_gains_nothing(bench, excluded):
    strategy = on_paper(bench, "in-sample", sharpe=0.6, **years(2000, 2003))
    bench.attach(strategy, "out-of-sample", sharpe=1.2, **ONE_SETTING | years(2004, 2005))
    assert gate(bench, strategy).passed
    for first in range(2006, 2016, 2):
        failed = bench.attach(strategy, "out-of-sample", sharpe=-0.3, **ONE_SETTING | years(first, first + 1))
        bench.lab.strategies.detach(strategy, failed, Actor.USER)
        bench.lab.runs.set_excluded(failed, excluded, Actor.USER)
    assert edge(bench, strategy).verdict == "could_be_luck"


@pytest.mark.parametrize("detached", [False, True])
@pytest.mark.parametrize("params", [{}, {"n": 14, "fee": 0.001}])
def test_a_bad_holdout_counts_however_much_of_its_setting_it_states(bench, params, detached):
    strategy = on_paper(bench, "in-sample", sharpe=1, **years(2000, 2003))
    assert gate(bench, strategy).passed
    failed = bench.attach(strategy, "out-of-sample", sharpe=-2, params=params, **years(2004, 2005))
    bench.lab.strategies.detach(strategy, failed * detached, Actor.USER)
    assert not gate(bench, strategy).passed


@pytest.mark.parametrize("role", ["out-of-sample", "walk-forward", "backtest"])
def test_a_bad_attached_run_counts_though_it_states_another_setting(bench, cli, role):
    strategy = on_paper(bench, "in-sample", sharpe=1, **years(2000, 2003))
    assert cli.json("review", "RsiDip")["verdict"] == "holds"
    bench.attach(strategy, role, sharpe=-2, params={"n": 15}, **years(2004, 2005))
    assert not gate(bench, strategy).passed
    assert cli.json("review", "RsiDip")["verdict"] != "holds"


def test_a_good_holdout_counts_though_it_states_no_setting(bench):
    strategy = on_paper(bench, "in-sample", sharpe=0.6, **years(2000, 2003))
    bench.attach(strategy, "out-of-sample", sharpe=1.2, params={}, **years(2004, 2005))
    assert gate(bench, strategy).passed


def test_one_early_paper_trade_does_not_blank_out_a_bad_holdout(bench):
    strategy = on_paper(bench, "in-sample", sharpe=1.2, **years(2014, 2019))
    bench.attach(strategy, "out-of-sample", sharpe=-2, **ONE_SETTING | years(2020, 2021))
    trade_daily(bench, strategy, date(2020, 1, 1), [0.001])
    assert not gate(bench, strategy).passed


def test_a_request_to_go_live_says_when_its_backtests_would_no_longer_reach_paper(bench):
    strategy = bench.ready_for_live()
    assert bench.lab.approval_evidence.gather(*bench.waiting()).warnings == ()
    bench.attach(strategy, "perturbation", 4, sharpe=0.1)
    (warning,) = bench.lab.approval_evidence.gather(*bench.waiting()).warnings
    assert "would not reach paper (Neighbours with Sharpe above 0.3: 3 of 7" in warning


def test_an_approval_says_when_an_agents_unattached_runs_bear_on_the_verdict(bench, clock):
    bench.ready_for_paper()
    runs = [{"strategy": "RsiDip", "trades": 20, "sharpe": 1, "params": {"m": m}} for m in range(3)]
    bench.lab.ingest.value(runs, "mcp:backtest", Actor.AGENT)
    facts = dict(bench.lab.approval_evidence.gather(*bench.waiting()).record_facts(clock()))
    assert facts["Evidence"] == "6 runs from the operator; 3 unattached runs from an agent"


def test_good_runs_that_nobody_attached_do_not_lift_it(bench):
    strategy = on_paper(bench, sharpe=0.5, **years(2018, 2021))
    luck = edge(bench, strategy).luck
    bench.attach(None, actor=Actor.AGENT, sharpe=2, **ONE_SETTING | years(2000, 2017))
    assert edge(bench, strategy).luck == luck


def test_paper_days_are_more_days_of_the_candidate(bench):
    strategy = bench.register()
    bench.attach(strategy, sharpe=0.6, **years(2018, 2021))
    bench.lab.strategies.move(strategy, Stage.PAPER, Actor.USER)
    assert edge(bench, strategy).luck == pytest.approx(0.115, abs=0.001)
    # A Sharpe ratio of 1.908 for a year: z = (0.6 * 4 + 1.908) / sqrt(5).
    trade_daily(bench, strategy, date(2022, 1, 1), [0.011, -0.009] * 182 + [0.001])
    assert edge(bench, strategy).luck == pytest.approx(0.027, abs=0.001)
    assert "request_promotion" in bench.cycle()


def test_a_paper_day_replaces_the_same_day_of_a_backtest(bench):
    strategy = bench.register()
    bench.attach(strategy, sharpe=2, **years(2021, 2022))
    bench.lab.strategies.move(strategy, Stage.PAPER, Actor.USER)
    trade_daily(bench, strategy, date(2022, 1, 1), [0.01, -0.01] * 182 + [0.0])
    # One year at 2 and one at 0: z = 2 / sqrt(2).
    assert edge(bench, strategy).luck == pytest.approx(0.079, abs=0.001)


def test_a_record_below_its_backtest_is_held_though_the_result_holds(bench):
    days = [date(2020, 1, 1) + timedelta(days=n) for n in range(600)]
    profits = [30, -20] * 300
    trades = {"PnL": profits, "ExitTime": [*map(str, days)], "EntryTime": [*map(str, days)], "Size": [1] * 600}
    stats = {"Start": "2020-01-01", "End": "2021-08-23", "# Trades": 600, "Sharpe Ratio": 3.5, "Return [%]": 30}
    run = stats | {"_strategy": "RsiDip", "Equity Final [$]": 13_000, "_trades": trades | {"EntryPrice": [1e4] * 600}}
    strategy = bench.register()
    bench.lab.ingest.value(run, "a test", Actor.USER, bench.options(strategy))
    bench.lab.strategies.move(strategy, Stage.PAPER, Actor.USER)
    trade_daily(bench, strategy, date(2022, 1, 1), [-0.002] * 20 + [0.003, -0.001] * 100)
    bench.cycle()
    assert (edge(bench, strategy).verdict, edge(bench, strategy).forward) == ("holds", "below")
    assert (bench.stage(strategy), bench.strategy(strategy).blocking_gate, bench.waiting()) == (Stage.PAPER, "edge", [])


@pytest.mark.parametrize(
    ("figures", "verdict", "wanted"),
    [
        ({"start": None, "end": None}, "too_little", "an attached run with dates"),
        ({"trades": 9}, "too_little", "10 trades"),
        ({"sharpe": 9}, "too_good", "run 1 checked for look-ahead"),
        ({"sharpe": -1}, "loses", "a stronger result"),
    ],
)
def test_no_other_verdict_passes_and_none_ends_it(bench, figures, verdict, wanted):
    strategy = on_paper(bench, **figures)
    bench.cycle()
    assert (edge(bench, strategy).verdict, bench.stage(strategy), bench.waiting()) == (verdict, Stage.PAPER, [])
    assert wanted in gate(bench, strategy).note


def test_every_approval_shows_the_verdict_and_who_supplied_the_evidence(bench, clock):
    def facts(approval):
        return dict(bench.lab.approval_evidence.gather(bench.lab.approvals.get(approval.id)).record_facts(clock()))

    strategy = bench.register()
    bench.attach(strategy)
    bench.make_robust(strategy, Actor.AGENT)
    bench.cycle()
    (to_paper,) = bench.waiting()
    as_asked = facts(to_paper)
    assert as_asked["Verdict"] == "holds, 6 trials, expected Sharpe 0.8 (-0.8 to 2.5)"
    assert as_asked["Evidence"] == "1 run from the operator; 6 runs from an agent"
    bench.decide(strategy)
    trade_daily(bench, strategy, date(2022, 1, 1), [-0.1, -0.1])
    bench.cycle()
    (to_end,) = bench.waiting()
    assert facts(to_end)["Evidence"].endswith("2 paper trades from a bot")
    assert facts(to_end)["Verdict"].startswith("holds, 6 trials")
    assert facts(to_paper)["Verdict"] == as_asked["Verdict"]


def test_a_run_that_an_agent_stored_is_the_agents_whoever_attaches_it(bench):
    strategy, run = bench.register(), {"strategy": "RsiDip", "trades": 20, "sharpe": 1}
    bench.lab.ingest.value(run, "mcp:backtest", Actor.AGENT)
    bench.lab.ingest.value(run, "a file", Actor.USER, bench.options(strategy))
    assert [each.supplied_by for each in bench.lab.strategies.detail(strategy).runs] == ["agent"]
