"""Whether concurrent writers or `kill -9` can lose anything. `tests/survival` has the scenarios.

python -m benchmarks.survival [--updates N] [--kills N]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.report import Report
from tests.survival.kills import JOBS, Trial, build_lab
from tests.survival.writers import SUBJECTS, WRITERS, race


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=200, help="by each writer")
    parser.add_argument("--kills", type=int, default=300, help="in all")
    options = parser.parse_args()
    report = Report("Survival of the stored lab")
    with tempfile.TemporaryDirectory() as scratch:
        measure_races(report, Path(scratch), options.updates * WRITERS)
        measure_kills(report, Path(scratch), options.kills // len(JOBS))
    return report.finish()


def measure_races(report: Report, folder: Path, updates: int) -> None:
    reads = contents = torn = 0
    for number, subject in enumerate(SUBJECTS):
        result = race(folder / f"race-{number}", subject, updates)
        figure = "; ".join([f"{result.lost} lost", *result.faults[:3]])
        met = not (result.lost or result.faults)
        report.add(f"{WRITERS} processes, {updates:,} updates to {subject}", figure, "none lost", met)
        reads, contents, torn = reads + result.reads, contents + result.contents, torn + result.torn
    figure = f"{torn} in {reads:,} reads of {contents:,} different contents"
    report.add("Half files seen meanwhile", figure, "none", not torn)


def measure_kills(report: Report, folder: Path, kills: int) -> None:
    """Every step of a job is hit once. The other kills come at random moments, and half are followed by a second."""
    build_lab(folder / "original")
    random = Random(0)
    for job in JOBS:
        trial = Trial(folder, job)
        results = [trial.kill(step=step) for step in range(min(trial.steps, kills))]
        landed = [faults for faults in results if faults is not None]
        at_steps = len(landed)
        while len(landed) < kills:
            again_at = random.randrange(8) if len(landed) % 2 else None
            if (faults := trial.kill(seconds=random.uniform(0, trial.seconds), again_at=again_at)) is not None:
                landed.append(faults)
        damaged = [faults[0] for faults in landed if faults]
        figure = "; ".join([f"{len(damaged)} left damage", *damaged[:3]])
        report.add(f"{kills} kills during {job} ({at_steps} at set steps)", figure, "none", not damaged)


if __name__ == "__main__":
    sys.exit(main())
