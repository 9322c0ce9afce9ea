"""The kinds of work that a model is given: where each is found, what is asked, and where the answer goes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import ApprovalType
from forven_tui.approvals.store import amend_payload
from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.llm import prompts
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import Answer, Prompt, Purpose
from forven_tui.skills.proposals import SkillProposal
from forven_tui.skills.rules import Skill
from forven_tui.tasks.rules import TaskReport, task_type

if TYPE_CHECKING:
    from forven_tui.core.store import Transaction
    from forven_tui.lab.lab import Lab

#: A job's attempts, by their ids in the log.
Calls = Mapping[int, Answer]

_PROPOSALS = Query(f"type={ApprovalType.SKILL_UPDATE}")
_MOST_PRIORS = 5


class Duty(ABC):
    """One job. Making it reads what the prompt needs, and raises `LabError` if events have overtaken it."""

    prompt: Prompt

    def __init__(self, lab: Lab, subject: str) -> None:
        self._lab = lab
        self._begin(subject)

    @staticmethod
    @abstractmethod
    def subjects(lab: Lab) -> Iterator[str]:
        """All that could be worked on now, done before or not."""

    @staticmethod
    def room(lab: Lab) -> int | None:
        """How many more jobs of this kind may be done now. None is any number."""
        return None

    @abstractmethod
    def deliver(self, transaction: Transaction, answer: Answer, calls: Calls) -> str:
        """Put the answer where it belongs, and say so in a sentence."""

    def abandon(self, transaction: Transaction, calls: Calls) -> None:  # noqa: B027
        """Undo what beginning did."""

    @abstractmethod
    def _begin(self, subject: str) -> None: ...

    def _skill(self, name: str) -> Skill:
        if (skill := self._lab.skills.skills([name]).get(name)) is None:
            raise NotFoundError(f"The skill {name} is gone, or cannot be read.")
        return skill


class TextTask(Duty):
    """A task that needs nothing but text, claimed and finished as any agent would."""

    @staticmethod
    def subjects(lab: Lab) -> Iterator[str]:
        for kind in filter(None, map(task_type, lab.settings.models.task_types)):
            for task in lab.tasks.listing.rows(Query(f"is:open type={kind}", reverse=True)):
                if task.is_claimable(lab.clock()):
                    yield task.display_id

    def _begin(self, subject: str) -> None:
        lab = self._lab
        task = lab.tasks.get(subject)
        strategy = lab.strategies.detail(task.strategy_id) if task.strategy_id else None
        if strategy:
            priors = [*lab.skills.skills(strategy.strategy.cited_skills[:_MOST_PRIORS]).values()]
        else:
            priors = lab.skills.top(lab.status.regime(), limit=_MOST_PRIORS)
        self.prompt = prompts.task_prompt(task, strategy, priors)
        self._task = lab.tasks.claim(task.role, Actor.MODEL.value, task=task.id) or task

    def deliver(self, transaction: Transaction, answer: Answer, calls: Calls) -> str:
        call, output = answer.call, prompts.marked_report(answer.text, answer.call)
        report = replace(self._booked(transaction, calls), output=output, provider=call.provider, model_id=call.model)
        self._lab.tasks.finish(self._task.id, report, Actor.MODEL)
        return f"Finished by {call.provider}. See forven-tui tasks show {self._task.display_id}."

    def abandon(self, transaction: Transaction, calls: Calls) -> None:
        self._lab.tasks.release(self._task.id, self._booked(transaction, calls))

    def _booked(self, transaction: Transaction, calls: Calls) -> TaskReport:
        model_calls.book_on_task(transaction, list(calls), self._task.id)
        made = [answer.call for answer in calls.values()]
        return TaskReport(
            claim=self._task.claim,
            cost_usd=sum(call.cost_usd for call in made),
            input_tokens=sum(call.input_tokens for call in made),
            output_tokens=sum(call.output_tokens for call in made),
        )


class ProposalAdvice(Duty):
    """A line of advice, added to a proposal of the brain's that still waits. The brain's own line stays."""

    @staticmethod
    def subjects(lab: Lab) -> Iterator[str]:
        return (str(each.id) for each in lab.approvals.pending.rows(_PROPOSALS) if each.requester == Actor.BRAIN)

    def _begin(self, subject: str) -> None:
        self._seen = self._lab.approvals.get(int(subject))
        self._proposal = SkillProposal.from_payload(self._seen.payload, self._seen.target_id)
        self.prompt = prompts.warning_prompt(self._skill(self._proposal.skill_name), self._proposal)

    def deliver(self, transaction: Transaction, answer: Answer, calls: Calls) -> str:
        seen = self._seen
        if not seen.is_open or self._lab.approvals.get(seen.id).revision != seen.revision:
            raise ConflictError(f"Approval {seen.id} was decided first.")
        lines = (*self._proposal.add_what_doesnt_work, prompts.marked_line(answer.text, answer.call))
        amend_payload(transaction, seen.id, replace(self._proposal, add_what_doesnt_work=lines).as_payload())
        return f"{answer.call.provider} added a line to approval {seen.id}."


class Takeaway(Duty):
    """A skill that was learned here, put in plain words once, as a proposal."""

    @staticmethod
    def subjects(lab: Lab) -> Iterator[str]:
        for row in lab.skills.brief.rows(Query("periods>=1 -is:contested")):
            if not Takeaway.room(lab):  # Another process may have used it.
                return
            yield row.name

    @staticmethod
    def room(lab: Lab) -> int:
        waiting = lab.approvals.pending.count(Query(f"{_PROPOSALS.filter} actor={Actor.MODEL}"))
        return max(0, lab.settings.models.max_open_proposals - waiting)

    def _begin(self, subject: str) -> None:
        self._about = self._skill(subject)
        self.prompt = prompts.takeaway_prompt(self._about)

    def deliver(self, transaction: Transaction, answer: Answer, calls: Calls) -> str:
        lines, warns = [prompts.marked_line(answer.text, answer.call)], self._about.type == "failure"
        approval = self._lab.approvals.propose_skill_update(
            self._about.name,
            Actor.MODEL,
            add_what_works=() if warns else lines,
            add_what_doesnt_work=lines if warns else (),
            rationale=f"The finding in plain words ({prompts.author(answer.call)}).",
        )
        return f"{answer.call.provider} proposed a line: approval {approval.id}."


#: In the order that they are worked on.
DUTIES: Mapping[Purpose, type[Duty]] = {
    Purpose.TASK: TextTask,
    Purpose.PROPOSAL: ProposalAdvice,
    Purpose.EXTRACTION: Takeaway,
}
