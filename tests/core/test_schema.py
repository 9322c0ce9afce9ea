"""The models are the schema: the tables that they create are those that the migrations leave."""

import re
import tarfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
from peewee import SqliteDatabase
from playhouse.sqlite_ext import FTS5Model

import forven_tui
from forven_tui.core.models import BaseModel
from forven_tui.core.own_database import open_own_database

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*.tar.gz"))


def all_models():
    for path in Path(forven_tui.__file__).parent.glob("*/models.py"):
        import_module(f"forven_tui.{path.parent.name}.models")
    return BaseModel.__subclasses__() + FTS5Model.__subclasses__()


def plain(sql):
    """SQL without the quotes, brackets, spaces and comments in which Peewee's spelling differs from a migration's."""
    return re.sub(r"--.*|[\s\"'()]", "", sql).lower()


def clauses(keyword, sql):
    return sorted(map(plain, re.findall(rf"{keyword} (\((?:[^()]|\([^()]*\))*\))", sql)))


def describe(database, table, skipped=()):
    def pragma(name, of):
        return database.execute_sql(f'PRAGMA {name}("{of}")').fetchall()

    def source(name):
        return database.execute_sql("SELECT sql FROM sqlite_master WHERE name = ?", [name]).fetchone()[0]

    sql = source(table)
    if "VIRTUAL" in sql:
        return sorted(plain(sql).partition("usingfts5")[2].split(","))
    indexes = {}
    for _, name, unique, origin, partial in pragma("index_list", table):
        keys = tuple(key[2:5] for key in pragma("index_xinfo", name) if key[5])
        where = plain(source(name).partition("WHERE")[2]) if partial else None
        # A UNIQUE constraint's index has no name of its own.
        indexes[(origin == "pk", keys) if unique else name] = (keys, where)
    return {
        "columns": {
            name: {"type": kind, "null": not (not_null or key), "default": default, "key": key, "generated": generated}
            for _, name, kind, not_null, default, key, generated in pragma("table_xinfo", table)
            if name not in skipped
        },
        "indexes": indexes,
        "foreign keys": {key[2:] for key in pragma("foreign_key_list", table)},
        "checks": clauses("CHECK", sql),
        "generated": clauses("GENERATED ALWAYS AS", sql),
        "options": [option for option in ("AUTOINCREMENT", "WITHOUT ROWID") if option in sql],
    }


@pytest.fixture(scope="module")
def of_the_models():
    models = all_models()
    with closing(SqliteDatabase(":memory:")) as database, database.bind_ctx(models):
        database.create_tables(models)
        metas = [model._meta for model in models]
        return {
            meta.table_name: describe(database, meta.table_name, getattr(meta, "forven_only", ())) for meta in metas
        }


def after_migration(path):
    with closing(open_own_database(path)) as database:
        internal = re.compile(r"sqlite_.*|.*_(fts|stems)_(data|idx|docsize|config)")
        return {table: describe(database, table) for table in database.get_tables() if not internal.fullmatch(table)}


def test_a_new_database_is_what_the_models_describe(of_the_models, tmp_path):
    assert after_migration(tmp_path / "forven-tui.db") == of_the_models


@pytest.mark.parametrize("archive", RELEASED, ids=lambda path: path.name)
def test_so_is_a_released_lab_once_it_is_migrated(of_the_models, archive, tmp_path):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, [each for each in files if "forven-tui.db" in each.name], filter="data")
    paths = list(tmp_path.rglob("forven-tui.db"))
    assert paths
    for path in paths:
        assert after_migration(path) == of_the_models
