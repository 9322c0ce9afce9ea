from concurrent.futures import ThreadPoolExecutor

import pytest

from forven_tui.approvals.rules import Verdict
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.tasks.rules import CapReachedError, TaskReport

DEVELOPER = "strategy-developer"
RESEARCHER = "quant-researcher"


def research(bench):
    return bench.lab.tasks.add("research", "Look at funding rates", Actor.USER)


def gated(bench, actor=Actor.BRAIN):
    return bench.lab.tasks.add("Code-Change", "Vectorise the loop", actor)


def test_an_agent_claims_only_its_own_roles_tasks_oldest_first(bench):
    tasks = bench.lab.tasks
    first, second = research(bench), research(bench)
    assert tasks.claim(DEVELOPER) is None
    assert tasks.claim(RESEARCHER, types=["post_mortem"]) is None
    with pytest.raises(ForbiddenError, match="for the quant-researcher"):
        tasks.claim(DEVELOPER, task=first.id)
    assert [tasks.claim(RESEARCHER).id, tasks.claim("Quant Researcher").id] == [first.id, second.id]
    assert tasks.claim(RESEARCHER) is None


def test_of_many_agents_each_task_goes_to_one(bench):
    ids = [research(bench).id for _ in range(6)]
    with ThreadPoolExecutor(4) as pool:
        claimed = list(pool.map(lambda n: bench.lab.tasks.claim(RESEARCHER, f"agent {n}"), range(10)))
    assert sorted(task.id for task in claimed if task) == ids


@pytest.mark.parametrize(
    ("report", "status", "output", "outcome"),
    [
        (TaskReport(output="Ran it.", cost_usd=0.25), "done", {"text": "Ran it."}, "success"),
        (TaskReport(output='{"runs": 3}', cost_usd=0.25), "done", {"runs": 3}, "success"),
        (TaskReport(error="No data.", cost_usd=0.25), "failed", {}, "failure"),
    ],
)
def test_a_report_goes_back_to_the_brains_decision(bench, report, status, output, outcome):
    bench.register()
    bench.cycle()
    task = bench.lab.tasks.finish(bench.lab.tasks.claim("simulation-agent").id, report, Actor.AGENT)
    assert (task.status, task.output, task.cost_usd) == (status, output, 0.25)
    assert bench.lab.brain.decision(task.decision_id).outcome == outcome
    assert bench.cycle() == []


@pytest.mark.parametrize("actor", [Actor.API, Actor.MANUAL, Actor.USER, Actor.UI])
def test_the_operator_bypasses_the_gate(bench, actor):
    task = gated(bench, actor)
    assert (bench.waiting(), bench.lab.tasks.claim(DEVELOPER).id) == ([], task.id)


@pytest.mark.parametrize("actor", [Actor.BRAIN, Actor.AGENT, Actor.MODEL])
def test_anyone_else_waits_for_approval(bench, actor):
    task = gated(bench, actor)
    assert bench.lab.tasks.claim(DEVELOPER) is None
    with pytest.raises(ConflictError, match="needs approval"):
        bench.lab.tasks.claim(DEVELOPER, task=task.id)
    with pytest.raises(ConflictError, match="not running"):
        bench.lab.tasks.finish(task.id, TaskReport(), Actor.USER)
    bench.decide(task.display_id)
    assert bench.lab.tasks.claim(DEVELOPER).id == task.id


def test_an_agent_can_never_task_another(bench):
    task = research(bench)
    with pytest.raises(ForbiddenError, match="cannot task another"):
        bench.lab.tasks.add("backtest", "Run mine", Actor.AGENT)
    for deed in (bench.lab.tasks.cancel, bench.lab.tasks.resubmit):
        with pytest.raises(ForbiddenError):
            deed(task.id, Actor.AGENT)
    with pytest.raises(ConflictError, match="not running"):
        bench.lab.tasks.finish(task.id, TaskReport(), Actor.AGENT)


def test_a_denied_task_stays_pending_until_it_is_resubmitted(bench):
    task = gated(bench)
    for _ in range(2):
        bench.decide(task.display_id, Verdict.DENY)
        bench.clock.advance(days=5)
        assert (bench.cycle(), bench.lab.tasks.claim(DEVELOPER)) == ([], None)
        assert [each.status for each in bench.tasks("is:denied")] == ["pending"]
        assert bench.lab.tasks.resubmit(task.id, Actor.USER).state(bench.clock()) == "needs approval"
    bench.decide(task.display_id)
    assert bench.lab.tasks.claim(DEVELOPER).id == task.id


def test_cancelling_withdraws_the_request_and_is_no_way_round_it(bench):
    task = gated(bench)
    assert bench.lab.tasks.cancel(task.display_id, Actor.USER).status == "cancelled"
    assert bench.waiting() == []
    with pytest.raises(ConflictError, match="cancelled already"):
        bench.lab.tasks.cancel(task.id, Actor.USER)
    bench.lab.tasks.resubmit(task.id, Actor.USER)
    assert (len(bench.waiting()), bench.lab.tasks.claim(DEVELOPER)) == (1, None)


def test_an_expired_request_is_made_again_and_can_be_done_by_hand(bench):
    task = gated(bench)
    bench.clock.advance(hours=72)
    assert (bench.cycle(), bench.cycle()) == (["request_task_approval"], [])
    bench.decide(task.display_id, Verdict.COMPLETE)
    assert bench.lab.tasks.get(task.id).status == "done"


def test_the_task_of_a_vanished_agent_is_claimed_again(bench):
    tasks = bench.lab.tasks
    research(bench)
    first = tasks.claim(RESEARCHER, "first")
    bench.clock.advance(minutes=59)
    tasks.renew(first.id, first.claim)
    bench.clock.advance(minutes=59)
    assert tasks.claim(RESEARCHER, "second") is None
    bench.clock.advance(minutes=1)
    second = tasks.claim(RESEARCHER, "second")
    for _ in range(2):
        with pytest.raises(ConflictError, match="now with second"):
            tasks.finish(first.id, TaskReport(output="late", cost_usd=1, claim=first.claim), Actor.AGENT)
    done = tasks.finish(second.id, TaskReport(output="in time", cost_usd=2, claim=second.claim), Actor.AGENT)
    assert (done.output, done.cost_usd, tasks.spent_today()) == ({"text": "in time"}, 3, 3)


def test_a_released_or_failed_task_can_be_tried_again(bench):
    tasks = bench.lab.tasks
    task = research(bench)
    tasks.release(tasks.claim(RESEARCHER).id, TaskReport(cost_usd=0.1))
    tasks.finish(tasks.claim(RESEARCHER).id, TaskReport(error="Timed out", cost_usd=0.2), Actor.AGENT)
    assert tasks.resubmit(task.id, Actor.USER).error == ""
    assert tasks.finish(task.id, TaskReport(cost_usd=0.3), Actor.USER).cost_usd == 0.6


@pytest.mark.parametrize(("cap", "cost", "starts"), [(1, 0.99, True), (1, 1.0, False), (0, 500, True)])
def test_no_task_starts_once_the_days_cost_reaches_the_cap(bench, cap, cost, starts):
    bench.configure(f"[brain]\nagent_daily_cost_cap_usd = {cap}\n")
    tasks = bench.lab.tasks
    tasks.finish(research(bench).id, TaskReport(cost_usd=cost), Actor.USER)
    task = research(bench)
    if not starts:
        with pytest.raises(CapReachedError, match="daily cap"):
            tasks.claim(RESEARCHER)
        bench.clock.advance(hours=16)
    assert tasks.claim(RESEARCHER).id == task.id


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda tasks: tasks.add("!!", "A title", Actor.USER), InvalidInputError),
        (lambda tasks: tasks.add("research", " ", Actor.USER), InvalidInputError),
        (lambda tasks: tasks.add("research", "A title", Actor.USER, role="ceo"), InvalidInputError),
        (lambda tasks: tasks.add("research", "A title", Actor.USER, strategy="S00009"), NotFoundError),
        (lambda tasks: tasks.get("first"), InvalidInputError),
        (lambda tasks: tasks.get("T00099"), NotFoundError),
        (lambda tasks: tasks.finish(1, TaskReport(cost_usd=-1), Actor.USER), InvalidInputError),
        (lambda tasks: tasks.finish(1, TaskReport(cost_usd=float("nan")), Actor.USER), InvalidInputError),
        (lambda tasks: tasks.resubmit(1, Actor.USER), ConflictError),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(bench, mistake, error):
    research(bench)
    before = bench.contents()
    with pytest.raises(error):
        mistake(bench.lab.tasks)
    assert bench.contents() == before


@pytest.mark.parametrize(
    "take_away",
    [
        lambda tasks, number: tasks.release(number, TaskReport()),
        lambda tasks, number: tasks.finish(number, TaskReport(), Actor.USER),
        lambda tasks, number: tasks.cancel(number, Actor.USER),
    ],
)
def test_an_agents_cost_counts_once_after_the_operator_takes_its_task_away(bench, take_away):
    tasks = bench.lab.tasks
    research(bench)
    task = tasks.claim(RESEARCHER)
    take_away(tasks, task.id)
    for _ in range(2):
        with pytest.raises(ConflictError):
            tasks.finish(task.id, TaskReport(cost_usd=2, claim=task.claim), Actor.AGENT)
    assert (tasks.get(task.id).cost_usd, tasks.spent_today()) == (2, 2)
