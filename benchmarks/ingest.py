"""Importing: against `json.load`, a second time, in memory, and at ten times the runs.

Run `python -m benchmarks.ingest`. Times are CPU time and include learning and review.
It writes about 550 MB of scratch files.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.report import Report
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab, open_or_create_lab

FAMILIES = ("SmaCross", "RsiDip", "MacdTrend", "BollingerFade", "DonchianBreakout", "EmaRsi", "Supertrend", "Vwap")
PAIRS = ("BTC/USDT", "ETH/USDT", "SOL/USDT", "ADA/USDT")
#: With these a result is about 550 kB, the mean of a real folder of 900 files and 500 MB.
TRADES = 500
ROUNDS = 3
#: Files that changed within the last two seconds are always read again.
SETTLING_SECONDS = 2.1


def trade(chance: random.Random, opened: datetime) -> dict[str, Any]:
    """With the fields that freqtrade 2025 writes."""
    closed, rate, gain = opened + timedelta(minutes=45), round(chance.uniform(90, 110), 2), chance.gauss(0.0005, 0.01)
    stamps = [int(moment.timestamp() * 1000) for moment in (opened, closed)]
    rates = dict.fromkeys(("open_rate", "close_rate", "min_rate", "max_rate", "stop_loss_abs"), rate)
    order = {"amount": round(100 / rate, 6), "safe_price": rate, "ft_order_tag": "", "cost": 100 * (1 + gain)}
    return rates | {
        "pair": chance.choice(PAIRS),
        **dict.fromkeys(("stake_amount", "max_stake_amount", "amount", "initial_stop_loss_abs"), round(100 - gain, 7)),
        **dict.fromkeys(("fee_open", "fee_close", "funding_fees"), 0.001),
        **dict.fromkeys(("initial_stop_loss_ratio", "stop_loss_ratio"), -0.1),
        "open_date": str(opened),
        "close_date": str(closed),
        "trade_duration": 45,
        "leverage": 1.0,
        "open_timestamp": stamps[0],
        "close_timestamp": stamps[1],
        "is_open": False,
        "is_short": False,
        "profit_ratio": gain,
        "profit_abs": round(100 * gain, 8),
        "exit_reason": "exit_signal",
        "enter_tag": "",
        "orders": [
            order | {"ft_order_side": side, "order_filled_timestamp": stamp, "ft_is_entry": side == "buy"}
            for side, stamp in zip(("buy", "sell"), stamps, strict=True)
        ],
    }


def write_results(folder: Path, files: int, trades: int) -> None:
    folder.mkdir()
    chance = random.Random(1)
    years = {}
    for year in range(2017, 2025):
        start = datetime(year, 1, 1, tzinfo=UTC)
        listed = [trade(chance, start + timedelta(days=364 * at / trades)) for at in range(trades)]
        daily = {each["close_date"][:10]: each["profit_abs"] for each in listed}
        years[year] = json.dumps({"trades": listed, "daily_profit": [*daily.items()]})[1:-1]
    for number in range(files):
        year = chance.choice([*years])
        stats = {
            "total_trades": trades,
            "profit_total": chance.gauss(0, 0.2),
            "sharpe": chance.gauss(0, 1),
            "winrate": chance.random(),
            "max_drawdown_account": chance.random() / 2,
            "market_change": 0.1,
            "backtest_start": f"{year}-01-01 00:00:00",
            "backtest_end": f"{year + 1}-01-01 00:00:00",
            "starting_balance": 1000,
            "timeframe": "1h",
            "pairlist": PAIRS,
            "stoploss": -(number % 9 + 1) / 100,
        }
        name = f"{FAMILIES[number % len(FAMILIES)]}V{number}"
        text = f'{{"strategy": {{"{name}": {{{years[year]}, {json.dumps(stats)[1:]}}}, "strategy_comparison": []}}'
        (folder / f"backtest-result-{number:04}.json").write_text(text)


def write_sweep(path: Path, runs: int) -> None:
    chance = random.Random(runs)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        labels = ["strategy", "timeframe", "Start", "End", "params"]
        rows.writerow([*labels, "# Trades", "Sharpe Ratio", "Return [%]", "Buy & Hold Return [%]", "Max. Drawdown [%]"])
        for number in range(runs):
            setting, year = divmod(number // len(FAMILIES), 10)
            period = (f"{2010 + year}-01-01", f"{2010 + year}-12-31")
            figures = (chance.randrange(5, 200), chance.gauss(0, 1), chance.gauss(0, 20), 8, -chance.uniform(1, 40))
            rows.writerow([FAMILIES[number % len(FAMILIES)], "1d", *period, f"length={setting}", *figures])


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def load_all(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            json.load(file)


def ingest(home: Path, path: Path, new_runs: int) -> None:
    with open_or_create_lab(home) as lab:
        assert lab.ingest.paths([path], Actor.USER).new_runs == new_runs
        lab.judge_runs()


def peak_megabytes(home: Path, path: Path) -> float:
    """Of the command itself. A small process starts it, since a child's peak begins at its parent's size."""
    starter = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
    starter += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", starter, sys.executable, "-m", "forven_tui", "--home", home, "ingest", path]
    return int(subprocess.check_output(command)) / (2**20 if sys.platform == "darwin" else 2**10)


def measure_folder(report: Report, scratch: Path, files: int, trades: int) -> None:
    folder = scratch / f"results-{trades}"
    write_results(folder, files, trades)
    time.sleep(SETTLING_SECONDS)
    size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    rounds = [
        (
            seconds(partial(load_all, folder)),
            seconds(partial(ingest, scratch / f"lab-{trades}-{number}", folder, files)),
            seconds(partial(ingest, scratch / f"lab-{trades}-{number}", folder, 0)),
        )
        for number in range(ROUNDS)
    ]
    loading, first, again = map(min, zip(*rounds, strict=True))
    what, detail = f"{files:,} results ({size:,.0f} MB), against json.load", f"{first:.2f} s against {loading:.2f} s"
    if trades != TRADES:
        report.add(what, f"{first / loading:.2f}x ({detail})")
        return
    report.at_most(what, first / loading, 2, detail=detail)
    report.at_most("The same folder again, against json.load", 100 * again / loading, 5, "%", f"{again * 1000:.0f} ms")
    one, whole = (peak_megabytes(scratch / f"lab-{path.name}", path) for path in (next(folder.iterdir()), folder))
    report.at_most("Peak memory, against one file's", whole / one, 1.5, detail=f"{whole:.0f} MB against {one:.0f} MB")


def measure_scaling(report: Report, scratch: Path, runs: int) -> None:
    sizes = (runs // 10, runs)
    for count in sizes:
        write_sweep(scratch / f"sweep-{count}.csv", count)

    def cost(count: int, number: int) -> float:
        return seconds(partial(ingest, scratch / f"sweep-lab-{count}-{number}", scratch / f"sweep-{count}.csv", count))

    # In turns, and by the median: the best of a few short runs would catch a lull that no long run can.
    few, many = map(median, zip(*([cost(count, number) for count in sizes] for number in range(ROUNDS)), strict=True))
    report.at_most(f"{runs:,} runs, against {runs // 10:,}", many / few, 12, detail=f"{many:.1f} s against {few:.2f} s")
    with open_lab(scratch / f"sweep-lab-{runs}-0") as lab:
        listing = lab.runs.listing
        slowest = max(seconds(partial(listing.page, Query(sort=sort))) for sort in listing.sorts)
    report.at_most(f"First page of {runs:,} runs, in the slowest order", slowest * 1000, 100, " ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    report = Report("Importing")
    with tempfile.TemporaryDirectory() as scratch:
        for trades in (TRADES, TRADES // 10):
            measure_folder(report, Path(scratch), options.files, trades)
        measure_scaling(report, Path(scratch), options.runs)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
