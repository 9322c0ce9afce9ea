"""The records of a million trades: what computing them costs, and whether the dashboard feels it.

python -m benchmarks.effectiveness [--trades N]
"""

import argparse
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from timeit import timeit
from typing import NamedTuple

from benchmarks.many_trades import forven_home, standalone_lab
from benchmarks.report import Report
from forven_tui.lab.lab import Lab, open_lab
from tests.terminal import PATIENCE_SECONDS, PROGRAM, Terminal

#: The best of these counts, since other work on the machine only ever adds time.
ROUNDS = 5
FEW_TRADES = 1000
#: Only the columns that a record is computed from.
READS = {
    "standalone": "SELECT strategy_id, execution_type, domain, closed_at, pnl_usd FROM trades",
    "attached": "SELECT strategy_id, execution_type, status, source, closed_at, net_pnl_pct FROM trades",
}


class Session(NamedTuple):
    """A dashboard, from its start until records that were missing are on screen."""

    first_paint: float
    slowest_key: float
    megabytes: float


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trades", type=int, default=1_000_000)
    trades = parser.parse_args().trades
    report = Report(f"Skill records of {trades:,} trades")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environ = {"XDG_DATA_HOME": scratch, "XDG_CONFIG_HOME": scratch, "FORVEN_API_URL": "off"}
        for mode, build in (("standalone", standalone_lab), ("attached", forven_home)):
            database = build(folder / mode, trades)
            build(folder / f"{mode}-few", FEW_TRADES)
            with (
                open_lab(folder / mode, environ=environ) as many,
                open_lab(folder / f"{mode}-few", environ=environ) as few,
            ):
                measure_computing(report, mode, many, database)
                measure_dashboard(report, mode, many, few, environ)
    return report.finish()


def measure_computing(report: Report, mode: str, lab: Lab, database: Path) -> None:
    reads, recounts = [], []
    for _ in range(ROUNDS):
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            reads.append(cpu_seconds(lambda: connection.execute(READS[mode]).fetchall()))
        forget_records(lab)
        recounts.append(cpu_seconds(lab.effectiveness.refresh))
    read, recount = min(reads), min(recounts)
    report.at_most(f"{mode}: computing / reading", recount / read, 3, detail=f"{recount:.2f} s and {read:.2f} s of CPU")
    idle = timeit(lab.effectiveness.refresh, number=100) / 100
    report.add(f"{mode}: finding nothing changed", f"{idle * 1000:.2f} ms")


def measure_dashboard(report: Report, mode: str, many: Lab, few: Lab, environ: dict[str, str]) -> None:
    pairs = [(session(many, environ), session(few, environ)) for _ in range(ROUNDS)]
    busy, calm = (Session(*map(min, zip(*each, strict=True))) for each in zip(*pairs, strict=True))
    beside = f"that with {FEW_TRADES:,} trades"
    calm_key = f"{calm.slowest_key * 1000:.0f} ms with {FEW_TRADES:,} trades"
    report.at_most(f"{mode}: first paint / {beside}", busy.first_paint / calm.first_paint, 1.2)
    report.at_most(f"{mode}: slowest key while computing", busy.slowest_key * 1000, 100, " ms", calm_key)
    report.at_most(f"{mode}: peak memory / {beside}", busy.megabytes / calm.megabytes, 1.1)


def session(lab: Lab, environ: dict[str, str]) -> Session:
    lab.skills.refresh()
    forget_records(lab)
    with Terminal([PROGRAM, "--home", lab.home], size=(120, 40), env=environ) as terminal:
        terminal.go_to("1", "skill-000 v1")
        first_paint, waits = time.perf_counter() - terminal.started, [0.0]
        while not any(word in terminal.text for word in ("proven", "failing", "mixed")):
            if time.perf_counter() - terminal.started > PATIENCE_SECONDS:
                raise TimeoutError(f"The records never came:\n{terminal.text}")
            for key, title in (("j", "skill-001 v1"), ("k", "skill-000 v1")):
                pressed = time.perf_counter()
                terminal.send(key)
                terminal.wait_for(title)
                waits.append(time.perf_counter() - pressed)
                terminal.read(0.05)
        status = Path(f"/proc/{terminal.process.pid}/status").read_text()
        return Session(first_paint, max(waits), int(status.partition("VmHWM:")[2].split()[0]) / 1024)


def forget_records(lab: Lab) -> None:
    with lab.store.write() as transaction:
        for table in ("skill_records", "skill_standing", "kv WHERE key = 'effectiveness:basis'"):
            transaction.db.execute_sql(f"DELETE FROM {table}")


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    kept = work()
    seconds = time.process_time() - began
    del kept  # Freeing a million rows is no part of reading them.
    return seconds


if __name__ == "__main__":
    sys.exit(main())
