"""The routes that Forven does not have."""

import json
import re
from pathlib import Path

import pytest

from tests.learning.feeding import run, yearly
from tests.pipeline.bench import SKILL
from tests.server.clients import body, client_of
from tests.trades import test_mirrors as mirrors

LESSONS = "/api/brain/lessons"


def test_a_lesson_is_added_found_edited_and_deleted(agent):
    sent = {"situation_pattern": "BTC/USDT gaps", "lesson_text": "Wait a bar."}
    address = f"{LESSONS}/{body(agent.post(LESSONS, json=sent), 201)['id']}"
    assert body(agent.get(f"{LESSONS}/search", params={"q": "btc/usdt"}))["count"] == 1
    edited = body(agent.put(address, json={"confidence": 0.9}))
    assert (edited["confidence"], edited["lesson_text"]) == (0.9, "Wait a bar.")
    body(agent.put(address, json={"confidence": 0.1, "revision": 1}), 409)
    assert [body(agent.get(f"{LESSONS}?min_confidence={least}"))["total"] for least in (0.9, 0.95)] == [1, 0]
    body(agent.delete(address))
    body(agent.get(address), 404)


def test_a_backtest_is_answered_once_stored_and_learned_from_afterwards(bench, agent):
    runs = yearly(1.0, 1.1, 1.2, strategy="SmaCross")
    first = body(agent.post("/api/backtests", json=runs), 201)["files"][0]["runs"][0]["id"]
    assert body(agent.get(f"/api/backtests/{first}"))["learning"] is None
    assert body(agent.post("/api/backtests", json=runs), 200)["new_runs"] == 0
    bench.lab.learning.learn()
    assert body(agent.get(f"/api/backtests/{first}"))["learning"]["counted"]
    assert body(agent.get("/api/skills/indicator-sma-1d"))["confidence"] == 0.6705


def test_the_review_covers_what_was_just_posted(agent):
    runs = [*yearly(1.5, 1.5, 1.5, strategy="Dip 1/2?"), *yearly(-1.0, -1.0, -1.0, strategy="SmaCross")]
    body(agent.post("/api/backtests", json=runs), 201)
    verdicts = {each["strategy"]: each["verdict"] for each in body(agent.get("/api/review"))["items"]}
    assert [*verdicts.items()] == [("Dip 1/2?", "holds"), ("SmaCross", "loses")]
    assert body(agent.get("/api/review?filter=verdict:loses"))["total"] == 1
    one = body(agent.get("/api/review/Dip%201%2F2%3F"))
    assert (one["trials"], one["reasons"][0]) == (3, one["explanation"])
    body(agent.get("/api/review/nobody"), 404)


def test_a_file_is_read_by_its_content_whatever_curl_calls_it(bench, agent):
    content = "Strategy;Trades;Sharpe\r\nRsiDip;20;1,5\r\n".encode("utf-16")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    body(agent.post("/api/backtests?dry_run=true", content=content, headers=form), 200)
    assert body(agent.post("/api/backtests?timeframe=H4", content=content, headers=form), 201)["new_runs"] == 1
    (stored,) = bench.lab.runs.listing.rows()
    assert (stored.sharpe, stored.timeframe) == (1.5, "4h")


@pytest.mark.parametrize(
    ("address", "sent", "status"),
    [
        ("/api/backtests", {"content": b""}, 400),
        ("/api/backtests", {"content": b"\x89PNG\r\n\x1a\n\0"}, 400),
        ("/api/backtests", {"json": {"hello": 1}}, 400),
        ("/api/backtests", {"files": {"file": json.dumps(run(1.0))}}, 400),
        ("/api/backtests?regime=sideways", {"json": run(1.0)}, 400),
        ("/api/backtests?for=nobody", {"json": run(1.0)}, 404),
        ("/api/backtests?as=holdout", {"json": run(1.0)}, 422),
        ("/api/backtests?as=out-of-sample", {"json": run(1.0)}, 400),
        ("/api/trades", {"json": [{"pnl": 1}]}, 400),
        ("/api/strategies", {"json": {"name": "A", "skills": [SKILL]}}, 422),
        ("/api/strategies", {"json": {"name": " "}}, 400),
        ("/api/risk/equity", {"json": {"equity": True}}, 422),
    ],
)
def test_a_bad_request_is_explained_and_stores_nothing(bench, agent, address, sent, status):
    before = bench.contents()
    assert body(agent.post(address, **sent), status)["detail"]
    assert bench.contents() == before


def test_lists_are_filtered_sorted_and_paged_within_a_limit(agent):
    agent.post("/api/backtests", json=yearly(0.1, 0.2, 0.3, 0.4))
    page = body(agent.get("/api/backtests", params={"filter": "sharpe>0.1", "sort": "sharpe", "limit": 2, "offset": 1}))
    assert [each["sharpe"] for each in page["items"]] == [0.3, 0.2]
    assert (page["count"], page["total"]) == (2, 3)
    assert "No field" in body(agent.get("/api/backtests?filter=colour:red"), 400)["detail"]
    body(agent.get("/api/backtests?limit=201"), 422)


def test_a_strategy_is_registered_given_evidence_and_moved_by_the_brain(bench, agent):
    new = body(agent.post("/api/strategies", json={"name": "Dip", "cited_skills": [SKILL, "nope"]}), 201)
    assert "nope" in new["warnings"][0]
    body(agent.post("/api/strategies", json={"name": "dip"}), 409)
    assert body(agent.patch("/api/strategies/Dip", json={"module": "strategy.py"}))["module"] == "strategy.py"
    body(agent.patch("/api/strategies/Dip", json={"cite": ["another"]}), 403)
    unnamed = {"trades": 30, "sharpe": 1.0, "max_drawdown": 0.1}
    assert body(agent.post("/api/backtests?for=Dip", json=unnamed), 201)["attached_to"] == new["id"]
    assert body(agent.post("/api/brain/cycle"))["decisions"][0]["action"] == "promote"
    shown = body(agent.get(f"/api/strategies/{new['id']}"))
    assert (shown["stage"], shown["open_approvals"]) == ("gauntlet", [])
    assert {gate["result"] for gate in shown["gates"]} == {"pass", "missing"}
    assert body(agent.get("/api/strategies?filter=stage:gauntlet"))["total"] == 1
    assert body(agent.get("/api/diversity"))["families"][0]["attempts"] == 1


def test_in_manual_autonomy_an_agent_cannot_start_a_cycle(bench):
    bench.configure('[brain]\nautonomy = "manual"\n')
    client = client_of(bench.lab)
    body(client.post("/api/brain/cycle"), 403)
    assert body(client.get("/api/brain/status"))["last_cycle_at"] is None


def test_a_forced_move_to_live_still_needs_phrase_and_ceiling(bench, operator):
    address = f"/api/strategies/{bench.register()}/move"
    body(operator.post(address, json={"stage": "live_graduated"}), 400)
    live = {"stage": "live_graduated", "confirm": "GO LIVE", "ceiling_usd": 10}
    assert body(operator.post(address, json=live))["stage"] == "live_graduated"


@pytest.mark.parametrize(("same", "count"), [(True, 12), (False, 24)])
def test_a_bot_says_whether_mirrored_trades_are_the_same(bench, agent, same, count):
    address = f"/api/trades?for={bench.register()}"
    body(agent.post(address, content=mirrors.file()), 201)
    assert "--same or --separate" in agent.post(address, content=mirrors.file(pnl=mirrors.HALF)).json()["detail"]
    assert agent.post(f"{address}&same={same}", content=mirrors.file(pnl=mirrors.HALF)).is_success
    assert body(agent.get("/api/trades"))["total"] == count


def test_trades_count_once_and_give_a_skill_its_record(bench, agent):
    address = f"/api/trades?for={bench.register()}&domain=spot"
    trades = [{"closed_at": f"2026-12-{day:02}", "pnl": 10} for day in range(1, 6)]
    assert body(agent.post(address, json=trades), 201)["imported"] == 5
    assert body(agent.post(address, json=trades), 200)["known"] == 5
    assert body(agent.get("/api/trades"))["total"] == 5
    (record,) = body(agent.get("/api/effectiveness?domain=spot&proven=true"))["items"]
    assert (record["skill"], round(record["wilson"], 4)) == (SKILL, 0.6488)
    assert body(agent.get("/api/effectiveness?underperforming=true"))["items"] == []
    assert [each["name"] for each in body(agent.get("/api/context?proven=true"))["skills"]] == [SKILL]


def test_who_adds_a_task_follows_from_the_key(agent, operator):
    code, research = {"type": "code_fix", "title": "Mend it"}, {"type": "research", "title": "Look"}
    body(agent.post("/api/tasks", json=code | {"actor": "api"}), 422)
    body(agent.post("/api/tasks", json=research), 403)
    assert body(agent.post("/api/tasks", json=code), 201)["clearance"] == "waiting"
    assert body(agent.post("/api/tasks/claim", json={"role": "strategy-developer"})) == {"task": None}
    assert body(agent.get("/api/approvals"))[0]["linked_task"]["title"] == "Mend it"
    assert body(operator.post("/api/tasks", json=code), 201)["clearance"] == "not_needed"
    assert body(operator.post("/api/tasks/T00002/cancel"))["status"] == "cancelled"
    assert body(operator.post("/api/tasks/2/resubmit"))["status"] == "pending"


def test_tasks_are_claimed_and_finished_up_to_the_daily_cap(bench):
    bench.configure("[brain]\nagent_daily_cost_cap_usd = 1\n")
    bench.register(), bench.register(), bench.cycle()
    agent, claimant = client_of(bench.lab), {"role": "simulation-agent", "agent": "sweeper"}
    task = body(agent.post("/api/tasks/claim", json=claimant))["task"]
    address = f"/api/tasks/{task['id']}"
    body(agent.post(f"{address}/renew", json={"claim": task["claim"]}))
    body(agent.post(f"{address}/finish", json={"claim": task["claim"], "output": "Ran it", "cost_usd": 1}))
    assert "Ran it" in str(body(agent.get(address))["output"])
    assert "cap" in body(agent.post("/api/tasks/claim", json=claimant), 429)["detail"]


def test_a_bot_is_stopped_by_the_regime_and_the_kill_switch(agent, operator):
    def allowed():
        return [body(agent.get(f"/api/risk/check?side={side}"))["allowed"] for side in ("long", "short")]

    body(agent.put("/api/risk/regime", json={"regime": "trend_down"}))
    assert allowed() == [False, True]
    body(agent.put("/api/risk/regime", json={"regime": None}))
    for equity in (1000, 900.0):
        body(agent.post("/api/risk/equity", json={"equity": equity}))
    assert body(agent.get("/api/risk"))["kill_switch_active"]
    assert allowed() == [False, False]
    assert body(operator.post("/api/risk/reset"))["peak"] == 900
    assert allowed() == [True, True]


def test_a_skill_changes_only_when_its_proposal_is_approved(agent, operator):
    approval = body(agent.post(f"/api/skills/{SKILL}/proposals", json={"description": "Better."}), 201)
    assert body(agent.get(f"/api/skills/{SKILL}"))["description"] != "Better."
    body(operator.post(f"/api/approvals/{approval['id']}/approve", json={}))
    skill = body(agent.get(f"/api/skills/{SKILL}"))
    assert (skill["description"], skill["confidence"]) == ("Better.", 0.6)


def test_every_route_is_documented(agent):
    def bare(text):
        return re.sub(r"\{\w+\}", "{}", text)

    manual = bare((Path(__file__).parents[2] / "docs/reference/http.md").read_text())
    assert [path for path in body(agent.get("/openapi.json"))["paths"] if f"`{bare(path)}`" not in manual] == []


@pytest.mark.parametrize(
    ("method", "address", "unknown"),
    [
        ("POST", "/api/backtests?role=out-of-sample", "role"),
        ("POST", "/api/backtests?dryrun=true", "dryrun"),
        ("POST", "/api/trades?for=x&dry_run=true", "dry_run"),
        ("POST", "/api/quant-skills/consolidation?preview=true", "preview"),
        ("DELETE", f"/api/quant-skills/{SKILL}?dry_run=true", "dry_run"),
        ("GET", "/api/trades?strategy=S00001&limit=1", "strategy"),
        ("GET", "/api/context?proven_only=true", "proven_only"),
    ],
)
def test_an_unknown_parameter_is_refused_and_not_dropped(bench, agent, method, address, unknown):
    before = bench.contents()
    refused = agent.request(method, address, json={"strategy": "x", "trades": 50, "sharpe": 1})
    assert [fault["loc"] for fault in body(refused, 422)["detail"]] == [["query", unknown]]
    assert bench.contents() == before


def test_forvens_reads_ignore_an_unknown_parameter_as_forven_does(agent):
    body(agent.get("/api/quant-skills?_=1"))
    body(agent.get("/api/approvals?_=1"))


def test_a_dry_run_of_consolidation_may_be_asked_for_in_the_body(agent):
    assert body(agent.post("/api/quant-skills/consolidation", json={"dry_run": True}))["status"] == "preview"
    assert body(agent.post("/api/quant-skills/consolidation", json={"actor": "me"}))["status"] == "ok"


def test_a_strategy_is_found_by_a_name_with_a_slash(operator):
    added = body(operator.post("/api/strategies", json={"name": "BTC/USDT dip"}), 201)
    address = "/api/strategies/BTC%2FUSDT%20dip"
    assert body(operator.get(address))["id"] == added["id"]
    assert body(operator.patch(address, json={"family": "rsi"}))["family"] == "rsi"
    assert body(operator.post(f"{address}/move", json={"stage": "archived"}))["stage"] == "archived"


def test_json_that_is_sent_as_a_form_is_told_what_it_lacks(agent):
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    refused = agent.post("/api/risk/equity", content='{"equity": 100}', headers=as_curl_sends_it)
    assert "Content-Type: application/json" in body(refused, 422)["detail"][0]["msg"]
