"""Reading closed trades, from Forven's database or ours."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

from peewee import SQL, fn

from forven_tui.core.conditions import Field, Node, among, equals
from forven_tui.core.database import Tuple
from forven_tui.core.errors import StoreError
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_text, load_object
from forven_tui.trades.columns import (
    ESSENTIAL_COLUMNS,
    ROW_NUMBER,
    WELL_DATED,
    TradeColumns,
    forven_columns,
    our_columns,
)
from forven_tui.trades.models import TradeBalanceRow, TradeRow
from forven_tui.trades.rules import Trade, TradeKind, TradeTotals


class TradeStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    @property
    def readable(self) -> bool:
        """False if Forven's schema has drifted too far. Totals and records are then empty."""
        return self._db.columns(TradeRow).issuperset(ESSENTIAL_COLUMNS)

    def require(self) -> None:
        self._db.require(TradeRow)
        if absent := [name for name in ESSENTIAL_COLUMNS if name not in self._db.columns(TradeRow)]:
            raise StoreError(f"{self._db.path.name} has no column trades.{absent[0]}, so trades cannot be read.")

    def closed_by_strategy(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], list[Trade]]:
        """These strategies' trades by kind, in closing order."""
        found: dict[tuple[str, TradeKind], list[Trade]] = {}
        for trade in self._in_closing_order(strategy_ids):
            found.setdefault((trade.strategy_id, trade.kind), []).append(trade)
        return found

    def closed(self, strategy_id: str, kind: TradeKind | None = None) -> list[Trade]:
        """One strategy's trades in closing order."""
        return [trade for trade in self._in_closing_order([strategy_id]) if kind in (None, trade.kind)]

    def balances(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], float]:
        """Each account's size at its first trade, where that was given."""
        row = TradeBalanceRow
        select = row.select(row.strategy_id, row.kind, row.amount).where(among(row.strategy_id, strategy_ids))
        return {(key, TradeKind(kind)): amount for key, kind, amount in self._store.own.rows(select)}

    def totals(self, kind: TradeKind, strategy_ids: Iterable[str] | None = None) -> dict[str, TradeTotals]:
        """By strategy. One without a closed trade of that kind is absent."""
        if not self.readable:
            return {}
        sql = self._sql
        select = TradeRow.select(
            sql.strategy_id,
            fn.count(SQL("*")),
            fn.sum(sql.won),
            fn.total(TradeRow.pnl_usd),
            fn.sum(sql.net_return),
        ).where(sql.closed, sql.kind == kind.value)
        if strategy_ids is not None:
            select = select.where(self._made_by(strategy_ids))
        return {
            as_text(strategy): TradeTotals(count, wins, pnl or 0.0, as_float(net))
            for strategy, count, wins, pnl, net in self._db.rows(select.group_by(sql.strategy_id))
        }

    def histories(self) -> dict[str, dict[str, "array[int]"]]:
        """Every trade's stamp, by domain and strategy."""
        if not self.readable:
            return {}
        sql = self._sql
        # One value for both, left undecoded, halves the work per row. No domain has a line break in it.
        key = sql.domain.concat(SQL("char(10)")).concat(fn.coalesce(sql.strategy_id, SQL("''"))).cast("BLOB")
        stamps: defaultdict[bytes, array[int]] = defaultdict(lambda: array("q"))
        for rows in self._db.stream(TradeRow.select(key, sql.stamp).where(sql.closed).order_by(*sql.scan_order)):
            for whose, stamp in rows:
                stamps[whose].append(stamp)
        found: dict[str, dict[str, array[int]]] = {}
        for whose, history in stamps.items():
            domain, _, strategy_id = as_text(whose).partition("\n")
            found.setdefault(domain, {})[strategy_id] = history
        return found

    def extent(self) -> int:
        """At least as many as there are trades, found without counting them."""
        return int(self._db.scalar("SELECT max(rowid) FROM trades") or 0) if self.readable else 0

    def revision(self) -> str:
        """Standalone only. Changes with any trade or what it cites; empty while there has been none."""
        highest, edits = self._db.rows("SELECT (SELECT max(id) FROM trades), count FROM trade_edits")[0]
        return f"{highest}/{edits}" if highest or edits else ""

    def listing(self) -> SqlListing[Trade]:
        """Newest first."""
        self.require()
        sql, optional, attached = self._sql, self._db.optional, self._store.attached

        def is_strategy(text: str) -> Node:
            return equals(sql.strategy_id, text) | equals(TradeRow.strategy, text)

        return SqlListing(
            self._db,
            self._store.clock,
            # Our misdated trades are listed, so that they can be found and removed.
            (lambda: self._select().where(sql.closed)) if attached else self._select,
            self._trades,
            key=TradeRow.id,
            orders={
                "closed": [Order(sql.closing_order, descending=True)],
                "pnl": [known_first(TradeRow.pnl_usd, descending=True)],
                "strategy": [Order(sql.strategy_id), Order(sql.closing_order, descending=True)],
            },
            search=(sql.strategy_id, TradeRow.strategy, sql.domain, optional(TradeRow.asset)),
            fields={
                # A word, since Forven's ids are text.
                "id": Field(Kind.WORD, TradeRow.id),
                "strategy": Field(Kind.WORD, match=is_strategy),
                "kind": Field(Kind.WORD, sql.kind),
                "domain": Field(Kind.WORD, sql.domain),
                "asset": Field(Kind.TEXT, optional(TradeRow.asset)),
                "source": Field(Kind.TEXT, optional(TradeRow.imported_from)),
                "by": Field(Kind.WORD, optional(TradeRow.imported_by)),
                "pnl": Field(Kind.NUMBER, TradeRow.pnl_usd),
                "age": Field(Kind.AGE, TradeRow.closed_at),
            },
            flags={
                "won": lambda: sql.won,
                "lost": lambda: ~sql.won,
                "misdated": lambda: SQL("0") if attached else ~WELL_DATED,
            },
            raw=True,
        )

    @property
    def _sql(self) -> TradeColumns:
        return forven_columns(self._db) if self._store.attached else our_columns()

    def _in_closing_order(self, strategy_ids: Iterable[str]) -> list[Trade]:
        if not self.readable:
            return []
        select = self._select().where(self._sql.closed, self._made_by(strategy_ids))
        return self._trades(self._db.rows(select.order_by(self._sql.closing_order, ROW_NUMBER)))

    def _made_by(self, strategy_ids: Iterable[str]) -> Node:
        wanted = [*strategy_ids]
        exactly = among(self._sql.strategy_id, wanted)
        if not self._store.attached:
            return exactly
        # Implied by the exact condition, but only these can use Forven's indexes.
        return (among(self._db.optional(TradeRow.strategy_id), wanted) | among(TradeRow.strategy, wanted)) & exactly

    def _select(self) -> Node:
        sql, optional = self._sql, self._db.optional
        return TradeRow.select(
            TradeRow.id,
            sql.strategy_id,
            TradeRow.strategy,
            sql.kind,
            sql.domain,
            TradeRow.closed_at,
            TradeRow.pnl_usd,
            fn.coalesce(sql.net_return, optional(TradeRow.pnl_pct)),
            optional(TradeRow.signal_data),
            sql.won,
            optional(TradeRow.asset),
            optional(TradeRow.imported_from),
            optional(TradeRow.imported_by),
        )

    def _trades(self, rows: list[Tuple]) -> list[Trade]:
        ours = not self._store.attached
        return [
            Trade(
                id=str(key),
                strategy_id=as_text(strategy_id),
                strategy=as_text(strategy),
                kind=TradeKind(kind),
                domain=domain,
                closed_at=parse_time(closed_at),
                pnl=as_float(pnl),
                equity_return=as_float(ratio) if ours or _is_of_equity(signal) else None,
                won=bool(won),
                asset=as_text(asset) or None,
                source=source,
                imported_by=by,
            )
            for key, strategy_id, strategy, kind, domain, closed_at, pnl, ratio, signal, won, asset, source, by in rows
        ]


def _is_of_equity(signal_data: object) -> bool:
    """Forven's other returns are on margin, and must not be compounded with these."""
    return load_object(signal_data).get("pnl_is_equity_fraction") in (True, "true")
