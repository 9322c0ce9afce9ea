"""The kill switch over HTTP."""

import signal
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest
from anyio.to_thread import current_default_thread_limiter

from tests.cli.test_risk import flatten_by, slow_flatten
from tests.pipeline.test_risk import go_live
from tests.server.clients import OPERATOR_KEY, body, client_of, serving
from tests.terminal import until

AS_OPERATOR = {"X-Operator-Key": OPERATOR_KEY}


def check(client, **question):
    return body(client.get("/api/risk/check", params={"side": "long"} | question))


def test_accounts_ceilings_and_pauses(bench, agent, operator):
    strategy = go_live(bench)
    for account, equity in (("a", 9000), ("b", 100)):
        assert body(agent.post("/api/risk/equity", json={"equity": equity, "account": account}))["peak"] == equity
    assert [check(agent, strategy=strategy, notional=usd)["allowed"] for usd in (500, 501)] == [True, False]
    for order in ("pause", "resume", "flatten"):
        body(agent.post(f"/api/risk/{order}"), 403)
    assert body(operator.post("/api/risk/pause"))["paused"]
    assert "paused" in check(agent)["reason"]
    body(operator.post("/api/risk/resume"))
    assert len(body(operator.post("/api/risk/retire", json={"account": "b"}))["accounts"]) == 1
    assert check(agent)["allowed"]
    assert [each["actor"] for each in body(agent.get("/api/risk/history"))["items"]] == ["api"] * 3 + ["bot"] * 2


def test_a_lost_database_is_a_refusal_and_no_error(bench, agent):
    (bench.home / "forven-tui.db").unlink()
    assert not check(agent)["allowed"]


def test_a_report_does_not_make_up_for_files_lost_under_the_server(bench, agent):
    body(agent.post("/api/risk/equity", json={"equity": 1000}))
    for name in ("forven-tui.db", "kill-switch.json"):
        (bench.home / name).unlink()
    assert "database was lost" in body(agent.post("/api/risk/equity", json={"equity": 500}))["doubt"]


def test_a_trip_does_not_queue_behind_requests_that_hold_every_thread(agent):
    body(agent.post("/api/risk/equity", json={"equity": 1000}))
    threads = agent.portal.call(current_default_thread_limiter)
    for holder in range(threads.total_tokens):
        agent.portal.call(threads.acquire_on_behalf_of, holder + 1)
    assert body(agent.post("/api/risk/equity", json={"equity": 500}))["kill_switch_active"]


def test_health_tells_of_a_failed_flatten_and_nothing_of_its_output(bench):
    flatten_by(bench.home, "echo account 4711; test -e exchange")
    with bench.another_process() as lab, client_of(lab, {"FORVEN_OPERATOR_KEY": OPERATOR_KEY}) as client:
        assert "4711" in body(client.post("/api/risk/flatten", headers=AS_OPERATOR), 503)["detail"]
        assert body(client.get("/api/health"))["issues"] == ["the flatten command failed: run forven-tui doctor"]
        (bench.home / "exchange").touch()
        body(client.post("/api/risk/flatten", headers=AS_OPERATOR))
        assert body(client.get("/api/health"))["status"] == "ok"


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGKILL])
def test_the_flatten_outlives_its_server(lab, stop):
    with (
        slow_flatten(lab.home) as begun,
        serving(lab.home) as (server, url),
        httpx.Client(base_url=url, headers=AS_OPERATOR, trust_env=False, timeout=60) as client,
        ThreadPoolExecutor() as pool,
    ):
        body(client.post("/api/risk/equity", json={"equity": 1000}))
        pool.submit(client.post, "/api/risk/equity", json={"equity": 850})
        begun()
        server.send_signal(stop)
        server.wait(60)
    until(lambda: lab.risk.state().flatten_result == "done")
    assert lab.risk.state().kill_switch_active


def test_a_server_stops_writing_when_forven_moves_in_but_still_trips(lab):
    with serving(lab.home) as (_, url), httpx.Client(base_url=url, headers=AS_OPERATOR, trust_env=False) as client:
        body(client.post("/api/risk/equity", json={"equity": 1000}))
        (lab.home / "forven.db").touch()
        until(lambda: "To part them" in client.put("/api/brain/memory", json={"body": str(uuid4())}).text)
        assert "To part them" in check(client)["reason"]
        assert body(client.post("/api/risk/equity", json={"equity": 850}))["kill_switch_active"]
