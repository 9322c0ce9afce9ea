"""Hypotheses as the index has them."""

from collections.abc import Sequence

from peewee import SQL, Case, Expression, fn

from forven_tui.core.conditions import Field, Node, bound
from forven_tui.core.database import Database
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.periods import DAYS_A_YEAR
from forven_tui.core.store import Store
from forven_tui.hypotheses.files import COLUMNS, hypothesis_from
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.settings import LearningSettings
from forven_tui.skills.models import IndexedHypothesis as Indexed


def open_hypothesis_id(database: Database, pattern: str) -> str | None:
    row = database.one("SELECT id FROM hypothesis_index WHERE pattern = ?", (pattern,))
    return row[0] if row else None


def hypothesis_listing(store: Store, promote_at: int, rules: LearningSettings) -> SqlListing[Hypothesis]:
    last_seen = fn.coalesce(Indexed.last_seen, SQL("''"))
    by_id: Sequence[Order] = [Order(fn.length(Indexed.id)), Order(Indexed.id)]
    nearest = [
        Order(Indexed.problem.is_null(False)),
        Order(_progress(promote_at, rules), descending=True),
        Order(fn.coalesce(Indexed.strength, 0), descending=True),
        Order(Indexed.count, descending=True),
    ]
    return SqlListing(
        store.own,
        store.clock,
        lambda: Indexed.select(*COLUMNS),
        lambda rows: [hypothesis_from(row) for row in rows],
        key=Indexed.id,
        orders={
            "support": [*nearest, Order(Indexed.against), Order(last_seen, True), *by_id],
            "newest": [Order(last_seen, descending=True), *by_id],
            "pattern": [Order(Indexed.pattern)],
            "id": by_id,
        },
        search=lambda text: fn.instr(Indexed.words, bound(text)) > 0,
        fields={
            "id": Field(Kind.WORD, Indexed.id),
            "pattern": Field(Kind.TEXT, Indexed.pattern),
            "count": Field(Kind.NUMBER, Indexed.count),
            "against": Field(Kind.NUMBER, Indexed.against),
            "strength": Field(Kind.NUMBER, Indexed.strength),
            "years": Field(Kind.NUMBER, Indexed.years),
            "age": Field(Kind.AGE, Indexed.last_seen),
        },
        flags={"contested": Indexed.against > 0, "unreadable": Indexed.problem.is_null(False)},
        raw=True,
    )


def _progress(promote_at: int, rules: LearningSettings) -> Node:
    """The share that it has of whatever it most lacks. One that lacks nothing is blocked, and counts as half way."""

    def share(column: Node, goal: float) -> Node:
        return Expression(column, "/", bound(float(goal)))

    count = share(Indexed.count, promote_at)
    days = share(fn.round(Indexed.years * DAYS_A_YEAR), rules.min_days)
    least = fn.min(count, days, share(Indexed.strength, rules.min_strength))
    return Case(None, [(least.is_null(), count), (least >= 1, bound(0.5))], least)
