"""Which trades each source held when it was last read."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from forven_tui.core.conditions import Node
from forven_tui.core.database import Database
from forven_tui.trades.models import TradeReadingRow as Row
from forven_tui.trades.rules import TradeKind


class Reading(NamedTuple):
    strategy_id: str
    kind: TradeKind
    source: str
    #: What the file itself called the strategy, or "".
    named: str
    trade_ids: list[int]


def readings_of_source(database: Database, source: str) -> list[Reading]:
    return _readings(database, Row.source == source)


def readings_of_strategy(database: Database, strategy_id: str, kind: TradeKind) -> list[Reading]:
    return _readings(database, (Row.strategy_id == strategy_id) & (Row.kind == kind.value))


def save_readings(database: Database, readings: Iterable[Reading]) -> None:
    rows = ((key, kind.value, source, named, json.dumps(ids)) for key, kind, source, named, ids in readings)
    database.insert_many([getattr(Row, name) for name in Reading._fields], rows, on_conflict="REPLACE")


def _readings(database: Database, condition: Node) -> list[Reading]:
    rows = database.rows(Row.select(*(getattr(Row, name) for name in Reading._fields)).where(condition))
    return [Reading(key, TradeKind(kind), source, named, json.loads(ids)) for key, kind, source, named, ids in rows]
