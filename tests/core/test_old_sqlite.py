"""SQLite 3.31 is enough, and less is said plainly. `conftest.py` also gives every test its limit on values."""

import ast
import re
import sqlite3
from pathlib import Path

import pytest

import forven_tui
from tests.builders import write_skill

FUNCTIONS = (
    "iif|if|format|unixepoch|timediff|concat|concat_ws|string_agg|octet_length|unhex|unistr|substring|sign|jsonb\\w*"
    "|json_pretty|json_error_position|sqrt|pow|power|exp|ln|log|log2|log10|floor|ceil|ceiling|trunc|mod|pi"
)
NEWER = re.compile(
    r"\b(RETURNING|MATERIALIZED|STRICT|DROP COLUMN|DISTINCT FROM|(RIGHT|FULL)( OUTER)? JOIN|sqlite_schema|table_list)\b"
    rf"|->|\bALTER TABLE \w+ DROP\b|ON CONFLICT DO UPDATE|(?i:\b({FUNCTIONS})\()"
)
NEWER_IN_PEEWEE = re.compile(
    rf"\.returning\(|JOIN\.(RIGHT|FULL)|materialized=|\.update\(.*\.from_\(|(?i:fn\.({FUNCTIONS})\()"
)
IS_SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|WHERE|PRAGMA|CASE|JOIN|RETURNING)\b")


def newer_in(sql):
    if found := NEWER.search(sql):
        return found[0]
    while (outer := re.sub(r"\([^()]*\)", "", sql)) != sql:
        sql = outer
    return "UPDATE FROM" if re.search(r"\bUPDATE \w+( AS \w+)?\s+SET\b[^;]*\bFROM\b", sql) else None


def texts_in(source):
    for node in ast.walk(ast.parse(source)):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        if isinstance(node, ast.JoinedStr | ast.Constant):
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "x" for part in parts)


def test_no_statement_needs_a_newer_sqlite():
    package, found = Path(forven_tui.__file__).parent, []
    for path in package.rglob("*.sql"):
        # Migrations are given a square root of Python's.
        found.append((path.name, newer_in(re.sub(r"--.*|sqrt", "", path.read_text()))))
    for path in package.rglob("*.py"):
        source = path.read_text()
        found += [(path.name, newer_in(text)) for text in texts_in(source) if IS_SQL.search(text)]
        found += [(path.name, match[0]) for match in NEWER_IN_PEEWEE.finditer(source)]
    assert [each for each in found if each[1]] == []


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE a SET b = 0 RETURNING id",
        "UPDATE a SET b = c.b FROM (SELECT b FROM d) AS c",
        "SELECT data ->> 'x' FROM a",
        "SELECT IIF(a, 1, 0)",
        "ALTER TABLE a DROP b",
    ],
)
def test_that_check_knows_newer_sql(sql):
    assert newer_in(sql)


def test_more_skills_than_a_statement_takes_values_are_indexed(lab, home):
    text = write_skill(home, "s0").read_text()
    for number in range(1, 2500):
        (home / f"quant-skills/s{number}").mkdir()
        (home / f"quant-skills/s{number}/SKILL.md").write_text(text.replace("s0", f"s{number}"))
    lab.skills.refresh()
    assert lab.skills.count() == 2500


@pytest.mark.parametrize("command", ["doctor", "skills list", "ingest -", "risk check --side long", "init --home new"])
def test_an_older_sqlite_is_named(lab, cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 30, 1))
    result = cli(*command.split(), input='{"strategy": "A", "trades": 30, "sharpe": 1}')
    assert result.exit_code == 1
    assert re.search(r"needs SQLite 3\.31 or newer.* has SQLite 3\.30\.1\.", " ".join(result.output.split()))


def test_a_missing_extension_is_named(lab, cli, monkeypatch):
    connect = sqlite3.connect

    class WithoutFts5(sqlite3.Connection):
        def execute(self, sql, *values):
            return super().execute(sql.replace("fts5", "absent"), *values)

    monkeypatch.setattr(
        sqlite3, "connect", lambda *given, **options: connect(*given, **options | {"factory": WithoutFts5})
    )
    (problem,) = cli.json("doctor", exit_code=1)["problems"]
    assert "without FTS5" in problem["message"]
