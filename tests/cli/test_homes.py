"""Homes that are missing, new, damaged or busy."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from forven_tui import __version__
from forven_tui.cli.main import COMMANDS
from tests.builders import write_skill
from tests.terminal import PROGRAM


def test_looking_never_creates_a_home(cli, home):
    result = cli("skills", "list")
    assert (result.exit_code, home.exists()) == (1, False)
    assert "forven-tui demo" in result.stderr
    assert cli.json("doctor", exit_code=1)["mode"] is None


def test_init_never_overwrites(cli):
    assert cli.json("init")["mode"] == "standalone"
    assert cli.json("doctor")["problems"] == []
    assert "already a lab" in cli("init").stderr


def test_home_works_before_and_after_a_command(cli, tmp_path):
    other = tmp_path / "odd #name? 50%"
    write_skill(other, "a")
    assert cli.json("--home", other, "skills", "list") == cli.json("skills", "list", "--home", other) != []


def _too_new(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 999")


def _foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE other (x)")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(b"not a database" * 500), "is corrupt"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is corrupt"),
        (_too_new, "newer forven-tui"),
        (_foreign, "not a forven-tui database"),
    ],
)
def test_a_database_that_cannot_be_used_is_explained_and_left_untouched(cli, home, damage, cause):
    cli("init")
    path = home / "forven-tui.db"
    damage(path)
    before = path.read_bytes()
    for words in (("skills", "list"), ("memory", "set", "x")):
        result = cli(*words)
        assert result.exit_code == 1
        assert cause in result.stderr
    assert cause in cli.json("doctor", exit_code=1)["problems"][0]["message"]
    assert path.read_bytes() == before


def test_a_locked_database_is_said_to_be_busy(cli, home, monkeypatch):
    monkeypatch.setattr("forven_tui.core.database.READ_PATIENCE_SECONDS", 0)
    cli("init")
    with closing(sqlite3.connect(home / "forven-tui.db", isolation_level=None)) as other:
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        assert "is busy" in cli("skills", "list").stderr
    assert cli.json("skills", "list") == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[learning]\npromote_att = 3", "promote_att"),
        ("[learning]\npromote_at = 'three'", "promote_at"),
        ("[learning]\npromote_at = 0", "promote_at"),
        ("[lerning]\npromote_at = 3", "lerning"),
        ("[learning", "forven-tui.toml"),
    ],
)
def test_a_bad_setting_is_named(cli, home, text, named):
    cli("init")
    (home / "forven-tui.toml").write_text(text)
    result = cli("skills", "list")
    assert result.exit_code == 1
    assert named in result.stderr


def test_version_help_and_wrong_usage(cli):
    assert __version__ in cli("--version").stdout
    assert [name for name in COMMANDS if "--home" not in cli(name, "--help").stdout] == []
    assert cli("skills", "lst").exit_code == 2
    assert "needs a terminal" in cli().stderr


def test_bash_completes_commands():
    script = f'eval "$({PROGRAM} completion bash)"; COMP_WORDS=(forven-tui skills hi); COMP_CWORD=2; '
    script += f'_forven_tui_completion {PROGRAM}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout == "history\n"


def test_commands_load_neither_the_dashboard_nor_the_extras(home):
    write_skill(home, "a")
    script = """
import sys
from forven_tui.cli.main import program
for words in (["skills", "list", "--json"], ["--help"]):
    program(words, standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert {"textual", "urllib.request", "fastapi", "mcp", "openai", "anthropic"}.isdisjoint(loaded)
