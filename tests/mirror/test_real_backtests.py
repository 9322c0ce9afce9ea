"""Backtests that Forven's engine wrote."""

import json
import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.conftest import writable_copy
from tests.forven.backtests import checkout_results
from tests.forven.fake_forven import FakeForven
from tests.forven.fixtures import fingerprint
from tests.forven.small_home import insert
from tests.forven.test_fake_forven import assert_agrees


@pytest.fixture
def recorded(shared, forven_home):
    folder = shared / "forven-backtests"
    with closing(sqlite3.connect(forven_home / "forven.db")) as db, db:
        for table, rows in json.loads((folder / "rows.json").read_text()).items():
            for row in rows:
                insert(db, table, **row)
    return folder


@pytest.mark.parametrize("place", ["its home", "a named folder", "its API"])
def test_the_figures_equal_forvens_and_those_recomputed_from_its_files(cli, recorded, forven_home, monkeypatch, place):
    results = forven_home / "data" / "results" if place == "its home" else checkout_results(forven_home)
    writable_copy(recorded / "data" / "results", results)
    if place == "a named folder":
        (forven_home / "forven-tui.toml").write_text(f"[forven]\nresults_folder = '{results}'\n")
    before = fingerprint(forven_home)
    with FakeForven(forven_home) as forven:
        if place == "its API":
            monkeypatch.setenv("FORVEN_API_URL", forven.url)
        runs = {run["result_id"]: run for run in cli.json("--home", forven_home, "runs", "list")}
    assert len(runs) == 57 + 4
    assert not [name for name in runs if name.startswith("rob_")]
    for result_id, expected in json.loads((recorded / "expected.json").read_text()).items():
        run = cli.json("--home", forven_home, "runs", "show", runs[result_id]["id"])
        stated, again = expected["stated"], expected["recomputed"]
        assert (run["trashed"], run["sharpe"]) == (expected["trashed"], stated["sharpe"])
        assert (run["start"], run["end"]) == (stated["start_date"], stated["end_date"])
        assert (run["total_return"], run["max_drawdown"]) == (stated["total_return_pct"], stated["max_drawdown_pct"])
        assert run["in_sample_sharpe"] == stated["in_sample_sharpe"]
        assert run["in_sample_trades"] == stated["in_sample_trades"]
        assert run["trades"] == len(run["trade_list"]) == again["trades"]
        assert run["daily_sharpe"] == pytest.approx(again["daily_sharpe_365_sample_sd"], abs=1e-5)
        assert run["win_rate"] == pytest.approx(again["win_rate"], abs=1e-4)
        assert run["profit_factor"] == pytest.approx(again["profit_factor"], abs=1e-3)
        made = sum(trade["pnl"] for trade in run["trade_list"]) / 10_000
        assert made == pytest.approx(again["return_from_trades"], abs=1e-5)
        assert len(run["equity"]) == again["equity_points"]
    assert fingerprint(forven_home) == before


def test_the_stand_in_lists_results_as_recorded(shared, forven_home):
    recording = json.loads((shared / "forven-backtests" / "replies" / "results-list.json").read_text())
    with FakeForven(forven_home) as forven:
        assert_agrees(httpx.get(forven.url + recording["GET"], trust_env=False).json(), recording["body"])
