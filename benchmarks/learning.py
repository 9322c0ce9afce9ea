"""Whether learning finds what is there, ignores what is not, and grows in step with its input.

    python -m benchmarks.learning [--fixtures DIR]

The real sweeps are not in the repository. Without them, only the simulated figures and the timings are measured.
"""

import argparse
import csv
import io
import math
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.report import Report
from forven_tui.domain.actions import Actor
from forven_tui.domain.families import family_of
from forven_tui.domain.periods import Period
from forven_tui.domain.settings.learning import LearningSettings
from forven_tui.evidence.trials import Trial
from forven_tui.lab.demo import open_demo_lab
from forven_tui.lab.lab import Lab
from forven_tui.lab.opening import create_lab
from forven_tui.learning.extraction import extract
from forven_tui.learning.findings import BENCHMARK

#: Every run votes, and nothing blocks a promotion.
EVERY_WINNER = '[learning]\ncount_by = "run"\nmin_support_share = 0.0001\n'
#: The yearly volatility by which a planted Sharpe ratio becomes a return, over a window of this many years.
VOLATILITY, YEARS = 0.15, 2
PLANTED_SHARPE = 1.0
SIMULATED_FAMILIES = 1000


@contextmanager
def scratch_lab(settings: str = "") -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="forven-learning-") as folder:
        Path(folder, "forven-tui.toml").write_text(settings)
        with create_lab(Path(folder)) as lab:
            yield lab


def learn_from(lab: Lab, path: Path) -> list[str]:
    lab.ingest.paths([path], Actor.USER)
    return lab.learning.learn().names("promoted")


def skills_from(path: Path, settings: str = "") -> list[str]:
    with scratch_lab(settings) as lab:
        return learn_from(lab, path)


def rows_of(path: Path) -> list[dict[str, Any]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def learn_from_rows(lab: Lab, rows: list[dict[str, Any]]) -> list[str]:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    lab.ingest.content(text.getvalue().encode(), "sweep.csv", Actor.USER)
    return lab.learning.learn().names("promoted")


def skills_period_by_period(path: Path) -> int:
    rows = sorted(rows_of(path), key=itemgetter("Start"))
    with scratch_lab() as lab:
        return sum(len(learn_from_rows(lab, list(period))) for _, period in groupby(rows, itemgetter("Start")))


def measure_real_sweeps(report: Report, fixtures: Path) -> None:
    sweep = fixtures / "backtests/backtesting-py/index_sweep.csv"
    noise = sorted((fixtures / "noise").glob("*.csv"))
    with scratch_lab() as lab:
        learned = learn_from(lab, sweep)
        report.at_least("Skills from real prices, 1999-2008", len(learned), 2, "", ", ".join(learned))
        before = {name: (lab.learning.ballot(name), lab.skills.row(name)) for name in learned}
        newer = learn_from(lab, sweep.with_name("index_sweep_later.csv"))
        for name, (earlier, old) in before.items():
            later, new = lab.learning.ballot(name).votes[len(earlier.votes) :], lab.skills.row(name)
            held = f"held in {sum(vote.supports for vote in later)} of {len(later)}"
            lagged = f"lagged {BENCHMARK} in {sum(vote.excess_return < 0 for vote in later)}"
            moved = f"confidence {old.confidence:.2f} -> {new.confidence:.2f}{', contested' * new.contested}"
            report.add(f"{name}, 2009-2018", f"{held}, {lagged}; {moved}")
        report.add("New skills from 2009-2018", ", ".join(newer) or "none")
    report.at_most("Skills a file from shuffled prices", mean(len(skills_from(path)) for path in noise), 0.5, "")
    stepwise = skills_period_by_period(sweep), mean(map(skills_period_by_period, noise))
    report.add("Importing one period at a time", "{} from real prices, {:.1f} from shuffled".format(*stepwise))
    naive = len(skills_from(sweep, EVERY_WINNER)), mean(len(skills_from(path, EVERY_WINNER)) for path in noise)
    report.add("Counting every winning run instead", "{} from real prices, {:.1f} from shuffled".format(*naive))

    found = [is_found for path in noise for is_found in planted_edges(path)]
    what = f"Sharpe +{PLANTED_SHARPE:g} planted in one family of shuffled prices"
    report.add(what, f"found in {sum(found)} of {len(found)}", "found in most", 2 * sum(found) > len(found))


def planted_edges(path: Path) -> Iterator[bool]:
    """For each strategy of a sweep in turn: whether a skill says that it works, once it has been given an edge."""
    rows = rows_of(path)
    for strategy in sorted({row["strategy"] for row in rows}):
        with scratch_lab() as lab:
            planted = [with_edge(row) if row["strategy"] == strategy else row for row in rows]
            patterns = [lab.learning.ballot(name).pattern for name in learn_from_rows(lab, planted)]
            yield any(each.family == family_of(strategy) and not each.claims_failure for each in patterns)


def with_edge(row: dict[str, Any]) -> dict[str, Any]:
    if not row["Sharpe Ratio"]:
        return row
    growth = (1 + float(row["Return [%]"]) / 100) * math.exp(PLANTED_SHARPE * VOLATILITY * YEARS)
    return row | {"Sharpe Ratio": float(row["Sharpe Ratio"]) + PLANTED_SHARPE, "Return [%]": 100 * (growth - 1)}


def measure_simulated_edges(report: Report) -> None:
    for edge in (0.0, 0.5, 1.0, 1.5):
        shares = []
        for periods in (5, 10):
            chance = random.Random(f"{edge} {periods}")
            claims = [simulated_claims(chance, edge, periods) for _ in range(SIMULATED_FAMILIES)]
            works, fails = (mean(kind in each for each in claims) for kind in (False, True))
            shares.append(f"{periods} periods: works {works:.1%}, fails {fails:.1%}")
        report.add(f"Simulated families with a true Sharpe of {edge:g}", "; ".join(shares))


def simulated_claims(chance: random.Random, edge: float, periods: int) -> set[bool]:
    """`claims_failure` of each pattern promoted for six settings, whose luck in a period is four fifths shared."""
    now, error = datetime(2026, 1, 1, tzinfo=UTC), 1 / math.sqrt(YEARS)
    trials: list[Trial] = []
    for first in range(1990, 1990 + periods * YEARS, YEARS):
        period = Period(now.replace(year=first), now.replace(year=first + YEARS))
        shared = chance.gauss(edge, error * math.sqrt(0.8))
        for setting in range(6):
            sharpe = chance.gauss(shared, error * math.sqrt(0.2))
            trials.append(Trial(len(trials), now, 30, sharpe, period, "1d", f"n={setting}"))
    rules = LearningSettings()
    return {each.pattern.claims_failure for each in extract("rsi", trials, rules).ballots if each.is_ready(rules)}


def sweep_of(runs: int, families: int) -> list[dict[str, Any]]:
    chance = random.Random(runs)
    return [
        {
            "strategy": "Swept",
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


def seconds_to_learn(runs: int, families: int) -> float:
    with scratch_lab() as lab:
        lab.ingest.value(sweep_of(runs, families), "sweep", Actor.USER)
        started = time.process_time()
        lab.learning.learn()
        return time.process_time() - started


def measure_speed(report: Report) -> None:
    seconds_to_learn(100, 1)  # Pays for the imports.
    for what, few, many in (("in 10 families", 10, 10), ("in one family", 1, 1), ("and the families", 20, 200)):
        times = [(seconds_to_learn(10_000, few), seconds_to_learn(100_000, many)) for _ in range(5)]
        small, large = (median(each) for each in zip(*times, strict=True))
        detail = f"10,000 in {small:.2f} s, 100,000 in {large:.2f} s of CPU"
        report.at_most(f"Ten times the runs {what}", large / small, 12, detail=detail)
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
    measure_simulated_edges(report)
    measure_speed(report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
