"""What the diversity guard needs to know of the strategies, from either database."""

from datetime import datetime

from peewee import SQL, fn

from forven_tui.core.families import OTHER_FAMILY
from forven_tui.core.queries import Node
from forven_tui.core.stages import is_untestable, stored_stage
from forven_tui.core.store import Store
from forven_tui.core.times import iso
from forven_tui.core.values import as_text
from forven_tui.strategies.models import StrategyRow as Row
from forven_tui.strategies.store import family_from
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.store import TradeStore


class DiversityStore:
    def __init__(self, store: Store) -> None:
        self._db = store.source
        self._trades = TradeStore(store)

    def latest_families(self, count: int) -> list[str]:
        """The family of each of the strategies created last."""
        latest = self._select().order_by(self._created.desc(), Row.id.desc()).limit(count)
        return [_family(row) for row in latest]

    def attempts_since(self, start: datetime) -> list[tuple[str, bool]]:
        """Each testable strategy's family, and whether its closed paper trades made a net profit."""
        optional = self._db.optional
        stage = fn.coalesce(fn.nullif(fn.trim(optional(Row.stage)), SQL("''")), optional(Row.status))
        select = self._select(Row.id, Row.status_reason).select_extend(stage.coerce(False).alias("stated_stage"))
        families = {
            as_text(row.id): _family(row)
            for row in select.where(self._created >= fn.julianday(iso(start)))
            if not is_untestable(stored_stage(row.stated_stage), as_text(row.status_reason))
        }
        paper = self._trades.totals(TradeKind.PAPER, families)
        return [(family, key in paper and paper[key].in_profit) for key, family in families.items()]

    @property
    def _created(self) -> Node:
        # Forven spells its times in several ways, which do not compare as text.
        return fn.julianday(Row.created_at)

    def _select(self, *more: Node) -> Node:
        select = self._db.select(Row.family, Row.type, Row.name, *more)
        self._trades.require()
        return select


def _family(row: Row) -> str:
    """Empty where the name says nothing, since that is no region to warn about."""
    family = family_from(row.family, row.type, row.name)
    return "" if family == OTHER_FAMILY else family
