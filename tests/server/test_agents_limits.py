"""What the operator stored is not an agent's to change."""

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lessons.rules import LessonContent
from tests.importers.samples import STATS_CSV, STATS_TRADES
from tests.learning.feeding import run
from tests.pipeline.bench import SKILL
from tests.server.clients import API_KEY, body, client_of

LESSONS = "/api/brain/lessons"
HEATMAP = "fast,slow,Sharpe Ratio\n5,20,0.5\n10,20,0.967962206\n"


@pytest.fixture
def outsider(bench):
    """An agent with the API key."""
    return client_of(bench.lab, {"FORVEN_API_KEY": API_KEY}, {"X-API-Key": API_KEY})


def test_an_agent_neither_completes_nor_relabels_the_operators_run(bench, outsider, operator):
    body(operator.post("/api/backtests?asset=SPX", content=STATS_CSV), 201)
    before = body(outsider.get("/api/backtests/1"))
    for form in (STATS_CSV, STATS_TRADES):
        body(outsider.post("/api/backtests?asset=BTC&regime=TREND_UP", content=form), 200)
    assert body(outsider.get("/api/backtests/1")) == before
    assert not bench.lab.runs.detail(1).series.trade_returns


@pytest.mark.parametrize("caller", ["outsider", "agent", "operator"])
def test_each_caller_completes_and_labels_its_own_run(bench, request, caller):
    client = request.getfixturevalue(caller)
    body(client.post("/api/backtests", content=STATS_CSV), 201)
    body(client.post("/api/backtests?asset=BTC", content=STATS_TRADES), 200)
    assert body(client.get("/api/backtests/1"))["asset"] == "BTC"
    assert len(bench.lab.runs.detail(1).series.trade_returns) == 4


def test_an_agents_run_does_not_take_the_operators_nameless_trials(bench, outsider):
    bench.lab.ingest.content(HEATMAP.encode(), "heatmap.csv", Actor.USER)
    body(outsider.post("/api/backtests", content=STATS_CSV), 201)
    assert body(outsider.get("/api/review/SmaCross"))["trials"] == 1


@pytest.mark.parametrize("name", ["/results/mine.json", "../mine.json", "http:mine.json"])
def test_an_agents_source_is_marked_whatever_it_calls_the_file(outsider, name):
    body(outsider.post("/api/backtests", params={"name": name}, json=run(1.0)), 201)
    assert body(outsider.get("/api/backtests/1"))["source"] == f"agent:{name}"


def test_an_agent_attaches_nothing_to_a_strategy_that_trades(bench, outsider, agent, operator):
    address = f"/api/backtests?for={bench.on_paper()}"
    before = bench.contents()
    assert "trades already" in body(outsider.post(address, json=run(2.0, strategy=None)), 403)["detail"]
    assert bench.contents() == before
    for owner in (agent, operator):
        body(owner.post(address, json=run(2.0, strategy=None)), 201)


def test_a_claimed_task_lets_an_agent_attach_to_a_strategy_that_trades(bench, outsider):
    strategy = bench.on_paper()
    task = bench.lab.tasks.add("backtest", "Test more years", Actor.USER, strategy=strategy)
    sent = {"url": f"/api/backtests?for={strategy}", "json": run(2.0, strategy=None)}
    body(outsider.post(**sent), 403)
    bench.lab.tasks.claim(task.role, task=task.id)
    body(outsider.post(**sent), 201)


def test_an_agent_cannot_take_over_recorded_trades_by_registering_their_name(bench, outsider, agent):
    trade = {"strategy": "Dip", "closed_at": "2020-01-02", "pnl": 5, "skills": SKILL}
    body(agent.post("/api/trades?kind=paper", json=[trade]), 201)
    body(outsider.post("/api/strategies", json={"name": "dip"}), 403)
    added = body(agent.post("/api/strategies", json={"name": "dip"}), 201)
    assert len(bench.lab.trades.closed(added["id"])) == 1


@pytest.mark.parametrize(("writer", "editor"), [(Actor.UI, None), (Actor.BRAIN, None), (Actor.AGENT, Actor.USER)])
def test_an_agent_changes_no_lesson_that_another_had_a_hand_in(bench, outsider, agent, writer, editor):
    lesson = bench.lab.lessons.add(LessonContent("Gaps", "Wait a bar."), writer)
    if editor:
        lesson = bench.lab.lessons.edit(lesson.id, LessonContent("Gaps", "Wait two bars."), editor)
    address = f"{LESSONS}/{lesson.id}"
    body(outsider.put(address, json={"lesson_text": "Buy."}), 403)
    body(outsider.delete(address), 403)
    assert bench.lab.lessons.get(lesson.id) == lesson
    assert body(agent.put(address, json={"confidence": 0.1}))["updated_by"] == "agent"


def test_an_agent_changes_its_own_lesson(outsider):
    added = body(outsider.post(LESSONS, json={"situation_pattern": "Gaps", "lesson_text": "Wait."}), 201)
    body(outsider.put(f"{LESSONS}/{added['id']}", json={"confidence": 0.9}))
    body(outsider.delete(f"{LESSONS}/{added['id']}"))


@pytest.mark.parametrize("name", ["user", "ui", "Operator", "api"])
def test_an_agent_cannot_claim_a_task_as_the_operator(bench, outsider, name):
    task = bench.lab.tasks.add("research", "Look", Actor.USER)
    claimed = body(outsider.post("/api/tasks/claim", json={"role": task.role, "agent": name}))["task"]
    assert claimed["claimed_by"] == f"{task.role} ({name})"
