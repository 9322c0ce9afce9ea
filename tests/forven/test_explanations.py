"""Why Forven's strategies are where they are: from its API while that is current, else from what it has stored."""

import json
from datetime import timedelta

import pytest

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Action
from forven_tui.core.values import dump_json
from forven_tui.lab.lab import open_lab
from tests.forven import fake_lifecycle
from tests.forven.fake_forven import FakeForven, Request
from tests.forven.fixtures import fingerprint
from tests.forven.small_home import TO_PAPER, build_forven_home

REJECTIONS = "CREATE TABLE gate_rejections (id INTEGER PRIMARY KEY, strategy_id, reason_code, reason_text, created_at)"


def recording(shared, name):
    return json.loads((shared / "forven-backtests" / "replies" / f"{name}.json").read_text())


def answer_with(server, suffix, change):
    """`change` turns the stand-in's reply on a route into a status and a reply, or into None for silence."""
    usual = server.answer

    def answer(request):
        status, reply = usual(request)
        if not request.path.endswith(suffix):
            return status, reply
        if (changed := change(reply)) is None:
            server.stopped.wait()
        return changed

    server.answer = answer


def rows(lab):
    return {row.id: row for row in lab.strategies.listing.rows()}


def explained(lab, strategy_id):
    lab.strategies.ask_why(strategy_id)
    return lab.strategies.detail(strategy_id)


def catch_up(lab):
    """What the dashboard does: it reads, lets the background ask, and reads again."""
    rows(lab)
    while lab.strategies.keep_explained():
        rows(lab)
    return rows(lab)


def table(detail):
    return {gate.name: (gate.value_text, gate.limit_text, gate.result) for gate in detail.gates}


@pytest.fixture
def recorded(shared, forven_home, clock, monkeypatch):
    """The sample home, explained by the reply that Forven itself gave."""
    reply = recording(shared, "explain-pipeline")["body"]
    with FakeForven(forven_home, clock) as server:
        for each in reply["strategies"]:
            if (asked := each["pending_approval"]) and asked["id"] == 28:  # Asked for after the home was copied.
                each["pending_approval"] = None
        answer_with(server, "pipeline/explain", lambda _: (200, reply))
        monkeypatch.setenv("FORVEN_API_URL", server.url)
        with open_lab(forven_home, clock=clock) as lab:
            lab.strategies.ask_why()
            yield lab


def test_forvens_recorded_reply_explains_every_active_strategy(recorded, shared):
    found = rows(recorded)
    for said in recording(shared, "explain-pipeline")["body"]["strategies"]:
        explanation = found.pop(said["id"]).explanation
        assert (explanation.status, explanation.promotable) == (said["status"], said["promotable"])
        assert [each.code for each in explanation.blockers] == [each["code"] for each in said["blockers"]]
        assert "unjudged" not in dump_json(recorded.strategies.detail(said["id"]))
    assert {(row.stage.is_active, row.explanation, row.unexplained) for row in found.values()} == {(False, None, "")}
    assert {
        key: rows(recorded)[key].blocker for key in ("S00020", "S00027", "S00022", "S00025", "S00015", "S00001")
    } == {
        "S00020": "ready for paper",
        "S00027": "blocked: <text>",
        "S00022": "waiting: <text>",
        "S00025": "waits for approval 23 to move to paper",
        "S00015": "gate not met; waits for approval 21 to move to gauntlet: <text>",
        "S00001": "",
    }


def test_limits_are_forvens_and_missing_evidence_is_no_failure(recorded):
    assert list(table(recorded.strategies.detail("S00022")).items())[:5] == [
        ("forven_gate", ("not met", "", "missing")),
        ("paper_duration", ("17", "at least 14", "pass")),
        ("paper_trades", ("6", "at least 10", "missing")),
        ("paper_return", ("1.52%", "above 0%", "pass")),
        ("paper_drawdown", ("0.77%", "below 15%", "pass")),
    ]
    gauntlet = table(recorded.strategies.detail("S00026"))
    assert gauntlet["required_tests"] == ("0 of 2", "all", "missing")
    assert gauntlet["robustness_score"] == ("56.3", "at least 30", "missing")
    assert table(recorded.strategies.detail("S00015"))["forven_gate"] == ("not met", "", "fail")


@pytest.mark.parametrize("name", ["explain-pipeline", "explain-strategy", "paper-live-readiness"])
def test_the_stand_in_answers_in_the_recorded_shape(shared, forven_home, clock, name):
    def keys(value, path=""):
        if isinstance(value, list):
            return {key for each in value for key in keys(each, path)}
        inner = value.items() if isinstance(value, dict) and not path.endswith(("evidence", "counts")) else ()
        return {path, *(found for key, each in inner for found in keys(each, f"{path}.{key}"))}

    theirs = recording(shared, name)
    with FakeForven(forven_home, clock) as server:
        status, ours = server.answer(Request("GET", theirs["GET"], {"host": "localhost"}, None))
    absent = ("step", "steps", "extra", "name", "status", "detail", "actionable")  # It has no steps for the gauntlet.
    assert (status, keys(ours) - keys(theirs["body"])) == (200, set())
    assert {key for key in keys(theirs["body"]) - keys(ours) if not key.endswith(absent)} == set()


def test_the_commands_give_status_blockers_limits_and_the_next_action(forven, cli):
    forven.sql("DELETE FROM approvals WHERE target_id = 'S00003'")
    before = fingerprint(forven.home)
    assert "waiting: Paper trades: 6 against 10" in cli("strategies", "list", "--home", forven.home).stdout
    words = " ".join(cli("strategies", "show", "S00003", "--home", forven.home).stdout.split())
    for line in ("Status waits for evidence", "Next Let it keep trading", "Paper trades 6 at least 10", "Sharpe 1.20"):
        assert line in words
    listed = {each["id"]: each for each in cli.json("strategies", "list", "--home", forven.home)}
    shown = cli.json("strategies", "show", "S00003", "--home", forven.home)
    assert shown["explanation"] == listed["S00003"]["explanation"]
    assert (shown["explanation"]["promotable"], shown["figures"]["sharpe"]) == (False, 1.2)
    assert (fingerprint(forven.home), forven.writes) == (before, [])


@pytest.mark.parametrize(("how", "cause"), [("off", "FORVEN_API_URL is off"), ("down", "cannot be reached")])
def test_without_the_api_it_says_so_and_shows_what_is_stored(forven, cli, clock, monkeypatch, how, cause):
    forven.sql("DELETE FROM approvals")
    forven.sql(REJECTIONS)
    for strategy, days in (("S00002", 1), ("S00003", 31)):
        at = (clock() - timedelta(days=days)).isoformat()
        forven.sql("INSERT INTO gate_rejections VALUES (NULL, ?, 'few', 'Too few folds', ?)", strategy, at)
    forven.stop() if how == "down" else monkeypatch.setenv("FORVEN_API_URL", "off")
    listed = cli("strategies", "list", "--home", forven.home)
    assert (listed.exit_code, cause in listed.stderr, listed.stdout.count("? Too few folds")) == (0, True, 1)
    shown = cli.json("strategies", "show", "S00002", "--home", forven.home)
    assert (shown["explanation"], cause in shown["unexplained"]) == (None, True)
    assert (shown["gates"][-1]["result"], shown["gates"][-1]["note"]) == ("fail", "Too few folds")


def test_no_read_sends_a_request(served, forven):
    served.approval_evidence.gather(served.approvals.get(TO_PAPER))
    assert rows(served)["S00001"].unexplained == "Forven has not answered yet."
    assert forven.requests == []


def test_a_silent_api_does_not_hold_the_list(served, forven, monkeypatch):
    monkeypatch.setattr("forven_tui.forven.explanations._LIST_PATIENCE_SECONDS", 0.01)
    answer_with(forven, "explain", lambda _: None)
    served.strategies.ask_why()
    assert rows(served)["S00001"].unexplained == "Forven has not answered yet."


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, "Internal Server Error"), "status 500"),
        ((429, {"detail": "slow down"}), "too many requests"),
        ((404, {"detail": "Not Found"}), "gives no explanations"),
        ((200, "<html>"), "not Forven's"),
        ((200, {"strategies": 7}), "does not explain it"),
        ((200, {"strategies": [None, {"id": "S00001"}, {"id": []}], "errors": 3}), "does not explain it"),
    ],
)
def test_a_failing_route_is_named_and_locks_no_control(served, forven, reply, cause):
    answer_with(forven, "explain", lambda _: reply)
    assert cause in catch_up(served)["S00001"].unexplained
    assert served.why_not(Action.CONTROL) is None


@pytest.mark.parametrize("junk", [None, 7, "[/x]\x1b", [[], {"name": [], "extra": 3}], {"id": {}, "current": "NaN"}])
def test_any_part_of_an_explanation_may_be_malformed(served, forven, junk):
    def spoil(reply):
        kept = ("id", "stage", "status")
        return 200, {"strategy": {key: each if key in kept else junk for key, each in reply["strategy"].items()}}

    forven.sql("UPDATE strategies SET stage_changed_at = NULL")
    answer_with(forven, "explain", spoil)
    detail = explained(served, "S00001")
    assert (detail.strategy.explanation.promotable, "forven_gate" in table(detail)) == (None, False)
    assert dump_json(detail)


def test_one_that_the_list_leaves_out_is_asked_about_when_looked_at(served, forven):
    errors = [{"strategy_id": "S00001", "error": "bad params"}]
    answer_with(forven, "pipeline/explain", lambda _: (200, {"strategies": [], "truncated": True, "errors": errors}))
    found = catch_up(served)
    assert found["S00001"].unexplained == "Forven failed to explain it: bad params."
    assert found["S00002"].unexplained == "Forven cut its list of explanations short."
    served.strategies.detail("S00002")
    assert catch_up(served)["S00002"].explanation.status == "awaiting_operator"


@pytest.mark.parametrize(
    "difference",
    [
        "UPDATE brain_memory SET body = 'Another'",
        "UPDATE strategies SET stage = 'gauntlet' WHERE id = 'S00003'",
        "UPDATE strategies SET stage_changed_at = '2020-01-01T00:00:00+00:00' WHERE id = 'S00003'",
        "UPDATE strategies SET id = 'S00099' WHERE id = 'S00003'",
        "UPDATE approvals SET id = 99 WHERE id = 3",
    ],
)
def test_another_homes_explanation_is_never_shown(small_home, tmp_path, clock, monkeypatch, difference):
    with FakeForven(build_forven_home(tmp_path / "other", clock()), clock) as other:
        other.sql(difference)
        monkeypatch.setenv("FORVEN_API_URL", other.url)
        with open_lab(small_home, clock=clock) as lab:
            found = catch_up(lab)
    assert [row.explanation for row in found.values()] == [None] * 4
    assert "serves another home" in found["S00001"].unexplained


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE strategies SET stage = 'paper' WHERE id = 'S00002'",
        "UPDATE approvals SET status = 'denied' WHERE target_id = 'S00002'",
        "DELETE FROM backtest_results WHERE result_id = 'walk_forward-S00002'",
        """UPDATE backtest_results SET metrics_json = '{"verdict": "FAIL", "x": 1}' WHERE strategy_id = 'S00002'""",
        "UPDATE backtest_results SET deleted_at = '2026-01-01' WHERE strategy_id = 'S00002'",
        "INSERT INTO trades (id, strategy_id, status) VALUES ('E9', 'S00002', 'OPEN')",
    ],
)
def test_an_explanation_goes_as_soon_as_its_grounds_change(served, forven, clock, change):
    assert catch_up(served)["S00002"].explanation
    forven.sql(change)
    assert (rows(served)["S00002"].explanation, bool(rows(served)["S00001"].explanation)) == (None, True)
    clock.now += timedelta(seconds=10)
    assert catch_up(served)["S00002"].explanation


def test_an_explanation_goes_with_age_and_with_the_api(served, forven, clock):
    catch_up(served)
    clock.now += timedelta(seconds=90)
    assert rows(served)["S00001"].explanation is None
    assert catch_up(served)["S00001"].explanation
    forven.stop()
    served.actions.api_state()
    assert "cannot be reached" in rows(served)["S00001"].unexplained


def test_requests_stay_few_however_busy_the_home_and_stop_when_nobody_looks(served, forven, clock):
    for turn in range(120):
        clock.now += timedelta(seconds=0.5)
        forven.sql("UPDATE strategies SET updated_at = ?", clock().isoformat())
        served.strategies.detail(f"S0000{turn % 3 + 1}")
        served.strategies.keep_explained()
    assert 12 < len(forven.requests) <= 72
    for turn in range(40):
        clock.now += timedelta(seconds=10)
        served.strategies.keep_explained()
        if turn == 2:
            forven.requests.clear()
    assert (forven.requests, served.strategies.keep_explained()) == ([], False)


def test_an_approval_shows_forvens_gate_and_warns_when_it_is_not_met(served, forven):
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'walk_forward'")
    assert explained(served, "S00002").strategy.explanation.reasons == (fake_lifecycle.NO_WALK_FORWARD,)
    evidence = served.approval_evidence.gather(served.approvals.get(TO_PAPER))
    assert (evidence.gates_title, evidence.gates[0].value_text) == ("To enter paper", "not met")
    assert any("gates would refuse it" in each for each in evidence.warnings)
    assert served.strategies.listing.count(Query("is:probation")) == 0
