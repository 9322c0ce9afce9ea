import json
import math
import statistics
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.runs.rules import EQUITY_POINTS
from tests.importers import samples
from tests.importers.samples import DAY, NEW_YEAR_2024, STATS, freqtrade, lean, read, read_one


def headline(run):
    return run.trades, run.sharpe, run.max_drawdown, run.win_rate, run.total_return


def conventional_sharpe(returns, days_per_year):
    return statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(days_per_year)


class TestFreqtrade:
    def test_a_recent_result(self):
        run = read_one(freqtrade())
        assert headline(run) == (3, 0.31, 0.05, pytest.approx(2 / 3), 0.0659)
        assert (run.strategy, run.asset, run.timeframe) == ("RsiDip", "BTC/USDT, ETH/USDT", "5m")
        assert (run.market_return, run.params) == (-0.02, {"stoploss": -0.1})
        assert [*run.series.trade_returns] == pytest.approx([0.1, -0.05, 0.02])
        assert [*run.series.equity] == pytest.approx([1000, 1100, 1045, 1065.9])

    @pytest.mark.parametrize("without", [(), ("daily_profit",)])
    def test_the_daily_sharpe_counts_idle_days(self, without):
        run = read_one(freqtrade(without=without))
        expected = conventional_sharpe([0.1, -0.05, 0.02, *[0] * 7], 365)
        assert run.daily_sharpe == run.effective_sharpe == pytest.approx(expected)

    def test_the_wallets_own_daily_sharpe_is_preferred(self):
        assert read_one(freqtrade(wallet_stats={"sharpe": 0.8})).daily_sharpe == 0.8

    def test_placeholders_are_missing(self):
        assert read_one(freqtrade(sharpe=-100)).sharpe is None
        idle = read_one(freqtrade(total_trades=0, trades=[], sharpe=0, winrate=0))
        assert (idle.sharpe, idle.daily_sharpe, idle.win_rate) == (None, None, None)

    def test_2021_has_a_drawdown_that_is_a_sum_of_ratios(self):
        run = read_one(freqtrade(without=("max_drawdown_account", "winrate", "sharpe"), wins=1))
        assert headline(run) == (3, None, pytest.approx(55 / 1100), pytest.approx(2 / 3), 0.0659)

    def test_2020_has_no_balance(self):
        gone = ("max_drawdown_account", "starting_balance")
        run = read_one(freqtrade(without=gone, profit_total=0.66))
        assert (run.total_return, run.max_drawdown) == (pytest.approx(0.0659), None)

    def test_2019_is_a_list_of_trades(self):
        rows = [["ETH/BTC", gain, 1515568500.0, 1515568800.0, 1, 5, 1, 1] for gain in (0.04, -0.0)]
        assert headline(read_one(json.dumps(rows))) == (2, None, None, 0.5, None)

    def test_each_strategy_of_a_file_is_a_run(self):
        both = {"strategy": dict.fromkeys(("Second", "First"), samples.freqtrade_stats())}
        assert [run.strategy for run in read(json.dumps(both))] == ["Second", "First"]

    def test_a_bad_figure_is_named(self):
        with pytest.raises(UnreadableError, match=r"RsiDip\.sharpe: 'high' is not a number"):
            read(freqtrade(sharpe="high"))


class TestBacktestingPy:
    def test_a_losers_ratio_that_was_written_as_0_is_worked_out(self):
        loser = {"Sharpe Ratio": 0.0, "Return [%]": -20.0, "Return (Ann.) [%]": -20.0, "Volatility (Ann.) [%]": 25.0}
        run = read_one(json.dumps(STATS | loser))
        assert (run.sharpe, run.effective_sharpe) == (0, -0.8)

    @pytest.mark.parametrize(
        "content",
        [
            samples.STATS_CSV,
            json.dumps(STATS),
            json.dumps({key: {"0": value} for key, value in STATS.items()}),
            "Loading prices\n" * 9000 + samples.STATS_PRINTED,
        ],
        ids=["csv", "json", "frame", "log"],
    )
    def test_statistics(self, content):
        run = read_one(content)
        assert headline(run) == pytest.approx((4, 0.96796, 0.200319, 0.75, 0.123457), abs=1e-5)
        assert (run.market_return, run.exposure) == pytest.approx((0.0725, 0.615456), abs=1e-5)
        assert (run.strategy, run.end) == ("SmaCross", datetime(2020, 12, 31, tzinfo=UTC))

    def test_a_cut_off_name_is_only_a_hint(self):
        run = read_one(samples.STATS_PRINTED.replace("SmaCross(fast=10", "BollingerReversi"))
        assert (run.strategy, run.name, run.params) == (None, "BollingerReversi", {})

    def test_a_log_may_hold_several_runs(self):
        second = samples.STATS_PRINTED.replace("0.96796", "--")
        assert [run.sharpe for run in read(samples.STATS_PRINTED + second)] == [0.96796, None]

    def test_prices_without_dates_give_no_period(self):
        assert read_one(json.dumps(STATS | {"Start": 0.0, "End": 45322.0})).end is None

    def test_full_json_gives_returns_on_equity_and_a_daily_sharpe(self):
        values = [1000, 1010, 990, 1020, 1030]
        curve = {(NEW_YEAR_2024 + n * DAY) * 1000: {"Equity": v} for n, v in enumerate(values)}
        trades = {"0": {"PnL": 20.0, "ReturnPct": 0.2}, "1": {"PnL": 10.2, "ReturnPct": 0.1}}
        run = read_one(json.dumps(STATS | {"_equity_curve": curve, "_trades": trades}))
        returns = [after / before - 1 for before, after in pairwise(values)]
        assert run.daily_sharpe == pytest.approx(conventional_sharpe(returns, 252))
        assert [*run.series.trade_returns] == pytest.approx([0.02, 0.01])
        assert run.params == {"fast": 10, "slow": 20}

    def test_a_trade_list(self):
        run = read_one(samples.STATS_TRADES)
        assert headline(run) == (4, None, None, 0.75, None)
        assert (run.series.trades.gains, run.series.trade_returns) == ([0.1, -0.05, 0.04, 0.0337], ())

    def test_a_heatmap(self):
        runs = read("fast,slow,Sharpe Ratio\n5,20,0.54\n5,30,\n")
        assert [(run.params["slow"], run.sharpe) for run in runs] == [(20, 0.54), (30, None)]

    def test_a_statistic_that_we_do_not_know_is_no_parameter(self):
        runs = read("n,Return [%],# Trades,Ulcer Index,Novelty,k\n5,1,9,2,3,7\n6,1,9,2,3,8\n")
        assert runs[0].params == {"k": 7, "n": 5}


class TestLean:
    def test_trades_are_not_orders_and_look_alikes_are_passed_over(self):
        assert read_one(lean(), "bin/RsiAlgorithm-summary.json").name_hint == "RsiAlgorithm"
        run = read_one(lean(), "/home/me/Rsi Bounce/backtests/2024-05-01_10-00-00/1983.json")
        assert headline(run) == pytest.approx((2, 1.48, 0.026, 0.5, 0.04))
        assert (run.strategy, run.name, run.asset) == (None, "Rsi Bounce", "SPY")
        assert (run.market_return, run.params) == (pytest.approx(0.02), {"rsi_period": 14})
        assert [price for _, price in run.series.market] == [50, 51]
        assert [*run.series.trade_returns] == pytest.approx([0.05, -1 / 105])

    def test_old_keys_have_capitals(self):
        old = lean()
        for key in ("statistics", "totalPerformance", "tradeStatistics", "totalNumberOfTrades"):
            old = old.replace(f'"{key}"', f'"{key[0].upper()}{key[1:]}"')
        assert read_one(old) == read_one(lean())

    def test_a_summary_is_too_coarse_for_a_daily_sharpe(self):
        assert read_one(lean(summary=True)).daily_sharpe is None

    @pytest.mark.parametrize("status", ["RuntimeError", "Running"])
    def test_a_run_that_did_not_finish_is_no_result(self, status):
        with pytest.raises(NotAResultError, match="Lean backtest"):
            read(lean(state={"Status": status}))


def test_a_vectorbt_grid():
    busy, idle = read(samples.VECTORBT_GRID)
    assert headline(busy) == (12, 1.16, 0.235, 0.45, 0.435)
    assert (busy.params, busy.market_return, busy.exposure) == ({"fast_window": 5}, 0.7, None)
    assert headline(idle) == (0, None, None, None, 0)


def test_vectorbt_trades_count_an_open_one_but_do_not_judge_it():
    runs = read(samples.VECTORBT_TRADES)
    assert [(run.trades, run.win_rate) for run in runs] == [(3, 0.5), (1, 1)]


def test_quantstats_takes_the_strategy_and_not_the_benchmark():
    run = read_one(samples.QUANTSTATS)
    assert headline(run) == (None, 1.23, 0.2, None, 0.35)
    assert (run.market_return, run.exposure, run.name) == (0.18, 0.62, None)


@pytest.mark.parametrize("profit", ["Net P&L", "Profit"])
def test_tradingview_counts_each_closed_trade_once(profit):
    name = "Rsi_Dip_BINANCE_BTCUSDT_2025-01-31.csv"
    run = read_one(samples.TRADINGVIEW.replace("Net P&L", profit), name)
    assert headline(run) == (2, None, None, 0.5, None)
    assert [*run.series.trade_returns] == pytest.approx([200 / 10_000, -100 / 10_200])
    assert (run.strategy, run.name) == (None, "Rsi Dip")


def with_curve(values):
    curve = {(NEW_YEAR_2024 + day * DAY) * 1000: {"Equity": value} for day, value in enumerate(values)}
    return read_one(json.dumps(STATS | {"_equity_curve": curve}))


def test_a_market_that_trades_at_weekends_has_a_longer_year():
    values = [100 + day + day % 3 for day in range(15)]
    returns = [after / before - 1 for before, after in pairwise(values)]
    assert with_curve(values).daily_sharpe == pytest.approx(conventional_sharpe(returns, 365))
    assert with_curve([100 * 1.01**day for day in range(15)]).daily_sharpe is None


def test_a_thinned_curve_keeps_its_ends_and_extremes():
    values = [100.0 + step % 7 for step in range(10_000)]
    values[1234], values[8765] = 1.0, 999.0
    equity = with_curve(values).series.equity
    assert len(equity) <= EQUITY_POINTS
    assert (equity[0], min(equity), max(equity), equity[-1]) == (100, 1, 999, values[-1])


@pytest.mark.parametrize("extra", ["exposure_time", "buy_hold_return", "equity_final", "start_value", "time_in_market"])
@pytest.mark.parametrize("names", ["trades,sharpe", "total_trades,sharpe_ratio", "# trades,sharpe"])
def test_a_table_in_fractions_stays_so_beside_a_heading_that_a_tool_also_uses(names, extra):
    run = read_one(f"strategy,{names},max_drawdown,win_rate,total_return,{extra}\nRsi,20,1,0.35,0.55,1.5,0.5\n")
    assert (headline(run), run.params) == ((20, 1, 0.35, 0.55, 1.5), {})


def test_a_percent_sign_speaks_only_for_its_own_column():
    run = read_one("strategy,total_trades,sharpe_ratio,total_return %,max_drawdown\nRsi,20,1,12,0.35\n")
    assert (run.total_return, run.max_drawdown) == (0.12, 0.35)


def test_a_tools_table_is_in_percent_though_its_headings_lost_the_sign():
    assert headline(read_one(samples.STATS_CSV.replace(" [%]", ""))) == headline(read_one(samples.STATS_CSV))


def test_two_columns_of_one_name_must_agree():
    assert read_one("strategy,trades,sharpe,Sharpe\nRsi,20,1,1\n").sharpe == 1
    with pytest.raises(UnreadableError, match=r"Line 3, Sharpe: '0.2' disagrees"):
        read("strategy,trades,sharpe,Sharpe\nRsi,20,1,1\nSma,20,1,0.2\n")


def test_arrays_appended_to_one_file_are_all_read():
    lines = (json.dumps([{"strategy": name, "trades": 20, "sharpe": 1} for name in names]) for names in ("AB", "", "C"))
    assert [run.strategy for run in read("\n".join(lines))] == ["A", "B", "C"]


def test_a_return_without_a_sign_is_a_fraction_beside_the_markets_in_percent():
    run = read_one("strategy,trades,sharpe,return,buy & hold return %\nRsi,20,1,0.3,12\n")
    assert (run.total_return, run.market_return) == (0.3, 0.12)


def from_the_cloud(**changes):
    result = {key: value for key, value in json.loads(lean()).items() if key not in ("state", "algorithmConfiguration")}
    about = {"status": "Completed.", "completed": True, "error": None, "charts": {}, "parameterSet": {"period": "14"}}
    dates = {"backtestStart": "2020-01-01 00:00:00", "backtestEnd": "2020-12-31 23:59:59"}
    return json.dumps({"backtest": result | about | dates | changes, "success": True})


def test_a_lean_result_from_the_cloud_has_its_dates_and_settings():
    run = read_one(from_the_cloud())
    assert (str(run.start.date()), str(run.end.date()), run.params) == ("2020-01-01", "2020-12-31", {"period": 14})
    assert read_one(from_the_cloud(parameterSet=[])).params == {}


@pytest.mark.parametrize(
    "state", [{"completed": False}, {"status": "In Progress..."}, {"status": "Runtime Error"}, {"error": "1 / 0"}]
)
def test_a_lean_result_from_the_cloud_must_have_finished(state):
    with pytest.raises(NotAResultError, match="Lean backtest"):
        read(from_the_cloud(**state))


def test_a_lean_backtest_that_was_stopped_ends_where_its_equity_does():
    setup = {"startDate": "2024-01-01T00:00:00Z", "endDate": "2024-12-31T23:59:59Z"}
    run = read_one(lean(state={"Status": "Stopped"}, algorithmConfiguration=setup))
    assert run.end == datetime(2024, 1, 4, tzinfo=UTC)


def test_a_list_of_trades_that_was_cut_short_gives_no_figures():
    run = read_one(freqtrade(total_trades=30, without=("daily_profit",)))
    assert (run.trades, run.series.daily_returns, len(run.series.trade_returns)) == (30, (), 0)
    performance = {"tradeStatistics": {"totalNumberOfTrades": 30}, "closedTrades": [{"profitLoss": 6}]}
    assert not read_one(lean(totalPerformance=performance)).series.trade_returns


def test_tradingview_heads_a_trades_percentage_return_in_later_exports():
    assert read_one(samples.TRADINGVIEW.replace("Net P&L %", "Return %")) == read_one(samples.TRADINGVIEW)


def test_two_tradingview_exports_in_one_file_are_refused_and_one_pasted_twice_is_one():
    again = samples.TRADINGVIEW.partition("\n")[2]
    assert read_one(samples.TRADINGVIEW + again) == read_one(samples.TRADINGVIEW)
    with pytest.raises(UnreadableError, match="number of another trade"):
        read(samples.TRADINGVIEW + again.replace("2024", "2025"))
