"""Models at work in a lab, through the real SDKs and a scripted local provider."""

import json
import threading

import pytest
from msgspec.structs import asdict

from forven_tui.approvals.rules import Verdict
from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.llm import router
from tests.learning.feeding import FAILS, WORKS, feed, skill, yearly
from tests.llm.fake_provider import KEY, fails, says
from tests.pipeline.bench import SKILL

LINE = "Start from this family before trying others."
MARKED = f"{LINE} (model-written: first-model)"


def set_up(bench, fake, models="", brain="", apis=(("first", "openai"),)):
    tables = "".join(
        "[[models.providers]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in asdict(provider).items())
        for provider in (fake.provider(name, api) for name, api in apis)
    )
    bench.configure(f"[brain]\n{brain}\n[models]\n{models}\n{tables}")
    bench.lab.skills.refresh()
    return bench.lab


def research(lab):
    return lab.tasks.add("research", "Ideas for calm markets", Actor.USER).id


def outcomes(lab):
    return [(result.purpose, result.done) for result in lab.models.run()]


@pytest.mark.parametrize(("sharpe", "name", "side"), [(1, WORKS, "what_works"), (-1, FAILS, "what_doesnt_work")])
def test_words_for_a_learned_skill_reach_it_only_as_a_marked_proposal(bench, fake, sharpe, name, side):
    lab = set_up(bench, fake)
    feed(lab, yearly(sharpe, sharpe, sharpe))
    before = skill(lab, name)
    fake.script.append(says("openai", LINE))
    assert outcomes(lab) == [("extraction", True)]
    assert before.description in fake.requests[0]["messages"][1]["content"]
    assert (skill(lab, name), bench.waiting()[0].requester) == (before, "model")
    bench.decide(name)
    after = skill(lab, name)
    assert getattr(after, side) == (*getattr(before, side), MARKED)
    assert (after.description, after.confidence, after.sample_size) == (before.description, before.confidence, 3)
    assert outcomes(lab) == []
    assert lab.tasks.spent_today() == 0.005


def test_a_models_proposals_never_flood_the_queue(bench, fake):
    lab = set_up(bench, fake, "max_open_proposals = 1")
    feed(lab, yearly(1, 1, 1) + yearly(1, 1, 1, strategy="SmaCross"))
    fake.script.extend([says("openai", LINE)] * 2)
    for _ in range(2):
        assert outcomes(lab) == [("extraction", True)]
        assert outcomes(lab) == []
        bench.decide(None, Verdict.DENY)
    assert outcomes(lab) == []


def test_a_post_mortem_is_written_and_paid_for_once(bench, fake):
    lab = set_up(bench, fake, apis=(("first", "openai"), ("second", "anthropic")))
    strategy = bench.died_in_gauntlet()
    lessons = lab.lessons.strongest(5)
    fake.script.extend([says("openai", "Its Sharpe was really 7.77."), says("anthropic", "It sat on a lone peak.")])
    assert outcomes(lab) == [("task", True)]
    task = lab.tasks.get(bench.tasks("type:post_mortem")[0].id)
    assert strategy in fake.requests[1]["messages"][0]["content"]
    assert (task.status, task.provider, task.model_id, task.cost_usd) == ("done", "second", "second-model", 0.01)
    assert "(model-written: second-model)\nIt sat on a lone peak." in task.output.values()
    assert lab.tasks.spent_today() == 0.01
    assert (lab.lessons.strongest(5), bench.confidence()) == (lessons, 0.55)


def test_the_brains_proposal_gains_a_marked_line_and_a_new_revision(bench, fake):
    lab = set_up(bench, fake, "task_types = []")
    bench.died_in_gauntlet(), bench.died_in_gauntlet()
    (seen,) = bench.waiting(SKILL)
    fake.script.append(says("openai", LINE))
    assert outcomes(lab) == [("proposal", True)]
    (amended,) = bench.waiting(SKILL)
    assert amended.payload["add_what_doesnt_work"] == [*seen.payload["add_what_doesnt_work"], MARKED]
    assert amended.revision != seen.revision
    assert (outcomes(lab), bench.cycle()) == ([], [])


def test_a_proposal_decided_during_the_call_is_left_as_it_was_decided(bench, fake, monkeypatch):
    lab = set_up(bench, fake, "task_types = []")
    bench.died_in_gauntlet(), bench.died_in_gauntlet()
    (seen,) = bench.waiting(SKILL)
    fake.script.append(says("openai", LINE))
    send = router.send
    monkeypatch.setattr(router, "send", lambda *arguments: bench.decide(SKILL) and send(*arguments))
    assert outcomes(lab) == [("proposal", False)]
    assert lab.approvals.get(seen.id).payload == seen.payload
    assert lab.tasks.spent_today() == 0.005


def test_when_all_fail_the_task_goes_back_and_outages_never_use_up_its_tries(bench, fake, clock):
    lab = set_up(bench, fake)
    task = research(lab)
    for response in [fails(500)] * 4 + [says("openai", "No.")] * 3:
        fake.script.append(response)
        assert outcomes(lab) == [("task", False)]
        assert (lab.tasks.get(task).status, lab.models.status().waiting) == ("pending", ())
        clock.advance(minutes=11)
    assert outcomes(lab) == []
    assert lab.tasks.claim("quant-researcher").cost_usd == lab.tasks.spent_today() == 0.015


def test_an_empty_account_uses_up_no_job(bench, fake, clock):
    lab = set_up(bench, fake, apis=(("first", "anthropic"),))
    research(lab)
    for words in ["Your credit balance is too low.", "You have reached your specified API usage limits."] * 3:
        fake.script.append(fails(400, words, type="invalid_request_error"))
        assert outcomes(lab) == [("task", False)]
        clock.advance(minutes=61)
    fake.script.append(says("anthropic", LINE))
    assert outcomes(lab) == [("task", True)]


def test_the_daily_cap_stops_calls_until_the_next_day(bench, fake, clock):
    lab = set_up(bench, fake, brain="agent_daily_cost_cap_usd = 0.005", apis=(("a", "openai"), ("b", "openai")))
    research(lab), research(lab)
    fake.script.extend([says("openai", "No."), says("openai", LINE)])
    assert outcomes(lab) == [("task", False)]
    with pytest.raises(UnavailableError, match="cap"):
        lab.models.run()
    assert len(fake.requests) == 1
    clock.advance(days=1)
    assert outcomes(lab) == [("task", True)]


def test_only_text_tasks_that_may_start_are_taken(bench, fake):
    lab = set_up(bench, fake, 'task_types = ["research", "code_fix"]')
    bench.register(), bench.cycle()
    lab.tasks.add("code_fix", "Waits for approval", Actor.AGENT)
    research(lab), lab.tasks.claim("quant-researcher", "another agent")
    assert (outcomes(lab), fake.requests) == ([], [])


def test_two_processes_never_pay_for_the_same_text(bench, fake, monkeypatch):
    lab = set_up(bench, fake)
    feed(lab, yearly(1, 1, 1))
    fake.script.append(says("openai", LINE))
    meanwhile, send = [], router.send
    with bench.another_process() as other:
        monkeypatch.setattr(router, "send", lambda *arguments: meanwhile.append(outcomes(other)) or send(*arguments))
        assert outcomes(lab) == [("extraction", True)]
    assert meanwhile == [[]]


@pytest.mark.parametrize(("autonomy", "status"), [("auto", "done"), ("manual", "pending")])
def test_long_running_processes_do_the_work_unless_autonomy_is_manual(bench, fake, autonomy, status):
    lab = set_up(bench, fake, brain=f'autonomy = "{autonomy}"')
    task = research(lab)
    fake.script.append(says("openai", LINE))
    lab.models.tick()
    for thread in threading.enumerate():
        if thread.name == "models":
            thread.join()
    assert lab.tasks.get(task).status == status


def test_the_commands_report_calls_and_no_key_is_shown_or_stored(bench, fake, cli):
    lab = set_up(bench, fake, apis=(("a", "openai"), ("b", "anthropic"), ("c", "openai")))
    research(lab)
    assert cli.json("models", "status")["waiting"] == [{"purpose": "task", "subject": "T00001"}]
    fake.script.extend([fails(401, f"Bad key {KEY}"), fails(500, f"Echo {KEY}"), says("openai", f"Your key is {KEY}.")])
    shown = "".join(cli("models", command).output for command in ("run", "calls", "status"))
    assert "1 of 1 job done, for 0.0050 USD." in shown
    assert [call["result"] for call in cli.json("models", "calls")] == ["answered", "unreachable", "key_refused"]
    assert KEY not in shown + "".join(bench.contents())


def test_a_failed_job_makes_the_command_fail(bench, fake, cli):
    research(set_up(bench, fake))
    fake.script.append(fails(429))
    assert "HTTP 429" in cli.json("models", "run", exit_code=1)[0]["message"]


def test_with_no_provider_the_commands_say_how_to_add_one(lab, cli):
    assert "No model is set up" in cli("models", "status").stdout
    assert "[[models.providers]]" in cli("models", "run").stderr
    assert cli.json("models", "calls") == []


def test_an_interrupted_call_hands_its_task_back_at_once(bench, fake, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    lab = set_up(bench, fake)
    task = research(lab)
    with monkeypatch.context() as patch:
        patch.setattr(router, "send", interrupted)
        with pytest.raises(KeyboardInterrupt):
            outcomes(lab)
    assert lab.tasks.get(task).status == "pending"
    fake.script.append(says("openai", LINE))
    assert outcomes(lab) == [("task", True)]


def test_the_waiting_work_is_what_a_run_would_do(bench, fake):
    lab = set_up(bench, fake, "max_open_proposals = 1")
    feed(lab, yearly(1, 1, 1) + yearly(1, 1, 1, strategy="SmaCross"))
    waiting = lab.models.status().waiting
    fake.script.extend([says("openai", LINE)] * 2)
    assert list(waiting) == [(result.purpose, result.subject) for result in lab.models.run()]


def test_a_run_that_the_cap_cuts_short_says_so(bench, fake, cli):
    lab = set_up(bench, fake, brain="agent_daily_cost_cap_usd = 0.004")
    research(lab)
    research(lab)
    fake.script.append(says("openai", LINE))
    assert "1 job still waiting. Today's cost has reached" in cli("models", "run").stderr
    assert "0.0050 of 0.0040 USD" in cli("models", "status").stdout
