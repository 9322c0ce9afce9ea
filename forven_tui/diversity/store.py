"""What the diversity guard needs to know of the strategies, from either database."""

from datetime import datetime

from peewee import SQL, fn

from forven_tui.core.families import OTHER_FAMILY, family_from
from forven_tui.core.queries import Node
from forven_tui.core.stages import STAGE_SPELLINGS, is_untestable, stored_stage
from forven_tui.core.store import Store
from forven_tui.core.times import iso
from forven_tui.core.values import as_text
from forven_tui.diversity.forven_rules import forven_family
from forven_tui.diversity.models import ForvenStrategyText as Text
from forven_tui.strategies.models import StrategyEvent
from forven_tui.strategies.models import StrategyRow as Row
from forven_tui.trades.rules import TradeKind
from forven_tui.trades.store import TradeStore

_TRADING = [spelling for spelling, stage in STAGE_SPELLINGS.items() if stage.is_trading]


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


class ForvenGuardStore:
    """The same two questions, as Forven's own guard answers them."""

    def __init__(self, store: Store) -> None:
        self._db = store.source

    def latest_families(self, count: int) -> list[str]:
        """Of the strategies updated last."""
        latest = self._db.select(Text.id).order_by(fn.julianday(self._db.optional(Text.updated_at)).desc()).limit(count)
        return [_forven_family(row) for row in self._db.select(Text).where(Text.id.in_(latest)).iterator()]

    def attempts_since(self, start: datetime) -> list[tuple[str, bool]]:
        """Every strategy is an attempt, and one that ever reached paper has survived."""
        moves = self._db.select(StrategyEvent.strategy_id).where(StrategyEvent.to_state.in_(_TRADING))
        traded = set(moves.distinct().scalars())
        created = fn.julianday(self._db.optional(Text.created_at))
        return [
            (_forven_family(row), row.id in traded or stored_stage(row.stage or row.status).is_trading)
            for row in self._db.select(Text).where(created >= fn.julianday(iso(start))).iterator()
        ]


def _forven_family(row: Text) -> str:
    texts = (row.type, row.runtime_type, row.name, row.display_id, row.id, row.params, row.metrics, row.notes)
    return forven_family(" ".join(map(as_text, texts)))


def _family(row: Row) -> str:
    """Empty where the name says nothing, since that is no region to warn about."""
    family = family_from(row.family, row.type, row.name)
    return "" if family == OTHER_FAMILY else family
