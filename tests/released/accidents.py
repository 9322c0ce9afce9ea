"""How `accidents.tar.gz` was made: `python -m tests.released.accidents PROGRAM`, with the program of commit 1357f8e."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.builders import write_skill
from tests.pipeline.accidents import run as backtest

ARCHIVE = Path(__file__).with_name("accidents.tar.gz")
SKILL = "params-patience"
FALSE_DATES = [
    backtest(2020, strategy=name, start=start, end=end)
    for name, start, end in (
        ("Donchian", "1970-01-01", "2024-12-31"),
        ("Keltner", "2020-01-01", "2124-12-31"),
        ("Supertrend", "0001-01-01", "9999-12-31"),
        ("Ichimoku", "1962-01-02", "1969-12-31"),
    )
]


def make(program, scratch):
    home = scratch / "home"

    def run(*words):
        return json.loads(subprocess.check_output([program, "--home", home, *map(str, words), "--json"]))

    def ingest(runs, *options):
        (scratch / "runs.json").write_text(json.dumps(runs))
        run("ingest", scratch / "runs.json", *options)

    ingest(FALSE_DATES)
    write_skill(home, SKILL, 0.6)
    for name in ("Early", "Weak", "Mended", "Dethroned"):
        run("strategies", "add", name, "--cite", SKILL, "--family", "rsi")
        ingest([backtest(2015, strategy=name)], "--for", name)
    run("brain", "run")
    ingest([backtest(year, strategy="Early") for year in (2016, 2017)], "--for", "Early", "--as", "walk-forward")
    for name in ("Weak", "Mended"):
        ingest([backtest(2018, strategy=name, sharpe=0.1)], "--for", name, "--as", "out-of-sample")
    run("strategies", "move", "Dethroned", "paper")
    (scratch / "trades.csv").write_text("closed_at,pnl\n2026-11-02,100\n2026-11-03,-3000\n")
    run("trades", "import", scratch / "trades.csv", "--for", "Dethroned")
    run("brain", "run")
    (dethroning,) = run("approvals", "list", "--filter", "type:dethrone")
    run("approvals", "approve", dethroning["id"])
    (wrong,) = (each["run_id"] for each in run("strategies", "show", "Mended")["runs"] if each["sharpe"] < 1)
    run("strategies", "detach", "Mended", wrong)
    run("strategies", "move", "Mended", "gauntlet")
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        archive.add(home, "home")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(sys.argv[1], Path(folder))
