"""Folders that researchers and freqtrade really wrote."""

import re

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.gates.backtest import resampled_drawdown


def by_name(rows, key="strategy"):
    return {row[key]: row for row in rows}


def test_a_researchers_folder(shared, cli):
    cli.json("ingest", shared / "researcher")
    skills, reviews = cli.json("skills", "list"), by_name(cli.json("review"))
    assert len(skills) >= 3
    assert {"indicator", "failure"} <= {each["type"] for each in skills}
    harmonic = reviews["HarmonicDivergence_fix"]
    assert (harmonic["verdict"], harmonic["forward"]["verdict"]) == ("too_good", "below")
    assert not any(run["counted"] for run in cli.json("runs", "list", "--filter", "HarmonicDivergence_fix"))
    forward = reviews["ElliotV5_SMA"]["forward"]
    assert (forward["trades"], round(forward["pnl"]), forward["verdict"]) == (116, -380, "losing")


def printed_rows(text, title):
    """The first such table: each row's name, trades and profit."""
    rows = re.findall(r"^│(.*)│$", text.partition(title)[2].partition("└")[0], re.MULTILINE)
    return [[cell.strip() for cell in row.split("│")] for row in rows if "TOTAL" not in row]


def test_one_long_backtest_teaches_a_failure_and_its_breakdown_is_freqtrades(shared, cli):
    folder = shared / "freqtrade-workflow"
    report = cli.json("ingest", *folder.glob("backtest_results/*04-45-55.zip"))
    assert [each["name"] for each in cli.json("skills", "list")] == ["failure-strategy-005-1h"]
    printed = (folder / "printed/04-45-55.txt").read_text()
    for run in report["files"][0]["runs"]:
        own, by = (
            printed.partition(f"Result for strategy {run['strategy']}")[2],
            cli.json("runs", "show", run["id"])["by"],
        )
        for name, title in (
            ("market", "BACKTESTING REPORT"),
            ("entry_tag", "ENTER TAG STATS"),
            ("exit_reason", "EXIT REASON"),
        ):
            expected = {
                row[0]: (int(row[1]), float(row[3]), float(row[-1].split()[-1])) for row in printed_rows(own, title)
            }
            found = {g["key"]: (g["trades"], round(g["pnl"], 3), round(100 * g["win_rate"], 1)) for g in by[name]}
            assert found == expected


def test_a_freqtrade_workflow_counts_every_epoch_and_cell_once(shared, cli):
    cli.json("ingest", shared / "freqtrade-workflow")
    reviews = by_name(cli.json("review"))
    assert [reviews[name]["trials"] for name in ("MyStrat_v3", "SmaCross")] == [58, 23]
    assert reviews["MyStrat_v3"]["verdict"] == "could_be_luck"
    assert reviews["NostalgiaForInfinityX"]["max_drawdown"] == pytest.approx(0.4123, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ft_wallet_drawdown.json", {"max_drawdown": 0.55}),
        ("ft_relative_drawdown.json", {"max_drawdown": 0.4}),
        ("ft_exposure.json", {"exposure": 0.03}),
        ("bt_open_finalize_False.csv", {"exposure": 0.9625}),
        ("lean_default_benchmark.json", {"market_return": None}),
        ("quantstats_as_pct.csv", {"max_drawdown": 0.0083, "exposure": 1}),
        ("runs-from-to.csv", {"start": "2023-01-01T00:00:00+00:00"}),
    ],
)
def test_files_that_once_gave_a_wrong_figure(shared, cli, name, expected):
    (run,) = cli.json("ingest", shared / "wrong-figures" / name)["files"][0]["runs"]
    assert {key: run[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_small_positions_are_resampled_as_returns_on_equity(shared, lab):
    (run_id,) = lab.ingest.paths(shared.glob("wrong-figures/bt_tenth_*"), Actor.USER).run_ids
    gates = lab.settings.gates
    drawdown = resampled_drawdown(
        lab.runs.detail(run_id).series.trade_returns, gates.monte_carlo_samples, gates.monte_carlo_seed
    )
    assert drawdown == pytest.approx(0.081, abs=0.005)
