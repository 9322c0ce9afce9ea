import csv
import io

import pytest

from tests.runs.sweeps import SKILL, learn_sweep


@pytest.fixture(autouse=True)
def _sweep(lab):
    learn_sweep(lab)


def test_list_gives_the_promised_keys(cli):
    (run,) = cli.json("runs", "list", "--filter", "rsi is:counted", "--sort", "sharpe", "--limit", 1)
    promised = {"id": 2, "strategy": "RsiDip", "trades": 20, "sharpe": 1.4, "max_drawdown": 0.06, "win_rate": 0.55}
    assert run.items() >= (promised | {"total_return": 0.175, "start": "2016-01-01T00:00:00+00:00"}).items()


def test_list_for_people_and_as_csv(cli):
    row = cli("runs", "list", "--filter", f"against:{SKILL}").stdout.splitlines()[1]
    assert " ".join(row.split()) == "5 RsiDip SPX 1d 2019-01..2019-12 23 0.20 +2.5% 18.0% against"
    assert [row["id"] for row in csv.DictReader(io.StringIO(cli("runs", "list", "--csv").stdout))] == [*"7654321"]
    assert cli("runs", "list", "--filter", "sharpe>9").stdout == "No run matches.\n"


def test_show_and_compare(cli):
    assert "Not counted: under 10 trades." in cli("runs", "show", 6).stdout
    shown = cli.json("runs", "show", 4)
    assert {"pattern": SKILL, "side": "for"} in shown["patterns"]
    assert len(shown["equity"]) == len(shown["trade_returns"]) + 1 == 11
    assert "Sharpe, stated 0.90 0.80" in " ".join(cli("runs", "compare", 1, 7).stdout.split())


def test_note_exclude_include_and_label(cli):
    assert cli.json("runs", "note", 5, "-", input="[/x] \x1b[31mred\n")["note"] == "[/x] \x1b[31mred"
    assert "\x1b" not in cli("runs", "show", 5).stdout
    assert f"Updated skill: {SKILL}" in cli("runs", "exclude", 5).stdout
    assert cli.json("runs", "include", 5)["runs"][0]["excluded"] is False
    assert cli.json("runs", "label", 5, 6, "--timeframe", "H4")["runs"][1]["timeframe"] == "4h"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("show", 99), 1, "No run 99"),
        (("exclude", "five"), 2, "not a valid integer"),
        (("label", 5), 2, "at least one of --strategy"),
        (("list", "--csv", "--json"), 2, "Choose"),
        (("list", "--filter", "colour:red"), 1, "No field 'colour'"),
    ],
)
def test_refusals(cli, arguments, status, message):
    result = cli("runs", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.parametrize("piped", ["", " \n\n"])
def test_an_empty_pipe_does_not_erase_a_note(cli, piped):
    assert cli.json("runs", "note", 5, "-3% stop")["note"] == "-3% stop"
    assert cli("runs", "note", 5, "-", input=piped).exit_code == 1
    assert "-3% stop" in cli("runs", "show", 5).stdout
    assert not cli.json("runs", "note", 5, "")["note"]
