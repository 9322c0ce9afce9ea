import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import ForbiddenError, InvalidInputError


def flatten_with(bench, *command, seconds=30):
    bench.configure(f"[risk]\nflatten_command = {json.dumps(command)}\nflatten_timeout_seconds = {seconds}\n")


def allowed(bench):
    return [side for side in ("long", "short") if bench.lab.risk.check(side).allowed]


def test_longs_are_refused_in_a_downtrend(bench):
    assert allowed(bench) == ["long", "short"]
    bench.lab.risk.set_regime("trend down")
    assert allowed(bench) == ["short"]
    bench.lab.risk.set_regime("none")
    assert allowed(bench) == ["long", "short"]


def test_only_an_operators_reset_releases_the_switch_and_it_moves_the_peak(bench):
    risk = bench.lab.risk
    bench.trip_kill_switch()
    assert risk.report_equity(990).kill_switch_active
    with pytest.raises(ForbiddenError):
        risk.reset(Actor.AGENT)
    assert allowed(bench) == []
    risk.report_equity(800)
    assert risk.reset(Actor.USER).peak == 800
    assert not risk.report_equity(721).kill_switch_active
    assert risk.report_equity(720).kill_switch_active
    assert [each.action for each in bench.decisions()] == ["trip_kill_switch", "reset_kill_switch", "trip_kill_switch"]


def test_a_reset_that_only_lowers_the_peak_is_recorded_too(bench):
    risk = bench.lab.risk
    risk.report_equity(1000)
    risk.reset(Actor.USER)
    risk.report_equity(950)
    assert risk.reset(Actor.USER).peak == 950
    assert [each.situation for each in bench.decisions()] == ["Equity 950.00 was below its peak of 1,000.00"]


def test_the_flatten_command_runs_once_for_each_trip_and_no_shell_reads_it(bench):
    flatten_with(bench, sys.executable, "-c", "import sys; open('flattened', 'a').write(sys.argv[1])", "$HOME;")
    bench.lab.risk.report_equity(1000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bench.lab.risk.report_equity, (890, 880, 870, 860)))
    assert ((bench.home / "flattened").read_text(), bench.lab.risk.state().flatten_result) == ("$HOME;", "done")
    bench.lab.risk.reset(Actor.USER)
    bench.lab.risk.report_equity(-5)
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
        bench.lab.risk.report_equity(equity)
    assert bench.lab.risk.state().peak is None
