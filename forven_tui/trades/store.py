"""Reading closed trades, from Forven's database or ours, and the history of changes to ours."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Row
from typing import Any

from peewee import SQL, Case, NodeList, fn

from forven_tui.core.database import Database
from forven_tui.core.errors import StoreError
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import (
    UNIX_EPOCH_AS_JULIAN_DAY,
    Node,
    PreparedQuery,
    all_of,
    among,
    equals,
    list_param,
    stored_rows,
)
from forven_tui.core.store import Store
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_float, as_text, load_object
from forven_tui.strategies.paper import ClosedTrade
from forven_tui.trades.models import MisdatedTrade, TradeBalanceRow, TradeChangeRow, TradeEdits, TradeRow
from forven_tui.trades.rules import Change, Trade, TradeChange, TradeKind, TradeTotals

_ROW_NUMBER = SQL("rowid")
_ESSENTIAL_COLUMNS = ("id", "strategy", "closed_at", "execution_type", "pnl_usd")
#: Ours only. False of the trades that were stored with a placeholder date, or ahead of their time.
WELL_DATED = TradeRow.id.not_in(MisdatedTrade.select(MisdatedTrade.id))
_UNIX_EPOCH = SQL(str(UNIX_EPOCH_AS_JULIAN_DAY))
_REVISION = PreparedQuery(TradeEdits.select(TradeRow.select(fn.max(TradeRow.id)), TradeEdits.count))
_RESULTS = PreparedQuery(
    TradeRow.select(
        TradeRow.strategy_id, TradeRow.execution_type, TradeRow.closed_at, TradeRow.pnl_usd, TradeRow.pnl_pct
    )
    .where(WELL_DATED, TradeRow.strategy_id.in_(list_param("ids")))
    .order_by(TradeRow.strategy_id, TradeRow.closed_at, TradeRow.id)
)


@dataclass(frozen=True)
class _TradeColumns:
    """What a closed trade is, as expressions over either table.

    Forven's has more to be wary of, and ours is kept tidy on the way in.
    """

    #: The condition for a paper or live trade of a strategy, closed with a known result.
    closed: Node
    strategy_id: Node
    kind: Node
    domain: Node
    #: A Julian day.
    closing_day: Node
    #: Sorts by closing time.
    closing_order: Node
    #: The quickest order to read them all in. It keeps ties in closing time as they were stored.
    scan_order: tuple[Node, ...]
    won: Node
    net_return: Node

    @property
    def stamp(self) -> Node:
        """See `effectiveness.rules.Stamp`."""
        milliseconds = fn.round((self.closing_day - _UNIX_EPOCH) * SQL("86400000")).cast("INTEGER")
        return milliseconds * SQL("2") + self.won


def _our_columns() -> _TradeColumns:
    return _TradeColumns(
        closed=WELL_DATED,
        strategy_id=TradeRow.strategy_id,
        kind=TradeRow.execution_type,
        domain=fn.coalesce(TradeRow.domain, TradeRow.execution_type),
        closing_day=fn.julianday(TradeRow.closed_at),
        closing_order=TradeRow.closed_at,
        scan_order=(TradeRow.strategy_id, TradeRow.closed_at, TradeRow.id),
        won=TradeRow.pnl_usd > SQL("0"),
        net_return=SQL("NULL"),
    )


def _forven_columns(database: Database) -> _TradeColumns:
    optional = database.optional
    execution = fn.coalesce(TradeRow.execution_type, SQL("'live'"))
    is_paper = NodeList((execution, SQL("LIKE 'paper%'")), parens=True)
    # `pnl` is left out: a close without a price has its 0 there, and would pass for a loss.
    result = fn.coalesce(optional(TradeRow.net_pnl_pct), TradeRow.pnl_usd, optional(TradeRow.pnl_pct))
    kind = Case(None, [(is_paper, TradeKind.PAPER.value)], TradeKind.LIVE.value)
    day = fn.coalesce(*(fn.julianday(optional(at)) for at in (TradeRow.closed_at, TradeRow.opened_at)), _UNIX_EPOCH)
    return _TradeColumns(
        closed=all_of(
            [
                # The plus keeps SQLite off the status index, which nearly every row matches.
                NodeList((SQL("+"), optional(TradeRow.status), SQL("= 'CLOSED'")), parens=True),
                result.is_null(False),
                execution != SQL("'simulation'"),
                # Forven's bots are a separate product, and not strategies.
                NodeList((fn.coalesce(optional(TradeRow.source), SQL("''")), SQL("NOT LIKE 'bot:%'")), parens=True),
            ]
        ),
        strategy_id=fn.coalesce(fn.nullif(optional(TradeRow.strategy_id), SQL("''")), TradeRow.strategy),
        kind=kind,
        domain=kind,
        closing_day=day,
        closing_order=day,
        scan_order=(_ROW_NUMBER,),
        won=result > SQL("0"),
        net_return=optional(TradeRow.net_pnl_pct),
    )


def _as_stored(database: Database, sql: _TradeColumns) -> Node:
    """What `TradeStore._trade` reads."""
    optional = database.optional
    columns = {
        "id": TradeRow.id,
        "strategy_id": sql.strategy_id,
        "strategy": TradeRow.strategy,
        "kind": sql.kind,
        "domain": sql.domain,
        "closed_at": TradeRow.closed_at,
        "pnl": TradeRow.pnl_usd,
        "return": fn.coalesce(sql.net_return, optional(TradeRow.pnl_pct)),
        "signal": optional(TradeRow.signal_data),
        "won": sql.won,
        "asset": optional(TradeRow.asset),
        "source": optional(TradeRow.imported_from),
        "by": optional(TradeRow.imported_by),
    }
    return TradeRow.select(*(value.coerce(False).alias(name) for name, value in columns.items())).dicts()


def _ours_in_closing_order(database: Database) -> PreparedQuery:
    select = _as_stored(database, sql := _our_columns()).where(sql.closed, sql.strategy_id.in_(list_param("ids")))
    return PreparedQuery(select.order_by(sql.closing_order, _ROW_NUMBER))


class TradeStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source

    @property
    def readable(self) -> bool:
        """False if Forven's schema has drifted too far. Totals and records are then empty."""
        return self._db.columns(TradeRow).issuperset(_ESSENTIAL_COLUMNS)

    def require(self) -> None:
        self._db.require(TradeRow)
        if absent := [name for name in _ESSENTIAL_COLUMNS if name not in self._db.columns(TradeRow)]:
            raise StoreError(f"{self._db.path.name} has no column trades.{absent[0]}, so trades cannot be read.")

    def results(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], list[ClosedTrade]]:
        """These strategies' trades by kind, in closing order."""
        found: defaultdict[tuple[str, str], list[ClosedTrade]] = defaultdict(list)
        if self._store.attached:
            for trade in self._in_closing_order(strategy_ids):
                found[trade.strategy_id, trade.kind].append((trade.closed_at, trade.pnl, trade.equity_return))
        else:
            # Whole trades take twice as long, and every import waits for this.
            for strategy_id, kind, closed_at, pnl, fraction in _RESULTS.iterator(self._db, ids=strategy_ids):
                found[strategy_id, kind].append((parse_time(closed_at), as_float(pnl), as_float(fraction)))
        return {(strategy_id, TradeKind(kind)): results for (strategy_id, kind), results in found.items()}

    def closed(self, strategy_id: str, kind: TradeKind | None = None) -> list[Trade]:
        """One strategy's trades in closing order."""
        return [trade for trade in self._in_closing_order([strategy_id]) if kind in (None, trade.kind)]

    def balances(self, strategy_ids: Iterable[str]) -> dict[tuple[str, TradeKind], float]:
        """Each account's size at its first trade, where that was given."""
        query = TradeBalanceRow.select().where(among(TradeBalanceRow.strategy_id, strategy_ids))
        return {(row.strategy_id, TradeKind(row.kind)): row.amount for row in query.execute(self._store.own)}

    def totals(self, kind: TradeKind, strategy_ids: Iterable[str] | None = None) -> dict[str, TradeTotals]:
        """By strategy. One without a closed trade of that kind is absent."""
        if not self.readable:
            return {}
        sql = self._sql
        select = TradeRow.select(
            sql.strategy_id.alias("strategy_id"),
            fn.count(SQL("*")).alias("closed"),
            fn.sum(sql.won).alias("wins"),
            fn.total(TradeRow.pnl_usd).alias("total"),
            fn.sum(sql.net_return).alias("net"),
        ).where(sql.closed, sql.kind == kind.value)
        if strategy_ids is not None:
            select = select.where(self._made_by(strategy_ids))
        return {
            as_text(row["strategy_id"]): TradeTotals(
                row["closed"], row["wins"], row["total"] or 0.0, as_float(row["net"])
            )
            for row in stored_rows(self._db, select.group_by(SQL("1")))
        }

    def histories(self) -> dict[str, dict[str, "array[int]"]]:
        """Every trade's stamp, by domain and strategy."""
        if not self.readable:
            return {}
        sql = self._sql
        # One value for both, left undecoded, halves the work per row. No domain has a line break in it.
        key = sql.domain.concat(SQL("char(10)")).concat(fn.coalesce(sql.strategy_id, SQL("''"))).cast("BLOB")
        stamps: defaultdict[bytes, array[int]] = defaultdict(lambda: array("q"))
        query = TradeRow.select(key, sql.stamp).where(sql.closed).order_by(*sql.scan_order)
        # The bare cursor, as there may be millions.
        with self._db.explained():
            for whose, stamp in self._db.execute_sql(*query.bind(self._db).sql()):
                stamps[whose].append(stamp)
        found: dict[str, dict[str, array[int]]] = {}
        for whose, history in stamps.items():
            domain, _, strategy_id = as_text(whose).partition("\n")
            found.setdefault(domain, {})[strategy_id] = history
        return found

    def sources(self) -> dict[str, int]:
        """Standalone only. How many trades each file gave, the latest first."""
        source = TradeRow.imported_from
        query = TradeRow.select(source, fn.count(TradeRow.id).alias("trades")).where(source.is_null(False))
        rows = stored_rows(self._db, query.group_by(source).order_by(fn.max(TradeRow.id).desc()))
        return {row["imported_from"]: row["trades"] for row in rows}

    def extent(self) -> int:
        """At least as many as there are trades, found without counting them."""
        return int(TradeRow.select(fn.max(_ROW_NUMBER)).scalar(self._db) or 0) if self.readable else 0

    def revision(self) -> str:
        """Standalone only. Changes with any trade or what it cites; empty while there has been none."""
        highest, edits = _REVISION.execute(self._db).fetchone()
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
            lambda rows: list(map(self._trade, rows)),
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
        )

    @property
    def _sql(self) -> _TradeColumns:
        return _forven_columns(self._db) if self._store.attached else _our_columns()

    def _in_closing_order(self, strategy_ids: Iterable[str]) -> list[Trade]:
        if not self.readable:
            return []
        if not self._store.attached:
            rows = self._db.for_schema(_ours_in_closing_order).iterator(self._db, ids=strategy_ids)
            return list(map(self._trade, rows))
        select = self._select().where(self._sql.closed, self._made_by(strategy_ids))
        return list(map(self._trade, stored_rows(self._db, select.order_by(self._sql.closing_order, _ROW_NUMBER))))

    def _made_by(self, strategy_ids: Iterable[str]) -> Node:
        wanted = [*strategy_ids]
        exactly = among(self._sql.strategy_id, wanted)
        if not self._store.attached:
            return exactly
        # Implied by the exact condition, but only these can use Forven's indexes.
        return (among(self._db.optional(TradeRow.strategy_id), wanted) | among(TradeRow.strategy, wanted)) & exactly

    def _select(self) -> Node:
        return _as_stored(self._db, self._sql)

    def _trade(self, row: Row | dict[str, Any]) -> Trade:
        is_of_equity = not self._store.attached or _is_of_equity(row["signal"])
        return Trade(
            id=str(row["id"]),
            strategy_id=as_text(row["strategy_id"]),
            strategy=as_text(row["strategy"]),
            kind=TradeKind(row["kind"]),
            domain=row["domain"],
            closed_at=parse_time(row["closed_at"]),
            pnl=as_float(row["pnl"]),
            equity_return=as_float(row["return"]) if is_of_equity else None,
            won=bool(row["won"]),
            asset=as_text(row["asset"]) or None,
            source=row["source"],
            imported_by=row["by"],
        )


def _is_of_equity(signal_data: object) -> bool:
    """Forven's other returns are on margin, and must not be compounded with these."""
    return load_object(signal_data).get("pnl_is_equity_fraction") in (True, "true")


def history_listing(store: Store) -> SqlListing[TradeChange]:
    """What corrected, moved and removed trades were before, newest first."""
    return SqlListing(
        store.own,
        store.clock,
        TradeChangeRow.select,
        lambda rows: list(map(_change, rows)),
        key=TradeChangeRow.id,
        orders={"changed": [Order(TradeChangeRow.id, descending=True)]},
        search=(TradeChangeRow.strategy_id, TradeChangeRow.strategy, TradeChangeRow.source, TradeChangeRow.was),
        fields={
            "strategy": Field(
                Kind.WORD,
                match=lambda text: equals(TradeChangeRow.strategy_id, text) | equals(TradeChangeRow.strategy, text),
            ),
            "trade": Field(Kind.NUMBER, TradeChangeRow.trade_id),
            "change": Field(Kind.WORD, TradeChangeRow.change),
            "by": Field(Kind.WORD, TradeChangeRow.changed_by),
            "source": Field(Kind.TEXT, TradeChangeRow.source),
            "age": Field(Kind.AGE, TradeChangeRow.changed_at),
        },
    )


def _change(row: TradeChangeRow) -> TradeChange:
    return to_record(TradeChange, row, trade_id=row.trade_id and str(row.trade_id), change=Change(row.change))
