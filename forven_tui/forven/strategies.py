"""Forven's strategies, with its own verdicts in place of our gates, and archiving one through its API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.core.errors import ConflictError, LabError, StoreError, UnavailableError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.stages import Stage, stored_stage
from forven_tui.core.store import Store
from forven_tui.core.text import counted, listed
from forven_tui.forven.api import AUTHOR, segment
from forven_tui.forven.explanations import Explanations
from forven_tui.pipeline.service import Strategies, reason_for
from forven_tui.risk.store import open_positions
from forven_tui.strategies.forven_records import Explanation
from forven_tui.strategies.forven_store import has_probation, last_rejections, latest_tests, stored_metrics
from forven_tui.strategies.forven_verdicts import explained_gates, figure_gates, refusal_gates, test_gates
from forven_tui.strategies.paper import PaperRecord, in_stage
from forven_tui.strategies.records import Strategy, StrategyDetail
from forven_tui.strategies.store import StrategyStore
from forven_tui.strategies.wording import explained_blocker
from forven_tui.trades.rules import TradeKind

if TYPE_CHECKING:
    from forven_tui.forven.api import ForvenApi
    from forven_tui.pipeline.pipeline import Pipeline


class ForvenStrategies(Strategies):
    def __init__(
        self, store: Store, permissions: Permissions, pipeline: Callable[[], Pipeline], api: Callable[[], ForvenApi]
    ) -> None:
        super().__init__(store, permissions, pipeline)
        self._api = api
        self._explanations = Explanations(store, api)
        self._rows = StrategyStore(store, self._explained)

    def ask_why(self, reference: str | None = None) -> None:
        if reference is None:
            self._explanations.ask()
        elif (strategy := self.find(reference)) and strategy.stage.is_active:
            self._explanations.ask(strategy.id)

    def keep_explained(self) -> bool:
        return self._explanations.keep_up()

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
        """Only to archived: no other move has been seen to work, and each would pass over Forven's gates."""
        if stage is not Stage.ARCHIVED or untestable is not None:
            deed = f"move it to {stage.label}" if untestable is None else "mark it as untestable"
            raise UnavailableError(
                f"This is a Forven home, where forven-tui only archives a strategy. To {deed}, use Forven."
            )
        self._permissions.require_operator(actor, "archive a strategy", Action.CONTROL)
        why, seen, api = f"{reason_for(stage, reason, None)} ({AUTHOR})", self.get(reference), self._api()
        if seen.stage is stage:
            raise ConflictError(f"The stage of {seen.id} is archived already.")
        api.confirm_home()
        self._explanations.confirm_stage(seen.id)
        if {revision, self.get(seen.id).revision} - {None, seen.revision}:
            raise ConflictError(f"{seen.id} has moved since you looked at it. Nothing was sent.")
        body = {"to_status": stage.value, "from_status": seen.stage.value, "reason": why, "force": True}
        attempt = api.send("POST", f"/api/strategies/{segment(seen.id)}/promote", body)
        after = self.get(seen.id)
        if after.stage not in (stage, seen.stage):
            raise ConflictError(f"{seen.id} was not archived: it went to {after.stage.label} meanwhile. Look again.")
        if after.stage is not stage:
            if not attempt.error and stored_stage(attempt.reply.get("to_status", stage)) is not stage:
                raise ConflictError(f"Forven took the request, but left {seen.id} in {after.stage.label}.")
            api.fail(attempt, f"archived {seen.id}")
        return after

    def left_open(self, strategy: Strategy) -> list[str]:
        try:
            held = [each.title for each in open_positions(self._store.source) if each.strategy_id == strategy.id]
        except StoreError as error:
            return [f"Whether {strategy.id} has open positions is UNKNOWN. {error}"]
        found = []
        if held:
            found.append(
                f"{strategy.id} has {counted(len(held), 'open position')} ({listed(held)}). Archiving is not known "
                "to close any: check in Forven."
            )
        try:
            waiting = [each.id for each in self._pipeline().approvals.about("strategy", strategy.id) if each.is_open]
        except LabError:
            waiting = []
        return found + [f"Approval {each} about it is open. Deny it if it outlasts the archive." for each in waiting]

    def _explained(self, strategies: Sequence[Strategy]) -> list[Strategy]:
        said = self._explanations.about([each.id for each in strategies if each.stage.is_active])
        return [_with_explanation(each, said[each.id]) if each.id in said else each for each in strategies]

    def _with_gates(self, detail: StrategyDetail) -> StrategyDetail:
        strategy, source = detail.strategy, self._store.source
        if strategy.stage.is_active:
            self._explanations.look_at(strategy.id)
        figures, tests = (
            figure_gates(stored_metrics(source, strategy.id)),
            test_gates(latest_tests(source, strategy.id)),
        )
        if explanation := strategy.explanation:
            gates = [*explained_gates(explanation), *tests]
            title = f"To enter {explanation.next_stage.label}" if explanation.next_stage else "Forven's verdicts"
        else:
            rejection = last_rejections(source, [strategy.id]).get(strategy.id)
            gates = [*figures, *tests, *refusal_gates(strategy, detail.timeline, rejection)]
            title = "Forven's figures and recorded verdicts"
        records = self._pipeline().trades.records([strategy.id])
        return replace(
            detail,
            gates=tuple(gates),
            gates_title=title,
            figures={gate.name: gate.value for gate in figures},
            has_probation=has_probation(source),
            paper=self._in_stage(detail, Stage.PAPER, records.get((strategy.id, TradeKind.PAPER))),
            live=self._in_stage(detail, Stage.LIVE, records.get((strategy.id, TradeKind.LIVE))),
        )

    def _in_stage(self, detail: StrategyDetail, stage: Stage, record: PaperRecord | None) -> PaperRecord | None:
        if record is None:
            return None
        entered, left = detail.stay_in(stage, self._store.clock()) or (None, None)
        earlier = 0
        if entered and record.first_closed_at and record.first_closed_at < entered:
            kind = TradeKind.LIVE if stage is Stage.LIVE else TradeKind.PAPER
            trades = self._pipeline().trades.closed(detail.strategy.id, kind)
            earlier = sum(each.closed_at < entered for each in trades if each.closed_at)
        return in_stage(record, max(0, (left - entered).days) if entered and left else None, earlier)


def _with_explanation(strategy: Strategy, said: Explanation | str) -> Strategy:
    if isinstance(said, str):
        return replace(strategy, unexplained=said)
    return replace(strategy, explanation=said, blocker=explained_blocker(said, strategy.blocker))
