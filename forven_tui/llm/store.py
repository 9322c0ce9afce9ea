"""The log of model calls, and which jobs are taken."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from peewee import fn

from forven_tui.core.database import Database
from forven_tui.core.listing import Kind
from forven_tui.core.models import to_record
from forven_tui.core.paging import Field, Order, SqlListing
from forven_tui.core.queries import Node
from forven_tui.core.store import Store, Transaction
from forven_tui.llm.calls import Job, LoggedCall, ModelCall, Purpose
from forven_tui.llm.models import StoredCall, StoredJob


def log_call(transaction: Transaction, job: Job, call: ModelCall) -> int:
    return int(StoredCall.insert(**asdict(call), **job._asdict()).execute(transaction.db))


def book_on_task(transaction: Transaction, call_ids: Sequence[int], task_id: int) -> None:
    StoredCall.update(booked_on_task=task_id).where(StoredCall.id.in_(call_ids)).execute(transaction.db)


def unbooked_cost_since(database: Database, moment: datetime) -> float:
    unbooked = (StoredCall.created_at >= moment) & StoredCall.booked_on_task.is_null()
    return float(StoredCall.select(fn.total(StoredCall.cost_usd)).where(unbooked).scalar(database))


def call_listing(store: Store) -> SqlListing[LoggedCall]:
    words = ("purpose", "provider", "result")
    return SqlListing(
        store.own,
        store.clock,
        select=StoredCall.select,
        build=lambda rows: [to_record(LoggedCall, row) for row in rows],
        key=StoredCall.id,
        orders={"newest": [Order(StoredCall.id, True)], "cost": [Order(StoredCall.cost_usd, True)]},
        search=[StoredCall.subject, StoredCall.model, StoredCall.message],
        fields={name: Field(Kind.WORD, getattr(StoredCall, name)) for name in words}
        | {"cost": Field(Kind.NUMBER, StoredCall.cost_usd), "age": Field(Kind.AGE, StoredCall.created_at)},
    )


def unavailable_jobs(database: Database, now: datetime) -> set[Job]:
    """Those that are finished, given up, taken by a process or waiting for their next try."""
    rows = StoredJob.select().where(_is_unavailable(now)).execute(database)
    return {Job(Purpose(row.purpose), row.subject) for row in rows}


def take_job(transaction: Transaction, job: Job, until: datetime) -> int | None:
    """Reserve a job and return how often it has failed; None if it is unavailable."""
    this = StoredJob.select(StoredJob.failures).where(
        StoredJob.purpose == job.purpose, StoredJob.subject == job.subject
    )
    if this.where(_is_unavailable(transaction.now)).exists(transaction.db):
        return None
    failures: int = this.scalar(transaction.db) or 0
    leave_job(transaction, job, failures, until)
    return failures


def leave_job(transaction: Transaction, job: Job, failures: int, retry_at: datetime | None) -> None:
    row = StoredJob.insert(**job._asdict(), failures=failures, retry_at=retry_at)
    row.on_conflict_replace().execute(transaction.db)


def _is_unavailable(now: datetime) -> Node:
    return StoredJob.retry_at.is_null() | (StoredJob.retry_at > now)
