"""Storing and listing verdicts."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from peewee import SQL, fn

from forven_tui.core.database import Database
from forven_tui.core.listing import Kind
from forven_tui.core.paging import Field, Order, SqlListing, known_first
from forven_tui.core.periods import Period
from forven_tui.core.times import Clock
from forven_tui.core.values import fields_of
from forven_tui.evidence.luck import MOST_LUCK
from forven_tui.review.models import ReviewRow
from forven_tui.review.records import BestSetting, ExplainedReview, Forward, Headline, Review, Suspect, Verdict
from forven_tui.runs.models import RunDecisionRow
from forven_tui.runs.store import is_partly_imported

_LISTED = (
    "strategy",
    "family",
    "verdict",
    "rank",
    "runs",
    "trials",
    "years",
    "sharpe",
    "max_drawdown",
    "luck",
    "expected_sharpe",
)


def replace_reviews(database: Database, family: str, reviews: Iterable[tuple[str, Review]]) -> None:
    ReviewRow.delete().where(ReviewRow.family == family).execute(database)
    store_reviews(database, reviews)


def store_reviews(database: Database, reviews: Iterable[tuple[str, Review]]) -> None:
    rows = (
        {"name": name, "forward": each.forward and each.forward.verdict, "record": fields_of(each)}
        | {key: getattr(each, key) for key in _LISTED}
        for name, each in reviews
    )
    database.bulk_insert(ReviewRow, rows, "REPLACE")


def review_named(database: Database, name: str) -> Review | None:
    record = ReviewRow.select(ReviewRow.record).where(ReviewRow.name == name).scalar(database)
    return _review(record) if record else None


def all_names(database: Database) -> dict[str, str]:
    return dict(ReviewRow.select(ReviewRow.name, ReviewRow.strategy).tuples().iterator(database))


def read_headline(database: Database) -> Headline:
    count = fn.count(SQL("*"))
    by_family = ReviewRow.select(ReviewRow.verdict, ReviewRow.family, count, fn.sum(ReviewRow.runs))
    traded = ReviewRow.select(ReviewRow.forward).where(ReviewRow.forward.is_null(False))
    verdicts, families, runs = Counter[Verdict](), set(), 0
    with database.snapshot():
        for verdict, family, strategies, its_runs in (
            by_family.group_by(ReviewRow.verdict, ReviewRow.family).tuples().iterator(database)
        ):
            verdicts[Verdict(verdict)] += strategies
            runs += its_runs
            if verdict not in (Verdict.TOO_GOOD, Verdict.TOO_LITTLE):
                families.add(family)
        forward = Counter(traded.scalars(database))
        unnamed = RunDecisionRow.select().where(RunDecisionRow.name == "").count(database)
    return Headline(
        runs=runs,
        unnamed=unnamed,
        verdicts=dict(verdicts),
        by_luck=round(MOST_LUCK * len(families), 2),
        below=forward["below"],
        losing=forward["losing"],
        partly_imported=is_partly_imported(database),
    )


def review_listing(
    database: Database, clock: Clock, explain: Callable[[Review], ExplainedReview]
) -> SqlListing[ExplainedReview]:
    return SqlListing(
        database,
        clock,
        select=lambda: ReviewRow.select(ReviewRow.record),
        build=lambda rows: [explain(_review(row.record)) for row in rows],
        key=ReviewRow.name,
        orders={
            "promise": [Order(ReviewRow.rank), known_first(ReviewRow.sharpe, descending=True), Order(ReviewRow.name)],
            "sharpe": [known_first(ReviewRow.sharpe, descending=True)],
            "expected": [known_first(ReviewRow.expected_sharpe, descending=True)],
            "luck": [known_first(ReviewRow.luck)],
            "trials": [Order(ReviewRow.trials, descending=True)],
            "strategy": [Order(ReviewRow.name)],
        },
        search=(ReviewRow.strategy, ReviewRow.family),
        fields={
            "strategy": Field(Kind.TEXT, ReviewRow.strategy),
            "family": Field(Kind.WORD, ReviewRow.family),
            "verdict": Field(Kind.WORD, ReviewRow.verdict),
            "forward": Field(Kind.WORD, ReviewRow.forward),
            "sharpe": Field(Kind.NUMBER, ReviewRow.sharpe),
            "expected": Field(Kind.NUMBER, ReviewRow.expected_sharpe),
            "luck": Field(Kind.NUMBER, ReviewRow.luck),
            "drawdown": Field(Kind.NUMBER, ReviewRow.max_drawdown),
            "runs": Field(Kind.NUMBER, ReviewRow.runs),
            "trials": Field(Kind.NUMBER, ReviewRow.trials),
            "years": Field(Kind.NUMBER, ReviewRow.years),
        },
        flags={"traded": ReviewRow.forward.is_null(False)},
    )


def _review(stored: dict[str, Any]) -> Review:
    for name, kind in (
        ("covered", Period),
        ("seen", Period),
        ("best", BestSetting),
        ("suspect", Suspect),
        ("forward", Forward),
    ):
        stored[name] = stored[name] and kind(*stored[name])
    for name in ("suspect", "forward"):
        stored[name] = stored[name] and stored[name]._replace(period=Period(*stored[name].period))
    stored["verdict"] = Verdict(stored["verdict"])
    return Review(**stored)
