"""Damaged SKILL.md files and odd filters, for a bounded time. The tests hold a quick form of this."""

import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import click

from benchmarks.report import Report
from forven_tui.lab.demo import open_demo_lab
from tests.survival.fuzzing import damaged_skills, filter_outcome, listings_of, odd_filters, skill_outcome


@click.command()
@click.option("--seconds", default=60.0, help="For each of the two.")
@click.option("--seed", default=2)
def main(seconds: float, seed: int) -> None:
    report = Report("Fuzzing the SKILL.md codec and the filters")
    _fuzz(report, "SKILL.md", damaged_skills(seed), skill_outcome, seconds)
    with open_demo_lab() as lab:
        _fuzz(report, "Filters", odd_filters(seed, listings_of(lab)), lambda each: filter_outcome(*each), seconds)
    sys.exit(report.finish())


def _fuzz(report: Report, what: str, cases: Iterable[Any], attempt: Callable[[Any], str], seconds: float) -> None:
    outcomes: Counter[str] = Counter()
    faults, end = 0, time.monotonic() + seconds
    for case in cases:
        try:
            outcomes[attempt(case)] += 1
        except Exception:
            faults += 1
            print(f"{case!r}\n{traceback.format_exc()}", file=sys.stderr)
        if time.monotonic() > end:
            break
    report.add(what, "; ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common()))
    report.at_most(f"{what}: faults", faults, 0, "")


if __name__ == "__main__":
    main()
