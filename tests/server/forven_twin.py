"""A standalone lab that holds what a Forven home holds, so that Forven's recorded requests mean the same in it."""

import shutil
import sqlite3
from contextlib import closing

from forven_tui.approvals.store import set_evidence_key
from forven_tui.core.permissions import Actor
from forven_tui.strategies.store import update_strategy
from tests.pipeline.bench import SKILL, Bench

_SAME_TABLES = (
    *("quant_skills_history", "skill_outcome_events", "brain_memory", "brain_memory_history"),
    *("brain_decisions", "agent_tasks", "strategies", "approvals"),
)
#: Our columns that Forven lacks or may leave empty, in terms of its own.
_OURS = {
    "brain_decisions": {
        "action": "''",
        "strategy_id": "(SELECT max(strategy_id) FROM forven.agent_tasks WHERE brain_decision_id = brain_decisions.id)",
    },
    "agent_tasks": {
        "status": "replace(status, 'blocked', 'pending')",
        "clearance": "iif(status = 'blocked', 'waiting', 'not_needed')",
    },
    "strategies": {"name_key": "lower(name)", "family": "type", "revision": "rowid"},
}


def twin_of(forven_home, home, clock):
    bench = Bench(home, clock)
    shutil.rmtree(home / "quant-skills" / SKILL)
    shutil.copytree(forven_home / "quant-skills", home / "quant-skills", dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "forven-tui.db")) as database:
        database.execute("ATTACH ? AS forven", (str(forven_home / "forven.db"),))
        for table in _SAME_TABLES:
            ours, theirs = (
                {row[1] for row in database.execute(f"PRAGMA {schema}.table_info({table})")}
                for schema in ("main", "forven")
            )
            values = {name: name for name in ours & theirs} | _OURS.get(table, {})
            database.execute(
                f"INSERT OR REPLACE INTO main.{table} ({', '.join(values)}) "
                f"SELECT {', '.join(values.values())} FROM forven.{table}"
            )
        # Without the text of its last version, each file would look like an edit by hand.
        for path in (home / "quant-skills").glob("*/SKILL.md"):
            database.execute(
                "UPDATE quant_skills_history SET content = ?1 WHERE id = "
                "(SELECT max(id) FROM quant_skills_history WHERE skill_name = ?2)",
                (path.read_text(), path.parent.name),
            )
        database.commit()
    bench.lab.skills.refresh()
    return bench


def pass_our_gates(bench, *, for_paper):
    """Forven's waiting moves are judged again here, by our gates and on our kind of evidence."""
    bench.lab.strategies.edit("S00014", Actor.USER, cite=["regime-trend-up-donchian"])
    _make_promotable(bench, "S00014")
    bench.trade("S00014")
    bench.trade("S00015", (100, -9000))
    if for_paper:
        _make_promotable(bench, "S00025")


def _make_promotable(bench, strategy):
    """As if the waiting request had been about this module. Naming it now would withdraw that request."""
    with bench.lab.store.write() as tx:
        update_strategy(tx, strategy, module=str(bench.module))
        bench.make_robust(strategy)
        key = bench.lab.pipeline.inputs.one(bench.strategy(strategy)).evidence.key()
        for approval in bench.waiting(strategy):
            set_evidence_key(tx, approval.id, key)
