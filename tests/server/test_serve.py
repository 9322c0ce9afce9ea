"""The command, as a process of its own."""

import signal
import socket

import httpx
import pytest

from tests.forven.small_home import build_forven_home
from tests.learning.feeding import yearly
from tests.server.clients import OPERATOR_KEY, body, serving
from tests.terminal import until


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_learns_in_the_background_logs_no_key_and_stops_cleanly(lab, stop):
    with serving(lab.home) as (server, url), httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        body(client.get("/api/skills", params={"key": OPERATOR_KEY}), 401)
        client.headers["X-Operator-Key"] = OPERATOR_KEY
        body(client.post("/api/backtests", json=yearly(1.0, 1.1, 1.2)), 201)
        until(lambda: client.get("/api/skills/indicator-rsi-1d").status_code == 200)
        server.send_signal(stop)
        assert server.communicate(timeout=60) == ("", "")
        assert server.returncode == 0


def test_a_port_in_use_is_explained(lab, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "--port" in result.stderr


def test_a_forven_home_is_left_to_forven(home, clock, cli):
    build_forven_home(home, clock())
    result = cli("serve", "--port", 0)
    assert result.exit_code == 1
    assert "forven-tui mcp" in result.stderr


def test_serving_never_creates_a_lab(home, cli):
    assert "forven-tui init" in cli("serve", "--port", 0).stderr
    assert not home.exists()
