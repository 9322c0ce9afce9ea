"""A freqtrade user's files, with one trade a day whose results are seeded."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from statistics import fmean, stdev

from tests.trades.files import BOT_SCHEMA

PAIRS = ("BTC/USDT", "ETH/USDT", "DOGE/USDT")
STAKE, WALLET = 100, 10_000


def gains(sharpe, days, seed=0):
    """Returns on the stake with just this Sharpe ratio. They alternate a little, so that no streak discounts them."""
    chance = random.Random(seed)
    noise = [chance.gauss() + day % 2 for day in range(days)]
    mean, deviation = fmean(noise), stdev(noise)
    return [0.02 * ((each - mean) / deviation + sharpe / 365**0.5) for each in noise]


def results(returns, start="2023-01-01", **changes):
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)
    trades = [
        {
            "pair": PAIRS[day % 3],
            "stake_amount": STAKE,
            "open_timestamp": (first + timedelta(days=day, hours=1)).timestamp() * 1000,
            "close_timestamp": (first + timedelta(days=day, hours=13)).timestamp() * 1000,
            "profit_ratio": gain,
            "profit_abs": gain * STAKE,
            "enter_tag": "dip" if day % 2 else "",
            "exit_reason": "roi" if gain > 0 else "stop_loss",
        }
        for day, gain in enumerate(returns)
    ]
    return {
        "trades": trades,
        "total_trades": len(trades),
        "profit_total": sum(returns) * STAKE / WALLET,
        "starting_balance": WALLET,
        "market_change": 0.0,
        "backtest_start": f"{first:%F %T}",
        "backtest_end": f"{first + timedelta(days=len(returns)):%F %T}",
        "timeframe": "1h",
        "pairlist": PAIRS,
        "stoploss": -0.1,
    } | changes


def backtest(folder, name, sharpe, days=365, start="2023-01-01", seed=0, **changes):
    folder.mkdir(exist_ok=True)
    path = folder / f"backtest-result-{len([*folder.iterdir()]):03}.json"
    path.write_text(json.dumps({"strategy": {name: results(gains(sharpe, days, seed), start, **changes)}}))
    return path


def dry_run(path, name, returns, start="2024-03-01"):
    first = datetime.fromisoformat(start)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA journal_mode = WAL; {BOT_SCHEMA}")
        for day, gain in enumerate(returns):
            times = [str(first + timedelta(days=day, hours=hours)) for hours in (1, 13)]
            row = (day + 1, PAIRS[day % 3], gain, gain * STAKE, STAKE, *times, name)
            database.execute("INSERT INTO trades VALUES (?, 'x', ?, 0, ?, ?, ?, ?, ?, ?)", row)
            database.execute("INSERT INTO orders VALUES (NULL, ?, 'dry_run_1')", (day + 1,))
    return path


def researchers_folder(folder):
    """One strategy for each verdict."""
    for seed in range(3):
        backtest(folder, "TwinTurbo_v2", 3.5 - seed / 2, seed=seed)
    backtest(folder, "SlowCross", 0.9)
    backtest(folder, "Harmonics_fix", 20, days=31)
    backtest(folder, "Harmonics_fix", 3, days=365)
    backtest(folder, "Strategy005", -2, days=1096, start="2021-01-01")
    backtest(folder, "Rare", 2, days=6)
    dry_run(folder / "harmonics.sqlite", "Harmonics_fix", gains(-20, 40, 1))
    dry_run(folder / "twin.sqlite", "TwinTurbo_v2", gains(-0.5, 35, 2))
    return folder
