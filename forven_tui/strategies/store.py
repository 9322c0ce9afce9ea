"""Reading strategies. The two databases share the query; they differ in where figures and blockers are kept."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

from peewee import SQL, NodeList, fn

from forven_tui.core.conditions import Deferred, Field, Node, among, any_of, deferred_column, equals
from forven_tui.core.database import Tuple
from forven_tui.core.families import OTHER_FAMILY, main_family
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.stages import PATH, STAGE_SPELLINGS, UNTESTABLE, Stage
from forven_tui.core.store import Store
from forven_tui.core.text import name_key
from forven_tui.core.times import parse_time
from forven_tui.core.values import as_text
from forven_tui.strategies.citations import cited_skills, cites
from forven_tui.strategies.forven_records import ForvenRecords
from forven_tui.strategies.models import StrategyRow as Row
from forven_tui.strategies.records import Strategy

_STAGES = list(Stage)
_ASSESSED = (
    Row.module,
    Row.module_by,
    Row.blocking_gate,
    Row.blocker,
    Row.sharpe,
    Row.max_drawdown,
    Row.trades,
    Row.robustness,
    Row.ceiling_usd,
    Row.revision,
)
_ASSESSED_NAMES = tuple(field.name for field in _ASSESSED)


def family_from(family: object, kind: object, name: object) -> str:
    """The stored family; for Forven, which has none, that of the strategy's type or name. Never of its metrics."""
    return as_text(family) or main_family(as_text(kind) or as_text(name)) or OTHER_FAMILY


class StrategyStore:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.source
        self._rank = Deferred(self._stage_rank)

    def find(self, text: str) -> Strategy | None:
        """By id or by name, in any letter case."""
        key = name_key(text)
        if self._store.attached:
            names = (Row.id, Row.name, self._db.optional(Row.display_name))
            named = any_of([equals(column, key) for column in names])
        else:
            named = Row.name_key == key
        for condition in (Row.id.in_((text, text.strip().upper())), named):
            if found := self._db.rows(self._select().where(condition).order_by(Row.id.desc()).limit(1)):
                return self._build(found)[0]
        return None

    def many(self, ids: Iterable[str]) -> list[Strategy]:
        return self._build(self._db.rows(self._select().where(among(Row.id, ids)).order_by(Row.id)))

    def active_ids(self) -> list[str]:
        """Standalone only, oldest first."""
        return [each for (each,) in self._db.rows(Row.select(Row.id).where(Row.stage.in_(PATH)).order_by(Row.id))]

    def count_by_stage(self) -> dict[Stage, int]:
        self._db.require(Row)
        counts: Counter[int] = Counter(
            dict(self._db.rows(Row.select(self._rank, fn.count(SQL("*"))).group_by(SQL("1"))))
        )
        return {stage: counts[rank] for rank, stage in enumerate(_STAGES) if counts[rank]}

    @cached_property
    def listing(self) -> SqlListing[Strategy]:
        column = partial(deferred_column, self._db)
        attached = self._store.attached
        reason = column(Row.status_reason)
        family = Deferred(self._family_source)
        orders = {
            "stage": (Order(self._rank), Order(Row.id, descending=True)),
            "changed": (known_first(fn.julianday(column(Row.stage_changed_at)), descending=True),),
            "name": (Order(fn.lower(fn.coalesce(Row.name, ""))),),
            "family": (Order(fn.coalesce(family, "")),),
        }
        fields = {
            "stage": Field(Kind.WORD, match=lambda text: self._in_stages([_typed_stage(text)])),
            "family": Field(Kind.WORD, match=self._of_family),
            "skill": Field(Kind.WORD, match=lambda text: cites(self._store, Row.id, text)),
            "id": Field(Kind.WORD, Row.id),
            "symbol": Field(Kind.TEXT, column(Row.symbol)),
            "timeframe": Field(Kind.WORD, column(Row.timeframe)),
            "age": Field(Kind.AGE, column(Row.created_at)),
        }
        flags: dict[str, Node] = {
            "active": lambda: self._in_stages(PATH),
            "trading": lambda: self._in_stages((Stage.PAPER, Stage.LIVE)),
            "untestable": lambda: self._in_stages([Stage.ARCHIVED]) & fn.trim(reason).startswith(UNTESTABLE),
        }
        searched = [Row.id, Row.name, family, reason, column(Row.display_name if attached else Row.blocker)]
        if not attached:
            figures = {"sharpe": Row.sharpe, "drawdown": Row.max_drawdown, "robustness": Row.robustness}
            orders |= {name: (known_first(figure, descending=True),) for name, figure in figures.items()}
            fields |= {name: Field(Kind.NUMBER, figure) for name, figure in figures.items()}
            fields["gate"] = Field(Kind.WORD, Row.blocking_gate)
            flags["blocked"] = Row.stage.in_(PATH) & Row.blocking_gate.is_null(False)
        return SqlListing(
            self._db,
            self._store.clock,
            self._select,
            self._build,
            Row.id,
            orders,
            searched,
            fields,
            flags,
            raw=True,
        )

    def _select(self) -> Node:
        self._db.require(Row)
        shared = (Row.family, Row.type, Row.symbol, Row.timeframe, Row.status_reason)
        times = (Row.created_at, Row.stage_changed_at, Row.updated_at)
        rest = (Row.metrics,) if self._store.attached else _ASSESSED
        return Row.select(Row.id, Row.name, self._rank, *map(self._db.optional, (*shared, *times, *rest)))

    def _build(self, found: Sequence[Tuple]) -> list[Strategy]:
        ids = [as_text(values[0]) for values in found]
        cited = cited_skills(self._store, ids)
        assessed = self._assessed(ids)
        strategies = []
        for strategy_id, (_, name, rank, family, kind, symbol, timeframe, reason, *more) in zip(
            ids, found, strict=True
        ):
            created, changed, updated, *rest = more
            strategies.append(
                Strategy(
                    id=strategy_id,
                    name=as_text(name),
                    family=family_from(family, kind, name),
                    stage=_STAGES[rank],
                    cited_skills=cited.get(strategy_id, ()),
                    symbol=as_text(symbol) or None,
                    timeframe=as_text(timeframe) or None,
                    status_reason=as_text(reason),
                    created_at=parse_time(created),
                    stage_changed_at=parse_time(changed),
                    updated_at=parse_time(updated),
                    **assessed(strategy_id, _STAGES[rank], rest),
                )
            )
        return strategies

    def _assessed(self, ids: Sequence[str]) -> Callable[[str, Stage, list[Any]], dict[str, Any]]:
        if not self._store.attached:
            return lambda _id, _stage, rest: dict(zip(_ASSESSED_NAMES, rest, strict=True))
        records = ForvenRecords(self._db, ids)
        return lambda strategy_id, stage, rest: records.assessment(strategy_id, stage, rest[0])

    def _stage_rank(self) -> Node:
        """A stage's place in `Stage`, whichever way it is spelled."""
        stage: Node = Row.stage
        spellings = {each.value: each for each in Stage}
        if self._store.attached:
            stated = fn.nullif(fn.trim(self._db.optional(Row.stage)), SQL("''"))
            stage, spellings = fn.lower(fn.trim(fn.coalesce(stated, self._db.optional(Row.status)))), STAGE_SPELLINGS
        cases = " ".join(f"WHEN '{text}' THEN {_STAGES.index(each)}" for text, each in spellings.items())
        return NodeList((SQL("CASE"), stage, SQL(f"{cases} ELSE {_STAGES.index(Stage.QUICK_SCREEN)} END")), parens=True)

    def _in_stages(self, stages: Iterable[Stage | None]) -> Node:
        return self._rank.in_([_STAGES.index(stage) for stage in stages if stage])

    def _family_source(self) -> Node:
        if not self._store.attached:
            return Row.family
        return fn.coalesce(fn.nullif(self._db.optional(Row.type), SQL("''")), Row.name)

    def _of_family(self, folded: str) -> Node:
        source = self._family_source()
        if not self._store.attached:
            return equals(source, folded)
        kinds = self._db.rows(Row.select(source).distinct())
        return among(source, (as_text(kind) for (kind,) in kinds if family_from(None, kind, None) == folded))


def _typed_stage(text: str) -> Stage | None:
    """Any start of a stage's name will do, so that the list narrows while it is typed."""
    start = text.replace("-", "_").replace(" ", "_")
    return next((stage for stage in Stage if stage.startswith(start)), None)
