"""Strategies: registering them, giving them evidence and moving them by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from forven_tui.approvals.rules import MAX_NOTE_LENGTH, ApprovalType, check_go_live
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Listing
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.stages import OWN_STAGES, UNTESTABLE, Stage
from forven_tui.core.store import Store, Transaction
from forven_tui.core.text import counted, listed, name_key, one_line
from forven_tui.evidence.family_store import mark_strategies, name_in_runs
from forven_tui.gates.counted_runs import Offered, doubts, own_runs
from forven_tui.gates.rules import ModuleState
from forven_tui.pipeline import offer_store
from forven_tui.pipeline.rules import with_gates
from forven_tui.pipeline.store import attached_runs, count_in_roles, offered_runs, runs_named, strategies_with
from forven_tui.strategies import rules
from forven_tui.strategies.citation_store import add_citations, remove_citations
from forven_tui.strategies.gate_records import Result
from forven_tui.strategies.records import (
    MAIN_ROLES,
    Attachment,
    CitedSkill,
    EvidenceRun,
    Offer,
    Role,
    Strategy,
    StrategyDetail,
)
from forven_tui.strategies.store import (
    StrategyStore,
    add_event,
    attach_runs,
    detach_runs,
    insert_strategy,
    timeline,
    update_strategy,
)

if TYPE_CHECKING:
    from forven_tui.pipeline.pipeline import Pipeline


class Strategies:
    """A strategy is named by its id or its name, in any letter case."""

    def __init__(self, store: Store, permissions: Permissions, pipeline: Callable[[], Pipeline]) -> None:
        """Listing strategies needs nothing else of the pipeline, so that is loaded on first use."""
        self._store = store
        self._permissions = permissions
        self._pipeline = pipeline
        self._rows = StrategyStore(store)

    @property
    def listing(self) -> Listing[Strategy]:
        """Nearest to real money first."""
        return self._rows.listing

    def find(self, reference: str) -> Strategy | None:
        return self._rows.find(reference)

    def get(self, reference: str) -> Strategy:
        return self._rows.get(reference)

    def counts(self) -> dict[Stage, int]:
        return self._rows.count_by_stage()

    def detail(self, reference: str) -> StrategyDetail:
        strategy = self.get(reference)
        events = tuple(timeline(self._store.source, strategy.id))
        detail = StrategyDetail(
            strategy=strategy, gates=(), gates_title="", timeline=events, skills=self._cited(strategy)
        )
        return self._with_gates(detail)

    def offers(self) -> list[Offer]:
        """For each active strategy, the runs and trades of its name that the operator has not decided about."""
        return [] if self._store.attached else offer_store.offers(self._store.own)

    def ask_why(self, reference: str | None = None) -> None:
        """In a Forven home, wait for its explanation of one strategy, or briefly for that of all. No read waits."""

    def keep_explained(self) -> bool:
        """In a Forven home, ask for explanations that reads have missed. True if they should be read again."""
        return False

    def left_open(self, strategy: Strategy) -> list[str]:
        """In a Forven home, the positions and requests that archiving it may leave behind."""
        return []

    def warnings(self, strategy: Strategy) -> list[str]:
        """What may be a slip in how it was registered."""
        unknown = (skill.name for skill in self._cited(strategy) if skill.confidence is None)
        found = [f"It cites {name}, but the lab has no readable skill of that name." for name in unknown]
        check = self._pipeline().inputs.modules.check(strategy.module)
        if check.state in (ModuleState.BROKEN, ModuleState.UNREADABLE):
            found.append(f"Its module does not load: {check.problem}.")
        return found

    def add(
        self,
        name: str,
        actor: Actor,
        *,
        family: str | None = None,
        module: str | PurePath | None = None,
        cited_skills: Iterable[str] = (),
        symbol: str | None = None,
        timeframe: str | None = None,
        may_adopt: bool = False,
    ) -> Strategy:
        """Register a strategy in the quick screen.

        Trades already recorded under its name become its own, which an agent can bring about only if it `may_adopt`.
        """
        self._permissions.require(Action.CHANGE)
        name, cited = rules.strategy_name(name), rules.citations(cited_skills)
        columns = {
            "family": rules.family_for(name, family),
            "symbol": rules.label("symbol", symbol),
            "timeframe": rules.label("timeframe", timeframe),
        }
        if module is not None:
            columns |= {"module": rules.module_path(module, self._store.home), "module_by": actor.value}
        with self._store.write() as tx:
            if namesake := self.find(name):
                raise ConflictError(f"{namesake.id} is already named {namesake.name}. Choose another name.")
            strategy_id = insert_strategy(tx, name, **columns)
            add_citations(tx.store, strategy_id, cited)
            self._pipeline().trades.adopt(
                tx, name, strategy_id, Actor.BOT if may_adopt and not actor.is_operator else actor
            )
            add_event(tx, strategy_id, None, Stage.QUICK_SCREEN, actor, "Registered", {})
            self.reassess([strategy_id])
        return self.get(strategy_id)

    def edit(
        self,
        reference: str,
        actor: Actor,
        *,
        module: str | PurePath | None = None,
        family: str | None = None,
        cite: Iterable[str] = (),
        uncite: Iterable[str] = (),
    ) -> Strategy:
        """Set its module or family, or its citations. An agent may only set the module, and only before paper."""
        self._permissions.require(Action.CHANGE)
        cited, dropped = rules.citations(cite), rules.citations(uncite)
        with self._store.write() as tx:
            strategy = self.get(reference)
            if not actor.is_operator and (family is not None or cited or dropped or strategy.stage.is_trading):
                raise ForbiddenError("An agent can only set a strategy's module, and only before it trades on paper.")
            columns = {}
            if module is not None:
                columns["module"] = rules.module_path(module, self._store.home)
            if family is not None:
                columns["family"] = rules.family_for(strategy.name, family)
            changes = [f"{name} is now {value}" for name, value in columns.items() if value != getattr(strategy, name)]
            if module is not None and columns["module"] != strategy.module:
                columns["module_by"] = actor.value
                self._pipeline().approvals.withdraw(
                    strategy.id, "Its module is now another file.", ApprovalType.PROMOTION
                )
            if new := [name for name in cited if name not in strategy.cited_skills]:
                rules.citations([*strategy.cited_skills, *new])  # refuses too many
                changes.append(f"also cites {', '.join(new)}")
            add_citations(tx.store, strategy.id, cited)
            if gone := [name for name in dropped if name in strategy.cited_skills]:
                remove_citations(tx.db, strategy.id, gone)
                changes.append(f"no longer cites {', '.join(gone)}")
            if changes:
                self._note(tx, strategy, actor, f"Edited: {'; '.join(changes)}", **columns)
        return self.get(strategy.id)

    def attach(self, reference: str, run_ids: Iterable[int], role: Role, actor: Actor) -> Attachment:
        """Make stored runs its evidence. Only an operator can move a run from one main role to another."""
        self._permissions.require(Action.CHANGE)
        ids = list(dict.fromkeys(run_ids))
        with self._store.write() as tx:
            strategy = self.get(reference)
            offered = offered_runs(tx.db, ids)
            if unknown := [each for each in ids if each not in offered]:
                raise NotFoundError(f"There is no run {unknown[0]}. See forven-tui runs list.")
            others = [each for each in MAIN_ROLES if each is not role and role in MAIN_ROLES]
            recast = count_in_roles(tx.db, strategy.id, ids, others)
            if recast and not actor.is_operator:
                raise ConflictError(f"That run is already evidence for {strategy.id} in another role.")
            if added := attach_runs(tx, strategy.id, ids, role, actor.value):
                mark_strategies(tx.db, [strategy.id])
                self._note(tx, strategy, actor, f"Attached {counted(added, f'{role} run')}")
        warnings = [f"{counted(recast, 'run')} had another role for {strategy.id}, and now this one."] if recast else []
        if role in MAIN_ROLES and len(names := _names(offered.values())) > 1:
            warnings.append(
                f"These runs name {len(names):,} strategies ({listed(sorted(names))}). Where they disagree, it is "
                f"held. Take away any that are not its own: forven-tui strategies detach {strategy.id} RUN..."
            )
        if not strategy.stage.is_active:
            warnings.append(f"{strategy.id} is {strategy.stage.label}, so no gate reads this until you move it back.")
        else:
            warnings += doubts(strategy, self._runs(strategy), role, self._pipeline().gates)
        return Attachment(strategy=self.get(strategy.id), role=role, added=added, run_ids=ids, warnings=warnings)

    def attach_own(self, reference: str, files: Sequence[Sequence[int]], role: Role, actor: Actor) -> Attachment:
        """The same for the runs of some files, which may hold other strategies too."""
        strategy = self.get(reference)
        offered = offered_runs(self._store.own, (each for file in files for each in file))
        own = own_runs(strategy, self._runs(strategy), ([offered[each] for each in file] for file in files), role)
        others = _names(offered.values()).difference(_names(own))
        if not own and role is not Role.PERTURBATION:
            raise InvalidInputError(
                f"These runs are of {listed(sorted(others))}, and none is clearly {strategy.title}'s. Nothing was "
                "imported. Give a file that holds it alone, or register it under its name in the file."
            )
        attachment = self.attach(strategy.id, [each.run_id for each in own], role, actor)
        left = [f"The runs of {listed(sorted(others))} were not attached to {strategy.id}."] if others else []
        return replace(attachment, warnings=[*left, *attachment.warnings])

    def adopt_trades(self, reference: str, name: str, actor: Actor) -> None:
        """Give it the trades that are recorded outside the pipeline under another name."""
        self._permissions.require_operator(actor, "hand trades over")
        with self._store.write() as tx:
            strategy = self.get(reference)
            self._pipeline().trades.adopt(tx, name, strategy.id, actor)
            self._note(tx, strategy, actor, f"Given the trades of {name}")

    def detach(self, reference: str, run_ids: Iterable[int], actor: Actor) -> int:
        """Returns how many attachments that undid. The runs stay in the lab."""
        self._permissions.require_operator(actor, "take evidence away")
        with self._store.write() as tx:
            strategy = self.get(reference)
            mark_strategies(tx.db, [strategy.id])
            if removed := detach_runs(tx, strategy.id, run_ids):
                self._note(tx, strategy, actor, f"Detached {counted(removed, 'run')}")
        return removed

    def move(
        self,
        reference: str,
        stage: Stage,
        actor: Actor,
        *,
        reason: str = "",
        untestable: str | None = None,
        confirm: str | None = None,
        ceiling_usd: float | None = None,
        revision: int | None = None,
    ) -> Strategy:
        """Force a move, whatever the gates say. It never counts for or against a skill.

        Moving a live strategy to live sets a new ceiling.
        """
        from forven_tui.pipeline.moves import Transition, move

        self._permissions.require_operator(actor, "force a stage")
        why = reason_for(stage, reason, untestable)
        with self._store.write() as tx:
            strategy = self.get(reference)
            if revision not in (None, strategy.revision):
                raise ConflictError(f"{strategy.id} has changed since you looked at it. Nothing was moved.")
            ceiling = check_go_live(confirm, ceiling_usd) if stage is Stage.LIVE else None
            if stage is not strategy.stage or untestable is not None:
                forced = Transition(to=stage, actor=actor, reason=why, forced=True, ceiling_usd=ceiling)
                move(self._pipeline(), tx, strategy, forced)
                self.reassess([strategy.id])
            elif ceiling != strategy.ceiling_usd:
                self._note(tx, strategy, actor, f"The ceiling is now {ceiling:,.2f} USD", ceiling_usd=ceiling)
            else:
                raise ConflictError(f"The stage of {strategy.id} is {stage.label} already.")
        return self.get(strategy.id)

    def reassess(self, ids: Iterable[str]) -> None:
        """Refresh the figures and the blocker that lists show. It moves nothing and asks for nothing."""
        from forven_tui.pipeline.assessments import reassess_when_free

        reassess_when_free(self._pipeline(), list(ids))

    def reassess_runs(self, run_ids: Iterable[int]) -> None:
        self.reassess(strategies_with(self._store.own, run_ids))

    def _cited(self, strategy: Strategy) -> tuple[CitedSkill, ...]:
        names = strategy.cited_skills
        known = {name: skill.confidence for name, skill in self._pipeline().skills.skills(names).items()}
        return tuple(CitedSkill(name=name, confidence=known.get(name)) for name in names)

    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail:
        pipeline, strategy = self._pipeline(), detail.strategy
        detail = with_gates(detail, pipeline.inputs.one(strategy).evidence, pipeline.gates, pipeline.rules)
        if strategy.stage.is_active and any(gate.result is Result.MISSING for gate in detail.gates):
            detail = self._with_next_steps(detail)
        return replace(detail, offer=next(iter(offer_store.offers(self._store.own, [strategy.id])), None))

    def _with_next_steps(self, detail: StrategyDetail) -> StrategyDetail:
        from forven_tui.gates.next_steps import with_next_steps
        from forven_tui.review.store import review_named

        database = self._store.own
        name = name_in_runs(database, detail.strategy.name)
        review, like = review_named(database, name), next(iter(runs_named(database, name, 1)[0]), None)
        seen = review.seen if review else None
        return with_next_steps(detail, like, seen, self._pipeline().gates, self._store.clock().date())

    def _runs(self, strategy: Strategy) -> list[EvidenceRun]:
        return attached_runs(self._store.own, [strategy.id]).get(strategy.id, [])

    def _note(self, tx: Transaction, strategy: Strategy, actor: Actor, what: str, **columns: object) -> None:
        update_strategy(tx, strategy.id, **columns)
        add_event(tx, strategy.id, strategy.stage, strategy.stage, actor, what, {})
        self.reassess([strategy.id])


def _names(runs: Iterable[Offered]) -> set[str]:
    """Each once, however it is spelled."""
    return {*{name_key(name): name for name in sorted({run.name for run in runs} - {""}, reverse=True)}.values()}


def reason_for(stage: Stage, reason: str, untestable: str | None) -> str:
    if stage not in OWN_STAGES:
        raise InvalidInputError(f"{stage} is one of Forven's stages. Use one of: {', '.join(OWN_STAGES)}.")
    if len(reason) + len(untestable or "") > MAX_NOTE_LENGTH:
        raise InvalidInputError(f"A reason takes at most {MAX_NOTE_LENGTH:,} characters.")
    if untestable is None:
        return ": ".join(filter(None, ("Moved by hand", one_line(reason))))
    if stage is not Stage.ARCHIVED or not untestable.strip():
        raise InvalidInputError("Untestable is a kind of archive: move it to archived, and say why, such as no_data.")
    return UNTESTABLE + ": ".join(filter(None, (one_line(untestable).removeprefix(UNTESTABLE), one_line(reason))))
