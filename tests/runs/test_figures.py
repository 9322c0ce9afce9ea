import json
import math

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.runs import wording
from forven_tui.runs.series import pack_series, unpack_series
from tests.importers import samples
from tests.importers.samples import DAY, NEW_YEAR_2024, STATS, freqtrade, lean, read, read_one
from tests.review.folders import gains, results


def freqtrade_of(stats):
    return read_one(json.dumps({"strategy": {"S": stats}}))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"max_relative_drawdown": 0.4}, 0.4),
        ({"wallet_stats": {"max_relative_drawdown": 0.55}}, 0.55),
        ({"max_drawdown_account": 0.01}, 0.05),
    ],
)
def test_the_drawdown_is_the_deepest_in_any_field_or_curve(changes, expected):
    assert read_one(freqtrade(**changes)).max_drawdown == pytest.approx(expected)


def test_a_whole_list_of_returns_is_a_curve_and_a_part_of_one_is_not():
    row = {"strategy": "S", "sharpe": 1, "max_drawdown": 0.1, "trade_returns": [-0.5, 0.1]}
    assert [read_one(json.dumps(row | {"trades": count})).max_drawdown for count in (2, 30)] == [0.5, 0.1]


@pytest.mark.parametrize(("change", "expected"), [({}, 0.005), ({"is_short": True}, -0.005), ({"leverage": 3}, 0.015)])
def test_exposure_is_the_average_share_of_equity_with_shorts_negative(change, expected):
    stats = results(gains(0, 20))
    stats["trades"] = [trade | change for trade in stats["trades"]]
    assert freqtrade_of(stats).exposure == pytest.approx(expected, rel=0.01)


def test_freqtrades_closed_trade_ratio_is_rescaled_where_the_days_are_missing():
    run = read_one(
        freqtrade(trades=[], total_trades=26, sharpe=-78.27, backtest_end="2024-01-06", without=("daily_profit",))
    )
    assert (run.sharpe, run.daily_sharpe * math.sqrt(5 / 365)) == (-78.27, pytest.approx(-4.02, abs=0.005))


def test_profit_factor_sortino_and_annual_return():
    run = read_one(freqtrade(backtest_end="2026-01-01 00:00:00", sortino=-100))
    assert (run.profit_factor, run.annual_return) == pytest.approx((120.9 / 55, 1.0659**0.5 - 1), rel=0.01)
    assert (run.sortino, run.daily_sortino) == (None, pytest.approx(0.07 / 0.05 * math.sqrt(365 / 731)))


@pytest.mark.parametrize(
    ("period", "year", "scale"),
    [
        ("504 days 00:00:00", 365, 504 / 730),
        ("731 days", 365, 1),
        (504 * DAY * 1000, 365, 504 / 730),
        ("504 days", 252, 1),
        (None, 365, 504 / 730),
    ],
)
def test_vectorbts_year_is_put_on_the_calendar(period, year, scale):
    bars = 731 if period == "731 days" else 504
    stats = {"Start": "2020-01-02", "End": "2022-01-01", "Period": period, "Start Value": 100, "Total Trades": 20}
    stats |= {
        "Total Return [%]": 50,
        "Max Drawdown [%]": 10,
        "Sharpe Ratio": 2,
        "Calmar Ratio": (1.5 ** (year / bars) - 1) * 10,
    }
    run = read_one(json.dumps(stats))
    assert (run.sharpe, run.daily_sharpe) == (2, pytest.approx(2 * math.sqrt(scale)))


@pytest.mark.parametrize(
    ("changes", "expected"), [({"Avg. Trade [%]": 2.9}, 0.6155), ({"Beta": 0.95}, 0.95), ({}, None)]
)
def test_a_return_that_closed_trades_cannot_have_made_voids_the_stated_exposure(changes, expected):
    assert read_one(json.dumps(STATS | {"Avg. Trade [%]": 0.1} | changes)).exposure == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("price", "expected"), [(50.4, 0.02), (110, None), (None, None)])
def test_leans_benchmark_is_the_market_only_if_it_was_traded(price, expected):
    order = {"symbol": {"value": "XOM"}, "price": price, "time": "2024-01-02T15:00:00Z"}
    assert read_one(lean(orders={"1": order})).market_return == pytest.approx(expected)


def test_quantstats_in_percent_without_a_sign():
    table = ",Strategy\nStart Period,2020-01-02\nTime in Market,100.0\n"
    table += "Cumulative Return,0.58\nSharpe,0.5\nMax Drawdown,-0.83\n"
    run = read_one(table)
    assert (run.exposure, run.total_return, run.max_drawdown) == pytest.approx((1, 0.0058, 0.0083))


def test_from_and_to_are_dates():
    run = read_one("strategy,From,To,trades,sharpe\nS,2022-01-01,2022-06-30,20,1\n")
    assert (run.period.days, wording.years(run)) == (181, "Jan-Jun 2022")


@pytest.mark.parametrize("step", [1, -1])
def test_returns_on_the_position_wait_for_the_capital(lab, step):
    small = "Size,EntryPrice,EntryBar,PnL,ReturnPct,EntryTime,ExitTime\n1,100,1,10,0.1,2020-01-02,2020-07-02\n"
    small += "-1,100,2,-5,-0.05,2020-07-02,2020-08-01\n"
    stats = json.dumps(STATS | {"# Trades": 2, "Win Rate [%]": 50, "Return [%]": 0.5, "Equity Final [$]": 1005})
    first, second = (text.encode() for text in (small, stats)[::step])
    (run_id,) = lab.ingest.content(first, "first", Actor.USER).run_ids
    assert not lab.runs.get(run_id).has_trade_returns
    assert lab.ingest.content(second, "second", Actor.USER).run_ids == [run_id]
    assert lab.runs.detail(run_id).series.trade_returns == pytest.approx([0.01, -5 / 1010])
    assert lab.runs.get(run_id).net_exposure == pytest.approx(0.1 * (182 - 30) / 365, rel=0.01)


def test_trades_and_days_are_kept_compactly_and_come_back():
    series = freqtrade_of(results(gains(1, 900))).series
    packed = pack_series(series)
    assert len(packed[3]) + len(packed[4]) < 900 * 42
    back = unpack_series(packed)
    assert back.daily_returns == pytest.approx(series.daily_returns, rel=1e-6)
    assert [*map(list, back.trades[:4])] == [*map(list, series.trades[:4])]
    assert back.trades.opened[0] == NEW_YEAR_2024 - 365 * DAY + 3600


def test_tradingviews_signals_and_sides_are_kept():
    (run,) = read(samples.TRADINGVIEW)
    assert run.series.trades.tags == [(None, "long", "Long", "XL"), (None, "short", "Short", "XS")]
