"""The kill switch and the downtrend rule. In a Forven home they can only be read."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from forven_tui.domain.actions import Actor
from forven_tui.domain.errors import InvalidInputError
from forven_tui.domain.pipeline.decisions import BrainDecision, Move
from forven_tui.domain.pipeline.risk import RiskState, RiskVerdict, check_entry, parse_regime
from forven_tui.domain.text import percent_beside
from forven_tui.store.pipeline import state

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.store.store import Transaction

_LARGEST_EQUITY = 1e15
_STARTED = "started; no result yet"


class Risk:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._rules = lab.settings.risk

    def state(self) -> RiskState:
        return state.risk_state(self._lab.store)

    def check(self, side: str) -> RiskVerdict:
        """What a bot asks before an entry."""
        return check_entry(self.state(), side, longs_in_downtrend=self._rules.allow_longs_in_downtrend)

    def set_regime(self, text: str, actor: Actor = Actor.USER) -> RiskState:
        self._lab.require_reporter(actor, "the regime")
        regime = parse_regime(text)
        with self._lab.store.write() as tx:
            state.save_regime(tx, regime)
        return self.state()

    def report_equity(self, equity: float, actor: Actor = Actor.USER, *, account: str | None = None) -> RiskState:
        """The report that trips the switch also runs the flatten command, and waits for it."""
        self._lab.require_reporter(actor, "equity")
        if not abs(equity) <= _LARGEST_EQUITY:  # also true of NaN
            raise InvalidInputError(f"Equity must be an amount of money, such as 10250.50: not {equity}.")
        with self._lab.store.write() as tx:
            before = self.state()
            after = before.with_equity(equity, tx.now, self._rules.kill_switch_drawdown)
            if after.kill_switch_active and not before.kill_switch_active:
                fall = percent_beside(after.drawdown or 0, self._rules.kill_switch_drawdown, places=1)
                situation = f"Equity {equity:,.2f} is {fall} below its peak of {after.peak:,.2f}"
                _record(tx, Move.TRIP_KILL_SWITCH, situation, f"Tripped the kill switch. {situation}.")
                if self._rules.flatten_command:
                    after = replace(after, flatten_result=_STARTED)
                    tx.after_commit(self._flatten)
            state.save_risk_state(tx, after)
        return self.state()

    def reset(self, actor: Actor) -> RiskState:
        """Release the switch, and make the current equity the peak."""
        self._lab.require_operator(actor, "reset the kill switch")
        with self._lab.store.write() as tx:
            before = self.state()
            if before.kill_switch_active:
                situation = f"The kill switch was tripped, with equity at {before.equity or 0:,.2f}"
                _record(tx, Move.RESET_KILL_SWITCH, situation, "The operator reset the kill switch.")
            elif before.drawdown:
                situation = f"Equity {before.equity:,.2f} was below its peak of {before.peak:,.2f}"
                _record(tx, Move.RESET_KILL_SWITCH, situation, "The operator lowered the peak to the current equity.")
            state.save_risk_state(tx, before.after_reset())
        return self.state()

    def _flatten(self) -> None:
        from forven_tui.lab.pipeline.child_process import run_child

        lab, rules = self._lab, self._rules
        ran = run_child(rules.flatten_command, rules.flatten_timeout_seconds, folder=lab.home, environment=lab.environ)
        if ran.status == 0:
            result = "done"
        else:
            causes = ("" if ran.status is None else f"exit status {ran.status}", ran.message)
            result = ": ".join(filter(None, ("failed", *causes)))
        with lab.store.write() as tx:
            if (current := self.state()).flatten_result == _STARTED:
                state.save_risk_state(tx, replace(current, flatten_result=result))


def _record(tx: Transaction, action: Move, situation: str, summary: str) -> None:
    from forven_tui.store.pipeline.decisions import record_decision

    record_decision(tx, BrainDecision(id=0, cycle_id="risk", situation=situation, action=action, summary=summary))
