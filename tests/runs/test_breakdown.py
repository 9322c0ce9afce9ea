import json
import random

import pytest

from forven_tui.runs.breakdown import breakdown
from tests.importers.samples import read_one
from tests.review.folders import backtest, gains, results


def groups(returns):
    return breakdown(read_one(json.dumps({"strategy": {"S": results(returns)}})).series.trades)


def standing_out(returns):
    return {
        (name, each.key): each.is_better for name, found in groups(returns).items() for each in found if each.stands_out
    }


def test_a_run_is_broken_down_five_ways(cli, tmp_path):
    cli("ingest", backtest(tmp_path / "runs", "S", 1, days=40))
    shown = cli.json("runs", "show", 1)
    assert {
        name: {each["key"]: each["trades"] for each in found}
        for name, found in shown["by"].items()
        if name != "exit_reason"
    } == {
        "market": {"BTC/USDT": 14, "ETH/USDT": 13, "DOGE/USDT": 13},
        "side": {"long": 40},
        "entry_tag": {"dip": 20, "OTHER": 20},
        "month": {"2023-01": 31, "2023-02": 9},
    }
    assert {each["key"]: each["win_rate"] for each in shown["by"]["exit_reason"]} == {"roi": 1, "stop_loss": 0}
    for found in shown["by"].values():
        assert sum(each["pnl"] for each in found) == pytest.approx(sum(each["pnl"] for each in shown["trade_list"]))
    assert "2023-02-09 13:00  BTC/USDT" in cli("runs", "show", 1, "--trades").output


def test_a_market_that_really_loses_stands_out_and_an_exit_reason_never_does():
    chance = random.Random(1)
    marked = standing_out([chance.gauss(-0.02 if day % 3 == 2 else 0, 0.02) for day in range(300)])
    assert marked[("market", "DOGE/USDT")] is False
    assert {name for name, _ in marked} == {"market"}


def test_too_few_trades_or_weeks_mark_nothing():
    assert standing_out([-0.05 if day % 3 == 2 else each / 10 for day, each in enumerate(gains(0, 57))]) == {}


def test_worthless_runs_seldom_show_anything():
    chance = random.Random(2)
    assert sum(bool(standing_out([chance.gauss(0, 0.02) for _ in range(150)])) for _ in range(100)) <= 5
