"""Storing, correcting and removing trades in our own database."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from peewee import SQL, fn

from forven_tui.domain.times import iso
from forven_tui.domain.trades import TradeEntry, TradeKind
from forven_tui.store.conditions import among
from forven_tui.store.models.pipeline import Citation
from forven_tui.store.models.trades import TradeRow
from forven_tui.store.store import Transaction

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


class TradeWriter:
    def __init__(self, transaction: Transaction) -> None:
        self._db = transaction.db
        self._now = iso(transaction.now)

    def between(self, strategy_id: str, kind: TradeKind, first: datetime, last: datetime) -> dict[int, TradeEntry]:
        """The stored trades that a file's could be, by id."""
        select = TradeRow.select(TradeRow.id, *_DETAILS).where(
            TradeRow.strategy_id == strategy_id,
            TradeRow.closed_at.between(iso(first), iso(last)),
            TradeRow.execution_type == kind.value,
        )
        return {
            key: TradeEntry(None, datetime.fromisoformat(at), pnl, external_id, ratio, kind, domain, asset, gain=gain)
            for key, at, pnl, external_id, ratio, domain, asset, gain in self._db.rows(select.order_by(TradeRow.id))
        }

    def owners_of(self, trades: Iterable[TradeEntry]) -> dict[str | None, tuple[str, str, TradeKind]]:
        """By external id: the strategy's id and name, and the kind, of those that are stored."""
        known = among(TradeRow.external_id, (trade.external_id or "" for trade in trades))
        rows = self._db.rows(TradeRow.select(TradeRow.external_id, *_OWNER).where(known))
        return {external_id: (key, name, TradeKind(kind)) for external_id, key, name, kind in rows}

    def closed_at(self, moments: Iterable[datetime], source: str) -> list[tuple[datetime, float, str, str]]:
        """The time, profit, strategy's name and kind of the trades from one source that closed just then."""
        select = TradeRow.select(TradeRow.closed_at, TradeRow.pnl_usd, TradeRow.strategy, TradeRow.execution_type)
        wanted = among(TradeRow.closed_at, map(iso, moments)) & (TradeRow.imported_from == source)
        rows = self._db.rows(select.where(wanted))
        return [(datetime.fromisoformat(moment), pnl, name, kind) for moment, pnl, name, kind in rows]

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

    def add(self, trades: Iterable[tuple[str, str, TradeKind, TradeEntry]], source: str, actor: str) -> None:
        """Store trades, each with its strategy's id and name. Their order settles ties in closing time."""
        self._db.insert_many(
            (*_OWNER, *_DETAILS, TradeRow.imported_from, TradeRow.imported_by, TradeRow.created_at),
            ((key, name, kind.value, *_details(trade), source, actor, self._now) for key, name, kind, trade in trades),
        )

    def correct(self, trades: Mapping[int, TradeEntry]) -> None:
        assignments = ", ".join(f"{field.column_name} = ?" for field in _DETAILS)
        self._db.run_many(
            f"UPDATE trades SET {assignments} WHERE id = ?",
            ((*_details(trade), key) for key, trade in trades.items()),
        )

    def reassign(self, trades: Iterable[TradeEntry], strategy_id: str, name: str, kind: TradeKind) -> list[str]:
        """Give these trades to a strategy and kind, wherever they are now. Returns who had each that moved."""
        elsewhere = among(TradeRow.external_id, (trade.external_id or "" for trade in trades)) & (
            (TradeRow.strategy_id != strategy_id) | (TradeRow.execution_type != kind.value)
        )
        former = self._db.rows(TradeRow.select(TradeRow.strategy_id).where(elsewhere))
        self._db.run(
            TradeRow.update(strategy_id=strategy_id, strategy=name, execution_type=kind.value).where(elsewhere)
        )
        return [each for (each,) in former]

    def hand_over(self, old_id: str, strategy_id: str, name: str) -> int:
        """Move all of one strategy's trades and citations to another. Returns how many trades."""
        moved = self._db.run(
            TradeRow.update(strategy_id=strategy_id, strategy=name).where(TradeRow.strategy_id == old_id)
        )
        self._db.run(
            "UPDATE OR IGNORE strategy_citations SET strategy_id = ? WHERE strategy_id = ?", (strategy_id, old_id)
        )
        self._db.run(Citation.delete().where(Citation.strategy_id == old_id))
        return moved

    def remove(self, ids: Iterable[int]) -> int:
        return self._db.run(TradeRow.delete().where(among(TradeRow.id, ids)))

    def forget_if_without_trades(self, outside_ids: Iterable[str]) -> None:
        """A strategy outside the pipeline is only its trades, so its citations go with the last of them."""
        trades = TradeRow.select(SQL("1")).where(TradeRow.strategy_id == Citation.strategy_id)
        listed = among(Citation.strategy_id, outside_ids)
        self._db.run(Citation.delete().where(listed, ~fn.EXISTS(trades)))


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
