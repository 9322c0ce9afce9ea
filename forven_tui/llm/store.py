"""The log of model calls, and which jobs are taken."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from peewee import fn

from forven_tui.core.conditions import Field
from forven_tui.core.database import Database, Tuple
from forven_tui.core.filters import Kind
from forven_tui.core.paging import Order, SqlListing
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import iso, iso_or_none, parse_time
from forven_tui.llm.calls import Job, LoggedCall, ModelCall, Purpose
from forven_tui.llm.models import StoredCall, StoredJob


def log_call(transaction: Transaction, job: Job, call: ModelCall) -> int:
    values = asdict(call) | job._asdict() | {"created_at": iso(call.created_at)}
    return transaction.db.insert(StoredCall.insert(**values))


def book_on_task(transaction: Transaction, call_ids: Sequence[int], task_id: int) -> None:
    transaction.db.run(StoredCall.update(booked_on_task=task_id).where(StoredCall.id.in_(call_ids)))


def unbooked_cost_since(database: Database, moment: datetime) -> float:
    unbooked = (StoredCall.created_at >= iso(moment)) & StoredCall.booked_on_task.is_null()
    return float(database.scalar(StoredCall.select(fn.total(StoredCall.cost_usd)).where(unbooked)))


def call_listing(store: Store) -> SqlListing[LoggedCall]:
    words = ("purpose", "provider", "result")
    return SqlListing(
        store.own,
        store.clock,
        select=lambda: StoredCall.select(*(getattr(StoredCall, name) for name in LoggedCall._fields)),
        build=lambda rows: [_logged(row) for row in rows],
        key=StoredCall.id,
        orders={"newest": [Order(StoredCall.id, True)], "cost": [Order(StoredCall.cost_usd, True)]},
        search=[StoredCall.subject, StoredCall.model, StoredCall.message],
        fields={name: Field(Kind.WORD, getattr(StoredCall, name)) for name in words}
        | {"cost": Field(Kind.NUMBER, StoredCall.cost_usd), "age": Field(Kind.AGE, StoredCall.created_at)},
        raw=True,
    )


def unavailable_jobs(database: Database, now: datetime) -> set[Job]:
    """Those that are finished, given up, taken by a process or waiting for their next try."""
    query = StoredJob.select(StoredJob.purpose, StoredJob.subject)
    rows = database.rows(query.where(StoredJob.retry_at.is_null() | (StoredJob.retry_at > iso(now))))
    return {Job(Purpose(purpose), subject) for purpose, subject in rows}


def take_job(transaction: Transaction, job: Job, until: datetime) -> int | None:
    """Reserve a job and return how often it has failed; None if it is unavailable."""
    this = (StoredJob.purpose == job.purpose) & (StoredJob.subject == job.subject)
    found = transaction.db.one(StoredJob.select(StoredJob.failures, StoredJob.retry_at).where(this))
    if found and (found[1] is None or found[1] > iso(transaction.now)):
        return None
    failures: int = found[0] if found else 0
    leave_job(transaction, job, failures, until)
    return failures


def leave_job(transaction: Transaction, job: Job, failures: int, retry_at: datetime | None) -> None:
    columns = (StoredJob.purpose, StoredJob.subject, StoredJob.failures, StoredJob.retry_at)
    transaction.db.insert_many(columns, [(*job, failures, iso_or_none(retry_at))], on_conflict="REPLACE")


def _logged(row: Tuple) -> LoggedCall:
    return LoggedCall._make((row[0], parse_time(row[1]), *row[2:-1], bool(row[-1])))
