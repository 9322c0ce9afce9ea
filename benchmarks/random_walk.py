"""Random keys over every pane and dialog of the sample lab and of a Forven home, with files changing underneath."""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from benchmarks.report import Report
from forven_tui.core.times import utc_now
from forven_tui.lab.demo import create_sample_lab
from forven_tui.lab.lab import Lab, open_lab
from forven_tui.ui.dashboard import Dashboard
from tests.forven.fake_forven import FakeForven
from tests.forven.small_home import build_forven_home
from tests.ui.harness import Harness
from tests.ui.random_walk import EDITOR, Walk

#: A walk uses up a lab's approvals and hypotheses, so it moves on to a new lab after this many keys.
KEYS_PER_LAB = 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    walks = []
    for seed in range(options.seed, options.seed + -(-options.keys // KEYS_PER_LAB)):
        print(f"  seed {seed}", file=sys.stderr, flush=True)
        walks.append(_walk(seed, min(options.keys, KEYS_PER_LAB), attached=seed % 3 == 0))
    report = Report("Random walk")
    report.at_least(
        "Keys with no fault and no unconfirmed decision", sum(walk.keys for walk in walks), options.keys, ""
    )
    report.add("Views shown", str(len({view for walk in walks for view in walk.views})))
    report.add("Dialogs opened", f"{sum(walk.dialogs.total() for walk in walks):,}")
    for kind in sorted({kind for walk in walks for kind in walk.decided}):
        report.add(f"Confirmed changes: {kind}", str(sum(walk.decided[kind] for walk in walks)))
    return report.finish()


def _walk(seed: int, keys: int, *, attached: bool) -> Walk:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="forven-walk-")))
        private = {"XDG_DATA_HOME": str(folder / "data"), "XDG_CONFIG_HOME": str(folder / "config"), "VISUAL": EDITOR}
        stack.enter_context(mock.patch.dict(os.environ, private | {"FORVEN_API_URL": "off"}))
        lab = stack.enter_context(_attached(folder, stack) if attached else create_sample_lab(folder / "home"))
        lab.skills.refresh()
        walk = Walk(stack.enter_context(Harness(Dashboard(lab, watch=False))), lab, seed, watched=True)
        walk.run(keys)
    return walk


def _attached(folder: Path, stack: ExitStack) -> Lab:
    home = build_forven_home(folder / "forven", utc_now())
    os.environ["FORVEN_API_URL"] = stack.enter_context(FakeForven(home)).url
    return open_lab(home)


if __name__ == "__main__":
    sys.exit(main())
