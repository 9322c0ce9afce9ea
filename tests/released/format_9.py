"""How `format-9.tar.gz` was made: `python -m tests.released.format_9 PROGRAM`, with the program of commit 1357f8e."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.importers.samples import STATS_CSV, STATS_TRADES, freqtrade, lean
from tests.review.folders import dry_run, gains

ARCHIVE = Path(__file__).with_name("format-9.tar.gz")
SMALL_POSITIONS = STATS_TRADES.replace("0.1,", "0.2,").replace("-0.05,", "-0.5,")


def yearly(name, years, sharpe):
    return [
        {
            "strategy": name,
            "timeframe": "1h",
            "start": f"{year}-01-01",
            "end": f"{year}-12-31",
            "trades": 40,
            "sharpe": sharpe,
        }
        for year in years
    ]


def write_results(folder):
    folder.mkdir()
    tables = {
        "nasos": yearly("NASOSv4", range(2019, 2022), 1.5),
        "tank": yearly("NOTankAi_15", range(2016, 2019), -1) + yearly("NOTankAi_15_fix", range(2019, 2022), -1),
        "opened": yearly("E0V1E", [2020], 1) + yearly("BinHV45", [2020], 1),
    }
    texts = {f"{name}.json": json.dumps(rows) for name, rows in tables.items()} | {
        "freqtrade.json": freqtrade(max_relative_drawdown=0.4),
        "lean.json": lean(orders={"1": {"symbol": {"value": "XOM"}}}),
        "from-to.csv": "strategy,from,to,trades,sharpe\nDated,2022-01-01,2022-12-31,20,0.2\n"
        "Dated,2023-01-01,2023-12-31,20,0.2\n",
        "quantstats.csv": ",Strategy\nStart Period,2020-01-02\nTime in Market,100\n"
        "Cumulative Return,0.58\nSharpe,0.5\n",
        "stats.csv": STATS_CSV.replace('"10.0"', '"20.0"').replace('"-5.0"', '"-50.0"'),
        "stats-trades.csv": SMALL_POSITIONS,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    dry_run(folder / "bot.sqlite", "RsiDip", gains(1, 5))
    return folder


def make(program, scratch):
    home, results = scratch / "home", write_results(scratch / "results")

    def run(*words):
        return json.loads(subprocess.check_output([program, "--home", home, *map(str, words), "--json"]))

    run("ingest", results)
    (scratch / "gone.json").write_text(json.dumps(yearly("GoneAway", range(2010, 2013), 1.5)))
    run("ingest", scratch / "gone.json")
    (noted,) = (each["id"] for each in run("runs", "list", "--filter", "tool:freqtrade"))
    run("runs", "note", noted, "Mine.")
    run("runs", "label", noted, "--asset", "My pairs")
    run("strategies", "add", "RsiDip", "--cite", "indicator-naso-sv-1h")
    run("ingest", results / "freqtrade.json", "--for", "RsiDip")
    run("trades", "import", results / "bot.sqlite")
    run("hypotheses", "dismiss", *(each["id"] for each in run("hypotheses", "list", "--filter", "bin-hv")))
    skill = home / "quant-skills/indicator-naso-sv-1h/SKILL.md"
    skill.write_text(skill.read_text().replace("## What Works\n", "## What Works\n- My own line\n"))
    run("skills", "list")
    run("brain", "run")
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        archive.add(home, "home")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(sys.argv[1], Path(folder))
