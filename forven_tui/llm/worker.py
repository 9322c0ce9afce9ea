"""Taking jobs, paying for the calls that they need, and deciding when to try again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING

from forven_tui.core.errors import LabError, StoreError
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import Answer, CallResult, Job, JobResult, Prompt, Purpose
from forven_tui.llm.duties import DUTIES, Duty
from forven_tui.llm.router import Router

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: A job is given up after this many rounds in which a provider took it and gave nothing usable.
_MOST_FAILURES = 3
_AFTER_A_FAILURE = timedelta(minutes=10)
_THE_JOBS_FAULT = (CallResult.UNUSABLE, CallResult.REQUEST_REFUSED)


class Worker:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._settings = lab.settings.models
        self.router = Router(self._settings, lab.clock)

    def waiting(self) -> Iterator[Job]:
        """Found as they are read, so that each reflects what the ones before it did."""
        unavailable = model_calls.unavailable_jobs(self._lab.store.own, self._lab.clock())
        for purpose, duty in DUTIES.items():
            jobs = (Job(purpose, subject) for subject in duty.subjects(self._lab))
            yield from islice((job for job in jobs if job not in unavailable), duty.room(self._lab))

    def work(self) -> Iterator[JobResult]:
        for job in self.waiting():
            if self._lab.tasks.cap_reached() or not any(self.router.ready(auxiliary=False)):
                return
            if any(self.router.ready(auxiliary=job.purpose is not Purpose.TASK)) and (result := self._try(job)):
                yield result

    def _try(self, job: Job) -> JobResult | None:
        """None if another process has the job."""
        lab = self._lab
        longest = timedelta(seconds=self._settings.timeout_seconds * len(self._settings.providers))
        with lab.store.write() as transaction:
            failures = model_calls.take_job(transaction, job, transaction.now + longest + _AFTER_A_FAILURE)
        if failures is None:
            return None
        calls: dict[int, Answer] = {}
        try:
            duty = DUTIES[job.purpose](lab, job.subject)
            try:
                self._ask(job, duty.prompt, calls)
            except KeyboardInterrupt:
                self._hand_back(job, duty, calls, failures)
                raise
            return self._conclude(job, duty, calls, failures)
        except StoreError:
            raise
        except LabError as error:
            self._retry_later(job, failures + 1)
            return JobResult(*job, False, str(error), _cost(calls))

    def _ask(self, job: Job, prompt: Prompt, calls: dict[int, Answer]) -> None:
        """Each call is logged at once, so that it counts toward the cap whatever happens next."""
        for answer in self.router.attempts(prompt, auxiliary=job.purpose is not Purpose.TASK):
            with self._lab.store.write() as transaction:
                calls[model_calls.log_call(transaction, job, answer.call)] = answer
            if self._lab.tasks.cap_reached():
                return

    def _conclude(self, job: Job, duty: Duty, calls: dict[int, Answer], failures: int) -> JobResult:
        tried = [answer.call for answer in calls.values()]
        with self._lab.store.write() as transaction:
            if answer := next((each for each in calls.values() if each.text), None):
                message = duty.deliver(transaction, answer, calls)
                model_calls.leave_job(transaction, job, failures, None)
                return JobResult(*job, True, message, _cost(calls))
            duty.abandon(transaction, calls)
            self._retry_later(job, failures + any(call.result in _THE_JOBS_FAULT for call in tried))
        why = "; ".join(f"{call.provider}: {call.message}" for call in tried)
        return JobResult(*job, False, f"Nothing was changed. {why}", _cost(calls))

    def _hand_back(self, job: Job, duty: Duty, calls: dict[int, Answer], failures: int) -> None:
        with suppress(LabError), self._lab.store.write() as transaction:
            duty.abandon(transaction, calls)
            model_calls.leave_job(transaction, job, failures, transaction.now)

    def _retry_later(self, job: Job, failures: int) -> None:
        with self._lab.store.write() as transaction:
            retry_at = transaction.now + _AFTER_A_FAILURE if failures < _MOST_FAILURES else None
            model_calls.leave_job(transaction, job, failures, retry_at)


def _cost(calls: dict[int, Answer]) -> float:
    return round(sum(answer.call.cost_usd for answer in calls.values()), 9)
