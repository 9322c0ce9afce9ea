"""What learning makes of real sweeps, and whether learning and review grow in step with their input.

    python -m benchmarks.learning [--fixtures DIR]

The real sweeps are not in the repository. Without them, only the timings are measured.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.report import Report
from forven_tui.core.permissions import Actor
from forven_tui.lab.demo import open_demo_lab
from forven_tui.lab.lab import Lab, create_lab

ROUNDS = 3


@contextmanager
def scratch_lab(settings: str = "") -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="forven-learning-") as folder:
        Path(folder, "forven-tui.toml").write_text(settings)
        with create_lab(Path(folder)) as lab:
            yield lab


def skills_from(path: Path, settings: str = "") -> tuple[int, int]:
    """How many say that something works, and that something fails."""
    with scratch_lab(settings) as lab:
        lab.ingest.paths([path], Actor.USER)
        names = lab.learning.learn().names("promoted")
    fail = sum(name.startswith("failure-") for name in names)
    return len(names) - fail, fail


def measure_real_sweeps(report: Report, fixtures: Path) -> None:
    noise = sorted((fixtures / "noise").glob("*.csv"))
    for rule, settings in (("pooled", ""), ("by run", '[learning]\ncount_by = "run"\n')):
        real = skills_from(fixtures / "backtests/backtesting-py/index_sweep.csv", settings)
        shuffled = map(mean, zip(*(skills_from(path, settings) for path in noise), strict=True))
        report.add(f"Real prices, {rule}", "{} work, {} fail".format(*real))
        report.add(f"Shuffled prices, {rule}", "{:.1f} work, {:.1f} fail".format(*shuffled))
    report.add("A researcher's folder", "{} work, {} fail".format(*skills_from(fixtures / "researcher")))


def sweep_of(runs: int, families: int) -> list[dict[str, Any]]:
    chance = random.Random(runs)
    return [
        {
            "strategy": f"Swept{number // 10 % families}x{number // 50 // families}",
            "family": f"family{number // 10 % families}",
            "timeframe": "1d",
            "start": f"{2000 + number % 10}-01-01",
            "end": f"{2000 + number % 10}-12-31",
            "params": {"n": number // 10},
            "trades": 40,
            "sharpe": chance.gauss(number // 10 % families % 3 - 1, 0.7),
            "total_return": chance.gauss(0.05, 0.2),
            "market_return": 0.05,
        }
        for number in range(runs)
    ]


def seconds(runs: int, families: int) -> tuple[float, float, float]:
    """To learn, and for the command `review --json` when it must work out every verdict, and when it need not."""
    with scratch_lab() as lab:
        lab.ingest.value(sweep_of(runs, families), "sweep", Actor.USER)
        started = time.process_time()
        lab.learning.learn()
        return time.process_time() - started, seconds_to_review(lab), seconds_to_review(lab)


def seconds_to_review(lab: Lab) -> float:
    started = time.perf_counter()
    subprocess.check_output([sys.executable, "-m", "forven_tui", "--home", lab.home, "review", "--json"])
    return time.perf_counter() - started


def measure_speed(report: Report) -> None:
    _, anew, again = map(median, zip(*(seconds(1000, 10) for _ in range(ROUNDS)), strict=True))
    report.at_most("Review of 1,000 runs, worked out anew", anew, 1, " s")
    report.at_most("Review of 1,000 runs, after an import", again, 1, " s")
    for what, few, many in (("in one family", 1, 1), ("and the families", 20, 200)):
        times = [(*seconds(10_000, few), *seconds(100_000, many)) for _ in range(ROUNDS)]
        medians = [*map(median, zip(*times, strict=True))]
        for step, small, large in zip(("Learning", "Review anew", "Review"), medians[:3], medians[3:], strict=True):
            detail = f"10,000 in {small:.2f} s, 100,000 in {large:.2f} s"
            report.at_most(f"{step}: ten times the runs {what}", large / small, 12, detail=detail)
    started = time.perf_counter()
    with open_demo_lab():
        report.add("Building the demo", f"{time.perf_counter() - started:.1f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fixtures", type=Path, default=Path(__file__).parents[2] / "shared" / "fixtures")
    fixtures = parser.parse_args().fixtures
    report = Report("Learning")
    if (fixtures / "noise").is_dir():
        measure_real_sweeps(report, fixtures)
    else:
        report.add("Real sweeps", f"not measured: {fixtures} has none")
    measure_speed(report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
