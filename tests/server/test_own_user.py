"""A keyless server admits only the user who started it. Every connection here is to a server of the test's own."""

import os
import socket
import struct
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from forven_tui.server import access
from forven_tui.server.access import owner_of
from tests.server.clients import API_KEY, serving, serving_here

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/net/tcp"), reason="Only Linux lists connections' owners")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as a second user")

NOBODY = 65534
MEMORY = "/api/brain/memory"


def socket_of(user, host):
    """A socket belongs to the user who made it."""
    me = os.geteuid()
    os.seteuid(user)
    try:
        return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    finally:
        os.seteuid(me)


@contextmanager
def connected(url, user, host=None, from_port=0):
    server = urlsplit(url)
    host = host or server.hostname
    client = HTTPConnection(server.hostname, server.port)
    with socket_of(user, host) as client.sock:
        client.sock.bind((host, from_port))
        client.sock.connect((host, server.port))
        yield client


def ask(client, method, path, sent=None, headers=None):
    client.request(method, path, sent, {"Content-Type": "application/json", **(headers or {})})
    response = client.getresponse()
    return response.status, response.read().decode()


def require_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("There is no IPv6")


@needs_root
@pytest.mark.parametrize(
    ("listening", "calling"), [("127.0.0.1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1"), ("::1",) * 2]
)
def test_another_user_gets_health_and_nothing_else(lab, listening, calling):
    if ":" in calling:
        require_ipv6()
    with (
        serving(lab.home, "--host", listening, keys={}) as (_, url),
        connected(url, 0, calling) as mine,
        connected(url, NOBODY, calling) as theirs,
    ):
        assert ask(mine, "PUT", MEMORY, '{"body": "private"}')[0] == 200
        as_mine = {
            "X-Forwarded-For": "{}:{}".format(f"[{calling}]" if ":" in calling else calling, mine.sock.getsockname()[1])
        }
        for request in (
            ("GET", MEMORY),
            ("GET", MEMORY, None, as_mine),
            ("GET", "/openapi.json"),
            ("PUT", MEMORY, '{"body": "theirs"}'),
            ("POST", "/api/quant-skills/consolidation"),
            ("POST", "/api/risk/equity", '{"equity": 1}'),
        ):
            status, text = ask(theirs, *request)
            assert (status, "only the user who started it" in text) == (403, True), request
        status, text = ask(theirs, "GET", "/api/health")
        assert (status, str(lab.home) in text) == (200, False)
    assert (lab.memory.note().body, lab.risk.state().accounts) == ("private", ())


@needs_root
def test_a_port_that_the_user_has_left_does_not_admit_the_next_to_use_it(lab):
    with serving(lab.home, keys={}) as (_, url):
        with connected(url, 0) as mine:
            port = mine.sock.getsockname()[1]
            assert ask(mine, "GET", MEMORY)[0] == 200
            # Closing with a reset frees the port at once.
            mine.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with connected(url, NOBODY, from_port=port) as theirs:
            assert ask(theirs, "GET", MEMORY)[0] == 403


@needs_root
def test_a_key_admits_another_user(lab):
    with serving(lab.home, keys={"FORVEN_API_KEY": API_KEY}) as (_, url), connected(url, NOBODY) as theirs:
        assert ask(theirs, "GET", MEMORY, headers={"X-API-Key": API_KEY})[0] == 200


def test_the_users_own_bots_and_scripts_need_no_key(lab):
    trade = '[{"strategy": "Dip", "closed_at": "2020-01-02", "pnl": 5}]'
    with serving(lab.home, keys={}) as (_, url), connected(url, os.geteuid()) as mine:
        assert ask(mine, "POST", "/api/strategies", '{"name": "Dip"}')[0] == 201
        assert ask(mine, "POST", "/api/trades?kind=paper", trade)[0] == 201
        assert ask(mine, "POST", "/api/risk/equity", '{"equity": 1000}')[0] == 200
        assert ask(mine, "PUT", "/api/risk/regime", '{"regime": "TREND_UP"}')[0] == 200
        assert ask(mine, "POST", "/api/quant-skills/consolidation")[0] == 200
    assert [trade.imported_by for trade in lab.trades.listing.rows()] == ["bot"]


def test_a_kept_connection_is_looked_up_once(lab, monkeypatch):
    looked_up = []
    monkeypatch.setattr(access, "owner_of", lambda *ends: looked_up.append(ends) or owner_of(*ends))
    with serving_here(lab, {}) as url:
        for _ in range(2):
            with connected(url, os.geteuid()) as mine:
                assert [ask(mine, "GET", MEMORY)[0] for _ in range(3)] == [200] * 3
    assert len(looked_up) == 2


def test_only_an_open_connection_to_this_server_has_an_owner():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = listener.getsockname()
        with socket.create_connection(server) as client:
            address = client.getsockname()
            assert owner_of(address, server) == os.geteuid()
            assert owner_of(address, (server[0], server[1] - 1)) is None
            assert owner_of(("127.0.0.2", address[1]), server) is None
            client.shutdown(socket.SHUT_WR)
            assert owner_of(address, server) == os.geteuid()
        assert owner_of(address, server) is None


def test_where_owners_cannot_be_told_the_server_asks_for_a_key(lab, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(access, "TCP_TABLES", tmp_path / "absent")
    result = cli("serve", "--port", 0)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "needs a key. Set FORVEN_OPERATOR_KEY" in result.stderr
