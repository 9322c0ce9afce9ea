"""The stored skill records: a cache of what the trades and citations add up to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from peewee import JOIN, SQL, fn

from forven_tui.core import kv
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.queries import Node, among, stored_rows
from forven_tui.core.store import Store, Transaction
from forven_tui.core.values import as_object, fields_of
from forven_tui.effectiveness.models import SkillRecordRow
from forven_tui.effectiveness.records import RecordStatus, SkillRecord, standing_of
from forven_tui.effectiveness.rules import Lift, Verdict
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.skills.models import IndexedSkill, SkillStanding
from forven_tui.strategies.citation_store import cited_skills
from forven_tui.strategies.models import StrategyRow

_CITATIONS = "effectiveness:citations"


class RecordStore:
    def __init__(self, store: Store, rules: EffectivenessSettings) -> None:
        self._store = store
        self._rules = rules

    def of_skills(self, names: Iterable[str]) -> dict[str, list[SkillRecord]]:
        """By skill, the busiest domain first. A skill without a record is absent."""
        select = (
            _select()
            .where(among(SkillRecordRow.skill, names))
            .order_by(SkillRecordRow.applied.desc(), SkillRecordRow.domain)
        )
        return _by_skill(self._build(select.execute(self._store.own)))

    def domains(self) -> list[str]:
        return list(
            SkillRecordRow.select(SkillRecordRow.domain)
            .distinct()
            .order_by(SkillRecordRow.domain)
            .scalars(self._store.own)
        )

    def replace(self, transaction: Transaction, records: Sequence[SkillRecord]) -> None:
        """Store these records in place of all others, with each skill's standing."""
        database = transaction.db
        SkillRecordRow.delete().execute(database)
        database.bulk_insert(SkillRecordRow, map(_stored, records))
        standings = {skill: standing_of(own, self._rules) for skill, own in _by_skill(records).items()}
        SkillStanding.delete().execute(database)
        database.bulk_insert(SkillStanding, ({"skill": skill, **each._asdict()} for skill, each in standings.items()))

    @cached_property
    def listing(self) -> SqlListing[SkillRecord]:
        """The highest Wilson bound first."""
        rate, lift = (
            SkillRecordRow.successes * SQL("1.0") / SkillRecordRow.applied,
            SkillRecordRow.citing_rate - SkillRecordRow.others_rate,
        )
        key = SkillRecordRow.skill.concat(" ").concat(SkillRecordRow.domain)
        figures = {
            "wilson": SkillRecordRow.wilson,
            "rate": rate,
            "applied": SkillRecordRow.applied,
            "strategies": SkillRecordRow.strategies,
        }
        orders = {name: [Order(figure, descending=True), Order(key)] for name, figure in figures.items()}
        return SqlListing(
            self._store.own,
            self._store.clock,
            _select,
            self._build,
            key,
            orders=orders | {"lift": [known_first(lift, descending=True), Order(key)], "skill": [Order(key)]},
            search=(SkillRecordRow.skill, SkillRecordRow.domain),
            fields={
                "skill": Field(Kind.WORD, SkillRecordRow.skill),
                "domain": Field(Kind.WORD, SkillRecordRow.domain),
                "type": Field(Kind.WORD, IndexedSkill.type),
                **{name: Field(Kind.NUMBER, figure) for name, figure in (figures | {"lift": lift}).items()},
                "age": Field(Kind.AGE, SkillRecordRow.last_applied_at),
            },
            flags={
                "proven": SkillRecordRow.status == RecordStatus.PROVEN.value,
                "failing": SkillRecordRow.status == RecordStatus.FAILING.value,
                "helps": SkillRecordRow.verdict == Verdict.HELPS.value,
                "hurts": SkillRecordRow.verdict == Verdict.HURTS.value,
            },
        )

    def _build(self, rows: Iterable[SkillRecordRow]) -> list[SkillRecord]:
        now = self._store.clock()
        return [_record(row).aged(now, self._rules.decay_days) for row in rows]


def _select() -> Node:
    archived = IndexedSkill.alias()
    type_if_archived = archived.select(archived.type).where(
        archived.archived == 1, archived.name == SkillRecordRow.skill
    )
    skill_type = fn.coalesce(IndexedSkill.type, type_if_archived).coerce(False).alias("skill_type")
    its_skill = (IndexedSkill.archived == 0) & (IndexedSkill.name == SkillRecordRow.skill)
    return SkillRecordRow.select(SkillRecordRow, skill_type).join(IndexedSkill, JOIN.LEFT_OUTER, on=its_skill).objects()


def _stored(record: SkillRecord) -> dict[str, object]:
    stored, lift = fields_of(record, "verdict"), record.lift
    del stored["lift"], stored["skill_type"]
    return stored | {
        "citing_rate": lift.citing_rate if lift else None,
        "others_rate": lift.others_rate if lift else None,
        "lift_margin": lift.margin if lift else None,
    }


def _record(row: Node) -> SkillRecord:
    lift = None if row.lift_margin is None else Lift(row.citing_rate, row.others_rate, row.lift_margin)
    return to_record(SkillRecord, row, status=RecordStatus(row.status), lift=lift)


def _by_skill(records: Iterable[SkillRecord]) -> dict[str, list[SkillRecord]]:
    found: defaultdict[str, list[SkillRecord]] = defaultdict(list)
    for record in records:
        found[record.skill].append(record)
    return dict(found)


def lasting_citations(store: Store) -> dict[str, tuple[str, ...]]:
    """What Forven's strategies cite, by id, kept after Forven has deleted the tasks that said so.

    Without the past ones, a skill would be compared with its own older strategies.
    """
    cited = cited_skills(store)
    if not store.source.has(StrategyRow):
        return cited
    kept, keep = as_object(kv.read_value(store.own, _CITATIONS)), {}
    for strategy_id, created_at in stored_rows(
        store.source, store.source.select(StrategyRow.id, StrategyRow.created_at)
    ):
        # A home that was started afresh gives out the same ids again.
        key = f"{strategy_id} {created_at}"
        if names := cited.get(strategy_id) or kept.get(key):
            cited[strategy_id], keep[key] = tuple(names), list(names)
    if keep != kept:
        with store.write() as transaction:
            kv.write_value(transaction, _CITATIONS, keep)
    return cited
