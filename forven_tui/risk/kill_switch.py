"""Changes to a standalone lab's risk state. They need no open lab, so its database and other settings stop none."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from forven_tui.core.errors import ConflictError, LabError, StoreError, UnavailableError
from forven_tui.core.own_database import open_own_database
from forven_tui.core.permissions import Actor
from forven_tui.core.places import OWN_DATABASE
from forven_tui.core.store import Store, Transaction
from forven_tui.core.times import Clock
from forven_tui.decisions.records import BrainDecision, Move
from forven_tui.risk import state_file
from forven_tui.risk import store as risk
from forven_tui.risk.records import Halt
from forven_tui.risk.rules import DEFAULT_ACCOUNT, FLATTEN_STARTED, RiskEvent, RiskState
from forven_tui.risk.settings import RiskSettings

_RECORDING_PATIENCE_SECONDS = 0.2
_DECISIONS = {
    "trip": (Move.TRIP_KILL_SWITCH, "Tripped the kill switch. {}."),
    "reset": (Move.RESET_KILL_SWITCH, "The operator reset the kill switch."),
    "reset_peak": (Move.RESET_KILL_SWITCH, "The operator lowered the peak to the current equity."),
}


@dataclass(frozen=True)
class KillSwitch:
    """The caller has checked that the actor may do what it asks."""

    home: Path
    rules: RiskSettings
    clock: Clock
    environ: Mapping[str, str]
    #: Where the lab is open.
    store: Store | None = None
    #: What is wrong with the settings file, and whether that may hide a flatten command.
    settings_fault: str | None = None
    command_is_lost: bool = False

    def state(self) -> RiskState:
        return state_file.load_in_haste(self.home / OWN_DATABASE)

    def change(self, change: Callable[[RiskState], RiskState]) -> RiskState:
        with state_file.locked(self.home / state_file.STATE_LOCK):
            before = self.state()
            if (after := change(before)) is not before:
                state_file.save(self.home, after)
        self._record(after)
        return after

    def set_paused(self, paused: bool, actor: Actor, seen: RiskState | None = None) -> RiskState:
        def change(state: RiskState) -> RiskState:
            state.require_as_seen(seen)
            event = RiskEvent(self.clock(), actor, "pause" if paused else "resume", "")
            return state if state.paused == paused else state.after(event, paused=paused)

        return self.change(change)

    def halt(self, actor: Actor) -> Halt:
        """Pause, then flatten. Either is tried though the other fails."""
        try:
            state = self.set_paused(True, actor)
        except StoreError as error:
            result = self.flatten(actor).flatten_result if self.rules.flatten_command else "none is set"
            raise StoreError(f"Trading is NOT paused: {error} The flatten command: {result}.") from error
        try:
            state = self.flatten(actor)
        except LabError as error:
            return Halt(risk=state, trouble=f"Positions may still be open. {error}")
        return Halt(risk=state, trouble=state.alarms[0] if state.flatten_failed else None)

    def report_equity(self, equity: float, actor: Actor, account: str | None = None) -> RiskState:
        """The report that trips the switch also runs the flatten command, and waits for it."""
        name, unsaved = DEFAULT_ACCOUNT if account is None else account, None
        with ExitStack() as lock:
            lock.enter_context(state_file.locked(self.home / state_file.STATE_LOCK))
            before = self.state()
            after = before.with_equity(equity, self.clock(), self.rules.kill_switch_drawdown, actor, name)
            trips = after.kill_switch_active and not before.kill_switch_active
            if trips and self.command_is_lost:
                after = after.with_flatten(f"failed: it cannot be read. {self.settings_fault}", self.clock(), actor)
            elif trips and self.rules.flatten_command and before.flatten_result != FLATTEN_STARTED:
                return self._flatten(after, actor, lock)
            if trips:
                unsaved = self._try_saving(after)
            else:
                state_file.save(self.home, after)
        self._record(after)
        return replace(after, doubt=after.doubt or unsaved)

    def flatten(self, actor: Actor) -> RiskState:
        if not self.rules.flatten_command:
            cause = self.settings_fault if self.command_is_lost else "The setting risk.flatten_command is empty."
            raise UnavailableError(f"There is no flatten command to run. {cause}")
        with ExitStack() as lock:
            lock.enter_context(state_file.locked(self.home / state_file.STATE_LOCK))
            try:
                state = self.state()
            except StoreError:  # No state can be read, and one made up here would replace the real one.
                return self._flatten(RiskState(), actor, lock, keep=False)
            if state.flatten_result == FLATTEN_STARTED:
                raise ConflictError("The flatten command is running already. Its result will show in the risk status.")
            return self._flatten(state, actor, lock)

    def _flatten(self, state: RiskState, actor: Actor, state_lock: ExitStack, *, keep: bool = True) -> RiskState:
        """It runs whether or not anything can be saved."""
        from forven_tui.risk.flatten import start_flatten

        started = state.with_flatten(FLATTEN_STARTED, self.clock(), actor)
        with state_file.locked(self.home / state_file.FLATTEN_LOCK) as flatten_lock:
            unsaved = self._try_saving(started) if keep else None
            wait = start_flatten(self.home, self.rules, self.environ, flatten_lock)
        state_lock.close()
        result = wait()
        with suppress(StoreError):
            self._record(started.with_flatten(result, self.clock(), Actor.SYSTEM) if unsaved else self.state())
        return replace(started, flatten_result=result, doubt=started.doubt or unsaved)

    def _try_saving(self, state: RiskState) -> str | None:
        try:
            state_file.save(self.home, state)
        except StoreError as error:
            return str(error)
        return None

    def _record(self, state: RiskState) -> None:
        """What the database cannot take now stays in the state's file, and goes with the next change."""
        with suppress(LabError), ExitStack() as stack:
            if not (path := self.home / OWN_DATABASE).exists():
                return
            store = self.store or stack.enter_context(
                closing(Store(self.home, open_own_database(path), None, self.clock))
            )
            with store.write(_RECORDING_PATIENCE_SECONDS) as tx:
                for event in risk.record(tx, state):
                    if event.action in _DECISIONS:
                        _record_decision(tx, event)


def _record_decision(tx: Transaction, event: RiskEvent) -> None:
    from forven_tui.decisions.store import record_decision

    action, summary = _DECISIONS[event.action]
    said = summary.format(event.detail)
    record_decision(tx, BrainDecision(id=0, cycle_id="risk", situation=event.detail, action=action, summary=said))
