import json
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage


def flatten_with(bench, *command, seconds=30):
    bench.configure(f"[risk]\nflatten_command = {json.dumps(command)}\nflatten_timeout_seconds = {seconds}\n")


def allowed(bench):
    return [side for side in ("long", "short") if bench.lab.risk.check(side).allowed]


def test_longs_are_refused_in_a_downtrend(bench):
    assert allowed(bench) == ["long", "short"]
    bench.lab.risk.set_regime("trend down", Actor.BOT)
    assert allowed(bench) == ["short"]
    bench.lab.risk.set_regime("none", Actor.BOT)
    assert allowed(bench) == ["long", "short"]


def test_only_an_operators_reset_releases_the_switch_and_it_moves_the_peak(bench):
    risk = bench.lab.risk
    bench.trip_kill_switch()
    assert risk.report_equity(990, Actor.BOT).kill_switch_active
    with pytest.raises(ForbiddenError):
        risk.reset(Actor.AGENT)
    assert allowed(bench) == []
    risk.report_equity(800, Actor.BOT)
    assert risk.reset(Actor.USER).account.peak == 800
    assert not risk.report_equity(721, Actor.BOT).kill_switch_active
    assert risk.report_equity(720, Actor.BOT).kill_switch_active
    assert [each.action for each in bench.decisions()] == ["trip_kill_switch", "reset_kill_switch", "trip_kill_switch"]


def test_a_reset_that_only_lowers_the_peak_is_recorded_too(bench):
    risk = bench.lab.risk
    risk.report_equity(1000, Actor.BOT)
    risk.reset(Actor.USER)
    risk.report_equity(950, Actor.BOT)
    assert risk.reset(Actor.USER).account.peak == 950
    assert [each.situation for each in bench.decisions()] == ["Equity 950.00 was below its peak of 1,000.00"]


def test_the_flatten_command_runs_once_for_each_trip_and_no_shell_reads_it(bench):
    flatten_with(bench, sys.executable, "-c", "import sys; open('flattened', 'a').write(sys.argv[1])", "$HOME;")
    bench.lab.risk.report_equity(1000, Actor.BOT)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bench.lab.risk.report_equity, (890, 880, 870, 860), [Actor.BOT] * 4))
    assert ((bench.home / "flattened").read_text(), bench.lab.risk.state().flatten_result) == ("$HOME;", "done")
    bench.lab.risk.reset(Actor.USER)
    bench.lab.risk.report_equity(-5, Actor.BOT)
    assert (bench.home / "flattened").read_text() == "$HOME;" * 2


@pytest.mark.parametrize(
    ("command", "seconds", "result"),
    [
        ((sys.executable, "-c", "raise SystemExit('exchange is down')"), 30, "failed: exit status 1: exchange is down"),
        ((sys.executable, "-c", "while True: pass"), 0.05, "failed: did not finish within 0.05 s"),
        (("./absent",), 30, "failed: could not start ./absent: No such file or directory"),
    ],
)
def test_a_flatten_command_that_fails_says_so_and_leaves_the_switch_tripped(bench, command, seconds, result):
    flatten_with(bench, *command, seconds=seconds)
    bench.trip_kill_switch()
    assert (bench.lab.risk.state().flatten_result, allowed(bench)) == (result, [])


@pytest.mark.parametrize("equity", [float("nan"), float("inf"), 1e300])
def test_equity_that_is_no_amount_never_becomes_the_peak(bench, equity):
    with pytest.raises(InvalidInputError, match="amount of money"):
        bench.lab.risk.report_equity(equity, Actor.BOT)
    assert bench.lab.risk.state().accounts == ()


def refusal(bench, *question):
    verdict = bench.lab.risk.check("short", *question)
    return "" if verdict.allowed else verdict.reason


def go_live(bench):
    strategy = bench.register()
    bench.lab.strategies.move(strategy, Stage.LIVE, Actor.USER, confirm="GO LIVE", ceiling_usd=500)
    return strategy


def test_each_account_has_its_own_peak(bench):
    risk = bench.lab.risk
    risk.report_equity(10_000, Actor.BOT, account="big")
    assert risk.report_equity(1000, Actor.BOT, account="small").account.peak == 1000
    assert not risk.report_equity(9500, Actor.BOT, account="BIG ").kill_switch_active
    assert risk.report_equity(900, Actor.BOT, account="small").kill_switch_active
    assert [each.peak for each in risk.reset(Actor.USER, "big").accounts] == [1000, 9500]
    assert "900.00 of account small is 10.0% below" in refusal(bench)
    risk.reset(Actor.USER)
    assert refusal(bench) == ""


def test_a_silent_account_refuses_until_it_reports_or_is_retired(bench):
    risk = bench.lab.risk
    risk.report_equity(1000, Actor.BOT, account="old")
    bench.clock.advance(hours=24)
    risk.report_equity(1000, Actor.BOT)
    assert refusal(bench) == ""
    bench.clock.advance(seconds=1)
    assert "of account old is stale" in refusal(bench)
    bench.configure("[risk]\nstale_after_hours = 25")
    assert refusal(bench) == ""
    bench.clock.advance(hours=1)
    assert "stale" in refusal(bench)
    bench.lab.risk.retire("old", Actor.USER)
    assert refusal(bench) == ""


def test_a_report_from_the_future_vouches_for_nothing(bench):
    bench.lab.risk.report_equity(1000, Actor.BOT)
    bench.clock.advance(days=-2)
    assert "future" in refusal(bench)


@pytest.mark.parametrize("reports", [(0,), (-50,), (1000, -5)])
def test_a_peak_of_nothing_refuses(bench, reports):
    for equity in reports:
        bench.lab.risk.report_equity(equity, Actor.BOT)
    bench.lab.risk.reset(Actor.USER)
    assert "no drawdown can be measured" in refusal(bench)
    bench.lab.risk.report_equity(10, Actor.BOT)
    assert refusal(bench) == ""


def test_a_live_strategy_needs_equity_and_stays_under_its_ceiling(bench):
    live, young = go_live(bench), bench.register()
    assert "no equity has been reported" in refusal(bench)
    bench.lab.risk.report_equity(1000, Actor.BOT)
    assert [refusal(bench), refusal(bench, live), refusal(bench, live, 500)] == [""] * 3
    assert "over the ceiling" in refusal(bench, live, 500.01)
    assert "not live" in refusal(bench, young, 1)
    assert "no strategy" in refusal(bench, "")
    for question in ((None, 5), (live, float("nan")), (live, -600)):
        with pytest.raises(InvalidInputError):
            refusal(bench, *question)


def test_only_the_right_actors_change_anything_and_each_is_recorded(bench):
    risk = bench.lab.risk
    reports = (lambda actor: risk.report_equity(1000, actor), lambda actor: risk.set_regime("TREND_UP", actor))
    orders = (lambda actor: risk.set_paused(True, actor), lambda actor: risk.retire("default", actor))
    for deeds, refused, admitted in ((reports, Actor.AGENT, Actor.BOT), (orders, Actor.BOT, Actor.API)):
        for deed in deeds:
            with pytest.raises(ForbiddenError):
                deed(refused)
            deed(admitted)
    recorded = [(each.action, each.actor) for each in risk.history(9)]
    assert recorded == [("retire", "api"), ("pause", "api"), ("regime", "bot"), ("equity", "bot")]


def test_a_trip_that_missed_the_database_stops_promotions_and_is_recorded_later(bench):
    strategy = bench.register()
    with closing(sqlite3.connect(bench.home / "forven-tui.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        bench.trip_kill_switch()
    with pytest.raises(ConflictError, match="kill switch"):
        bench.lab.strategies.move(strategy, Stage.PAPER, Actor.USER)
    assert [each.action for each in bench.lab.risk.history(9)] == ["trip", "equity", "equity"]
    bench.lab.risk.report_equity(800, Actor.BOT)
    assert [each.action for each in bench.lab.risk.history(9)] == ["equity", "trip", "equity", "equity"]
    assert [each.action for each in bench.decisions()] == ["trip_kill_switch"]


def test_an_open_lab_refuses_once_its_database_is_gone_or_forvens_appears(bench):
    bench.lab.risk.report_equity(1000, Actor.BOT)
    (bench.home / "forven.db").touch()
    assert "holds both" in refusal(bench)
    (bench.home / "forven.db").unlink()
    (bench.home / "forven-tui.db").unlink()
    assert "unable to open" in refusal(bench)
    assert bench.lab.risk.report_equity(800, Actor.BOT).kill_switch_active
