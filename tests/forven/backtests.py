"""Invented backtests, as rows and files in the shapes that Forven's engine writes."""

import json
import math
import random
import sqlite3
import statistics
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count
from pathlib import Path

from tests.forven.small_home import insert

END = datetime(2026, 10, 1, tzinfo=UTC)
RAN_AT = datetime(2026, 11, 1, 9, 30, 0, 123456, tzinfo=UTC)
_BAR = timedelta(hours=4)
_BARS_A_DAY, _BARS_A_TRADE = 6, 18
_REGIMES = ("TREND_UP", "TREND_DOWN", "RANGE_BOUND", "HIGH_VOL")
_numbers = count(1)


def checkout_results(home: Path) -> Path:
    """Where the stand-in's own checkout would keep them, outside the home."""
    return home.parent / "forven-checkout" / "data" / "results"


def simulate(sharpe: float, days: int, seed: int, market: float = 0.0, end: datetime = END) -> tuple[dict, dict]:
    """The metrics of an out-of-sample part whose bars have that Sharpe ratio, and its files by name."""
    chance, bars = random.Random(seed), days * _BARS_A_DAY
    noise = [chance.gauss(0, 1) for _ in range(bars)]
    mean, deviation = statistics.fmean(noise), statistics.pstdev(noise)
    returns = [0.003 * ((each - mean) / deviation + sharpe / math.sqrt(365 * _BARS_A_DAY)) for each in noise]
    equity = [*accumulate(returns, lambda before, gain: before * (1 + gain), initial=10_000.0)]
    times = [end - _BAR * (bars - at) for at in range(bars + 1)]
    trades = []
    for first in range(0, bars, _BARS_A_TRADE):
        last = min(first + _BARS_A_TRADE, bars)
        gain = equity[last] / equity[first] - 1
        trade = {"entry_time": str(times[first]), "exit_time": str(times[last]), "direction": "long", "size": 1.0}
        trade |= {"pnl": equity[last] - equity[first], "pnl_pct": round(gain, 5), "return_pct": round(gain * 100, 3)}
        trades.append(trade | {"size_fraction": 0.5, "exit_reason": "signal", "regime": chance.choice(_REGIMES)})
    gains = [each["pnl_pct"] for each in trades]
    lost = -sum(gain for gain in gains if gain < 0)
    metrics = {"sharpe": sharpe, "total_trades": len(trades), "total_return_pct": round(equity[-1] / 10_000 - 1, 5)}
    metrics |= {"win_rate": round(sum(gain > 0 for gain in gains) / len(gains), 4)}
    metrics |= {"profit_factor": round((sum(gains) + lost) / lost, 3) if lost else math.inf}
    peaks = accumulate(equity, max)
    metrics["max_drawdown_pct"] = round(max(1 - value / peak for value, peak in zip(equity, peaks, strict=True)), 5)
    metrics |= {"start_date": times[0].isoformat(), "end_date": end.isoformat()}
    return metrics, {
        "trades": trades,
        "equity": [
            {"timestamp": str(at), "equity": round(value, 2), "initial_equity": 10_000.0}
            for at, value in zip(times, equity, strict=True)
        ],
        "benchmark": [
            {"timestamp": at.isoformat(), "equity": round(10_000 * (1 + market) ** (bar / bars), 2)}
            for bar, at in enumerate(times)
        ],
    }


def result_row(result_id: str, strategy: str, tested: dict, config: dict, **columns: object) -> dict:
    """With the in-sample part before it, and the groups that make a real row 8 kB."""
    start, end = (datetime.fromisoformat(tested[name]) for name in ("start_date", "end_date"))
    whole_start = start - (end - start) * 7 / 3
    groups = {"regimes": {name: tested | {f"figure_{n}": 0.12345 for n in range(32)} for name in _REGIMES}}
    fitted = tested | {"sharpe": 1.8, "total_trades": 70, "start_date": whole_start.isoformat()}
    metrics = {"in_sample": fitted | groups, "out_of_sample": tested | groups} | tested
    row = {"result_id": result_id, "strategy_id": strategy, "result_type": "backtest", "symbol": "ETH"}
    row |= {"timeframe": "4h", "start_date": whole_start, "end_date": end, "created_at": RAN_AT}
    return row | {"metrics_json": metrics, "config_json": {"params": {}, "leverage": 1.0} | config} | columns


def write_files(folder: Path, result_id: str, files: dict) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{result_id}_{name}.json").write_text(json.dumps(content))


def add_backtest(home, strategy, sharpe, *, days=300, market=0.0, folder="home", config=None, **columns) -> str:
    """`folder` is "home", "checkout" or None. Returns its id."""
    result_id = columns.pop("result_id", None) or f"{strategy}-eth-{next(_numbers)}"
    tested, files = simulate(sharpe, days, seed=days + round(sharpe * 100), market=market)
    with closing(sqlite3.connect(home / "forven.db")) as db, db:
        insert(db, "backtest_results", **result_row(result_id, strategy, tested, config or {}, **columns))
    if folder:
        write_files(home / "data" / "results" if folder == "home" else checkout_results(home), result_id, files)
    return result_id
