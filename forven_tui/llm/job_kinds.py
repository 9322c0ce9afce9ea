"""The kinds of work that a model is given: where each is found, what is asked, and where the answer goes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from forven_tui.approvals.rules import ApprovalType
from forven_tui.approvals.service import Approvals
from forven_tui.approvals.store import amend_payload
from forven_tui.core.errors import ConflictError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.store import Transaction
from forven_tui.core.times import Clock
from forven_tui.llm import prompts
from forven_tui.llm import store as model_calls
from forven_tui.llm.calls import Answer, Prompt
from forven_tui.skills.proposals import SkillProposal
from forven_tui.skills.rules import Skill
from forven_tui.skills.service import Skills
from forven_tui.strategies.records import StrategyDetail
from forven_tui.tasks.rules import Task, TaskReport, task_type
from forven_tui.tasks.service import Tasks

#: A job's attempts, by their ids in the log.
Calls = Mapping[int, Answer]

_PROPOSALS = Query(f"type={ApprovalType.SKILL_UPDATE}")
_MOST_PRIORS = 5


class StartedJob(NamedTuple):
    prompt: Prompt
    #: Puts the answer where it belongs, and says so in a sentence.
    deliver: Callable[[Transaction, Answer, Calls], str]
    #: Undoes what starting did.
    abandon: Callable[[Transaction, Calls], object] = lambda _transaction, _calls: None


class JobKind(Protocol):
    def subjects(self) -> Iterator[str]:
        """All that could be worked on now, done before or not."""

    def room(self) -> int | None:
        """How many more jobs of this kind may be done now. None is any number."""

    def start(self, subject: str) -> StartedJob:
        """Reads what the prompt needs, and raises `LabError` if events have overtaken the job."""


@dataclass(frozen=True)
class TextTasks:
    """Tasks that need nothing but text, claimed and finished as any agent would."""

    _types: Sequence[str]
    _tasks: Tasks
    _skills: Skills
    _strategy: Callable[[str], StrategyDetail]
    _regime: Callable[[], str | None]
    _clock: Clock

    def subjects(self) -> Iterator[str]:
        for kind in filter(None, map(task_type, self._types)):
            for task in self._tasks.listing.rows(Query(f"is:open type={kind}", reverse=True)):
                if task.is_claimable(self._clock()):
                    yield task.display_id

    def room(self) -> None:
        return None

    def start(self, subject: str) -> StartedJob:
        task = self._tasks.get(subject)
        strategy = self._strategy(task.strategy_id) if task.strategy_id else None
        if strategy:
            priors = [*self._skills.skills(strategy.strategy.cited_skills[:_MOST_PRIORS]).values()]
        else:
            priors = self._skills.top(self._regime(), limit=_MOST_PRIORS)
        prompt = prompts.task_prompt(task, strategy, priors)
        claimed = self._tasks.claim(task.role, Actor.MODEL.value, task=task.id) or task
        return StartedJob(prompt, partial(self._finish, claimed), partial(self._release, claimed))

    def _finish(self, task: Task, transaction: Transaction, answer: Answer, calls: Calls) -> str:
        call, output = answer.call, prompts.marked_report(answer.text, answer.call)
        report = replace(_booked(task, transaction, calls), output=output, provider=call.provider, model_id=call.model)
        self._tasks.finish(task.id, report, Actor.MODEL)
        return f"Finished by {call.provider}. See forven-tui tasks show {task.display_id}."

    def _release(self, task: Task, transaction: Transaction, calls: Calls) -> None:
        self._tasks.release(task.id, _booked(task, transaction, calls))


@dataclass(frozen=True)
class ProposalAdvice:
    """A line of advice, added to a proposal of the brain's that still waits. The brain's own line stays."""

    _approvals: Approvals
    _skills: Skills

    def subjects(self) -> Iterator[str]:
        return (str(each.id) for each in self._approvals.pending.rows(_PROPOSALS) if each.requester == Actor.BRAIN)

    def room(self) -> None:
        return None

    def start(self, subject: str) -> StartedJob:
        seen = self._approvals.get(int(subject))
        proposal = SkillProposal.from_payload(seen.payload, seen.target_id)

        def deliver(transaction: Transaction, answer: Answer, _calls: Calls) -> str:
            if not seen.is_open or self._approvals.get(seen.id).revision != seen.revision:
                raise ConflictError(f"Approval {seen.id} was decided first.")
            lines = (*proposal.add_what_doesnt_work, prompts.marked_line(answer.text, answer.call))
            amend_payload(transaction, seen.id, replace(proposal, add_what_doesnt_work=lines).as_payload())
            return f"{answer.call.provider} added a line to approval {seen.id}."

        return StartedJob(prompts.warning_prompt(_skill(self._skills, proposal.skill_name), proposal), deliver)


@dataclass(frozen=True)
class Takeaways:
    """A skill that was learned here, put in plain words once, as a proposal."""

    _most_open: int
    _approvals: Approvals
    _skills: Skills

    def subjects(self) -> Iterator[str]:
        for row in self._skills.brief.rows(Query("periods>=1 -is:contested")):
            if not self.room():  # Another process may have used it.
                return
            yield row.name

    def room(self) -> int:
        waiting = self._approvals.pending.count(Query(f"{_PROPOSALS.filter} actor={Actor.MODEL}"))
        return max(0, self._most_open - waiting)

    def start(self, subject: str) -> StartedJob:
        skill = _skill(self._skills, subject)

        def deliver(_transaction: Transaction, answer: Answer, _calls: Calls) -> str:
            lines, warns = [prompts.marked_line(answer.text, answer.call)], skill.type == "failure"
            approval = self._approvals.propose_skill_update(
                skill.name,
                Actor.MODEL,
                add_what_works=() if warns else lines,
                add_what_doesnt_work=lines if warns else (),
                rationale=f"The finding in plain words ({prompts.author(answer.call)}).",
            )
            return f"{answer.call.provider} proposed a line: approval {approval.id}."

        return StartedJob(prompts.takeaway_prompt(skill), deliver)


def _skill(skills: Skills, name: str) -> Skill:
    if (skill := skills.skills([name]).get(name)) is None:
        raise NotFoundError(f"The skill {name} is gone, or cannot be read.")
    return skill


def _booked(task: Task, transaction: Transaction, calls: Calls) -> TaskReport:
    model_calls.book_on_task(transaction, list(calls), task.id)
    made = [answer.call for answer in calls.values()]
    return TaskReport(
        claim=task.claim,
        cost_usd=sum(call.cost_usd for call in made),
        input_tokens=sum(call.input_tokens for call in made),
        output_tokens=sum(call.output_tokens for call in made),
    )
