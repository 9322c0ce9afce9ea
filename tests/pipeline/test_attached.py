"""In a Forven home the pipeline is Forven's: its figures and its verdicts, read-only."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from forven_tui.core.errors import StoreError, UnavailableError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.core.values import dump_json
from forven_tui.lab.lab import open_lab
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import TaskReport
from tests.forven.small_home import build_forven_home


@pytest.fixture
def small(home, clock):
    """Opens a small Forven home, after running some SQL on it."""
    build_forven_home(home, clock())

    def opened(script=""):
        with closing(sqlite3.connect(home / "forven.db")) as database:
            database.executescript(script)
        return open_lab(home, clock=clock)

    return opened


def read_everything(lab):
    for listing in (lab.strategies.listing, lab.tasks.listing, lab.brain.decisions):
        for sort in listing.sorts:
            assert len(list(listing.rows(Query(sort=sort)))) == listing.count()
        for text in (*(f"is:{flag}" for flag in listing.vocabulary.flags), "rsi", "age<90d"):
            listing.count(Query(text))
    details = [lab.strategies.detail(strategy.id) for strategy in lab.strategies.listing.rows()]
    return dump_json([details, lab.brain.status(), lab.tasks.get(5), lab.brain.decision(1)])


def test_strategies_equal_forvens_own_report(attached, forven_facts):
    for theirs in forven_facts["strategies"]:
        ours = attached.strategies.detail(theirs["id"])
        strategy, figures = ours.strategy, theirs["quick_screen_guardrails"] or {}
        assert (strategy.name, strategy.stage) == (theirs["name"], theirs["stage"])
        assert list(strategy.cited_skills) == theirs["cited_skills"]
        assert strategy.status_reason == (theirs["status_reason"] or "")
        assert strategy.sharpe == figures.get("oos_sharpe")
        assert strategy.max_drawdown == figures.get("max_drawdown_pct")
        assert {gate.name: gate.value for gate in ours.gates}["in_sample_sharpe"] == figures.get("is_sharpe")


def test_paper_records_equal_forvens_trades(attached, forven_facts):
    for theirs in forven_facts["computed_by_query"]["closed_paper_trades"]:
        paper = attached.strategies.detail(theirs["strategy_id"]).paper
        assert (paper.closed, paper.wins) == (theirs["closed"] - theirs["without_pnl"], theirs["wins"])
        assert paper.pnl == pytest.approx(theirs["pnl_usd"], abs=1e-3)


def test_the_brains_status_equals_forvens(attached, forven_facts):
    status, queried = attached.brain.status(), forven_facts["computed_by_query"]
    assert status.stages == queried["strategies_by_stage"]
    assert status.cache.rate == forven_facts["prompt_cache"]["rate"]
    assert status.autonomy == forven_facts["system_mode"]
    assert status.auto_approve_promotions is forven_facts["auto_approves_paper_promotions"]
    assert status.risk.kill_switch_active is forven_facts["kill_switch_active"]
    assert status.pending_approvals == len(forven_facts["pending_approvals"])
    outcomes = Counter(decision.outcome for decision in attached.brain.decisions.rows())
    assert outcomes == {each["outcome_observed"]: each["n"] for each in queried["brain_decisions"]}


def test_no_limit_or_verdict_of_ours_is_shown_as_forvens(small):
    with small("""UPDATE strategies SET metrics = '{"sharpe": 0.1, "max_drawdown": 45, "x": Infinity}'""") as lab:
        gates = {gate.name: gate for gate in lab.strategies.detail("eth-macd-s00002").gates}
    assert (gates["sharpe"].result, gates["max_drawdown"].value) == ("unjudged", 0.45)
    assert (gates["walk_forward"].result, gates["trades"].result) == ("pass", "missing")
    assert {(gate.limit, gate.limit_text) for gate in gates.values()} == {(None, "")}


def test_forvens_refusal_and_old_stage_names_are_read(small):
    script = """
        UPDATE strategies SET stage = '', status = 'Backtesting' WHERE id = 'S00004';
        INSERT INTO strategy_events (strategy_id, from_state, to_state, reason, details_json) VALUES
        ('S00004', 'gauntlet', 'gauntlet', 'Too few trades', '{"motion": "gate_failure", "requested_stage": "paper"}');
    """
    with small(script) as lab:
        detail = lab.strategies.detail("S00004")
        assert [each.id for each in lab.strategies.listing.rows(Query("stage:gauntlet family:rsi"))] == ["S00004"]
    assert (detail.strategy.stage, detail.strategy.blocker) == (Stage.GAUNTLET, "Too few trades")
    assert (detail.gates[-1].result, detail.gates[-1].note) == ("fail", "Too few trades")


def test_forvens_kill_switch_refuses_entries(small):
    with small("""UPDATE kv SET value = '{"kill_switch_active": true}' WHERE key = 'risk_state'""") as lab:
        assert not lab.risk.check("short").allowed


@pytest.mark.parametrize(
    "drift",
    [
        "",
        "DROP TABLE strategy_events; DROP TABLE backtest_results; DROP TABLE trades",
        "ALTER TABLE strategies DROP metrics; ALTER TABLE strategies DROP stage; ALTER TABLE strategies DROP type",
        "ALTER TABLE agent_tasks DROP output_data; ALTER TABLE agent_tasks DROP brain_decision_id",
        "ALTER TABLE agent_tasks DROP cost_usd; ALTER TABLE brain_decisions DROP outcome_observed",
        "UPDATE strategies SET metrics = '[', name = NULL; UPDATE agent_tasks SET output_data = 'cited_skills'",
        "UPDATE kv SET value = '7'; UPDATE brain_decisions SET action_taken = '[{\"cut', decision_json = 'null'",
    ],
)
def test_a_drifted_schema_costs_only_what_it_lacks(small, drift):
    with small(drift) as lab:
        assert "S00004" in read_everything(lab)


def test_a_missing_table_is_named(small):
    with small("DROP TABLE strategies") as lab, pytest.raises(StoreError, match="no table strategies"):
        lab.strategies.listing.page()


@pytest.mark.parametrize(
    "write",
    [
        lambda lab: lab.brain.run(),
        lambda lab: lab.strategies.add("RsiDip", Actor.USER),
        lambda lab: lab.strategies.edit("S00001", Actor.USER, family="rsi"),
        lambda lab: lab.strategies.attach("S00001", [1], Role.BACKTEST, Actor.USER),
        lambda lab: lab.strategies.move("S00001", Stage.REJECTED, Actor.USER),
        lambda lab: lab.tasks.add("research", "A title", Actor.USER),
        lambda lab: lab.tasks.claim("risk-manager"),
        lambda lab: lab.tasks.finish(5, TaskReport(), Actor.USER),
        lambda lab: lab.tasks.cancel(5, Actor.USER),
        lambda lab: lab.risk.report_equity(1, Actor.BOT),
        lambda lab: lab.risk.set_regime("TREND_UP", Actor.BOT),
    ],
)
def test_every_write_says_why_it_is_unavailable(small, write):
    with small() as lab, pytest.raises(UnavailableError, match="Forven home"):
        write(lab)


@pytest.mark.parametrize("value", ["9e999", "x'ff'"])
def test_any_column_may_hold_what_no_field_expects(forven_home, value, clock):
    with closing(sqlite3.connect(forven_home / "forven.db")) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        for table in ("strategies", "strategy_events", "agent_tasks", "brain_decisions"):
            for (column,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [table]).fetchall():
                database.execute(f"UPDATE OR IGNORE {table} SET {column} = {value} WHERE rowid = 1")
    with open_lab(forven_home, clock=clock) as lab:
        assert read_everything(lab)
