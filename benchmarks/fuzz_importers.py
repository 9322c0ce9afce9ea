"""Damaged result files, for a bounded time. Each must give runs that can be stored and learned from, or a refusal.

Run `python -m benchmarks.fuzz_importers`. The tests hold a quick form of this.
"""

import argparse
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from benchmarks.report import Report
from forven_tui.lab.lab import create_lab
from tests.importers.mutations import damaged_files, outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    slowest, end = 0.0, time.monotonic() + options.seconds
    with tempfile.TemporaryDirectory() as scratch, create_lab(Path(scratch) / "lab") as lab:
        for data in damaged_files(options.seed):
            started = time.process_time()
            try:
                outcomes[outcome(lab, data)] += 1
            except Exception:
                outcomes["fault"] += 1
                print(f"{data!r}\n{traceback.format_exc()}", file=sys.stderr)
            slowest = max(slowest, time.process_time() - started)
            if time.monotonic() > end:
                break
        lab.judge_runs()
        for told in lab.review.listing.rows():
            lab.review.with_reasons(told.review)
    report = Report("Fuzzing the importers")
    report.add("Files tried", f"{outcomes.total():,} ({outcomes['runs']:,} gave runs)")
    report.at_most("Faults", outcomes["fault"], 0, "")
    report.at_most("Slowest file", slowest, 1, " s")
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
