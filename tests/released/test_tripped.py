"""A lab that the first release wrote by `init`, `risk equity 1000`, `risk equity 850` and `risk regime TREND_DOWN`."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def released(home):
    with tarfile.open(Path(__file__).with_name("format-9-tripped.tar.gz")) as archive:
        archive.extractall(home.parent, filter="data")


def change_state(home, value):
    with closing(sqlite3.connect(home / "forven-tui.db")) as db, db:
        db.execute(f"UPDATE kv SET value = {value} WHERE key = 'risk_state'")


def test_its_trip_peak_and_regime_are_kept_and_then_outlast_the_database(cli, home):
    for _ in range(2):
        state = cli.json("risk", "status")
        assert (state["kill_switch_active"], state["peak"], state["regime"]) == (True, 1000, "TREND_DOWN")
        (home / "forven-tui.db").unlink()


def test_its_peak_judges_a_report_even_before_it_can_be_migrated(cli, home):
    change_state(home, "replace(value, 'true', 'false')")
    with closing(sqlite3.connect(home / "forven-tui.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert cli.json("risk", "equity", 880)["kill_switch_active"]


def test_a_state_that_was_damaged_refuses(cli, home):
    change_state(home, "substr(value, 1, 20)")
    assert "damaged" in cli.json("risk", "check", "--side", "short", exit_code=1)["reason"]


def test_it_stays_tripped_beside_forven(cli, home):
    (home / "forven.db").touch()
    assert cli.json("risk", "equity", 990)["kill_switch_active"]


def test_the_refusal_for_its_lost_database_outlasts_the_next_report(cli, home):
    (home / "forven-tui.db").unlink()
    for _ in range(2):
        assert "cannot be trusted" in cli.json("risk", "check", "--side", "long", exit_code=1)["reason"]
        cli("risk", "equity", 840)


def test_a_trip_that_its_server_stores_after_the_upgrade_stands(cli, home):
    change_state(home, "replace(value, 'true', 'false')")
    assert not cli.json("risk", "status")["kill_switch_active"]
    change_state(home, "json_set(value, '$.kill_switch_active', json('true'))")
    assert cli.json("risk", "equity", 1000)["kill_switch_active"]
    assert cli.json("risk", "status")["kill_switch_active"]
    assert not cli.json("risk", "reset")["kill_switch_active"]
