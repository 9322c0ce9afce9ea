"""Small result files of each tool, with figures that can be checked by hand."""

import io
import json
import zipfile
from pathlib import PurePath
from typing import Any

from forven_tui.importers.results import read_bytes
from forven_tui.runs.records import RunResult

NEW_YEAR_2024 = 1_704_067_200
DAY = 86_400

STATS = {
    "Start": "2020-01-02 00:00:00",
    "End": "2020-12-31 00:00:00",
    "Exposure Time [%]": 61.5456238361,
    "Equity Final [$]": 11234.5678912,
    "Return [%]": 12.345678912,
    "Buy & Hold Return [%]": 7.25,
    "Sharpe Ratio": 0.967962206,
    "Max. Drawdown [%]": -20.031878264,
    "# Trades": 4,
    "Win Rate [%]": 75.0,
    "Best Trade [%]": 10.0,
    "Worst Trade [%]": -5.0,
    "_strategy": "SmaCross(fast=10,slow=20)",
}
STATS_CSV = ",0\n" + "".join(f'{key},"{value}"\n' for key, value in STATS.items())
STATS_PRINTED = """\
Start                     2020-01-02 00:00:00
End                       2020-12-31 00:00:00
Exposure Time [%]                    61.54562
Return [%]                           12.34568
Buy & Hold Return [%]                    7.25
Sharpe Ratio                          0.96796
Max. Drawdown [%]                   -20.03188
# Trades                                    4
Win Rate [%]                             75.0
Best Trade [%]                           10.0
Worst Trade [%]                          -5.0
_strategy                 SmaCross(fast=10...
_trades                        Size  Entry...
dtype: object
"""
STATS_TRADES = """\
,Size,EntryBar,ExitBar,PnL,ReturnPct,EntryTime,ExitTime
0,10,1,5,1000.0,0.1,2020-02-03,2020-03-02
1,10,6,9,-550.0,-0.05,2020-04-01,2020-05-04
2,10,12,15,418.0,0.04,2020-06-01,2020-07-01
3,10,20,25,366.6,0.0337,2020-08-03,2020-09-01
"""
OWN_CSV = """\
strategy,asset,timeframe,start,end,trades,sharpe,max_drawdown,win_rate %,total_return
Rsi dip,BTC/USDT,1h,2020-01-02,2020-12-31,1200,1.25,0.125,55.5,0.4
Crème,ETH/USDT,4h,2021-01-02,2021-06-30,42,-0.4,0.3,40,-0.1225
"""
VECTORBT_GRID = """\
fast_window,Start,End,Start Value,Total Return [%],Benchmark Return [%],Max Gross Exposure [%],\
Max Drawdown [%],Total Trades,Total Closed Trades,Win Rate [%],Sharpe Ratio,Omega Ratio
5,2020-01-02,2020-12-31,100.0,43.5,70.0,100.0,23.5,12,11,45.0,1.16,1.26
10,2020-01-02,2020-12-31,100.0,0.0,70.0,0.0,,0,0,,inf,inf
"""
VECTORBT_TRADES = """\
,Exit Trade Id,Column,Entry Timestamp,Avg Entry Price,Exit Timestamp,PnL,Return,Status
0,0,0,2020-02-03,10.0,2020-03-02,5.0,0.05,Closed
1,1,0,2020-04-01,10.0,2020-05-04,-2.1,-0.02,Closed
2,2,0,2020-06-01,10.0,2020-12-31,9.0,0.09,Open
3,3,1,2020-06-01,10.0,2020-07-01,1.0,0.01,Closed
"""
QUANTSTATS = """\
,Benchmark,Strategy
Start Period,2020-01-02,2020-01-02
End Period,2020-12-31,2020-12-31
Time in Market,1.0,0.62
Cumulative Return,0.18,0.35
Sharpe,0.7,1.23
Prob. Sharpe Ratio,0.8,1.0
Max Drawdown,-0.34,-0.2
Win Days,0.55,0.52
"""
TRADINGVIEW = """\
Trade #,Type,Date/Time,Signal,Net P&L USD,Net P&L %,Cumulative P&L USD,Cumulative P&L %
3,Exit long,2024-03-05 10:00,Open,7,0.7,107,1.07
3,Entry long,2024-03-01 10:00,Long,7,0.7,107,1.07
2,Exit short,2024-02-05 10:00,XS,-100,-10,100,1
2,Entry short,2024-02-01 10:00,Short,-100,-10,100,1
1,Exit long,2024-01-05 10:00,XL,200,20,200,2
1,Entry long,2024-01-02 10:00,Long,200,20,200,2
"""


def freqtrade_stats(*, without: tuple[str, ...] = (), **changes: Any) -> dict[str, Any]:
    """Ten days from 1,000: +100, -55, +20.9, which are +10%, -5% and +2% of the equity."""
    days = {1: 100.0, 3: -55.0, 6: 20.9}
    stats = {
        "trades": [
            {"profit_abs": profit, "close_timestamp": (NEW_YEAR_2024 + day * DAY) * 1000}
            for day, profit in days.items()
        ],
        "results_per_pair": [{"key": "TOTAL", "trades": 3, "wins": 2, "profit_total_pct": 6.59}],
        "total_trades": 3,
        "profit_total": 0.0659,
        "winrate": 2 / 3,
        "sharpe": 0.31,
        "max_drawdown_account": 0.05,
        "max_drawdown": 4.52,
        "max_drawdown_abs": 55.0,
        "max_drawdown_high": 100.0,
        "market_change": -0.02,
        "starting_balance": 1000,
        "backtest_start": "2024-01-01 00:00:00",
        "backtest_end": "2024-01-11 00:00:00",
        "timeframe": "5m",
        "pairlist": ["ETH/USDT", "BTC/USDT"],
        "stoploss": -0.1,
        "daily_profit": [[f"2024-01-0{day + 1}", profit] for day, profit in days.items()],
    }
    return {key: value for key, value in (stats | changes).items() if key not in without}


def freqtrade(name: str = "RsiDip", **changes: Any) -> str:
    return json.dumps({"strategy": {name: freqtrade_stats(**changes)}, "strategy_comparison": []})


def lean(*, summary: bool = False, **changes: Any) -> str:
    equity = [[NEW_YEAR_2024 + day * DAY, 1, 1, 1, v] for day, v in enumerate([100, 102, 101, 104])]
    result = {
        "statistics": {
            "Total Orders": "4",
            "Net Profit": "4.000%",
            "Drawdown": "2.600%",
            "Win Rate": "50%",
            "Sharpe Ratio": "1.48",
        },
        "runtimeStatistics": {"Net Profit": "$4.00"},
        "totalPerformance": {
            "tradeStatistics": {"totalNumberOfTrades": 2, "sharpeRatio": "0.13"},
            "closedTrades": [] if summary else [{"profitLoss": 6, "totalFees": 1}, {"profitLoss": -1}],
        },
        "charts": {
            "Strategy Equity": {"series": {"Equity": {"values": equity[:: 3 if summary else 1]}}},
            "Benchmark": {"series": {"Benchmark": {"values": [] if summary else [[1, 50], [2, 51]]}}},
        },
        "orders": {} if summary else {"1": {"symbol": {"value": "SPY"}}},
        "state": {"Status": "Completed", "RuntimeError": ""},
        "algorithmConfiguration": {
            "name": "local",
            "parameters": {"rsi_period": "14"},
            "startDate": "2024-01-01T00:00:00Z",
            "endDate": "2024-01-04T23:59:59Z",
        },
    }
    return json.dumps(result | changes)


def zipped(members: dict[str, str | bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def every_sample() -> list[bytes]:
    texts = [STATS_CSV, STATS_PRINTED, STATS_TRADES, json.dumps(STATS), OWN_CSV, VECTORBT_GRID]
    texts += [VECTORBT_TRADES, QUANTSTATS, TRADINGVIEW, freqtrade(), lean()]
    texts.append('[["ETH/BTC", 0.04, 1515568500.0, 1515568800.0, 27, 5, 1.0, 1.1, false, "roi"]]')
    texts.append('{"strategy": "A", "trades": 3, "sharpe": 1, "trade_returns": [0.1], "params": {}}')
    return [*(text.encode() for text in texts), zipped({"result.json": freqtrade()})]


def read(content: str | bytes, name: str = "result") -> list[RunResult]:
    data = content.encode() if isinstance(content, str) else content
    return read_bytes(data, PurePath(name)).runs


def read_one(content: str | bytes, name: str = "result") -> RunResult:
    (run,) = read(content, name)
    return run
