"""Forven's routes on a lab of our own making."""

import pytest

from forven_tui.core.errors import BusyError
from forven_tui.core.permissions import Actor
from tests.builders import write_hypothesis, write_skill
from tests.pipeline.bench import SKILL
from tests.server.clients import body


def names(reply):
    return [skill["name"] for skill in reply["skills"]]


def test_the_best_skills_are_ranked_and_filtered(bench, agent):
    write_skill(bench.home, "up", 0.9, regime="TREND_UP", type="regime", fails=())
    write_skill(bench.home, "down", 0.8, regime="TREND_DOWN")
    write_skill(bench.home, "weak", 0.4)
    write_skill(bench.home, "broken").write_text("---\n[")
    bench.lab.skills.refresh()
    reply = body(agent.get("/api/quant-skills"))
    assert names(reply) == ["up", "down", SKILL]
    assert reply["skills"][0] == {
        "name": "up",
        "skill_type": "regime",
        "confidence": 0.9,
        "sample_size": 5,
        "regime": "TREND_UP",
        "summary": "What up teaches.",
        "full_content": "## What Works\n- Waiting for the bar to close",
        "metadata": {
            "regime": "TREND_UP",
            "confidence": "0.9",
            "sample_size": "5",
            "last_validated": "2026-12-01",
            "version": 1,
        },
    }
    assert (reply["meta"]["total_skills"], reply["meta"]["returned"]) == (4, 3)
    assert names(body(agent.get("/api/quant-skills?regime=trend_up&min_confidence=0"))) == ["up", SKILL, "weak"]
    assert names(body(agent.get("/api/quant-skills?skill_type=indicator&limit=1"))) == ["down"]
    assert names(body(agent.get("/api/quant-skills?limit=-1"))) == []
    assert [item["name"] for item in body(agent.get("/api/skills"))["items"]] == ["down", SKILL, "up", "weak"]
    assert "cannot be read" in body(agent.get("/api/skills/broken"), 404)["detail"]


def test_no_more_than_fifty_skills_are_given(bench, agent):
    for number in range(51):
        write_skill(bench.home, f"skill-{number}")
    bench.lab.skills.refresh()
    assert len(names(body(agent.get("/api/quant-skills?limit=1000")))) == 50


def test_delete_archives_so_that_the_skill_can_come_back(bench, agent):
    assert body(agent.delete(f"/api/quant-skills/{SKILL}")) == {"archived": True, "name": SKILL}
    body(agent.get(f"/api/skills/{SKILL}"), 404)
    body(agent.delete(f"/api/quant-skills/{SKILL}"), 404)
    assert body(agent.get("/api/quant-skills/stats"))["total_archived"] == 1
    bench.lab.skills.restore(SKILL, Actor.USER)
    assert body(agent.get(f"/api/skills/{SKILL}"))["confidence"] == 0.6


@pytest.mark.parametrize("name", ["%2E%2E", "_hypotheses", "_archived", "%00"])
def test_a_name_is_never_a_path(bench, agent, name):
    write_hypothesis(bench.home, "h-001", "regime-x")
    write_skill(bench.home, "old", archived=True)
    before = sorted(bench.lab.store.skills_folder.rglob("*"))
    for path in (f"/api/quant-skills/{name}", f"/api/quant-skills/hypotheses/{name}"):
        assert agent.delete(path).status_code in (400, 404)
    assert sorted(bench.lab.store.skills_folder.rglob("*")) == before


def test_hypotheses_are_promoted_dismissed_and_pruned(bench, agent):
    write_hypothesis(bench.home, "h-001", "failure-gaps", 2, source="mine")
    write_hypothesis(bench.home, "h-002", "regime-calm")
    write_hypothesis(bench.home, "h-003", "regime-old", created_at="2026-01-01T00:00:00+00:00")
    bench.lab.skills.refresh()
    assert body(agent.get("/api/quant-skills/hypotheses"))["hypotheses"][0]["source"] == "mine"
    assert body(agent.post("/api/quant-skills/hypotheses/h-001/promote"))["skill_name"] == "failure-gaps"
    body(agent.delete("/api/quant-skills/hypotheses/h-002"))
    for address, left in (("consolidation?dry_run=true", 1), ("consolidation", 0)):
        assert body(agent.post(f"/api/quant-skills/{address}"))["report"]["hypotheses_pruned"] == 1
        assert body(agent.get("/api/quant-skills/stats"))["total_hypotheses"] == left


def test_an_outcome_shows_in_history_diff_and_declining(bench, agent):
    strategy = bench.died_in_gauntlet()
    (outcome,) = body(agent.get(f"/api/skills/{SKILL}/outcomes"))["items"]
    assert (outcome["strategy_id"], outcome["confidence_after"]) == (strategy, 0.55)
    assert body(agent.get("/api/outcomes"))["items"] == [outcome]
    assert body(agent.get("/api/skills/declining"))["items"][0]["total_delta"] == -0.05
    history = body(agent.get(f"/api/skills/{SKILL}/history"))["history"]
    assert [row["version"] for row in history] == [2, 1]
    assert body(agent.get(f"/api/skills/{SKILL}/section/history"))["items"] == history
    diff = body(agent.get(f"/api/skills/{SKILL}/diff?from_version=1&to_version=2"))["diff"]
    assert diff == history[0]["body_diff"]
    assert "0.55" in diff


def test_memory_is_never_cut_and_a_stale_save_is_refused(agent):
    saved = body(agent.put("/api/brain/memory", json={"body": "é" * 2000, "mutated_by": "user"}))
    assert (saved["char_count"], saved["updated_by"]) == (2000, "agent")
    detail = body(agent.put("/api/brain/memory", json={"body": "x" * 2001}), 422)["detail"]
    assert detail == {"error": "memory_cap_exceeded", "current_len": 2000, "attempted_len": 2001, "cap": 2000}
    body(agent.put("/api/brain/memory", json={"body": "late", "revision": saved["revision"] - 1}), 409)
    assert body(agent.get("/api/brain/memory")) == saved
    assert len(body(agent.get("/api/brain/memory/history"))["history"]) == 1


def test_going_live_needs_phrase_and_ceiling_and_a_refusal_leaves_it_pending(bench, operator):
    strategy = bench.ready_for_live()
    (row,) = body(operator.get("/api/approvals?status=pending_approval"))
    address, right = f"/api/approvals/{row['id']}", {"confirm": " go live", "live_notional_ceiling_usd": 500}
    for sent, status in (
        ({}, 400),
        ({"confirm": "GO LIVE"}, 400),
        (right | {"live_notional_ceiling_usd": 0}, 422),
        (right | {"live_notional_ceiling_usd": True}, 422),
        (right | {"revision": "stale"}, 409),
    ):
        body(operator.post(f"{address}/approve", json=sent), status)
        assert body(operator.get(f"{address}/context"))["approval"]["status"] == "pending_approval"
    reply = body(operator.post(f"{address}/approve", json=right | {"revision": row["revision"]}))
    assert (reply["ok"], reply["strategy_id"], reply["target_stage"]) == (True, strategy, "live_graduated")
    assert (bench.strategy(strategy).ceiling_usd, bench.confidence()) == (500, 0.63)
    body(operator.post(f"{address}/deny", json={}), 409)


def test_an_approval_that_cannot_be_applied_stays_pending(bench, operator):
    strategy = bench.ready_for_paper()
    bench.trip_kill_switch()
    assert "kill switch" in body(operator.post("/api/approvals/1/approve", json={}), 400)["detail"]
    context = body(operator.get("/api/approvals/1/context"))
    assert context["approval"]["status"] == "pending_approval"
    assert context["strategy_context"]["strategy"]["stage"] == "gauntlet"
    assert [each["kind"] for each in body(operator.get("/api/brain/overview"))["attention"]] == [
        "kill_switch",
        "approvals",
    ]
    assert body(operator.get(f"/api/approvals?target_id={strategy[:-1]}")) == []
    assert body(operator.get('/api/approvals?target_id=" is:open "')) == []


def test_decisions_lead_to_their_tasks(bench, agent):
    strategy = bench.register()
    bench.cycle()
    page = body(agent.get(f"/api/brain/decisions?strategy_id={strategy}&action_type=assign_task"))
    assert page["total"] == 1
    (task,) = body(agent.get(f"/api/brain/decisions/{page['items'][0]['id']}"))["linked_tasks"]
    assert (task["agent_id"], task["strategy_id"]) == ("simulation-agent", strategy)
    assert body(agent.get("/api/brain/decisions?outcome=success"))["items"] == []


def test_a_busy_database_is_a_503_and_health_says_degraded(bench, agent, monkeypatch):
    def busy(*_, **__):
        raise BusyError(f"{bench.home} is busy.")

    assert body(agent.get("/health"))["status"] == "ok"
    monkeypatch.setattr(bench.lab.store.own, "execute_sql", busy)
    body(agent.get("/api/approvals"), 503)
    health = agent.get("/api/health")
    assert body(health)["status"] == "degraded"
    assert str(bench.home) not in health.text
