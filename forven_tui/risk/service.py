"""Checks who may change the risk state, and passes the change on. Forven's controls are in `forven.risk`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.stages import parse_regime
from forven_tui.core.store import Store
from forven_tui.risk.check import Entry, Standing, check_entry
from forven_tui.risk.records import Halt, Position, flatten_plan
from forven_tui.risk.rules import RiskEvent, RiskState, RiskVerdict
from forven_tui.risk.settings import RiskSettings
from forven_tui.risk.store import history, risk_state

if TYPE_CHECKING:
    from forven_tui.risk.kill_switch import KillSwitch


class Risk:
    def __init__(
        self, store: Store, permissions: Permissions, settings: RiskSettings, environ: Mapping[str, str]
    ) -> None:
        self._store = store
        self._permissions = permissions
        self._rules = settings
        self._environ = environ

    @cached_property
    def switch(self) -> KillSwitch:
        from forven_tui.risk.kill_switch import KillSwitch

        return KillSwitch(self._store.home, self._rules, self._store.clock, self._environ, self._store)

    def state(self) -> RiskState:
        return risk_state(self._store)

    def history(self, limit: int) -> list[RiskEvent]:
        """Who changed what, newest first."""
        return history(self._store, limit)

    def check(self, side: str, strategy: str | None = None, notional: float | None = None) -> RiskVerdict:
        find_in_forven = self.standing if self._store.attached else None
        return check_entry(
            self._store.home, Entry(side, strategy, notional), self._rules, self._store.clock(), find_in_forven
        )

    def positions(self) -> list[Position]:
        raise UnavailableError(
            "A standalone lab knows no open positions, only closed trades. Ask your bot, or see forven-tui trades list."
        )

    def halt_plan(self) -> str:
        """What `halt` would do now, in sentences."""
        return flatten_plan(self._rules.flatten_command)

    def set_regime(self, text: str, actor: Actor) -> RiskState:
        self._permissions.require_reporter(actor, "the regime")
        regime = parse_regime(text)
        event = RiskEvent(self._store.clock(), actor, "regime", regime or "none")
        return self.switch.change(lambda state: state.after(event, regime=regime, regime_set_by=actor))

    def report_equity(self, equity: float, actor: Actor, *, account: str | None = None) -> RiskState:
        self._permissions.require_reporter(actor, "equity")
        return self.switch.report_equity(equity, actor, account)

    def flatten(self, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "run the flatten command")
        return self.switch.flatten(actor)

    def set_paused(self, paused: bool, actor: Actor, seen: RiskState | None = None) -> RiskState:
        """Only resuming needs the state to be as it was `seen`."""
        self._permissions.require_operator(actor, "pause or resume trading", Action.STOP if paused else Action.CONTROL)
        return self._pause(actor) if paused else self._resume(actor, seen)

    def halt(self, actor: Actor) -> Halt:
        """Pause, and close every position."""
        self._permissions.require_operator(actor, "halt trading", Action.STOP)
        return self._halt(actor)

    def arm(self, actor: Actor) -> RiskState:
        raise UnavailableError("A standalone lab's kill switch is always armed.")

    def retire(self, account: str, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "retire an account")
        return self.switch.change(lambda state: state.without_account(account, self._store.clock(), actor))

    def reset(self, actor: Actor, account: str | None = None, seen: RiskState | None = None) -> RiskState:
        self._permissions.require_operator(actor, "reset the kill switch", Action.CONTROL)
        return self._reset(actor, account, seen)

    def standing(self, reference: str) -> Standing | None:
        from forven_tui.strategies.store import StrategyStore

        if (found := StrategyStore(self._store).find(reference)) is None:
            return None
        standing = Standing(found.id, found.stage, found.ceiling_usd, (found.symbol or "").partition("/")[0].upper())
        if not (found.on_probation and found.probation):
            return standing
        is_held = found.probation.state not in ("active", "graduated")
        return standing._replace(probation=found.probation.summary, is_held=is_held)

    def _pause(self, actor: Actor) -> RiskState:
        self.switch.set_paused(True, actor)
        return self.state()

    def _resume(self, actor: Actor, seen: RiskState | None) -> RiskState:
        self.switch.set_paused(False, actor, seen)
        return self.state()

    def _halt(self, actor: Actor) -> Halt:
        return self.switch.halt(actor)

    def _reset(self, actor: Actor, account: str | None, seen: RiskState | None) -> RiskState:
        def change(state: RiskState) -> RiskState:
            state.require_as_seen(seen)
            return state.after_reset(self._store.clock(), actor, account)

        self.switch.change(change)
        # A reset cuts the tie to a database that may be gone. This ties the state to the one that is here.
        return self.switch.change(replace)
