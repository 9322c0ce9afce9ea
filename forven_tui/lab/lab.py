"""Opens a lab and wires its services.

Each service is imported and built on first use, so that a command or the first paint pays only for what it uses.
A lambda stands where a call points up to a later subject, or to one that is seldom needed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from forven_tui.context.settings import ContextSettings
from forven_tui.core.errors import ConflictError, LabError
from forven_tui.core.files import explained
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.places import SKILLS_FOLDER, attached_data_folder, find_home, short_path
from forven_tui.core.schema import require_sqlite
from forven_tui.core.status import Mode
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import Clock, utc_now
from forven_tui.lab.actions import Actions, LocalActions
from forven_tui.lab.opening import mode_of, open_store, settings_files
from forven_tui.lab.services import LastingService, Service, Services
from forven_tui.lab.settings import Settings

if TYPE_CHECKING:
    from forven_tui.approvals.service import Approvals
    from forven_tui.consolidation.service import Consolidation
    from forven_tui.context.service import Context
    from forven_tui.core.listing import Query
    from forven_tui.core.status import Progress
    from forven_tui.diversity.service import Diversity
    from forven_tui.effectiveness.service import Effectiveness
    from forven_tui.forven.api import ForvenApi
    from forven_tui.hypotheses.service import Hypotheses
    from forven_tui.ingest.attended import Imports
    from forven_tui.ingest.outcome import Occasion, Outcome
    from forven_tui.ingest.service import Ingest
    from forven_tui.lab.live import Live, LiveState, Status
    from forven_tui.learning.report import LearningReport
    from forven_tui.learning.service import Learning
    from forven_tui.lessons.service import Lessons
    from forven_tui.llm.service import Models
    from forven_tui.llm.worker import Worker
    from forven_tui.memory.drafts import Drafts
    from forven_tui.memory.service import Memory
    from forven_tui.mirror.service import Mirror
    from forven_tui.mirror.verdicts import ForvenReviews
    from forven_tui.pipeline.brain import Brain
    from forven_tui.pipeline.deciding import Decider
    from forven_tui.pipeline.evidence_gathering import Gatherer
    from forven_tui.pipeline.pipeline import Pipeline
    from forven_tui.pipeline.registration import Registration
    from forven_tui.pipeline.service import Strategies
    from forven_tui.review.service import Reviews
    from forven_tui.risk.service import Risk
    from forven_tui.runs.service import Runs
    from forven_tui.skills.export import ExportReport
    from forven_tui.skills.service import Outcomes, Scoring, Skills
    from forven_tui.tasks.service import Tasks
    from forven_tui.trades.service import TradeReaders, Trades

_PROGRESS_STEPS = 100


class Lab(Services):
    """Safe to use from several threads, and beside other processes on the same home."""

    def __init__(self, store: Store, settings: Settings, environ: Mapping[str, str]) -> None:
        super().__init__(settings, settings_files(store.home, environ, attached=store.attached))
        self.store = store
        self.environ = environ
        self.clock = store.clock
        self.home = store.home
        self.attached = store.attached
        self.mode = Mode.ATTACHED if store.attached else Mode.STANDALONE
        self.permissions = Permissions(self.why_not)
        self.on_close: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while pending := self.service_stops or self.on_close:
            pending.pop()()
        self.store.close()

    def interrupt(self, thread_id: int) -> None:
        """Stop a slow read on another thread, which then raises a `StoreError`."""
        self.store.source.interrupt(thread_id)
        self.store.own.interrupt(thread_id)

    @property
    def data_folder(self) -> Path:
        """Where our own database and drafts are: the home, unless that is Forven's or read-only."""
        return self.store.own.path.parent

    def why_not(self, action: Action) -> str | None:
        """The reason that an action is unavailable, as far as is known. No I/O."""
        return self.actions.why_not(action)

    def change_setting(self, name: str, value: object, actor: Actor, seen: Settings | None = None) -> None:
        """Write a key such as "gates.min_trades" to the file, and use it from now on. None brings back its default.

        Raises `ConflictError` if the file's value is no longer the one in `seen`, by default the settings in use.
        """
        self.permissions.require_operator(actor, "change a setting", Action.ANNOTATE)
        self._write_setting(name, value, seen)

    def judge_runs(self, progress: Callable[[Progress], None] | None = None) -> LearningReport:
        """Bring skills, hypotheses and verdicts up to date with the runs and trades."""
        with suppress(LabError):  # They may have changed during a long import.
            self.follow_settings()
        report = self.learning.learn(progress)
        self.review.refresh(progress)
        return report

    def back_up(self, folder: Path) -> Path:
        from forven_tui.core.backup import back_up

        return back_up(self.store, folder)

    def export_skills(self, folder: Path, query: Query, limit: int | None = None) -> ExportReport:
        from forven_tui.skills.export import export_skills

        guarded = self.home if self.attached else self.store.skills_folder
        return export_skills(self.skills, guarded, folder, query, limit)

    def save_csv(self, records: Iterable[object], typed: str) -> tuple[int, Path]:
        from forven_tui.core.csv_export import save_csv

        return save_csv(records, typed, self.home if self.attached else None)

    def ticks(self) -> dict[str, Callable[[], object]]:
        """The background work that a long-running process does, in order."""
        if self.attached:
            return {
                "settings": self.follow_settings,
                "memory": lambda: self.memory.tick(),
                "effectiveness": lambda: self.effectiveness.tick(),
                "backtests": lambda: self.mirror.tick(),
            }
        if self.store.refusal:
            return {}
        return {
            "settings": self.follow_settings,
            # An import's own process judges it, and the brain must not decide on half of a folder.
            "ingest": lambda: None if self.imports.running else self.ingest.tick(),
            "learning": lambda: None if self._is_importing else self.learning.learn(),
            "review": lambda: None if self._is_importing else self.review.refresh(),
            "consolidation": lambda: self.consolidation.tick(),
            "approvals": lambda: self.approvals.expire_overdue(),
            "brain": lambda: None if self._is_importing else self.brain.tick(),
            "effectiveness": lambda: self.effectiveness.tick(),
            "models": lambda: self.models.tick(),
        }

    # The services, in the order of their subjects.

    @LastingService
    def actions(self) -> Actions:
        if self.attached:
            from forven_tui.forven.actions import ForvenActions

            return ForvenActions(
                self.store,
                self._api,
                read_memory=lambda: self.memory.note(),
                read_hypothesis=lambda name: self.hypotheses.get(name),
                read_approval=lambda number: self.approvals.get(number),
            )
        return LocalActions(
            memory=lambda: self.memory,
            learning=lambda: self.learning,
            consolidation=lambda: self.consolidation,
            decider=lambda: self._decider,
        )

    @Service
    def skills(self) -> Skills:
        from forven_tui.skills.service import Skills

        return Skills(
            self.store,
            self.permissions,
            top_count=self._context_rules.skills,
            proven_only=self._context_rules.proven_only,
            regime=self._regime,
            scoring=lambda: self._scoring,
            refresh_hypotheses=self._refresh_hypotheses,
            revisit=lambda name: self.learning.revisit(name),
            pay_owed_outcomes=self._pay_owed_outcomes,
        )

    @Service
    def outcomes(self) -> Outcomes:
        from forven_tui.skills.service import Outcomes

        return Outcomes(self.store)

    @Service
    def hypotheses(self) -> Hypotheses:
        from forven_tui.forven.hypotheses import ForvenHypotheses
        from forven_tui.hypotheses.service import Hypotheses

        return (ForvenHypotheses if self.attached else Hypotheses)(
            self.store,
            self.permissions,
            self.actions,
            self.settings.learning,
            self.settings.consolidation.prune_after_days,
            find_runs=lambda ids: self.runs.as_support(ids),
        )

    @Service
    def memory(self) -> Memory:
        from forven_tui.memory.rules import DEFAULT_CAP
        from forven_tui.memory.service import Memory

        return Memory(self.store, DEFAULT_CAP if self.attached else self.settings.memory.cap, self.actions.save_memory)

    @Service
    def drafts(self) -> Drafts:
        from forven_tui.memory.drafts import Drafts

        return Drafts(self.data_folder, attached_data_folder(self.home, self.environ))

    @Service
    def lessons(self) -> Lessons:
        from forven_tui.lessons.service import Lessons

        return Lessons(self.store, self.settings.memory.lesson_step)

    @Service
    def runs(self) -> Runs:
        from forven_tui.runs.service import Runs

        if self.attached:
            return Runs(self.store, self.permissions, lambda _: None, lambda run: self.mirror.complete(run))
        return Runs(self.store, self.permissions, lambda ids: self.strategies.reassess_runs(ids))

    @Service
    def approvals(self) -> Approvals:
        from forven_tui.approvals.service import Approvals

        return Approvals(self.store, self.permissions, self.settings.approvals, self.actions.decide)

    @Service
    def trades(self) -> Trades:
        from forven_tui.trades.service import Trades

        return Trades(
            self.store,
            self.permissions,
            self.settings.gates.starting_balance,
            readers=_trade_readers,
            mark_for_review=_mark_for_review,
            reassess=lambda ids: self.strategies.reassess(ids),
        )

    @Service
    def learning(self) -> Learning:
        from forven_tui.learning.service import Learning

        return Learning(
            self.store, self.permissions, self.settings.learning, self.settings.consolidation.reage_min_change
        )

    @Service
    def review(self) -> Reviews:
        if self.attached:
            return self._forven_reviews
        from forven_tui.review.service import Reviews

        return Reviews(self.store, self.permissions, self.settings.learning)

    @Service
    def effectiveness(self) -> Effectiveness:
        from forven_tui.effectiveness.service import Effectiveness

        return Effectiveness(self.store, self.settings.effectiveness, self.service_stops.append)

    @Service
    def consolidation(self) -> Consolidation:
        from forven_tui.consolidation.service import Consolidation

        return Consolidation(
            self.store,
            self.permissions,
            self.settings.consolidation,
            self.settings.learning,
            self.skills,
            self.hypotheses,
            self.learning,
            self.effectiveness,
            self.actions.consolidate,
            automatic=self._automatic,
        )

    @Service
    def diversity(self) -> Diversity:
        from forven_tui.diversity.service import Diversity

        return Diversity(self.store, self.settings.diversity)

    @Service
    def risk(self) -> Risk:
        if self.attached:
            from forven_tui.forven.risk import ForvenRisk

            return ForvenRisk(self.store, self.permissions, self.settings.risk, self.environ, self._api)
        from forven_tui.risk.service import Risk

        return Risk(self.store, self.permissions, self.settings.risk, self.environ)

    @Service
    def tasks(self) -> Tasks:
        from forven_tui.tasks.service import Tasks

        return Tasks(
            self.store,
            self.permissions,
            self.approvals,
            daily_cap_usd=self.settings.brain.agent_daily_cost_cap_usd,
            lease_minutes=self.settings.brain.task_lease_minutes,
            types_needing_approval=self.settings.brain.approval_required_task_types,
            model_cost_since=lambda moment: self.models.spent_since(moment),
        )

    @Service
    def pipeline(self) -> Pipeline:
        from forven_tui.pipeline.pipeline import Pipeline

        settings = self.settings
        services = self.skills, self.memory, self.lessons, self.trades, self.approvals, self.tasks
        return Pipeline(self.store, settings.gates, settings.brain, settings.learning, *services)

    @Service
    def strategies(self) -> Strategies:
        if self.attached:
            from forven_tui.forven.strategies import ForvenStrategies

            return ForvenStrategies(self.store, self.permissions, lambda: self.pipeline, lambda: self._api)
        from forven_tui.pipeline.service import Strategies

        return Strategies(self.store, self.permissions, lambda: self.pipeline)

    @Service
    def registration(self) -> Registration:
        from forven_tui.pipeline.registration import Registration

        return Registration(self.pipeline, self.permissions, self.strategies, self.review)

    @Service
    def brain(self) -> Brain:
        parts = self.store, self.permissions, self.settings.brain, self.approvals, self.tasks, lambda: self.pipeline
        if self.attached:
            from forven_tui.forven.brain import ForvenBrain

            return ForvenBrain(*parts, self._api)
        from forven_tui.pipeline.brain import Brain

        return Brain(*parts)

    @Service
    def approval_evidence(self) -> Gatherer:
        from forven_tui.pipeline.evidence_gathering import ForvenGatherer, OwnGatherer

        parts = self.pipeline, self.strategies, self.effectiveness, self.diversity
        if self.attached:
            return ForvenGatherer(*parts, lambda strategy_id: self._forven_reviews.edge(strategy_id))
        return OwnGatherer(*parts)

    @Service
    def context(self) -> Context:
        from forven_tui.context.service import Context, ForvenContext

        parts = self.memory, self.skills, self.lessons, self.trades, self.effectiveness, self.diversity
        return (ForvenContext if self.attached else Context)(self._context_rules, *parts, self._regime)

    @Service
    def models(self) -> Models:
        from forven_tui.llm.service import Models

        rules = self.settings.models
        models = Models(
            self.store, self.permissions, rules, self.tasks, lambda: self._worker, automatic=self._automatic
        )
        self.service_stops.append(models.stop)
        return models

    @Service
    def mirror(self) -> Mirror:
        """Only for a Forven home."""
        from forven_tui.mirror.service import Mirror

        mirror = Mirror(self.store, self.settings.forven, self.settings.learning, self._api, self.environ)
        self.service_stops.append(mirror.stop)
        return mirror

    @Service
    def ingest(self) -> Ingest:
        from forven_tui.ingest.service import Ingest

        return Ingest(
            self.store,
            self.permissions,
            self.settings.ingest,
            trades=lambda: self.trades,
            strategies=lambda: self.strategies,
            import_apart=partial(_import_and_judge, self.home),
            on_close=self.service_stops.append,
        )

    @LastingService
    def imports(self) -> Imports:
        from forven_tui.ingest.attended import Imports

        job, show = partial(_import_and_judge, self.home), partial(self.live.show_progress, "import")
        imports = Imports(self.store, self.permissions, job, show, lambda: self.ingest.progress is not None)
        self.on_close.append(imports.stop)
        return imports

    @LastingService
    def live(self) -> Live:
        from forven_tui.lab.live import Live

        return Live(
            self.store,
            follow_changes=self._follow_changes,
            ticks=self.ticks,
            ingest=lambda: self.ingest,
            actions=self.actions,
            # Nothing is asked, or even imported, until something has read a strategy.
            keep_explained=lambda: "strategies" in vars(self) and self.strategies.keep_explained(),
            on_close=self.on_close.append,
        )

    @Service
    def status(self) -> Status:
        from forven_tui.lab.live import Status

        return Status(self.store, self.mode, self.live, self.actions, self.approvals)

    # What the services are given.

    @property
    def _is_importing(self) -> bool:
        return self.imports.running or self.ingest.progress is not None

    @property
    def _automatic(self) -> bool:
        return self.settings.brain.is_automatic and not self.attached

    @property
    def _context_rules(self) -> ContextSettings:
        """What Forven's agents read is not ours to set."""
        return ContextSettings(skills=5, proven_only=False, lessons=0) if self.attached else self.settings.context

    @LastingService
    def _api(self) -> ForvenApi:
        from forven_tui.forven.api import ForvenApi

        return ForvenApi(lambda: self.settings.forven, self.environ, lambda: self.memory.note())

    @Service
    def _forven_reviews(self) -> ForvenReviews:
        from forven_tui.mirror.verdicts import ForvenReviews

        return ForvenReviews(self.store, self.permissions, self.settings.learning, self.mirror)

    @Service
    def _scoring(self) -> Scoring:
        if self.attached:
            from forven_tui.skills.service import ForvenScoring

            return ForvenScoring(self.store)
        from forven_tui.learning.service import LearnedScoring

        return LearnedScoring(self.learning, self.settings.learning, self.clock)

    @Service
    def _decider(self) -> Decider:
        from forven_tui.pipeline.deciding import Decider

        return Decider(self.pipeline, self.permissions)

    @Service
    def _worker(self) -> Worker:
        from forven_tui.llm.calls import Purpose
        from forven_tui.llm.job_kinds import JobKind, ProposalAdvice, Takeaways, TextTasks
        from forven_tui.llm.worker import Worker

        rules = self.settings.models
        kinds: dict[Purpose, JobKind] = {
            Purpose.TASK: TextTasks(
                rules.task_types, self.tasks, self.skills, self.strategies.detail, self._regime, self.clock
            ),
            Purpose.PROPOSAL: ProposalAdvice(self.approvals, self.skills),
            Purpose.EXTRACTION: Takeaways(rules.max_open_proposals, self.approvals, self.skills),
        }
        return Worker(self.store, rules, self.tasks, kinds)

    def _regime(self) -> str | None:
        from forven_tui.risk.store import current_regime

        return current_regime(self.store)

    def _refresh_hypotheses(self) -> bool:
        from forven_tui.hypotheses.store import HypothesisFiles
        from forven_tui.skills.sweep import sweep

        return sweep(self.store, HypothesisFiles(self.store)).changed

    def _pay_owed_outcomes(self) -> None:
        from forven_tui.pipeline.moves import pay_owed_outcomes

        pay_owed_outcomes(self.store)

    def _follow_changes(self, state: LiveState) -> None:
        from forven_tui.lab.changes import follow_changes

        follow_changes(self.store, self.environ, state)


def open_lab(home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    """Open the lab at a home. Looking never creates one."""
    return Lab(*open_store(home, clock, environ), environ)


def create_lab(home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ) -> Lab:
    """Start an empty standalone lab, never over an existing one."""
    home = find_home(home, environ)
    if mode := mode_of(home):
        kind = "a Forven home" if mode is Mode.ATTACHED else "a lab"
        raise ConflictError(f"{short_path(home)} is already {kind}. Nothing was changed; choose another with --home.")
    return open_or_create_lab(home, clock=clock, environ=environ)


def open_or_create_lab(
    home: Path | None = None, *, clock: Clock = utc_now, environ: Mapping[str, str] = os.environ
) -> Lab:
    require_sqlite()
    home = find_home(home, environ)
    if mode_of(home) is None:
        with explained(home, "created"):
            (home / SKILLS_FOLDER).mkdir(parents=True, exist_ok=True)
    return open_lab(home, clock=clock, environ=environ)


def _import_and_judge(
    home: Path, occasion: Occasion, paths: Sequence[str], tell: Callable[[Progress], None]
) -> Outcome:
    """The job of the child process that imports for the dashboard, and from watched folders."""
    from forven_tui.ingest.intake import Intake
    from forven_tui.ingest.outcome import Occasion
    from forven_tui.review.wording import headline_text

    def tell_some(progress: Progress) -> None:
        if progress.done == progress.total or not progress.done % (progress.total // _PROGRESS_STEPS + 1):
            tell(progress)

    with open_lab(home) as lab:
        outcome = Intake(lab.store, lab.ingest, lab.trades, occasion).run(paths, tell_some)
        outcome.learned = lab.judge_runs(tell_some)
        if occasion is not Occasion.WATCHED:  # Nobody reads that one's report.
            outcome.headline, outcome.offers = headline_text(lab.review.headline()), lab.strategies.offers()
    return outcome


def _trade_readers() -> TradeReaders:
    from forven_tui.importers import trade_files

    return trade_files


def _mark_for_review(transaction: Transaction, strategy_ids: Iterable[str], names: Iterable[str]) -> None:
    from forven_tui.evidence.family_store import mark_names, mark_strategies

    mark_strategies(transaction.db, strategy_ids)
    mark_names(transaction.db, names)
