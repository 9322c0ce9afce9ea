"""A prepared query is built once, and then runs with any values on any database."""

from contextlib import closing

import pytest
from peewee import SQL, Select, fn

from forven_tui.core.errors import StoreError
from forven_tui.core.models import KeyValue
from forven_tui.core.own_database import open_own_database
from forven_tui.core.queries import PreparedQuery, list_param, param, stored_rows

SAVE = PreparedQuery(KeyValue.insert(key=param("key"), value=param("value", KeyValue.value.db_value)))
FIND = PreparedQuery(KeyValue.select().where(KeyValue.key != "hidden", KeyValue.key.in_(list_param("keys"))))


@pytest.fixture
def database(tmp_path):
    with closing(open_own_database(tmp_path / "one.db")) as database:
        yield database


def test_values_are_bound_by_name_and_rows_are_read_as_stored(database, tmp_path):
    keys = ["hidden", "it's ?", ":key"]
    for key in keys:
        SAVE.execute(database, value=[key], key=key)
    found = {row["key"]: row["value"] for row in FIND.iterator(database, keys=keys)}
    assert found == {"it's ?": '["it\'s ?"]', ":key": '[":key"]'}
    assert FIND.scalars(database, keys=()) == []
    with closing(open_own_database(tmp_path / "other.db")) as other:
        assert FIND.scalar(other, keys=keys) is None


def test_a_failure_among_the_later_rows_is_explained(database):
    overflowing = Select([fn.json_each(f"[1, 2, 3, {-(2**63) + 1}]")], [fn.abs(SQL("value") - 1)])
    rows = stored_rows(database, overflowing)
    assert next(rows)[0] == 0
    with pytest.raises(StoreError, match="overflow"):
        list(rows)
