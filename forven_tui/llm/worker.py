"""Leases each job in the database, logs the cost of its calls, and schedules its retry."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from forven_tui.core.errors import LabError, StoreError
from forven_tui.core.store import Store
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import Answer, CallResult, Job, JobResult, Prompt, Purpose
from forven_tui.llm.job_kinds import JobKind, StartedJob
from forven_tui.llm.router import Router
from forven_tui.llm.settings import ModelsSettings
from forven_tui.tasks.service import Tasks

#: A job is given up after this many rounds in which a provider took it and gave nothing usable.
_MOST_FAILURES = 3
_AFTER_A_FAILURE = timedelta(minutes=10)
_THE_JOBS_FAULT = (CallResult.UNUSABLE, CallResult.REQUEST_REFUSED)


class Worker:
    def __init__(self, store: Store, settings: ModelsSettings, tasks: Tasks, kinds: Mapping[Purpose, JobKind]) -> None:
        """`kinds` are worked on in their order."""
        self._store = store
        self._settings = settings
        self._tasks = tasks
        self._kinds = kinds
        self.router = Router(settings, store.clock)

    def waiting(self) -> Iterator[Job]:
        """Found as they are read, so that each reflects what the ones before it did."""
        unavailable = model_calls.unavailable_jobs(self._store.own, self._store.clock())
        for purpose, kind in self._kinds.items():
            jobs = (Job(purpose, subject) for subject in kind.subjects())
            yield from islice((job for job in jobs if job not in unavailable), kind.room())

    def work(self) -> Iterator[JobResult]:
        for job in self.waiting():
            if self._tasks.cap_reached() or not any(self.router.ready(auxiliary=False)):
                return
            if any(self.router.ready(auxiliary=job.purpose is not Purpose.TASK)) and (result := self._try(job)):
                yield result

    def _try(self, job: Job) -> JobResult | None:
        """None if another process has the job."""
        longest = timedelta(seconds=self._settings.timeout_seconds * len(self._settings.providers))
        with self._store.write() as transaction:
            failures = model_calls.take_job(transaction, job, transaction.now + longest + _AFTER_A_FAILURE)
        if failures is None:
            return None
        calls: dict[int, Answer] = {}
        try:
            started = self._kinds[job.purpose].start(job.subject)
            try:
                self._ask(job, started.prompt, calls)
            except KeyboardInterrupt:
                self._hand_back(job, started, calls, failures)
                raise
            return self._conclude(job, started, calls, failures)
        except StoreError:
            raise
        except LabError as error:
            self._retry_later(job, failures + 1)
            return JobResult(*job, False, str(error), _cost(calls))

    def _ask(self, job: Job, prompt: Prompt, calls: dict[int, Answer]) -> None:
        """Each call is logged at once, so that it counts toward the cap whatever happens next."""
        for answer in self.router.attempts(prompt, auxiliary=job.purpose is not Purpose.TASK):
            with self._store.write() as transaction:
                calls[model_calls.log_call(transaction, job, answer.call)] = answer
            if self._tasks.cap_reached():
                return

    def _conclude(self, job: Job, started: StartedJob, calls: dict[int, Answer], failures: int) -> JobResult:
        tried = [answer.call for answer in calls.values()]
        with self._store.write() as transaction:
            if answer := next((each for each in calls.values() if each.text), None):
                message = started.deliver(transaction, answer, calls)
                model_calls.leave_job(transaction, job, failures, None)
                return JobResult(*job, True, message, _cost(calls))
            started.abandon(transaction, calls)
            self._retry_later(job, failures + any(call.result in _THE_JOBS_FAULT for call in tried))
        why = "; ".join(f"{call.provider}: {call.message}" for call in tried)
        return JobResult(*job, False, f"Nothing was changed. {why}", _cost(calls))

    def _hand_back(self, job: Job, started: StartedJob, calls: dict[int, Answer], failures: int) -> None:
        with suppress(LabError), self._store.write() as transaction:
            started.abandon(transaction, calls)
            model_calls.leave_job(transaction, job, failures, transaction.now)

    def _retry_later(self, job: Job, failures: int) -> None:
        with self._store.write() as transaction:
            retry_at = transaction.now + _AFTER_A_FAILURE if failures < _MOST_FAILURES else None
            model_calls.leave_job(transaction, job, failures, retry_at)


def _cost(calls: dict[int, Answer]) -> float:
    return round(sum(answer.call.cost_usd for answer in calls.values()), 9)
