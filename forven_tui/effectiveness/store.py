"""The stored skill records: a cache of what the trades and citations add up to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property

from peewee import JOIN, SQL, fn

from forven_tui.core.conditions import Field, Node, among
from forven_tui.core.database import Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing, known_first
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso, iso_or_none, parse_time
from forven_tui.effectiveness.lift import Lift, Verdict
from forven_tui.effectiveness.records import RecordStatus, SkillRecord, standing_of
from forven_tui.effectiveness.settings import EffectivenessSettings
from forven_tui.skills.models import IndexedSkill, SkillStanding
from forven_tui.skills.rules import Standing
from forven_tui.trades.models import SkillRecordRow as Row

#: Stored as `SkillRecord` has them, under the same names.
_PLAIN = (
    Row.skill,
    Row.domain,
    Row.applied,
    Row.successes,
    Row.wilson,
    Row.wilson_high,
    Row.consecutive_failures,
    Row.weighted_rate,
    Row.effective_samples,
    Row.strategies,
    Row.other_strategies,
    Row.busiest_strategy_trades,
    Row.domain_rate,
)
_PLAIN_NAMES = tuple(field.name for field in _PLAIN)
_CONVERTED = (Row.status, Row.proven_at, Row.demoted_at, Row.last_applied_at)
_LIFT = (Row.citing_rate, Row.others_rate, Row.lift_margin)


class RecordStore:
    def __init__(self, store: Store, rules: EffectivenessSettings) -> None:
        self._store = store
        self._rules = rules

    def of_skills(self, names: Iterable[str]) -> dict[str, list[SkillRecord]]:
        """By skill, the busiest domain first. A skill without a record is absent."""
        select = _select().where(among(Row.skill, names)).order_by(Row.applied.desc(), Row.domain)
        return _by_skill(self._build(self._store.own.rows(select)))

    def domains(self) -> list[str]:
        return [domain for (domain,) in self._store.own.rows(Row.select(Row.domain).distinct().order_by(Row.domain))]

    def replace(self, transaction: Transaction, records: Sequence[SkillRecord]) -> None:
        """Store these records in place of all others, with each skill's standing."""
        database = transaction.db
        database.run(Row.delete())
        database.insert_many((*_PLAIN, *_CONVERTED, *_LIFT, Row.verdict), map(_values, records))
        database.run(SkillStanding.delete())
        database.insert_many(
            [getattr(SkillStanding, name) for name in ("skill", *Standing._fields)],
            ((skill, *standing_of(own, self._rules)) for skill, own in _by_skill(records).items()),
        )

    @cached_property
    def listing(self) -> SqlListing[SkillRecord]:
        """The highest Wilson bound first."""
        rate, lift = Row.successes * SQL("1.0") / Row.applied, Row.citing_rate - Row.others_rate
        key = Row.skill.concat(" ").concat(Row.domain)
        figures = {"wilson": Row.wilson, "rate": rate, "applied": Row.applied, "strategies": Row.strategies}
        orders = {name: [Order(figure, descending=True), Order(key)] for name, figure in figures.items()}
        return SqlListing(
            self._store.own,
            self._store.clock,
            _select,
            self._build,
            key,
            orders=orders | {"lift": [known_first(lift, descending=True), Order(key)], "skill": [Order(key)]},
            search=(Row.skill, Row.domain),
            fields={
                "skill": Field(Kind.WORD, Row.skill),
                "domain": Field(Kind.WORD, Row.domain),
                "type": Field(Kind.WORD, IndexedSkill.type),
                **{name: Field(Kind.NUMBER, figure) for name, figure in (figures | {"lift": lift}).items()},
                "age": Field(Kind.AGE, Row.last_applied_at),
            },
            flags={
                "proven": Row.status == RecordStatus.PROVEN.value,
                "failing": Row.status == RecordStatus.FAILING.value,
                "helps": Row.verdict == Verdict.HELPS.value,
                "hurts": Row.verdict == Verdict.HURTS.value,
            },
            raw=True,
        )

    def _build(self, rows: list[Tuple]) -> list[SkillRecord]:
        now = self._store.clock()
        return [_record(values).aged(now, self._rules.decay_days) for values in rows]


def _select() -> Node:
    archived = IndexedSkill.alias()
    type_if_archived = archived.select(archived.type).where(archived.archived == 1, archived.name == Row.skill)
    return Row.select(*_PLAIN, *_CONVERTED, *_LIFT, fn.coalesce(IndexedSkill.type, type_if_archived)).join(
        IndexedSkill, JOIN.LEFT_OUTER, on=(IndexedSkill.archived == 0) & (IndexedSkill.name == Row.skill)
    )


def _values(record: SkillRecord) -> Tuple:
    lift = record.lift
    return (
        *(getattr(record, name) for name in _PLAIN_NAMES),
        record.status.value,
        iso_or_none(record.proven_at),
        iso_or_none(record.demoted_at),
        iso(record.last_applied_at),
        *((lift.citing_rate, lift.others_rate, lift.margin) if lift else (None, None, None)),
        record.verdict.value,
    )


def _record(values: Tuple) -> SkillRecord:
    *plain, status, proven_at, demoted_at, last_applied_at, citing_rate, others_rate, margin, skill_type = values
    return SkillRecord(
        **dict(zip(_PLAIN_NAMES, plain, strict=True)),
        status=RecordStatus(status),
        proven_at=parse_time(proven_at),
        demoted_at=parse_time(demoted_at),
        last_applied_at=datetime.fromisoformat(last_applied_at),
        lift=None if margin is None else Lift(citing_rate, others_rate, margin),
        skill_type=skill_type,
    )


def _by_skill(records: Iterable[SkillRecord]) -> dict[str, list[SkillRecord]]:
    found: defaultdict[str, list[SkillRecord]] = defaultdict(list)
    for record in records:
        found[record.skill].append(record)
    return dict(found)
