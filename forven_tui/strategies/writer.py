"""Changing strategies in a standalone lab."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from peewee import SQL

from forven_tui.core.conditions import among
from forven_tui.core.stages import Stage
from forven_tui.core.store import Transaction
from forven_tui.core.text import name_key
from forven_tui.core.times import iso
from forven_tui.strategies.models import DetachedRun, StrategyRun
from forven_tui.strategies.models import StrategyRow as Row
from forven_tui.strategies.records import MAIN_ROLES, Figures, Role

# One counter for all rows, so that its highest value tells whether any strategy has changed.
_NEXT_REVISION = SQL("(SELECT coalesce(max(revision), 0) + 1 FROM strategies)")


def insert_strategy(tx: Transaction, name: str, **columns: str | None) -> str:
    """Strategies are never deleted, so the next row number is an id that was never used."""
    strategy_id = f"S{tx.db.scalar('SELECT coalesce(max(rowid), 0) + 1 FROM strategies'):05d}"
    now = iso(tx.now)
    tx.db.run(
        Row.insert(
            id=strategy_id,
            name=name,
            name_key=name_key(name),
            stage=Stage.QUICK_SCREEN.value,
            revision=_NEXT_REVISION,
            created_at=now,
            stage_changed_at=now,
            updated_at=now,
            **columns,
        )
    )
    return strategy_id


def update_strategy(tx: Transaction, strategy_id: str, **columns: object) -> None:
    """Set columns, if any, and give the strategy a new revision."""
    tx.db.run(Row.update(revision=_NEXT_REVISION, updated_at=iso(tx.now), **columns).where(Row.id == strategy_id))


def save_assessment(
    tx: Transaction, strategy_id: str, figures: Figures, blocking_gate: str | None, blocker: str
) -> None:
    """It follows from the evidence, so it is no new revision."""
    shown = Row.update(blocking_gate=blocking_gate, blocker=blocker, **asdict(figures))
    tx.db.run(shown.where(Row.id == strategy_id))


def attach_runs(tx: Transaction, strategy_id: str, run_ids: Sequence[int], role: Role, actor: str) -> int:
    """Returns how many were not in that role yet. Of the main roles a run has one, so this also corrects it."""
    if role in MAIN_ROLES:
        others = StrategyRun.role.in_([each for each in MAIN_ROLES if each is not role])
        its_own = (StrategyRun.strategy_id == strategy_id) & among(StrategyRun.run_id, run_ids)
        tx.db.run(StrategyRun.delete().where(its_own, others))
    rows = [(strategy_id, each, role.value, actor) for each in run_ids]
    columns = (StrategyRun.strategy_id, StrategyRun.run_id, StrategyRun.role, StrategyRun.attached_by)
    return tx.db.insert_many(columns, rows, on_conflict="IGNORE")


def detach_runs(tx: Transaction, strategy_id: str, run_ids: Iterable[int]) -> int:
    """They remain among its trials."""
    its_own = (StrategyRun.strategy_id == strategy_id) & among(StrategyRun.run_id, run_ids)
    pairs = tx.db.rows(StrategyRun.select(StrategyRun.strategy_id, StrategyRun.run_id).where(its_own))
    tx.db.insert_many((DetachedRun.strategy_id, DetachedRun.run_id), pairs, on_conflict="IGNORE")
    return tx.db.run(StrategyRun.delete().where(its_own))
