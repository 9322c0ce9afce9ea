"""Reading what corrected, moved and removed trades were before."""

import json
from datetime import datetime

from forven_tui.core.conditions import Field, Node, equals
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store
from forven_tui.trades.models import TradeChangeRow as Row
from forven_tui.trades.rules import Change, TradeChange


def history_listing(store: Store) -> SqlListing[TradeChange]:
    """Newest first."""
    return SqlListing(
        store.own,
        store.clock,
        _select,
        _changes,
        key=Row.id,
        orders={"changed": [Order(Row.id, descending=True)]},
        search=(Row.strategy_id, Row.strategy, Row.source, Row.was),
        fields={
            "strategy": Field(Kind.WORD, match=lambda text: equals(Row.strategy_id, text) | equals(Row.strategy, text)),
            "trade": Field(Kind.NUMBER, Row.trade_id),
            "change": Field(Kind.WORD, Row.change),
            "by": Field(Kind.WORD, Row.changed_by),
            "source": Field(Kind.TEXT, Row.source),
            "age": Field(Kind.AGE, Row.changed_at),
        },
        flags={},
        raw=True,
    )


def _select() -> Node:
    return Row.select(
        Row.trade_id,
        Row.change,
        Row.was,
        Row.now,
        Row.changed_at,
        Row.strategy_id,
        Row.strategy,
        Row.source,
        Row.changed_by,
    )


def _changes(rows: list[Tuple]) -> list[TradeChange]:
    return [
        TradeChange(
            key and str(key),
            Change(change),
            json.loads(was),
            now and json.loads(now),
            datetime.fromisoformat(at),
            *rest,
        )
        for key, change, was, now, at, *rest in rows
    ]
