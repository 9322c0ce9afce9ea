"""Storing, correcting, moving and removing trades in our own database. Every change is recorded."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from peewee import SQL, fn

from forven_tui.core.conditions import Node, among
from forven_tui.core.database import Database
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.core.times import iso
from forven_tui.strategies.citation_store import forget_sources
from forven_tui.strategies.models import Citation
from forven_tui.trades.columns import WELL_DATED
from forven_tui.trades.models import TradeBalanceRow, TradeChangeRow, TradeRow
from forven_tui.trades.rules import Change, TradeEntry, TradeKind

_DETAILS = (
    TradeRow.closed_at,
    TradeRow.pnl_usd,
    TradeRow.external_id,
    TradeRow.pnl_pct,
    TradeRow.domain,
    TradeRow.asset,
    TradeRow.gain,
)
_OWNER = (TradeRow.strategy_id, TradeRow.strategy, TradeRow.execution_type)
_ORIGIN = (TradeRow.imported_from, TradeRow.imported_by)
#: What the history calls those three groups of columns.
_KEYS = "closed_at pnl external_id return domain asset return_on_stake strategy_id strategy kind source imported_by"
_CHANGE = "trade_id strategy_id strategy change was now source changed_by changed_at"


class TradeWriter:
    def __init__(self, transaction: Transaction, actor: Actor, source: str | None = None) -> None:
        self._db = transaction.db
        self._now = iso(transaction.now)
        self._origin = (source, actor.value)

    def between(self, strategy_id: str, kind: TradeKind, first: datetime, last: datetime) -> dict[int, TradeEntry]:
        """The stored trades that a file's could be, by id."""
        closing = TradeRow.closed_at.between(iso(first), iso(last))
        return self._entries((TradeRow.strategy_id == strategy_id) & closing, kind)

    def still_with(self, strategy_id: str, kind: TradeKind, ids: Iterable[int]) -> dict[int, TradeEntry]:
        """Those of these trades that have been neither moved nor removed."""
        # The unary plus keeps SQLite from scanning the strategy's trades for a few ids.
        return self._entries(among(TradeRow.id, ids) & SQL("+strategy_id = ?", [strategy_id]), kind)

    def owners_of(self, trades: Iterable[TradeEntry]) -> dict[int, tuple[str | None, str, str, TradeKind]]:
        """By id, the stored trades with these external ids: that id, the strategy's id and name, and the kind."""
        known = among(TradeRow.external_id, (trade.external_id or "" for trade in trades))
        rows = self._db.rows(TradeRow.select(TradeRow.id, TradeRow.external_id, *_OWNER).where(known))
        return {key: (external, owner, name, TradeKind(kind)) for key, external, owner, name, kind in rows}

    def name_of(self, strategy_id: str) -> str | None:
        """The name that a strategy's trades are under; None if it has none."""
        name: str | None = self._db.scalar(
            TradeRow.select(TradeRow.strategy).where(TradeRow.strategy_id == strategy_id).limit(1)
        )
        return name

    def spelling_of(self, domain: str) -> str | None:
        """The letter case in which this domain is already stored."""
        stored: str | None = self._db.scalar("SELECT domain FROM trades WHERE domain = ? COLLATE NOCASE", (domain,))
        return stored

    def add(self, trades: Sequence[TradeEntry], strategy_id: str, name: str, kind: TradeKind) -> range:
        """Returns their ids. Their order settles ties in closing time."""
        self._db.insert_many(
            (*_OWNER, *_DETAILS, *_ORIGIN, TradeRow.created_at),
            ((strategy_id, name, kind.value, *_details(trade), *self._origin, self._now) for trade in trades),
        )
        end = (self._db.scalar("SELECT max(id) FROM trades") or 0) + 1
        return range(end - len(trades), end)

    def correct(self, trades: Mapping[int, TradeEntry]) -> None:
        assignments = ", ".join(f"{field.column_name} = ?" for field in (*_DETAILS, *_ORIGIN))
        with self._recording(Change.CORRECTED, trades):
            self._db.run_many(
                f"UPDATE trades SET {assignments} WHERE id = ?",
                ((*_details(trade), *self._origin, key) for key, trade in trades.items()),
            )

    def move(self, ids: Collection[int], strategy_id: str, name: str, kind: TradeKind | None = None) -> None:
        owner = {"strategy_id": strategy_id, "strategy": name} | ({"execution_type": kind.value} if kind else {})
        with self._recording(Change.MOVED, ids):
            self._db.run(TradeRow.update(**owner).where(among(TradeRow.id, ids)))

    def hand_over(self, old_id: str, strategy_id: str, name: str) -> int:
        """Move all of one strategy's trades, balances and citations to another. Returns how many trades."""
        ids = [key for (key,) in self._db.rows(TradeRow.select(TradeRow.id).where(TradeRow.strategy_id == old_id))]
        self.move(ids, strategy_id, name)
        for table in ("strategy_citations", "trade_balances", "trade_readings"):
            self._db.run(f"UPDATE OR IGNORE {table} SET strategy_id = ? WHERE strategy_id = ?", (strategy_id, old_id))
            self._db.run(f"DELETE FROM {table} WHERE strategy_id = ?", (old_id,))
        return len(ids)

    def remove(self, ids: Collection[int]) -> None:
        with self._recording(Change.REMOVED, ids):
            self._db.run(TradeRow.delete().where(among(TradeRow.id, ids)))

    def set_balance(self, strategy_id: str, name: str, kind: TradeKind, amount: float) -> None:
        row = TradeBalanceRow
        was = self._db.scalar(row.select(row.amount).where(row.strategy_id == strategy_id, row.kind == kind.value))
        if was != amount:
            self._db.run("REPLACE INTO trade_balances VALUES (?, ?, ?)", (strategy_id, kind.value, amount))
            before, after = ({"kind": kind.value, "balance": each} for each in (was, amount))
            self._record(Change.BALANCE, [(None, strategy_id, name, before, after)])

    def forget_balances_without_trades(self, owners: Iterable[tuple[str, TradeKind]]) -> None:
        """The next trades may well be another account's."""
        self._db.run_many(
            "DELETE FROM trade_balances WHERE strategy_id = ?1 AND kind = ?2"
            " AND NOT EXISTS (SELECT 1 FROM trades WHERE strategy_id = ?1 AND execution_type = ?2)",
            ((strategy_id, kind.value) for strategy_id, kind in owners),
        )

    def forget_if_without_trades(self, outside_ids: Iterable[str]) -> None:
        """A strategy outside the pipeline is only its trades, so its citations go with the last of them."""
        trades = TradeRow.select(SQL("1")).where(TradeRow.strategy_id == Citation.strategy_id)
        listed = among(Citation.strategy_id, outside_ids)
        self._db.run(Citation.delete().where(listed, ~fn.EXISTS(trades)))

    def _entries(self, condition: Node, kind: TradeKind) -> dict[int, TradeEntry]:
        select = TradeRow.select(TradeRow.id, *_DETAILS).where(
            condition, TradeRow.execution_type == kind.value, WELL_DATED
        )
        return {
            key: TradeEntry(None, datetime.fromisoformat(at), pnl, external_id, ratio, kind, domain, asset, gain=gain)
            for key, at, pnl, external_id, ratio, domain, asset, gain in self._db.rows(select.order_by(TradeRow.id))
        }

    @contextmanager
    def _recording(self, change: Change, ids: Collection[int]) -> Iterator[None]:
        before = self._states(ids)
        yield
        after = self._states(ids)
        owners = before | after
        self._record(
            change,
            (
                (key, owners[key]["strategy_id"], owners[key]["strategy"], was, after.get(key))
                for key, was in before.items()
            ),
        )

    def _states(self, ids: Collection[int]) -> dict[int, dict[str, Any]]:
        if not ids:
            return {}
        keys, select = _KEYS.split(), TradeRow.select(TradeRow.id, *_DETAILS, *_OWNER, *_ORIGIN)
        rows = self._db.rows(select.where(among(TradeRow.id, ids)))
        return {key: dict(zip(keys, values, strict=True)) for key, *values in rows}

    def _record(self, change: Change, changes: Iterable[tuple[int | None, str, str, object, object]]) -> None:
        self._db.insert_many(
            [getattr(TradeChangeRow, name) for name in _CHANGE.split()],
            (
                (key, owner, name, change.value, json.dumps(was), now and json.dumps(now), *self._origin, self._now)
                for key, owner, name, was, now in changes
            ),
        )


def _details(trade: TradeEntry) -> tuple[object, ...]:
    return (
        iso(trade.closed_at),
        trade.pnl,
        trade.external_id,
        trade.equity_return,
        trade.domain,
        trade.asset,
        trade.gain,
    )


def withdraw_citations(database: Database, strategy_id: str, sources: Collection[str | None]) -> None:
    """Trades from these sources were taken from a strategy. Drop what only the sources with none left cited."""
    its_sources = TradeRow.select(TradeRow.imported_from).where(TradeRow.strategy_id == strategy_id).distinct()
    forget_sources(database, strategy_id, sources, lambda: {each for (each,) in database.rows(its_sources)})
