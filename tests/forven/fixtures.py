"""A small Forven home, a stand-in Forven that serves it with both keys set, and a lab attached to them."""

import hashlib

import pytest

from forven_tui.lab.lab import open_lab
from tests.forven.fake_forven import FakeForven
from tests.forven.small_home import build_forven_home

API_KEY, OPERATOR_KEY = "test-api-key", "test-operator-key"


def fingerprint(home):
    """Every file's bytes and every folder, but for SQLite's side files."""
    paths = (path for path in home.rglob("*") if not path.name.endswith(("-wal", "-shm")))
    return {path: path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


@pytest.fixture
def small_home(home, clock):
    return build_forven_home(home, clock())


@pytest.fixture
def forven(small_home, clock, monkeypatch):
    with FakeForven(small_home, clock, api_key=API_KEY, operator_key=OPERATOR_KEY) as server:
        monkeypatch.setenv("FORVEN_API_URL", server.url)
        monkeypatch.setenv("FORVEN_API_KEY", API_KEY)
        monkeypatch.setenv("FORVEN_OPERATOR_KEY", OPERATOR_KEY)
        yield server


@pytest.fixture
def served(forven, clock):
    with open_lab(forven.home, clock=clock) as opened:
        yield opened
