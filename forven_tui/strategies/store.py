"""Strategies, their attached runs and their timelines. Reads serve Forven's database too; writes only ours."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property, partial

from peewee import SQL, NodeList, fn

from forven_tui.core.database import Database
from forven_tui.core.errors import NotFoundError
from forven_tui.core.families import family_from
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import (
    Deferred,
    Node,
    PreparedQuery,
    among,
    any_of,
    deferred_column,
    equals,
    list_param,
    param,
)
from forven_tui.core.stages import PATH, STAGE_SPELLINGS, UNTESTABLE, Stage, stored_stage
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import name_key
from forven_tui.core.values import as_object, as_text
from forven_tui.strategies.citation_store import cited_skills, cites
from forven_tui.strategies.forven_store import ForvenAssessments, probation_ids
from forven_tui.strategies.models import DetachedRun, StrategyEvent, StrategyRow, StrategyRun
from forven_tui.strategies.records import MAIN_ROLES, Figures, Role, Strategy, TimelineEvent

_STAGES = list(Stage)
_LONGEST_TIMELINE = 500
_SHARED_FIELDS = (
    StrategyRow.id,
    StrategyRow.name,
    StrategyRow.family,
    StrategyRow.type,
    StrategyRow.symbol,
    StrategyRow.timeframe,
    StrategyRow.status_reason,
    StrategyRow.created_at,
    StrategyRow.stage_changed_at,
    StrategyRow.updated_at,
)
_OUR_FIELDS = (
    StrategyRow.module,
    StrategyRow.module_by,
    StrategyRow.blocking_gate,
    StrategyRow.blocker,
    StrategyRow.ceiling_usd,
    StrategyRow.revision,
    StrategyRow.sharpe,
    StrategyRow.max_drawdown,
    StrategyRow.trades,
    StrategyRow.robustness,
)
#: One counter for all rows, so that its highest value tells whether any strategy has changed.
_NEXT_REVISION = StrategyRow.select(fn.coalesce(fn.max(StrategyRow.revision), 0) + 1)


def _rank(stage: Node, spellings: Mapping[str, Stage]) -> Node:
    """A stage's place in `Stage`, whichever way it is spelled."""
    ranks = " ".join(f"WHEN '{text}' THEN {_STAGES.index(each)}" for text, each in spellings.items())
    return NodeList((SQL("CASE"), stage, SQL(f"{ranks} ELSE {_STAGES.index(Stage.QUICK_SCREEN)} END")), parens=True)


_OUR_RANK = _rank(StrategyRow.stage, {each.value: each for each in Stage})


def _forven_rank(database: Database) -> Node:
    stated = fn.nullif(fn.trim(database.optional(StrategyRow.stage)), SQL("''"))
    return _rank(fn.lower(fn.trim(fn.coalesce(stated, database.optional(StrategyRow.status)))), STAGE_SPELLINGS)


def _ours(database: Database) -> Node:
    return database.select(*_SHARED_FIELDS, *_OUR_FIELDS).select_extend(_OUR_RANK.alias("stage_rank"))


def _ours_by_ids(database: Database) -> PreparedQuery:
    return PreparedQuery(_ours(database).where(StrategyRow.id.in_(list_param("ids"))).order_by(StrategyRow.id))


def _ours_by_id_or_name(database: Database) -> PreparedQuery:
    has_id = (StrategyRow.id == param("id")) | (StrategyRow.id == param("upper"))
    matching = _ours(database).where(has_id | (StrategyRow.name_key == param("name")))
    return PreparedQuery(matching.order_by(has_id.desc(), StrategyRow.id.desc()).limit(1))


class StrategyStore:
    def __init__(self, store: Store, finish: Callable[[list[Strategy]], list[Strategy]] = list) -> None:
        """`finish` adds to each batch of strategies what the database does not hold."""
        self._store = store
        self._finish = finish
        self._db = store.source
        self._rank = Deferred(partial(_forven_rank, self._db)) if store.attached else _OUR_RANK

    def find(self, text: str) -> Strategy | None:
        """By id or by name, in any letter case."""
        key, upper = name_key(text), text.strip().upper()
        if not self._store.attached:
            rows = self._db.for_schema(_ours_by_id_or_name).converted(self._db, id=text, upper=upper, name=key)
            return next(iter(self._build(list(rows))), None)
        names = (StrategyRow.id, StrategyRow.name, self._db.optional(StrategyRow.display_name))
        for condition in (StrategyRow.id.in_((text, upper)), any_of([equals(column, key) for column in names])):
            if row := self._select().where(condition).order_by(StrategyRow.id.desc()).get_or_none(self._db):
                return self._build([row])[0]
        return None

    def get(self, reference: str) -> Strategy:
        if (found := self.find(reference)) is None:
            raise NotFoundError(f"There is no strategy {reference[:80]!r}. See forven-tui strategies list.")
        return found

    def many(self, ids: Iterable[str]) -> list[Strategy]:
        if self._store.attached:
            return self._build(list(self._select().where(among(StrategyRow.id, ids)).order_by(StrategyRow.id)))
        return self._build(list(self._db.for_schema(_ours_by_ids).converted(self._db, ids=ids)))

    def active_ids(self) -> list[str]:
        """Oldest first."""
        is_active = self._in_stages(PATH) if self._store.attached else StrategyRow.stage.in_(PATH)
        return list(self._db.select(StrategyRow.id).where(is_active).order_by(StrategyRow.id).scalars(self._db))

    def count_by_stage(self) -> dict[Stage, int]:
        self._db.require(StrategyRow)
        counts = StrategyRow.select(self._rank, fn.count(SQL("*"))).group_by(SQL("1")).order_by(SQL("1"))
        return {_STAGES[rank]: count for rank, count in counts.tuples().execute(self._db)}

    @cached_property
    def listing(self) -> SqlListing[Strategy]:
        column = partial(deferred_column, self._db)
        attached = self._store.attached
        reason = column(StrategyRow.status_reason)
        family = Deferred(self._family_source)
        orders = {
            "stage": (Order(self._rank), Order(StrategyRow.id, descending=True)),
            "changed": (known_first(fn.julianday(column(StrategyRow.stage_changed_at)), descending=True),),
            "name": (Order(fn.lower(fn.coalesce(StrategyRow.name, ""))),),
            "family": (Order(fn.coalesce(family, "")),),
        }
        fields = {
            "stage": Field(Kind.WORD, match=lambda text: self._in_stages([_typed_stage(text)])),
            "family": Field(Kind.WORD, match=self._of_family),
            "skill": Field(Kind.WORD, match=lambda text: cites(self._store, StrategyRow.id, text)),
            "id": Field(Kind.WORD, StrategyRow.id),
            "symbol": Field(Kind.TEXT, column(StrategyRow.symbol)),
            "timeframe": Field(Kind.WORD, column(StrategyRow.timeframe)),
            "age": Field(Kind.AGE, column(StrategyRow.created_at)),
        }
        flags: dict[str, Node] = {
            "active": lambda: self._in_stages(PATH),
            "trading": lambda: self._in_stages((Stage.PAPER, Stage.LIVE)),
            "untestable": lambda: self._in_stages([Stage.ARCHIVED]) & fn.trim(reason).startswith(UNTESTABLE),
        }
        searched = [
            StrategyRow.id,
            StrategyRow.name,
            family,
            reason,
            column(StrategyRow.display_name if attached else StrategyRow.blocker),
        ]
        if attached:
            flags["probation"] = lambda: self._in_stages([Stage.LIVE]) & among(StrategyRow.id, probation_ids(self._db))
        else:
            figures = {
                "sharpe": StrategyRow.sharpe,
                "drawdown": StrategyRow.max_drawdown,
                "robustness": StrategyRow.robustness,
            }
            orders |= {name: (known_first(figure, descending=True),) for name, figure in figures.items()}
            fields |= {name: Field(Kind.NUMBER, figure) for name, figure in figures.items()}
            fields["gate"] = Field(Kind.WORD, StrategyRow.blocking_gate)
            flags["blocked"] = StrategyRow.stage.in_(PATH) & StrategyRow.blocking_gate.is_null(False)
        return SqlListing(
            self._db, self._store.clock, self._select, self._build, StrategyRow.id, orders, searched, fields, flags
        )

    def _select(self) -> Node:
        if not self._store.attached:
            return _ours(self._db)
        return self._db.select(*_SHARED_FIELDS, StrategyRow.metrics).select_extend(self._rank.alias("stage_rank"))

    def _build(self, rows: Sequence[Node]) -> list[Strategy]:
        ids = [row.id for row in rows]
        cited = cited_skills(self._store, ids)
        forven = ForvenAssessments(self._db, ids, last_events(self._db, ids)) if self._store.attached else None
        strategies = [
            to_record(
                Strategy,
                row,
                family=family_from(row.family, row.type, row.name),
                stage=_STAGES[row.stage_rank],
                cited_skills=cited.get(row.id, ()),
                symbol=row.symbol or None,
                timeframe=row.timeframe or None,
                explanation=None,
                unexplained="",
                **(forven.of(row, _STAGES[row.stage_rank]) if forven else {"probation": None}),
            )
            for row in rows
        ]
        return self._finish(strategies)

    def _in_stages(self, stages: Iterable[Stage | None]) -> Node:
        return self._rank.in_([_STAGES.index(stage) for stage in stages if stage])

    def _family_source(self) -> Node:
        if not self._store.attached:
            return StrategyRow.family
        return fn.coalesce(fn.nullif(self._db.optional(StrategyRow.type), SQL("''")), StrategyRow.name)

    def _of_family(self, folded: str) -> Node:
        source = self._family_source()
        if not self._store.attached:
            return equals(source, folded)
        kinds = StrategyRow.select(source).distinct().scalars(self._db)
        return among(source, (as_text(kind) for kind in kinds if family_from(None, kind, None) == folded))


def _typed_stage(text: str) -> Stage | None:
    """Any start of a stage's name will do, so that the list narrows while it is typed."""
    start = text.replace("-", "_").replace(" ", "_")
    return next((stage for stage in Stage if stage.startswith(start)), None)


def insert_strategy(tx: Transaction, name: str, **columns: str | None) -> str:
    """Strategies are never deleted, so the next row number is an id that was never used."""
    strategy_id = f"S{(StrategyRow.select(fn.max(SQL('rowid'))).scalar(tx.db) or 0) + 1:05d}"
    StrategyRow.insert(
        id=strategy_id,
        name=name,
        name_key=name_key(name),
        stage=Stage.QUICK_SCREEN,
        revision=_NEXT_REVISION,
        created_at=tx.now,
        stage_changed_at=tx.now,
        updated_at=tx.now,
        **columns,
    ).execute(tx.db)
    return strategy_id


def update_strategy(tx: Transaction, strategy_id: str, **columns: object) -> None:
    """Set columns, if any, and give the strategy a new revision."""
    StrategyRow.update(revision=_NEXT_REVISION, updated_at=tx.now, **columns).where(
        StrategyRow.id == strategy_id
    ).execute(tx.db)


def save_assessment(
    tx: Transaction, strategy_id: str, figures: Figures, blocking_gate: str | None, blocker: str
) -> None:
    """It follows from the evidence, so it is no new revision."""
    update = StrategyRow.update(blocking_gate=blocking_gate, blocker=blocker, **asdict(figures))
    update.where(StrategyRow.id == strategy_id).execute(tx.db)


def attach_runs(tx: Transaction, strategy_id: str, run_ids: Sequence[int], role: Role, actor: str) -> int:
    """Returns how many were not in that role yet. Of the main roles a run has one, so this also corrects it."""
    if role in MAIN_ROLES:
        others = StrategyRun.role.in_([each for each in MAIN_ROLES if each is not role])
        StrategyRun.delete().where(_attached(strategy_id, run_ids), others).execute(tx.db)
    rows = ({"strategy_id": strategy_id, "run_id": each, "role": role, "attached_by": actor} for each in run_ids)
    return tx.db.bulk_insert(StrategyRun, rows, "IGNORE")


def detach_runs(tx: Transaction, strategy_id: str, run_ids: Iterable[int]) -> int:
    """They remain among its trials."""
    attached = _attached(strategy_id, run_ids)
    pairs = StrategyRun.select(StrategyRun.strategy_id, StrategyRun.run_id).where(attached)
    DetachedRun.insert_from(pairs, [DetachedRun.strategy_id, DetachedRun.run_id]).on_conflict_ignore().execute(tx.db)
    return int(StrategyRun.delete().where(attached).execute(tx.db))


def pass_over_runs(tx: Transaction, strategy_id: str, run_ids: Iterable[int]) -> None:
    """They are among its trials, and are not offered to it again."""
    tx.db.bulk_insert(DetachedRun, ({"strategy_id": strategy_id, "run_id": each} for each in run_ids), "IGNORE")


def _attached(strategy_id: str, run_ids: Iterable[int]) -> Node:
    return (StrategyRun.strategy_id == strategy_id) & among(StrategyRun.run_id, run_ids)


def timeline(database: Database, strategy_id: str) -> list[TimelineEvent]:
    """The latest events, oldest first."""
    return _events(database, StrategyEvent.strategy_id == strategy_id, _LONGEST_TIMELINE)[::-1]


def last_events(database: Database, ids: Iterable[str]) -> dict[str, TimelineEvent]:
    latest = StrategyEvent.select(fn.max(StrategyEvent.id)).where(among(StrategyEvent.strategy_id, ids))
    events = _events(database, StrategyEvent.id.in_(latest.group_by(StrategyEvent.strategy_id)), None)
    return {event.strategy_id: event for event in events}


def add_event(
    tx: Transaction,
    strategy_id: str,
    old: Stage | None,
    new: Stage,
    actor: str,
    reason: str,
    details: Mapping[str, object],
) -> None:
    StrategyEvent.insert(
        strategy_id=strategy_id,
        from_state=old,
        to_state=new,
        actor=actor,
        reason=as_text(reason),
        details=details,
        created_at=tx.now,
    ).execute(tx.db)


def _events(database: Database, condition: Node, limit: int | None) -> list[TimelineEvent]:
    if not {"id", "strategy_id"} <= database.columns(StrategyEvent):
        return []
    return [
        to_record(
            TimelineEvent,
            row,
            from_stage=stored_stage(row.from_state) if row.from_state else None,
            to_stage=stored_stage(row.to_state),
            forced=as_object(row.details).get("force") is True,
            details=as_object(row.details),
        )
        for row in database.select(StrategyEvent).where(condition).order_by(StrategyEvent.id.desc()).limit(limit)
    ]
