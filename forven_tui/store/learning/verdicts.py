"""What was decided about each run."""

from collections.abc import Mapping

from forven_tui.domain.learning.decisions import RunDecision, Verdict
from forven_tui.store.database import Database


def save_verdicts(database: Database, family: str, verdicts: Mapping[int, Verdict]) -> list[int]:
    """Write those that differ, and return the runs that had none."""
    rows = database.rows("SELECT run_id, decision, counted, reason FROM run_decisions WHERE family = ?", (family,))
    changed = [(*verdicts[row[0]], row[0]) for row in rows if verdicts[row[0]] != row[1:]]
    database.run_many("UPDATE run_decisions SET decision = ?, counted = ?, reason = ? WHERE run_id = ?", changed)
    return [run_id for run_id, decision, _, _ in rows if decision is None]


def decision_on(database: Database, run_id: int) -> RunDecision | None:
    with database.snapshot():
        row = database.one("SELECT family, decision, counted, reason FROM run_decisions WHERE run_id = ?", (run_id,))
        sides = database.rows("SELECT pattern, side FROM pattern_runs WHERE run_id = ? ORDER BY pattern", (run_id,))
    if row is None or row[1] is None:
        return None
    family, decision, counted, reason = row
    return RunDecision(family, decision, bool(counted), reason, tuple(sides))
