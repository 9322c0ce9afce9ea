"""The `strategies`, `brain`, `tasks` and `risk` commands."""

from unittest.mock import Mock

import pytest

from forven_tui.cli import ingest
from forven_tui.core.errors import BusyError
from forven_tui.skills.service import Skills
from tests.pipeline.bench import SKILL, Bench


@pytest.fixture
def bench(home, clock):
    made = Bench(home, clock)
    with made.lab:
        yield made


def test_adding_finds_the_module_from_the_current_folder_and_warns_of_slips(bench, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("strategies", "add", "[bold]SmaCross", "--module", "rule.py", "--cite", SKILL, "--cite", "typo")
    assert "Registered S00001 [bold]SmaCross in the sma family" in result.stdout
    assert ("typo" in result.stderr, "no file" in result.stderr, SKILL in result.stderr) == (True, True, False)
    (listed,) = cli.json("strategies", "list")
    assert (listed["stage"], listed["cited_skills"]) == ("quick_screen", [SKILL, "typo"])
    assert listed["module"] == str(tmp_path / "rule.py")
    assert cli.json("strategies", "edit", "S00001", "--family", "trend")["family"] == "trend"


def test_show_gives_each_gate_with_its_value_and_limit(bench, cli):
    strategy = bench.on_paper()
    bench.trade(strategy, [100] * 10)
    gates = {gate["name"]: gate for gate in cli.json("strategies", "show", strategy)["gates"]}
    assert [gates["paper_trades"][key] for key in ("result", "value", "limit")] == ["pass", 10, 10]
    assert [gates["profit_factor"][key] for key in ("result", "value", "value_text")] == ["pass", None, "no losses"]
    text = cli("strategies", "show", strategy).stdout
    assert all(part in text for part in ("To enter live", "at least 14 days", f"{SKILL} 0.60", "approval 1"))


def test_going_live_by_hand_needs_the_phrase_and_the_ceiling(bench, cli):
    move = ("strategies", "move", bench.on_paper(), "live_graduated")
    assert [cli(*move, *more).exit_code for more in ((), ("--confirm", "GO LIVE"), ("--ceiling", "500"))] == [1, 1, 1]
    assert cli.json(*move, "--confirm", "GO LIVE", "--ceiling", "$1,250")["ceiling_usd"] == 1250


def test_detaching_and_archiving_as_untestable(bench, cli):
    strategy = bench.register()
    assert cli.json("strategies", "detach", strategy, *bench.attach(strategy, count=2)) == {"detached": 2}
    assert cli.json("strategies", "move", strategy, "archived", "--untestable", "no data")["untestable"]


def test_a_cycle_reports_its_decisions_and_the_status_shows_the_cache_rate(bench, cli):
    bench.make_robust(bench.register())
    assert "Looked at 1 strategy: 1 promotion, 1 promotion to approve." in cli("brain", "run").stdout
    assert cli.json("brain", "run")["decisions"] == []
    assert [each["action"] for each in cli.json("brain", "decisions")] == ["request_promotion", "promote"]
    assert "Max drawdown: 10.0% (at most 30.0%): pass" in cli("brain", "show", 1).stdout
    assert cli.json("brain", "status")["cache_hit_rate"] == 1
    assert "100.0%" in cli("brain", "status").stdout


def test_a_task_from_adding_to_finishing(bench, cli):
    added = cli.json("tasks", "add", "code_change", "Vectorise it", "--for", bench.register())
    assert cli.json("tasks", "claim", "risk-manager") is None
    assert cli.json("tasks", "claim", "strategy-developer", "--agent", "night shift")["id"] == added["id"]
    assert cli.json("tasks", "renew", "T00001", "--claim", 1)["claimed_by"] == "night shift"
    assert cli.json("tasks", "release", 1)["status"] == "pending"
    assert cli.json("tasks", "cancel", 1)["status"] == "cancelled"
    assert cli.json("tasks", "resubmit", 1)["status"] == "pending"
    cli.json("tasks", "finish", 1, "--output", "-", "--cost", 0.4, input="Twice as \x1b[31mfast.\n")
    (task,) = cli.json("tasks", "list")
    assert [task[key] for key in ("type", "status", "strategy_id", "cost_usd")] == [
        "code_change",
        "done",
        "S00001",
        0.4,
    ]
    assert "Twice as ␛[31mfast." in cli("tasks", "show", 1).stdout


def test_risk_check_exits_1_when_it_refuses(bench, cli):
    cli.json("risk", "regime", "trend_down")
    assert not cli.json("risk", "check", "--side", "long", exit_code=1)["allowed"]
    assert cli.json("risk", "check", "--side", "short")["allowed"]
    cli.json("risk", "equity", 1000)
    assert cli.json("risk", "equity", -20)["kill_switch_active"]
    assert "kill switch" in cli.json("risk", "check", "--side", "short", exit_code=1)["reason"]
    assert "TRIPPED" in cli("risk", "status").stdout
    assert not cli.json("risk", "reset")["kill_switch_active"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("strategies show S00009", 1, "no strategy 'S00009'"),
        ("strategies move S00001 review", 1, "not a stage"),
        ("strategies edit S00001", 2, "Give --family"),
        ("strategies detach S00001 99999999999999999999999", 0, "Detached 0 runs"),
        ("brain show 99999999999999999999999", 1, "no decision"),
        ("tasks claim ceo", 1, "not an agent's role"),
        ("risk equity nan", 1, "amount of money"),
        ("risk equity 1,000", 2, "not a valid float"),
        ("risk regime sideways", 1, "not a regime"),
        ("risk check", 2, "--side"),
    ],
)
def test_mistakes_are_named(bench, cli, command, status, message):
    bench.register()
    result = cli(*command.split())
    assert (result.exit_code, message in result.output) == (status, True), result.output


@pytest.mark.parametrize("command", ["strategies list", "tasks list", "brain decisions"])
def test_an_empty_list_says_so(lab, cli, command):
    assert cli.json(*command.split()) == []
    assert "yet" in cli(*command.split()).stdout


def test_a_watch_lets_overdue_approvals_expire_and_asks_again(bench, cli, clock, tmp_path, monkeypatch):
    (asked,) = bench.waiting(bench.ready_for_paper())
    clock.advance(hours=73)
    (tmp_path / "results").mkdir()
    monkeypatch.setattr(ingest, "time", Mock(monotonic=lambda: 0, sleep=Mock(side_effect=KeyboardInterrupt)))
    assert cli("ingest", tmp_path / "results", "--watch").exit_code == 0
    assert bench.lab.approvals.get(asked.id).status == "expired"
    assert [each.is_overdue(clock()) for each in bench.waiting(asked.target_id)] == [False]


def test_a_strategy_that_was_stored_is_not_reported_as_a_failure_when_indexing_fails(bench, cli, monkeypatch):
    monkeypatch.setattr(Skills, "refresh", Mock(side_effect=BusyError("The database is busy.")))
    assert cli.json("strategies", "add", "SmaCross")["id"] == "S00001"


@pytest.mark.parametrize(
    ("equity", "drawdown", "switch"),
    [(95_000, "5.00%", "not"), (90_001, "9.999%", "not"), (90_000, "10.00%", "TRIPPED")],
)
def test_the_drawdown_never_contradicts_the_kill_switch(bench, cli, equity, drawdown, switch):
    cli("risk", "equity", 100_000)
    shown = cli("risk", "equity", equity).stdout
    assert f"Drawdown     {drawdown}" in shown
    assert f"Kill switch  {switch}" in shown
