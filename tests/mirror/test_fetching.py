import json

import pytest

from forven_tui.lab.lab import open_lab
from forven_tui.mirror import fetching, store
from tests.forven.backtests import RAN_AT, add_backtest, checkout_results, simulate, write_files
from tests.forven.fake_forven import Fault


def asked(forven):
    return [each.path.rpartition("/")[2] for each in forven.requests if each.path.startswith("/api/results")]


def test_the_folder_and_the_api_give_the_same_run(forven, served, runs):
    here, there = (add_backtest(forven.home, "S00002", 1.5, market=0.2, folder=at) for at in ("home", "checkout"))
    found = runs()
    assert asked(forven) == [there]
    assert found[here].figures() == found[there].figures()
    assert found[here].market_return == pytest.approx(0.2)
    assert found[here].net_exposure == pytest.approx(0.5, abs=0.01)
    detail = served.runs.detail(found[there].id)
    assert detail.series == served.runs.detail(found[here].id).series
    assert sum(group.trades for group in detail.by["entry_tag"]) == 100
    assert sum(detail.series.trades.profits) == pytest.approx(10_000 * found[here].total_return, rel=1e-3)


def test_the_api_is_asked_once_about_a_run_that_has_no_files(cli, forven):
    result = add_backtest(forven.home, "S00002", 1, folder=None)
    cli("runs", "list")
    add_backtest(forven.home, "S00002", 2)
    cli("runs", "list")
    assert asked(forven) == [result]
    assert "Forven's API has not given them" in " ".join(cli("runs", "show", 1).output.split())


def test_with_the_api_down_the_figures_are_there_and_the_curves_follow_later(cli, forven, monkeypatch):
    add_backtest(forven.home, "S00002", 1, folder="checkout")
    with monkeypatch.context() as meanwhile:
        meanwhile.setenv("FORVEN_API_URL", "off")
        shown = " ".join(cli("runs", "show", 1).output.split())
    assert "Sharpe, stated 1.00" in shown
    assert "Forven's API is off" in shown
    assert "[forven] results_folder" in shown
    assert cli.json("runs", "list")[0]["daily_sharpe"] == pytest.approx(1, abs=0.2)


def test_another_homes_api_is_not_asked(forven, runs):
    result = add_backtest(forven.home, "S00002", 1, folder="checkout")
    forven.faults += [Fault("GET", 200, {"body": "Another memory"})] * 2
    assert not runs()[result].has_equity
    assert not asked(forven)


def test_a_result_that_forven_cannot_serve_holds_up_no_other_and_is_asked_for_again(forven, runs):
    good, bad = (add_backtest(forven.home, "S00002", sharpe, folder="checkout") for sharpe in (1, 2))
    memory = dict(zip(("body", "updated_at"), *forven.sql("SELECT body, updated_at FROM brain_memory"), strict=True))
    forven.faults += [Fault("GET", 200, memory), Fault("GET", 500, "Internal Server Error")]
    assert {name: run.has_equity for name, run in runs().items()} == {good: True, bad: False}
    assert runs()[bad].has_equity


def test_only_so_many_requests_go_out_in_a_minute_and_an_approvals_come_first(forven, runs, clock, monkeypatch):
    monkeypatch.setattr(fetching, "_REQUESTS_A_MINUTE", 2)
    awaited, old, new = (add_backtest(forven.home, each, 1, folder="checkout") for each in ("S00002", *["S00004"] * 2))
    runs()
    with open_lab(forven.home, clock=clock) as other:
        other.mirror.refresh()
    assert asked(forven) == [awaited, new]
    clock.advance(minutes=1)
    assert runs()[old].has_equity


def test_an_old_run_gets_its_curves_when_it_is_opened_or_would_hold(forven, served, runs, monkeypatch):
    monkeypatch.setattr(store, "_NEWEST", 0)
    dull, rides_the_market = add_backtest(forven.home, "S09", 0.2), add_backtest(forven.home, "S10", 4, market=30)
    found = runs()
    assert (found[dull].has_equity, found[rides_the_market].has_equity) == (False, True)
    assert served.review.get("S10").verdict == "could_be_luck"
    assert served.runs.detail(found[dull].id).series.equity


@pytest.mark.parametrize("other", [simulate(-2, 300, 5), simulate(1, 300, 400, end=RAN_AT)])
def test_files_of_another_run_under_the_same_id_are_not_taken(forven, runs, other):
    result = add_backtest(forven.home, "S00002", 1, folder=None)
    write_files(forven.home / "data" / "results", result, other[1])
    assert (runs()[result].has_equity, runs()[result].daily_sharpe) == (False, None)


@pytest.mark.parametrize("content", ["", '[{"timestamp": "2026-', "{}", "[1]", '[{"equity": null}]', "[" * 100_000])
@pytest.mark.parametrize("name", ["trades", "equity", "benchmark"])
def test_a_damaged_file_costs_only_its_own_part(forven, served, runs, name, content):
    result = add_backtest(forven.home, "S00002", 1)
    (forven.home / "data" / "results" / f"{result}_{name}.json").write_text(content)
    run = runs()[result]
    has = {
        "trades": served.runs.detail(run.id).series.trades,
        "equity": run.daily_sharpe,
        "benchmark": run.market_return is not None,
    }
    assert [part for part, is_there in has.items() if not is_there] == [name]


def test_files_that_are_still_being_written_are_waited_for(forven, runs, clock):
    result = add_backtest(forven.home, "S00002", 1, created_at=clock())
    benchmark = forven.home / "data" / "results" / f"{result}_benchmark.json"
    whole = benchmark.read_text()
    benchmark.write_text(whole[:100])
    assert not runs()[result].has_equity
    benchmark.write_text(whole)
    assert runs()[result].market_return == 0


def test_a_benchmark_that_comes_late_is_read_for_a_strategy_that_would_hold(forven, served, runs):
    result = add_backtest(forven.home, "S00002", 4, market=30)
    benchmark = forven.home / "data" / "results" / f"{result}_benchmark.json"
    benchmark.rename(away := benchmark.with_name("away"))
    assert runs()[result].market_return is None
    away.rename(benchmark)
    add_backtest(forven.home, "S00004", 0)
    assert runs()[result].market_return == pytest.approx(30)
    assert served.review.get("S00002").verdict == "could_be_luck"


def test_a_thinned_curve_gives_no_daily_ratio(forven, runs):
    result = add_backtest(forven.home, "S00002", 1, folder="checkout")
    path = checkout_results(forven.home) / f"{result}_equity.json"
    path.write_text(json.dumps([point for at, point in enumerate(json.loads(path.read_text())) if at % 5 in (0, 2)]))
    assert (runs()[result].has_equity, runs()[result].effective_sharpe) == (True, 1)


def test_an_id_is_never_a_path(forven, runs):
    result = add_backtest(forven.home, "S00002", 1, result_id="../outside")
    assert (forven.home / "data" / "outside_equity.json").exists()
    forven.stop()
    assert not runs()[result].has_equity
