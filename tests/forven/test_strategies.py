"""Forven's strategies: days in a stage, robustness verdicts, probation, and archiving."""

import json
from datetime import datetime, timedelta

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, LabError, UnavailableError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.lab.lab import open_lab
from tests.forven.fake_forven import FakeForven, Fault
from tests.forven.small_home import DETHRONE, TO_LIVE, build_forven_home
from tests.forven.test_explanations import answer_with, recording
from tests.forven.trading import store

PROBATION = (
    "CREATE TABLE strategy_probation (strategy_id TEXT PRIMARY KEY, state, size_pct, size_locked, status_reason)"
)
OPEN_TRADE = (
    "INSERT INTO trades (id, strategy_id, asset, direction, status, execution_type) "
    "VALUES ('E9', 'S00003', 'ETH', 'long', 'OPEN', 'live')"
)


def put_on_probation(forven, state="active", size=25, strategy="S00003"):
    forven.sql(PROBATION.replace("TABLE", "TABLE IF NOT EXISTS"))
    forven.sql("UPDATE strategies SET stage = 'live_graduated' WHERE id = ?", strategy)
    forven.sql("INSERT INTO strategy_probation VALUES (?, ?, ?, 0, NULL)", strategy, state, size)


def add_test(forven, kind, metrics, config=None, deleted_at=None):
    columns = "result_id, strategy_id, result_type, metrics_json, config_json, created_at, deleted_at"
    sql = f"INSERT INTO backtest_results ({columns}) VALUES (hex(randomblob(8)), 'S00002', ?, ?, ?, '2099-01-01', ?)"
    forven.sql(sql, kind, json.dumps(metrics), json.dumps(config or {}), deleted_at)


def gate(lab, name):
    return next(each for each in lab.strategies.detail("S00002").gates if each.name == name)


def test_days_on_paper_equal_forvens(shared, attached, clock):
    reply = recording(shared, "explain-pipeline")["body"]
    clock.now = datetime.fromisoformat(reply["generated_at"])
    theirs = {each["id"]: each["evidence"]["paper"] for each in reply["strategies"] if each["stage"] == "paper"}
    assert {key: attached.strategies.detail(key).paper.days for key in theirs} == {
        key: paper["paper_duration"]["current"] for key, paper in theirs.items()
    }


def test_days_count_from_entering_the_stage_in_commands_and_approvals(forven, cli, clock):
    assert "30 days, 12 closed, 8 won" in cli("approvals", "show", TO_LIVE, "--home", forven.home).stdout
    forven.sql("UPDATE strategies SET stage_changed_at = ?", (clock() - timedelta(hours=47)).isoformat())
    assert cli.json("strategies", "show", "S00001", "--home", forven.home)["paper"]["days"] == 1
    shown = cli("strategies", "show", "S00001", "--home", forven.home).stdout
    assert "1 day, 12 closed (11 in an earlier stay), 8 won" in shown


def test_after_paper_the_days_are_those_of_its_stay_or_unknown(served, forven, clock):
    served.strategies.move("S00001", Stage.ARCHIVED, Actor.USER)
    clock.now += timedelta(days=9)
    assert served.strategies.detail("S00001").paper.summary.startswith("30 days, 12 closed")
    forven.sql("DELETE FROM strategy_events")
    paper = served.strategies.detail("S00001").paper
    assert (paper.as_json()["days"], paper.summary.startswith("12 closed")) == (None, True)


def test_forvens_own_robustness_rows_give_reasons_and_limits(shared, served, forven):
    for row in json.loads((shared / "forven-backtests" / "rows.json").read_text())["backtest_results"]:
        metrics = row["metrics_json"]
        add_test(forven, row["result_type"], json.loads(metrics) if isinstance(metrics, str) else metrics)
    names = ("walk_forward", "perturbation", "monte_carlo", "cost_stress", "regime_split")
    assert [
        (each.value_text, each.limit_text, each.result, each.note) for each in (gate(served, n) for n in names)
    ] == [
        ("1 of 2", "", "fail", "Walk forward: <text>; Sharpe lost out of sample 49.7%, must be at most 35%"),
        ("100%", "at least 50%", "pass", ""),
        ("5.7%", "at most 40%", "pass", ""),
        ("41.6%", "", "pass", ""),
        ("100%", "at least 50%", "fail", "Regime split: <text>; regimes with enough trades 1, must be at least 2"),
    ]


@pytest.mark.parametrize(
    ("kind", "metrics", "note"),
    [
        ("cost_stress", {"stressed": {"sharpe": 0.1}, "verdict_threshold": 0.3}, "costs 0.10, must be at least 0.3"),
        (
            "monte_carlo",
            {"prob_profitable": 0.9, "verdict_thresholds": {"min_prob_profitable": 65}},
            "runs in profit 0.9%, must be at least 65%",
        ),
        ("monte_carlo", {"verdict_reasons": "Too deep."}, "Monte carlo: Too deep"),
        ("regime_split", {"verdict_reasons": [None, {}], "verdict_thresholds": 4}, "no reason is recorded"),
    ],
)
def test_a_failure_names_the_limit_that_it_missed(served, forven, kind, metrics, note):
    add_test(forven, kind, metrics | {"verdict": "FAIL"})
    assert gate(served, kind).note.endswith(note)


def test_running_broken_and_trashed_rows_are_no_verdict(served, forven):
    add_test(forven, "walk_forward", {"verdict": "FAIL"}, deleted_at="2099-01-02")
    for kind in ("walk_forward", "monte_carlo"):
        add_test(forven, kind, {"status": "running"})
    add_test(forven, "cost_stress", {"status": "running"}, {"error": "No candles"})
    again, running, broken = (gate(served, name) for name in ("walk_forward", "monte_carlo", "cost_stress"))
    assert (again.result, again.label.endswith("running again")) == ("pass", True)
    assert (running.result, running.value_text) == ("missing", "running")
    assert (broken.result, broken.note.endswith("broke off: No candles")) == ("missing", True)


@pytest.mark.parametrize(
    ("state", "size", "stage"),
    [
        ("active", 25, "live 25%"),
        ("paused", 50, "live paused"),
        ("demoting", 25, "live demoting"),
        ("active", "much", "probation"),
        ("novel", 25, "probation"),
        (None, None, "probation"),
        ("graduated", 100, "live"),
    ],
)
def test_probation_never_reads_as_plain_live(forven, cli, state, size, stage):
    put_on_probation(forven, state, size)
    home = ("--home", forven.home)
    assert f"  {stage}  " in cli("strategies", "list", "--filter", "id:S00003", *home).stdout
    assert f"{stage}, entered" in cli("strategies", "show", "S00003", *home).stdout
    found = cli.json("strategies", "list", "--filter", "is:probation", *home)
    expected = [("live_graduated", True, state or "")] * (stage != "live")
    assert [(each["stage"], each["on_probation"], each["probation"]["state"]) for each in found] == expected


def test_a_probation_table_may_lack_any_column(served, forven):
    forven.sql("UPDATE strategies SET stage = 'live_graduated'")
    forven.sql("CREATE TABLE strategy_probation AS SELECT 'S00001' AS strategy_id")
    (found,) = served.strategies.listing.rows(Query("is:probation"))
    assert found.probation.summary == "state UNKNOWN, size UNKNOWN"


def test_approvals_tell_of_probation_and_nothing_is_sent_to_its_routes(forven, cli):
    home = ("--home", forven.home)
    assert "probation" not in cli("approvals", "show", TO_LIVE, *home).stdout
    put_on_probation(forven, "paused")
    forven.sql("UPDATE approvals SET payload = json_set(payload, '$.current_stage', 'live_graduated') WHERE id = 3")
    assert "paused, 25% of full size" in cli("approvals", "show", DETHRONE, *home).stdout
    assert "goes live only through probation" in cli("approvals", "show", TO_LIVE, *home).stdout
    assert cli("approvals", "approve", TO_LIVE, "--confirm", "GO LIVE", "--ceiling", 100, *home).exit_code == 0
    for command in (("list",), ("show", "S00003"), ("archive", "S00003")):
        assert cli("strategies", *command, *home).exit_code == 0
    assert [each.path for each in forven.requests if "probation" in each.path] == []


@pytest.mark.parametrize("command", [("archive", "eth-bollinger-s00003"), ("move", "S00003", "archived")])
def test_archiving_goes_through_forven_and_names_what_stays_open(forven, cli, command):
    forven.sql(OPEN_TRADE)
    result = cli("strategies", *command, "--note", "Losing", "--home", forven.home)
    assert (result.exit_code, "is now archived" in result.stdout) == (0, True)
    assert "1 open position (E9 live long ETH)" in result.stderr
    assert f"Approval {DETHRONE} about it is open" in result.stderr
    body = {"to_status": "archived", "from_status": "paper", "reason": "Moved by hand: Losing (forven-tui)"}
    assert [(each.path, each.body) for each in forven.writes] == [
        ("/api/strategies/S00003/promote", body | {"force": True})
    ]
    assert "archived already" in cli("strategies", *command, "--home", forven.home).stderr


def test_the_same_command_archives_in_a_standalone_lab(lab, cli):
    lab.strategies.add("RsiDip", Actor.USER)
    assert cli.json("strategies", "archive", "rsidip", "--home", lab.home)["stage"] == "archived"


def test_no_other_move_and_no_agents_is_sent(served, forven):
    for stage, options in (
        (Stage.LIVE, {"confirm": "GO LIVE", "ceiling_usd": 5}),
        (Stage.ARCHIVED, {"untestable": "x"}),
    ):
        with pytest.raises(UnavailableError, match="only archives"):
            served.strategies.move("S00001", stage, Actor.USER, **options)
    with pytest.raises(ForbiddenError):
        served.strategies.move("S00001", Stage.ARCHIVED, Actor.AGENT)
    assert forven.requests == []


def test_a_strategy_that_moved_since_it_was_seen_is_not_archived(served, forven):
    seen = served.strategies.get("S00001")
    forven.sql("UPDATE strategies SET stage = 'live_graduated'")
    with pytest.raises(ConflictError, match="Nothing was sent"):
        served.strategies.move(seen.id, Stage.ARCHIVED, Actor.UI, revision=seen.revision)
    forven.before_write = lambda: forven.sql("UPDATE strategies SET stage = 'paper'")
    with pytest.raises(ConflictError, match="went to paper meanwhile"):
        served.strategies.move(seen.id, Stage.ARCHIVED, Actor.UI)


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (Fault("POST", 400, {"detail": "Not allowed"}), "Not allowed"),
        (Fault("POST", 200, {"ok": False, "error": "Locked"}), "Locked"),
        (Fault("POST", 200, {"ok": True, "to_status": "paper"}), "left S00001 in paper"),
        (Fault("POST", 200, {"ok": True, "to_status": "archived"}), "this home has not changed"),
        (Fault("POST", 500), "still may"),
    ],
)
def test_the_home_decides_whether_it_was_archived(served, forven, fault, told):
    forven.faults.append(fault)
    with pytest.raises(LabError, match=told):
        served.strategies.move("S00001", Stage.ARCHIVED, Actor.USER)
    assert len(forven.writes) == 1


def test_an_archive_counts_though_no_route_answers_well(served, forven):
    answer_with(forven, "explain", lambda _: (500, "Internal Server Error"))
    forven.faults.append(Fault("POST", 500, applies=True))
    assert served.strategies.move("S00001", Stage.ARCHIVED, Actor.USER).stage is Stage.ARCHIVED


@pytest.mark.parametrize(
    "difference", ["UPDATE brain_memory SET body = ''", "UPDATE strategies SET stage = 'gauntlet'"]
)
def test_nothing_is_archived_in_another_home(small_home, tmp_path, clock, monkeypatch, difference):
    with FakeForven(build_forven_home(tmp_path / "other", clock()), clock) as other:
        other.sql(difference)
        monkeypatch.setenv("FORVEN_API_URL", other.url)
        with open_lab(small_home, clock=clock) as lab, pytest.raises(UnavailableError, match="another home"):
            lab.strategies.move("S00001", Stage.ARCHIVED, Actor.USER)
        assert other.writes == []


@pytest.mark.parametrize(
    ("state", "allowed"), [("active", True), ("paused", False), ("demoting", False), (None, False)]
)
def test_the_check_before_an_entry_tells_of_probation(forven, cli, state, allowed):
    put_on_probation(forven, state)
    verdict = json.loads(cli("risk", "check", "--side", "long", "--strategy", "S00003", "--json").stdout)
    assert verdict["allowed"] is allowed
    assert "on probation" in verdict["reason"]
    assert "25% of full size" in verdict["reason"]


def test_an_enforced_rule_goes_by_the_strategys_own_asset_too(forven, served, clock):
    forven.sql("UPDATE strategies SET stage = 'live_graduated' WHERE id = 'S00003'")
    store(forven, "forven:settings", {"regime_gate_mode": "enforce"})
    for asset, regime in (("BTC", "TREND_UP"), ("ETH", "TREND_DOWN")):
        store(forven, f"regime:{asset}", {"regime": regime, "cached_at": clock().timestamp()})
    assert served.risk.check("long", "S00003").reason == "Forven refuses longs while ETH's regime is TREND_DOWN."
    assert served.risk.check("short", "S00003").allowed
