import json
import signal
import subprocess
import sys

import pytest

from forven_tui.cli import progress as bars
from forven_tui.core.status import Progress
from tests.forven.small_home import build_forven_home
from tests.importers.samples import OWN_CSV, STATS_PRINTED, VECTORBT_GRID, freqtrade
from tests.runs.sweeps import SKILL, run

PROGRAM = (sys.executable, "-m", "forven_tui")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "a.json").write_text(freqtrade())
    return tmp_path / "results"


def test_it_creates_the_lab_reports_each_file_and_learns(cli, folder):
    (folder / "b.json").write_text(json.dumps([run("RsiDip", year, 1) for year in (2015, 2016, 2017)]))
    (folder / "notes.pkl").touch()
    lines = cli("ingest", "results").stdout.splitlines()
    assert lines.pop(2).startswith("          Read: strategy, asset, timeframe, start, end, trades, sharpe")
    assert lines[:4] == [
        "imported  results/a.json: 1 new run.",
        "imported  results/b.json: 3 new runs.",
        "ignored   results/notes.pkl: A pickle, which is never opened. Save the result as CSV or JSON.",
        "3 files: 2 imported, 1 ignored. 4 new runs.",
    ]
    assert any(line.startswith(f"New skill: {SKILL}") for line in lines)
    assert [skill["name"] for skill in cli.json("skills", "list")] == [SKILL]


def test_a_failure_gives_status_1_after_the_rest_is_imported(cli, folder):
    (folder / "0.csv").write_text("strategy,trades,sharpe\nA,12,high\n")
    failed, imported = cli.json("ingest", "results", exit_code=1)["files"]
    assert failed == {
        "path": "results/0.csv",
        "status": "failed",
        "message": "Line 2, sharpe: 'high' is not a number.",
        "runs": [],
        "columns": [],
    }
    assert imported["runs"][0].items() >= {"id": 1, "strategy": "RsiDip", "trades": 3, "sharpe": 0.31}.items()
    assert len(cli.json("runs", "list")) == 1


def test_a_long_report_names_only_what_needs_attention(cli, folder):
    for number in range(25):
        (folder / f"{number}.png").touch()
    (folder / "latin.csv").write_bytes(OWN_CSV.encode("cp1252"))
    lines = cli("ingest", "results").stdout.splitlines()
    assert lines[0].startswith("imported  results/latin.csv: 2 new runs. It is not UTF-8")
    assert lines[2:4] == ["ignored   25 files (.png): Binary data.", "27 files: 2 imported, 25 ignored. 3 new runs."]
    assert cli("ingest", "results", "--verbose").stdout.count("results/") == 27


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("results", "--dry-run"), 0, "1 new run. This was a dry run"),
        (("typo",), 1, "No such file or folder."),
        (("results", "--regime", "sideways"), 1, "is not a regime"),
        (("results", "--for", "RsiDip"), 1, "No lab at"),
        (("results", "--as", "in-sample"), 2, "--as needs --for"),
        (("results", "--for", "RsiDip", "--as", "best"), 2, "walk-forward"),
        (("results", "--watch", "--dry-run"), 2, "--watch"),
    ],
)
@pytest.mark.usefixtures("folder")
def test_no_home_is_created_unless_something_is_stored(cli, home, arguments, status, message):
    result = cli("ingest", *arguments)
    assert result.exit_code == status
    assert message in result.output
    assert not home.exists()


def test_labels_and_roles(cli, lab, folder):
    strategy = cli.json("strategies", "add", "Grid")["id"]
    (folder / "grid.csv").write_text(VECTORBT_GRID)
    labels = (
        "--strategy",
        "Grid",
        "--family",
        "SMA",
        "--asset",
        "GOOG",
        "--timeframe",
        "daily",
        "--regime",
        "high vol",
    )
    result = cli("ingest", "results/grid.csv", *labels, "--for", strategy, "--as", "perturbation")
    assert f"Attached 2 runs to {strategy} as perturbation." in result.stdout
    shown = cli.json("runs", "show", 1)
    assert [shown[name[2:]] for name in labels[::2]] == ["Grid", "sma", "GOOG", "1d", "HIGH_VOL"]
    assert shown["strategies"] == [{"id": strategy, "role": "perturbation"}]


@pytest.mark.usefixtures("folder")
def test_a_forven_home_refuses_an_import_but_not_a_dry_run(cli, home, clock):
    build_forven_home(home, clock())
    assert cli("ingest", "results").exit_code == 1
    assert cli.json("ingest", "results", "--dry-run")["new_runs"] == 1
    assert not (home / "forven-tui.db").exists()


def test_printed_statistics_can_be_piped_in():
    done = subprocess.run(
        [*PROGRAM, "ingest", "-", "--json"], input=STATS_PRINTED, capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["files"][0]["runs"][0]["trades"] == 4


def test_a_long_import_draws_a_bar_on_a_terminal_only(monkeypatch, capsys):
    monkeypatch.setattr(bars, "_SECONDS_BEFORE_A_BAR", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with bars.progress_bar() as progress:
            progress(Progress("Reading files", 450, 900))
        printed = capsys.readouterr()
        assert ("450/900" in printed.err, printed.out) == (is_terminal, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_watching_imports_files_as_they_come_and_ends_with_one_report(lab, home, folder, stop):
    (home / "forven-tui.toml").write_text("[ingest]\nquiet_seconds = 0.1\nunfinished_seconds = 60\n")
    whole = json.dumps([run("RsiDip", year, 1) for year in (2015, 2016, 2017)])
    (folder / "b.json").write_text(whole[:100])
    command = [*PROGRAM, "ingest", "results", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert any("results/a.json" in line for line in watcher.stderr)
            (folder / "b.json").write_text(whole)
            assert any(line.startswith("New skill") for line in watcher.stderr)
        finally:
            watcher.send_signal(stop)
        report = json.loads(watcher.communicate()[0])
    assert watcher.returncode == 0
    assert [(file["status"], len(file["runs"])) for file in report["files"]] == [("imported", 1), ("imported", 3)]


def test_families_that_differ_by_an_accent_keep_their_own_hypotheses(cli, folder):
    (folder / "b.csv").write_text("strategy,trades,sharpe\nCrème,30,1.1\nCreme,30,1.2\n", encoding="utf-8")
    cli.json("ingest", "results/b.csv")
    plain, marked = sorted(each["pattern"] for each in cli.json("hypotheses", "list"))
    assert plain == "indicator-creme"
    assert marked.startswith("indicator-creme-")
