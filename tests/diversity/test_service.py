import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from forven_tui.core.errors import StoreError
from forven_tui.core.times import iso
from forven_tui.lab.lab import open_lab
from tests.forven.small_home import build_forven_home


def add_strategy(lab, family, *, days_ago=1, stage="rejected", reason=None, paper=(), live=()):
    created = iso(lab.clock() - timedelta(days=days_ago))
    with lab.store.write() as transaction:
        key = f"S{transaction.db.execute_sql('SELECT count(*) FROM strategies').fetchone()[0] + 1:05}"
        transaction.db.execute_sql(
            "INSERT INTO strategies (id, name, name_key, family, stage, status_reason, revision, created_at,"
            " stage_changed_at, updated_at) VALUES (?1, ?1, ?1, ?2, ?3, ?4, 1, ?5, ?5, ?5)",
            (key, family, stage, reason, created),
        )
        for kind, results in (("paper", paper), ("live", live)):
            transaction.db.cursor().executemany(
                "INSERT INTO trades (strategy_id, strategy, execution_type, closed_at, pnl_usd)"
                " VALUES (?1, ?1, ?2, ?3, ?4)",
                [(key, kind, created, pnl) for pnl in results],
            )


def record(lab, family):
    tally = lab.diversity.report().tally(family)
    return tally.attempts, tally.survivors


def test_a_survivor_made_a_net_profit_on_paper(lab):
    add_strategy(lab, "ema", stage="archived", paper=(5, -4))
    add_strategy(lab, "ema", stage="paper", paper=(4, -5))
    add_strategy(lab, "ema", stage="paper", paper=(0.1, 0.2, -0.3))
    add_strategy(lab, "ema", stage="live_graduated", live=(100,))
    assert record(lab, "ema") == (4, 1)


def test_an_untestable_archive_is_no_attempt_but_still_crowds(lab):
    add_strategy(lab, "rsi", stage="archived", reason=" Untestable:no_data")
    add_strategy(lab, "rsi", stage="rejected", reason="untestable: only archives count")
    assert record(lab, "rsi") == (1, 0)
    assert lab.diversity.report().tally("rsi").recent == 2


def test_a_dead_region_lapses_as_its_attempts_age(lab, clock):
    add_strategy(lab, "rsi", days_ago=90)
    for _ in range(7):
        add_strategy(lab, "rsi")
    assert [tally.family for tally in lab.diversity.report().dead] == ["rsi"]
    clock.advance(seconds=1)
    assert lab.diversity.report().dead == []


def test_shares_are_of_the_latest_strategies(lab, home, clock):
    add_strategy(lab, "macd", days_ago=1)
    add_strategy(lab, "rsi", days_ago=9)
    add_strategy(lab, "other", days_ago=2)
    (home / "forven-tui.toml").write_text("[diversity]\nrecent_strategies = 2\nmin_family_size = 1\n")
    with open_lab(home, clock=clock) as narrow:
        report = narrow.diversity.report()
    assert {tally.family: tally.share for tally in report.families} == {"macd": 0.5, "rsi": 0}
    assert report.describe("macd") == "macd: 1 tried in 90 days, 0 in profit on paper (saturated)"


def test_attached_it_reads_forvens_tables_and_names_a_missing_one(tmp_path, clock):
    home = build_forven_home(tmp_path, clock.now)
    with open_lab(home, clock=clock) as lab:
        assert (record(lab, "donchian"), record(lab, "bollinger")) == ((1, 1), (1, 0))
    with closing(sqlite3.connect(home / "forven.db")) as database:
        database.execute("DROP TABLE trades")
    with open_lab(home, clock=clock) as lab, pytest.raises(StoreError, match="no table trades"):
        lab.diversity.report()
