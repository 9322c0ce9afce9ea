"""What `Database` and our fields add to Peewee's."""

import sqlite3
import threading
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta, timezone

import pytest

from forven_tui.core import kv
from forven_tui.core.database import Database, InterruptedReadError
from forven_tui.core.errors import StoreError
from forven_tui.core.models import KeyValue
from forven_tui.skills.models import OutcomeEvent, SkillHistory

COUNTING = "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i < 4"


def test_a_read_that_is_interrupted_between_its_rows_says_so(lab):
    database = lab.store.own
    rows = iter(KeyValue.raw(COUNTING).tuples().execute(database))
    assert next(rows) == (1,)
    stopper = threading.Thread(target=database.interrupt, args=[threading.get_ident()])
    stopper.start()
    stopper.join()
    with pytest.raises(InterruptedReadError):
        list(rows)
    assert kv.read_value(database, "absent") is None


def test_the_cursor_of_a_failed_read_is_closed_by_the_thread_that_ran_it(lab):
    """Or the collector closes it, on the UI thread, which then waits for that connection's next query to end."""
    cursor = lab.store.own.cursor()
    with pytest.raises(StoreError):
        cursor.execute("SELECT json('{')")
    with pytest.raises(sqlite3.ProgrammingError, match="closed cursor"):
        cursor.fetchone()


def test_once_a_full_disk_has_undone_a_transaction_no_part_of_it_commits(lab):
    store = lab.store
    store.own.pragma("max_page_count", store.own.pragma("page_count"))

    def write():
        with store.write() as outer:
            kv.write_value(outer, "before", 1)
            with suppress(StoreError), store.write() as inner:
                kv.write_value(inner, "large", "x" * 1_000_000)
            kv.write_value(outer, "after", 1)

    with pytest.raises(StoreError, match="disk is full"):
        write()
    assert [kv.read_value(store.own, key) for key in ("before", "large", "after")] == [None] * 3
    with store.write() as transaction:
        kv.write_value(transaction, "later", 1)
    assert kv.read_value(store.own, "later") == 1


def test_times_and_json_keep_their_stored_spelling(lab):
    moment = datetime(2026, 3, 1, 14, 30, 5, 999, timezone(timedelta(hours=2)))
    lab.store.own.bulk_insert(KeyValue, [{"updated_at": moment, "value": {"é": [1, float("nan")]}, "key": "k"}])
    stored = lab.store.own.execute_sql("SELECT value, updated_at FROM kv WHERE key = 'k'").fetchone()
    assert stored == ('{"\\u00e9": [1, null]}', "2026-03-01T12:30:05+00:00")


def test_forvens_damaged_values_and_missing_columns_are_read(tmp_path):
    path = tmp_path / "forven.db"
    with closing(sqlite3.connect(path)) as forven:
        forven.executescript(
            "CREATE TABLE quant_skills_history (id, skill_name, version, change_summary, created_at, confidence);"
            "INSERT INTO quant_skills_history VALUES (1, x'61ff', 9e999, NULL, '2026-03-01 12:30:05', 'high');"
            "INSERT INTO quant_skills_history VALUES (2, CAST(x'62ff' AS TEXT), '3', 7, 'soon', '0.5');"
        )
    with closing(Database(path, read_only=True)) as database:
        read = [
            (row.skill_name, row.version, row.change_summary, row.created_at, row.confidence, row.content)
            for row in database.select(SkillHistory)
        ]
        with pytest.raises(StoreError, match="has no table skill_outcome_events"):
            database.select(OutcomeEvent)
    assert read == [
        ("a\ufffd", None, "", datetime(2026, 3, 1, 12, 30, 5, tzinfo=UTC), None, ""),
        ("b\ufffd", 3, "7", None, 0.5, ""),
    ]
