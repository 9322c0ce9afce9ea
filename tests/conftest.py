import fcntl
import gc
import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from forven_tui.cli.invocation import Invocation
from forven_tui.cli.main import program
from forven_tui.core import schema
from forven_tui.lab.demo import create_sample_lab
from forven_tui.lab.lab import create_lab, open_lab

pytest_plugins = ["tests.forven.fixtures"]

SHARED = Path(__file__).parents[2] / "shared"
NOW = datetime(2026, 12, 25, 8, 12, 26, tzinfo=UTC)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in list(os.environ):
    if name == "NO_COLOR" or name.startswith(("FORVEN_", "OPENAI_", "ANTHROPIC_", "TMUX")):
        del os.environ[name]
# No test may reach a real Forven: those that need an API start one.
os.environ["FORVEN_API_URL"] = "off"
# Hundreds of tests start the program, which would compile itself every time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


#: These drive the dashboard, start programs or servers, or run long trials. Every other test is `quick`.
SLOW = (
    *("ui/", "survival/", "server/", "test_install", "test_closing_the_loop", "cli/test_extras", "cli/test_risk"),
    *("test_tutorial", "lab/test_live", "lab/test_sample", "pipeline/test_no_way_live"),
)
#: They are dealt out first, so that no core idles at the end while one of them finishes.
LONGEST = ("test_install", "ui/test_random_walk")


def pytest_itemcollected(item):
    is_slow = item.nodeid.removeprefix("tests/").startswith(SLOW) or hasattr(item.obj, "hypothesis")
    item.add_marker("slow" if is_slow else "quick")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(LONGEST))


def pytest_collection_finish():
    gc.freeze()  # Or every full collection walks all that the tests import.


class FrozenClock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user-config"))
    monkeypatch.setenv("FORVEN_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def as_few_values_as_sqlite_3_31(monkeypatch):
    connect = sqlite3.connect

    def limited(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return connection

    monkeypatch.setattr(sqlite3, "connect", limited)


@pytest.fixture(autouse=True)
def few_collections():
    """One for each test, of what the last one left. A live dashboard asks for more, which must not outlast it."""
    gc.collect(1)
    gc.set_threshold(1_000_000)


@pytest.fixture(scope="session")
def migrated_database():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        schema.migrate(connection)
        return connection.serialize()


@pytest.fixture(autouse=True)
def new_databases_copied(migrated_database, monkeypatch):
    """Thousands of tests start a lab, so the migrations make an empty database once and the others are its copies."""
    migrate = schema.migrate

    def copy_or_migrate(connection):
        if connection.execute("PRAGMA user_version").fetchone() != (0,):
            return migrate(connection)
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            copy.deserialize(migrated_database)
            copy.execute("UPDATE kv SET value = json_quote(hex(randomblob(8))) WHERE key = 'lab:database_id'")
            return copy.backup(connection)

    monkeypatch.setattr(schema, "migrate", copy_or_migrate)


@pytest.fixture
def clock():
    return FrozenClock()


@pytest.fixture
def home(tmp_path):
    """Where `lab` and `cli` look. It does not exist until something creates it."""
    return tmp_path / "home"


@pytest.fixture
def lab(home, clock):
    """An empty standalone lab."""
    with create_lab(home, clock=clock) as opened:
        yield opened


@pytest.fixture
def cli(clock):
    """Runs a command in this process; `cli.json(...)` adds --json, expects success and returns the value."""

    def run(*arguments, input=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(program, words, input=input, obj=Invocation(clock=clock), catch_exceptions=False)

    def run_json(*arguments, input=None, exit_code=0):
        result = run(*arguments, "--json", input=input)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout, parse_constant=pytest.fail)

    run.json = run_json
    return run


@pytest.fixture(scope="session")
def sample_home(tmp_path_factory, worker_id):
    """The demo's lab, which the first worker to need it builds for all. Copy it before opening it."""
    own = tmp_path_factory.getbasetemp()
    home = (own if worker_id == "master" else own.parent) / "sample"
    with open(f"{home}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (built := home.with_suffix(".built")).exists():
            shutil.rmtree(home, ignore_errors=True)
            create_sample_lab(home, clock=FrozenClock()).close()
            built.touch()
    return home


@pytest.fixture(scope="session")
def shared():
    """Real files under other people's licences, kept beside the checkout and not in it."""
    if not (SHARED / "fixtures").is_dir():
        pytest.skip("the real fixtures are not beside this checkout")
    return SHARED / "fixtures"


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o755)
    return target


@pytest.fixture
def forven_facts(shared):
    return json.loads((shared / "forven-home-facts.json").read_text())


@pytest.fixture
def forven_home(shared, forven_facts, tmp_path, clock):
    """A copy of a home that Forven wrote, with the clock at the moment of its facts."""
    clock.now = datetime.fromisoformat(forven_facts["generated_at"])
    return writable_copy(shared / "forven-home", tmp_path / "forven")


@pytest.fixture
def attached(forven_home, clock):
    with open_lab(forven_home, clock=clock) as opened:
        yield opened
