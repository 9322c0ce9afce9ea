import socket
from itertools import combinations

import pytest
from msgspec.structs import replace

from forven_tui.core.errors import InvalidInputError
from forven_tui.lab.settings import ServerSettings
from forven_tui.server import access
from forven_tui.server.access import Access
from tests.builders import write_hypothesis
from tests.pipeline.bench import SKILL
from tests.server.clients import API_KEY, BOT_KEY, OPERATOR_KEY, body, client_of

BOTH_KEYS = {"FORVEN_API_KEY": API_KEY, "FORVEN_OPERATOR_KEY": OPERATOR_KEY}
EVERY_KEY = BOTH_KEYS | {"FORVEN_BOT_KEY": BOT_KEY}
STATS = "/api/quant-skills/stats"
REPORTS = [
    ("POST", "/api/trades?kind=paper", [{"strategy": "RsiDip 1", "closed_at": "2020-01-02", "pnl": 5}]),
    ("POST", "/api/risk/equity", {"equity": 1000}),
    ("PUT", "/api/risk/regime", {"regime": "TREND_UP"}),
]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"X-API-Key": API_KEY}, 401),
        ({"X-Operator-Key": OPERATOR_KEY}, 401),
        ({"X-API-Key": OPERATOR_KEY, "X-Operator-Key": API_KEY}, 401),
        ({"X-API-Key": API_KEY, "X-Operator-Key": "é".encode("latin-1")}, 401),
        ({"X-API-Key": API_KEY, "X-Operator-Key": OPERATOR_KEY}, 200),
        ({"X-API-Key": API_KEY, "Authorization": f"Bearer {OPERATOR_KEY}"}, 200),
    ],
)
def test_both_keys_are_needed_when_both_are_set(lab, headers, status):
    response = client_of(lab, BOTH_KEYS).get(STATS, headers=headers)
    assert response.status_code == status
    assert "made-up" not in response.text


def test_with_an_operator_key_every_route_but_health_needs_it(lab):
    client = client_of(lab, {"FORVEN_OPERATOR_KEY": OPERATOR_KEY})
    described = body(client.get("/openapi.json", headers={"X-Operator-Key": OPERATOR_KEY}))
    routes = [(method, path) for path, methods in described["paths"].items() for method in methods]
    assert len(routes) > 50
    for method, path in [*routes, ("get", "/openapi.json"), ("get", "/docs")]:
        assert client.request(method, path).status_code == (200 if "health" in path else 401), path


@pytest.mark.parametrize("others", [(), ("FORVEN_API_KEY",), ("FORVEN_OPERATOR_KEY",), tuple(BOTH_KEYS)])
@pytest.mark.parametrize("headers", [{"X-API-Key": BOT_KEY}, {"Authorization": f"Bearer {BOT_KEY}"}])
def test_the_bot_key_reports_whatever_other_keys_there_are(bench, others, headers):
    bench.register()
    client = client_of(bench.lab, {name: EVERY_KEY[name] for name in ("FORVEN_BOT_KEY", *others)})
    for method, path, sent in REPORTS:
        body(client.request(method, path, json=sent), 401)
        body(client.request(method, path, json=sent, headers={"X-Operator-Key": BOT_KEY}), 401)
        assert client.request(method, path, json=sent, headers=headers).is_success
    assert body(client.get("/api/risk/check?side=long", headers=headers))["allowed"]
    assert body(client.get("/api/risk", headers=headers))["equity"] == 1000
    assert [trade.imported_by for trade in bench.lab.trades.listing.rows()] == ["bot"]


def test_the_bot_key_opens_no_other_route(lab):
    client = client_of(lab, EVERY_KEY, {"X-API-Key": BOT_KEY})
    routes = [(method, path) for path, methods in client.app.openapi()["paths"].items() for method in methods]
    opened = {route for route in routes if "health" not in route[1] and client.request(*route).status_code != 403}
    reports = {(method.lower(), path.partition("?")[0]) for method, path, _ in REPORTS}
    assert opened == reports | {("get", "/api/risk"), ("get", "/api/risk/check")}


@pytest.mark.parametrize("environ", [{}, {"FORVEN_BOT_KEY": BOT_KEY}])
def test_the_api_key_reports_nothing(bench, environ):
    bench.register()
    before = bench.contents()
    client = client_of(bench.lab, {"FORVEN_API_KEY": API_KEY} | environ, {"X-API-Key": API_KEY})
    for method, path, sent in REPORTS:
        assert "FORVEN_BOT_KEY" in body(client.request(method, path, json=sent), 403)["detail"]
    assert body(client.get("/api/risk"))["regime"] is None
    assert bench.contents() == before


def test_the_operator_reports_as_the_operator(bench):
    bench.register()
    client = client_of(bench.lab, EVERY_KEY, {"X-API-Key": API_KEY, "X-Operator-Key": OPERATOR_KEY})
    assert all(client.request(method, path, json=sent).is_success for method, path, sent in REPORTS)
    assert [trade.imported_by for trade in bench.lab.trades.listing.rows()] == ["api"]


@pytest.mark.parametrize(("one", "other"), list(combinations(EVERY_KEY, 2)))
def test_equal_keys_are_refused_at_start(lab, cli, monkeypatch, one, other):
    monkeypatch.setenv(one, API_KEY)
    monkeypatch.setenv(other, f"{API_KEY} ")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code != 0
    assert f"{one} and {other} are the same" in result.stderr
    assert API_KEY not in result.stderr


def test_keys_are_compared_in_constant_time(lab, monkeypatch):
    compared = []
    monkeypatch.setattr(access.hmac, "compare_digest", lambda *pair: compared.append(pair) or True)
    body(client_of(lab, BOTH_KEYS).get(STATS, headers={"X-API-Key": "a", "X-Operator-Key": "b"}))
    assert compared == [(b"a", API_KEY.encode()), (b"b", OPERATOR_KEY.encode())]


@pytest.mark.parametrize("environ", [{}, {"FORVEN_API_KEY": API_KEY}])
def test_nothing_is_decided_without_the_operator_key(bench, environ):
    strategy = bench.ready_for_paper()
    (approval,) = bench.waiting()
    bench.trip_kill_switch()
    before = bench.contents()
    client = client_of(bench.lab, environ, {"X-API-Key": API_KEY, "X-Operator-Key": "any"})
    verbs = ("approve", "deny", "revise", "user-complete")
    for path, sent in [
        *((f"/api/approvals/{approval.id}/{verb}", {"actor": "user", "feedback": "yes"}) for verb in verbs),
        ("/api/approvals/bulk-approve", {"approval_ids": [approval.id]}),
        (f"/api/strategies/{strategy}/move", {"stage": "paper"}),
        ("/api/risk/reset", None),
        ("/api/tasks/1/cancel", None),
    ]:
        assert "FORVEN_OPERATOR_KEY" in body(client.post(path, json=sent), 403)["detail"]
    assert bench.contents() == before


def test_the_agents_key_does_not_curate_skills(bench):
    write_hypothesis(bench.home, "h-001", "regime-x")
    client = client_of(bench.lab, {"FORVEN_API_KEY": API_KEY}, {"X-API-Key": API_KEY})
    body(client.delete(f"/api/quant-skills/{SKILL}"), 403)
    body(client.post("/api/quant-skills/hypotheses/h-001/promote"), 403)
    body(client.delete("/api/quant-skills/hypotheses/h-001"), 403)
    body(client.post("/api/quant-skills/consolidation"), 403)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:8003"}, 200),
        ({"Host": "lab.test"}, 200),
        ({"Host": "elsewhere.test"}, 400),
        ({"Host": "localhost.elsewhere.test"}, 400),
        ({"Origin": "http://127.0.0.1:8003"}, 200),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Referer": "http://elsewhere.test/page"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(lab, headers, status):
    client = client_of(lab, {"FORVEN_ALLOWED_HOSTS": "lab.test"})
    assert client.put("/api/brain/memory", json={"body": "x"}, headers=headers).status_code == status
    assert lab.memory.note().body == "x" * (status == 200)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "lab.test"])
def test_any_address_but_loopback_needs_a_key(host):
    settings = replace(ServerSettings(), host=host)
    with pytest.raises(InvalidInputError, match="FORVEN_OPERATOR_KEY"):
        Access(settings, {"FORVEN_OPERATOR_KEY": " "}).check_address()
    Access(settings, {"FORVEN_OPERATOR_KEY": OPERATOR_KEY}).check_address()


@pytest.mark.parametrize("stated_length", [True, False])
@pytest.mark.parametrize(("path", "megabytes"), [("/api/brain/lessons", 1), ("/api/backtests", 2), ("/api/trades", 2)])
def test_a_body_over_its_limit_is_refused(bench, path, megabytes, stated_length):
    bench.configure("[server]\nmax_upload_mb = 2\n")
    client = client_of(bench.lab, headers={"Content-Type": "application/json"})
    for extra, refused in ((0, False), (1, True)):
        content = b" " * (megabytes * 1_000_000 + extra)
        response = client.post(path, content=content if stated_length else iter([content]))
        assert (response.status_code == 413) == refused, response.text


@pytest.mark.parametrize(
    "content",
    [b'{"body": NaN}', b'{"body": "\\ud800"}', b"\xff\xfe\x00", b"{", b"[" * 100_000, b"[" * 900 + b"]" * 900, b""],
    ids=lambda content: repr(content[:12]),
)
@pytest.mark.parametrize("kind", ["application/json", "text/plain"])
def test_a_malformed_body_is_explained_and_changes_nothing(lab, content, kind):
    response = client_of(lab).put("/api/brain/memory", content=content, headers={"Content-Type": kind})
    assert response.status_code in (400, 422)
    assert response.json()["detail"]
    assert lab.memory.history() == []
