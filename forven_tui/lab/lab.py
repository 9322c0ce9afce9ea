"""An open lab."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self, TypeVar, cast

from forven_tui.core.errors import ForbiddenError, UnavailableError
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.status import Mode
from forven_tui.core.store import Store
from forven_tui.lab.settings import Settings

if TYPE_CHECKING:
    from forven_tui.approvals.service import Approvals
    from forven_tui.consolidation.service import Consolidation
    from forven_tui.context.service import Context
    from forven_tui.core.status import Progress
    from forven_tui.diversity.service import Diversity
    from forven_tui.effectiveness.service import Effectiveness
    from forven_tui.hypotheses.service import Hypotheses
    from forven_tui.ingest.service import Ingest
    from forven_tui.lab.actions import Actions
    from forven_tui.lab.live import Live
    from forven_tui.lab.status import Status
    from forven_tui.learning.report import LearningReport
    from forven_tui.learning.service import Learning
    from forven_tui.lessons.service import Lessons
    from forven_tui.llm.service import Models
    from forven_tui.memory.drafts import Drafts
    from forven_tui.memory.service import Memory
    from forven_tui.pipeline.brain import Brain
    from forven_tui.pipeline.service import Strategies
    from forven_tui.review.service import Reviews
    from forven_tui.risk.service import Risk
    from forven_tui.runs.service import Runs
    from forven_tui.skills.outcome_service import Outcomes
    from forven_tui.skills.service import Skills
    from forven_tui.tasks.service import Tasks
    from forven_tui.trades.service import Trades

T = TypeVar("T")
_MODULES = {
    "outcomes": "skills.outcome_service",
    "strategies": "pipeline.service",
    "brain": "pipeline.brain",
    "models": "llm.service",
    "status": "lab.status",
    "live": "lab.live",
    "drafts": "memory.drafts",
}


class _Subject(Generic[T]):
    """`lab.skills` is `lab.skills.Skills(lab)`, imported on first use so that starting pays only for what it shows."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, lab: Lab, owner: type) -> T:
        module = _MODULES.get(self._name, f"{self._name}.service")
        build = getattr(import_module(f"forven_tui.{module}"), self._name.title())
        return cast("T", vars(lab).setdefault(self._name, build(lab)))


class Lab:
    """Safe to use from several threads, and beside other processes on the same home."""

    skills: _Subject[Skills] = _Subject()
    hypotheses: _Subject[Hypotheses] = _Subject()
    outcomes: _Subject[Outcomes] = _Subject()
    memory: _Subject[Memory] = _Subject()
    lessons: _Subject[Lessons] = _Subject()
    context: _Subject[Context] = _Subject()
    diversity: _Subject[Diversity] = _Subject()
    approvals: _Subject[Approvals] = _Subject()
    ingest: _Subject[Ingest] = _Subject()
    runs: _Subject[Runs] = _Subject()
    consolidation: _Subject[Consolidation] = _Subject()
    strategies: _Subject[Strategies] = _Subject()
    brain: _Subject[Brain] = _Subject()
    tasks: _Subject[Tasks] = _Subject()
    risk: _Subject[Risk] = _Subject()
    trades: _Subject[Trades] = _Subject()
    effectiveness: _Subject[Effectiveness] = _Subject()
    models: _Subject[Models] = _Subject()
    status: _Subject[Status] = _Subject()
    live: _Subject[Live] = _Subject()
    drafts: _Subject[Drafts] = _Subject()

    def __init__(self, store: Store, settings: Settings, environ: Mapping[str, str]) -> None:
        self.store = store
        self.settings = settings
        self.environ = environ
        self.clock = store.clock
        self.home = store.home
        self.attached = store.attached
        self.mode = Mode.ATTACHED if store.attached else Mode.STANDALONE
        self.on_close: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def data_folder(self) -> Path:
        """Where our own database and drafts are: the home, unless that is Forven's or read-only."""
        return self.store.own.path.parent

    @cached_property
    def actions(self) -> Actions:
        if self.attached:
            from forven_tui.forven.actions import ForvenActions

            return ForvenActions(self)
        from forven_tui.lab.local_actions import LocalActions

        return LocalActions(self)

    @cached_property
    def learning(self) -> Learning:
        from forven_tui.learning.service import Learning

        return Learning(self.store, self.settings)

    @cached_property
    def review(self) -> Reviews:
        from forven_tui.review.service import Reviews

        return Reviews(self.store, self.settings.learning)

    def judge_runs(self, progress: Callable[[Progress], None] | None = None) -> LearningReport:
        """Bring skills, hypotheses and verdicts up to date with the runs and trades."""
        report = self.learning.learn(progress)
        self.review.refresh(progress)
        return report

    def why_not(self, action: Action) -> str | None:
        """The reason that an action is unavailable, as far as is known. No I/O."""
        return self.actions.why_not(action)

    def require(self, action: Action) -> None:
        if reason := self.why_not(action):
            raise UnavailableError(reason)

    def require_operator(self, actor: Actor, deed: str, action: Action = Action.CHANGE) -> None:
        """`deed` completes the sentence "Only an operator can ..."."""
        if not actor.is_operator:
            raise ForbiddenError(f"Only an operator can {deed}.")
        self.require(action)

    def require_reporter(self, actor: Actor, what: str) -> None:
        if not actor.may_report:
            raise ForbiddenError(f"Only an operator or a bot can report {what}.")
        self.require(Action.CHANGE)

    def interrupt(self, thread_id: int) -> None:
        """Stop a slow read on another thread, which then raises a `StoreError`."""
        self.store.source.interrupt(thread_id)
        self.store.own.interrupt(thread_id)

    def close(self) -> None:
        while self.on_close:
            self.on_close.pop()()
        self.store.close()
