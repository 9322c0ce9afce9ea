"""A Forven home with 100,000 backtests of 8 kB, beside the same home without them.

Usage: python -m benchmarks.many_backtests [--folder DIR] [--rows N] [--commonest SHARE]
"""

import json
import os
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import click

from benchmarks import big_lab
from benchmarks.dashboard import starting, using
from benchmarks.dashboard.probe import megabytes, press, settle
from benchmarks.dashboard.programs import Program, Programs
from benchmarks.report import Report
from forven_tui.core.times import utc_now
from tests.forven import backtests
from tests.forven.fake_forven import FakeForven
from tests.forven.small_home import build_forven_home, insert
from tests.terminal import DOWN, Terminal

_TYPES = ("macd", "ema_cross", "donchian", "bollinger", "keltner", "vwap_pullback", "adx", "ichimoku", "supertrend")
_RUNS_A_STRATEGY = 5
_WITH_FILES = 1200
_KEYS = 60
_PATIENCE_SECONDS = 300
#: As a real home has them.
_INDEXES = "".join(
    f"CREATE INDEX results_by_{column} ON backtest_results ({column});"
    for column in ("strategy_id", "created_at", "deleted_at")
)


@click.command()
@click.option("--folder", type=click.Path(path_type=Path), help="Keeps the homes for the next run (2 GB).")
@click.option("--rows", default=100_000)
@click.option("--commonest", default=0.35, help="The largest family's share. Forven calls 0.35 saturated.")
@click.option("--rounds", default=9, help="How often each start is timed.")
def main(folder: Path | None, rows: int, commonest: float, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="forven-benchmark-") as scratch:
        folder = (folder or Path(scratch)).absolute()
        empty, full = _home(folder / "empty", 0, 0), _home(folder / f"full-{rows}-{commonest}", rows, commonest)
        programs = Programs(folder / "programs")
        report = Report(f"A Forven home with {big_lab.SKILLS:,} skills and {rows:,} backtests, at 120x40")
        without, many = (programs.ours(home, big_lab.BEST, Path(scratch, "user")) for home in (empty, full))
        for program in (without, many):
            starting.run(program, "skills", "list")
        _paints(report, "not yet read", without, many, rounds)
        with FakeForven(full) as forven, many._replace(api_url=forven.url).start() as terminal:
            _fill(report, terminal, rows)
        _paints(report, "once read", without, many, rounds)
        sys.exit(report.finish())


def _paints(report: Report, when: str, without: Program, many: Program, rounds: int) -> None:
    times = starting.first_paints({"without": without, "with": many}, rounds)
    detail = f"{starting.ms(times['with'])} against {starting.ms(times['without'])}"
    report.at_most(f"First paint / without them, {when}", times["with"] / times["without"], 1.05, detail=detail)


def _fill(report: Report, terminal: Terminal, rows: int) -> None:
    peak = 0.0

    def seconds_until(*texts: str) -> float:
        nonlocal peak
        while time.perf_counter() - terminal.started < _PATIENCE_SECONDS:
            terminal.read(0.05)
            with suppress(OSError, StopIteration):  # A child has just ended.
                peak = max(peak, sum(megabytes(terminal)))
            if all(text in terminal.text for text in texts):
                return time.perf_counter() - terminal.started
        raise TimeoutError(terminal.text)

    terminal.wait_for("● live")
    terminal.send("8")
    report.add("Runs has rows after", f"{seconds_until('kept'):.1f} s")
    # In a pane that the new runs do not redraw, so that the first change on screen is the key's.
    terminal.send("1")
    seconds_until(big_lab.BEST)
    slowest = max(press(terminal, DOWN, 0.1).first for _ in range(_KEYS))
    assert "Reading" in terminal.text or rows < 100_000
    report.at_most("Slowest cursor key meanwhile", slowest * 1000, 100, " ms")
    terminal.send("8")
    report.add("Runs is full after", f"{seconds_until(f'{rows:,}'):.0f} s")
    terminal.send("23456789")
    report.add("Review has rows after", f"{seconds_until('could be luck'):.0f} s")
    report.add("Review is full after", f"{seconds_until(f'{rows // _RUNS_A_STRATEGY:,}'):.0f} s")
    while megabytes(terminal)[1]:
        seconds_until()
    for key in "sS8sS":
        press(terminal, key, 1.5)
    peak = max(peak, sum(megabytes(terminal)))
    report.at_most("Peak memory, with the child process", peak, 120, " MB", f"alone {megabytes(terminal)[0]:.1f}")
    settle(terminal, 4)
    using.at_rest(report, "Afterwards", terminal)


def _home(home: Path, rows: int, commonest: float) -> Path:
    if (home / "complete").exists():
        return home
    shutil.rmtree(home, ignore_errors=True)
    build_forven_home(home, utc_now())
    big_lab.write_skills(home / "quant-skills")
    chance, first = random.Random(4), utc_now() - timedelta(days=366)
    # A year of daily windows, each of a winner and a loser.
    shapes = [backtests.simulate(chance.gauss(0.2, 1.2), 216, n, 0.1, first + timedelta(n // 2)) for n in range(730)]
    with closing(sqlite3.connect(home / "forven.db")) as db, db:
        db.executescript(f"DELETE FROM backtest_results WHERE result_type = 'backtest'; {_INDEXES}")
        for number in range(rows):
            if not number % _RUNS_A_STRATEGY:
                strategy = f"S{number // _RUNS_A_STRATEGY + 10:05}"
                kind = "rsi_momentum" if chance.random() < commonest else chance.choice(_TYPES)
                params = {f"{kind}_{name}": chance.randint(2, 60) for name in ("fast", "slow")}
                names = {"id": strategy, "name": f"ETH-{kind.upper()}-{strategy}", "type": kind, "params": params}
                insert(db, "strategies", symbol="ETH/USDT", timeframe="4h", stage="rejected", **names)
            tested, files = shapes[number * len(shapes) // rows]
            tested = tested | {"sharpe": round(tested["sharpe"] + chance.gauss(0, 0.3), 3)}
            at, result_id = first + timedelta(days=365 * number / rows), f"{strategy}-eth-{number}"
            columns = {"created_at": at, "timeframe": ("4h", "1h", "1d", "15m", "4h")[number % _RUNS_A_STRATEGY]}
            columns["deleted_at"] = at if tested["sharpe"] < 0 and rows - number < 4000 else None
            row = backtests.result_row(result_id, strategy, tested, {"params": params}, **columns)
            insert(db, "backtest_results", **row)
            if rows - number <= _WITH_FILES:
                backtests.write_files(home / "data" / "results", result_id, files)
        assert not rows or len(json.dumps(row["metrics_json"])) >= 8000
    (home / "complete").touch()
    os.sync()
    return home


if __name__ == "__main__":
    main()
