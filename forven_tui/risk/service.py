"""Whether an entry is allowed, and who may change that. Of a Forven home's state, only the pause can be changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.errors import StoreError
from forven_tui.core.health import writing_trouble
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.store import Store
from forven_tui.risk import rules
from forven_tui.risk import store as risk
from forven_tui.risk.rules import RiskEvent, RiskState, RiskVerdict
from forven_tui.risk.settings import RiskSettings
from forven_tui.risk.store import risk_state, shared_home_trouble

if TYPE_CHECKING:
    from forven_tui.risk.kill_switch import KillSwitch


class Risk:
    def __init__(
        self,
        store: Store,
        permissions: Permissions,
        settings: RiskSettings,
        environ: Mapping[str, str],
        set_paused: Callable[[bool, Actor], None],
    ) -> None:
        self._store = store
        self._permissions = permissions
        self._rules = settings
        self._environ = environ
        self._set_paused = set_paused

    @cached_property
    def switch(self) -> KillSwitch:
        from forven_tui.risk.kill_switch import KillSwitch

        return KillSwitch(self._store.home, self._rules, self._store.clock, self._environ, self._store)

    def state(self) -> RiskState:
        return risk_state(self._store)

    def history(self, limit: int) -> list[RiskEvent]:
        """Who changed what, newest first. Forven keeps its own."""
        return [] if self._store.attached else risk.history(self._store.own, limit)

    def check(self, side: str, strategy: str | None = None, notional: float | None = None) -> RiskVerdict:
        """What a bot asks before an entry. Whatever cannot be read refuses it."""
        side = side.strip().lower()
        rules.check_question(side, strategy, notional)
        try:
            refusal = shared_home_trouble(self._store.home) or self._state_refusal(side)
            if not refusal and strategy is not None:
                refusal = self._strategy_refusal(strategy, notional)
        except StoreError as error:
            refusal = str(error)
        return RiskVerdict(not refusal, refusal or f"Nothing stands against a {side} entry.")

    def set_regime(self, text: str, actor: Actor) -> RiskState:
        self._permissions.require_reporter(actor, "the regime")
        regime = rules.parse_regime(text)
        event = RiskEvent(self._store.clock(), actor, "regime", regime or "none")
        return self.switch.change(lambda state: state.after(event, regime=regime, regime_set_by=actor))

    def report_equity(self, equity: float, actor: Actor, *, account: str | None = None) -> RiskState:
        self._permissions.require_reporter(actor, "equity")
        return self.switch.report_equity(equity, actor, account)

    def flatten(self, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "run the flatten command")
        return self.switch.flatten(actor)

    def set_paused(self, paused: bool, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "pause or resume trading", Action.DECIDE)
        self._set_paused(paused, actor)
        return self.state()

    def retire(self, account: str, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "retire an account")
        return self.switch.change(lambda state: state.without_account(account, self._store.clock(), actor))

    def reset(self, actor: Actor, account: str | None = None) -> RiskState:
        self._permissions.require_operator(actor, "reset the kill switch")
        self.switch.change(lambda state: state.after_reset(self._store.clock(), actor, account))
        # A reset cuts the tie to a database that may be gone. This ties the state to the one that is here.
        return self.switch.change(replace)

    def _state_refusal(self, side: str) -> str | None:
        state = self.state()
        refusal = rules.state_refusal(state, side, self._rules)
        if refusal or self._store.attached:
            return refusal
        if risk.any_strategy_is_live(self._store.own) and not state.accounts:
            return "A strategy is live and no equity has been reported. Report it with forven-tui risk equity."
        if trouble := writing_trouble(self._store):
            return f"Equity reports cannot be kept. {trouble}"
        return next(
            filter(None, (rules.account_refusal(each, self._store.clock(), self._rules) for each in state.accounts)),
            None,
        )

    def _strategy_refusal(self, reference: str, notional: float | None) -> str | None:
        from forven_tui.core.stages import Stage
        from forven_tui.strategies.store import StrategyStore

        if (strategy := StrategyStore(self._store).find(reference)) is None:
            return f"There is no strategy {reference[:80]!r}, so it is not live."
        if strategy.stage is not Stage.LIVE:
            return f"{strategy.id} is not live: its stage is {strategy.stage}."
        if notional is not None and not strategy.ceiling_usd:
            return f"{strategy.id} has no ceiling to check the amount against."
        if notional is not None and notional > (strategy.ceiling_usd or 0):
            return (
                f"{notional:,.2f} USD is over the ceiling of {strategy.id}, which is {strategy.ceiling_usd:,.2f} USD."
            )
        return None
