"""Forven's safety controls. Each confirms the home, is sent once, and is judged by what the home then shows.

What stops trading does not ask that the state be as it was seen: stopping is still what was wanted.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from forven_tui.core.errors import InvalidInputError, LabError, StoreError, UnavailableError, unless_unreadable
from forven_tui.core.permissions import Action, Actor, Permissions
from forven_tui.core.status import ApiWord
from forven_tui.core.store import Store
from forven_tui.core.text import counted
from forven_tui.core.values import as_int
from forven_tui.forven.api import Attempt, ForvenApi
from forven_tui.forven.connection import ApiUnusableError, OutcomeUnknownError
from forven_tui.pipeline.counter_store import forven_autonomy
from forven_tui.risk.records import Halt, Position, exposure
from forven_tui.risk.rules import RiskState
from forven_tui.risk.service import Risk
from forven_tui.risk.settings import RiskSettings
from forven_tui.risk.store import open_positions


class ForvenRisk(Risk):
    def __init__(
        self, store: Store, permissions: Permissions, settings: RiskSettings, environ: Mapping[str, str], api: ForvenApi
    ) -> None:
        super().__init__(store, permissions, settings, environ)
        self._api = api

    def positions(self) -> list[Position]:
        return open_positions(self._store.source)

    def halt_plan(self) -> str:
        plan = "A halt pauses Forven, and tells it to close every position."
        if (positions := unless_unreadable(self.positions)) is None:
            return f"{plan} How many are open cannot be read."
        kinds = (f"{kind.capitalize()}: {total}." for kind, total in exposure(positions).items() if positions)
        return "\n".join((f"{plan} It has {counted(len(positions), 'open position')}.", *kinds))

    def arm(self, actor: Actor) -> RiskState:
        self._permissions.require_operator(actor, "arm the kill switch", Action.CONTROL)
        self._api.confirm_home()
        attempt = self._api.send("POST", "/api/kill-switch/toggle", {"enabled": True})
        if not (state := self._state_after()).kill_switch_enabled:
            self._api.fail(attempt, "armed the kill switch")
        return state

    def _pause(self, actor: Actor) -> RiskState:
        self._confirm_before_stopping(closes_positions=False)
        attempt = self._api.send("POST", "/api/system/stop")
        if not (state := self._state_after()).paused:
            self._api.fail(attempt, "paused")
        return state

    def _resume(self, actor: Actor, seen: RiskState | None) -> RiskState:
        self._confirm_before_releasing()
        self.state().require_as_seen(seen)
        attempt = self._api.send("POST", "/api/system/start")
        if (state := self._state_after()).paused or (attempt.error and state.doubt):
            self._api.fail(attempt, "resumed")
        return state

    def _reset(self, actor: Actor, account: str | None, seen: RiskState | None) -> RiskState:
        if account is not None:
            raise InvalidInputError("Forven's kill switch has no accounts. Leave out --account.")
        self._confirm_before_releasing()
        (state := self.state()).require_as_seen(seen)
        if not state.needs_reset:  # Forven might still move its peak.
            return state
        attempt = self._api.send("POST", "/api/kill-switch/reset", {"confirm": True})
        if (
            (state := self._state_after()).kill_switch_active
            or state.daily_loss_halt
            or (attempt.error and state.doubt)
        ):
            self._api.fail(attempt, "reset the kill switch")
        return state

    def _halt(self, actor: Actor) -> Halt:
        self._confirm_before_stopping(closes_positions=True)
        before = unless_unreadable(self.positions)
        attempt = self._api.send("POST", "/api/emergency-halt", {"confirm": True})
        troubles: list[str] = []
        state, left = self._state_after(), unless_unreadable(self.positions, troubles.append)
        if not state.paused:
            self._api.fail(attempt, "halted")
        if left is None:
            troubles.insert(0, "What is still open cannot be read, so look on the exchange.")
        if left != [] or attempt.refused_with:
            troubles += _cause(attempt)
        left_ids = {each.id for each in left or ()}
        closed = None if before is None or left is None else [each for each in before if each.id not in left_ids]
        return Halt(risk=state, closed=closed, still_open=left, trouble=" ".join(troubles) or None)

    def _confirm_before_releasing(self) -> None:
        self._api.confirm_home()
        self._api.confirm_system("paused", lambda: self.state().paused)
        self._api.confirm_system("system_mode", lambda: forven_autonomy(self._store.source))

    def _confirm_before_stopping(self, *, closes_positions: bool) -> None:
        """Beyond the memory, only a plain sign of another home holds it back, and never a route that fails."""
        try:
            self._api.confirm_home()
            with _unless_of_other_home():
                # This home would show a pause afterwards, wherever the request went.
                if self.state().paused:
                    self._api.confirm_system("paused", lambda: self.state().paused)
            with _unless_of_other_home():
                if closes_positions:
                    self._confirm_positions()
        except LabError as error:
            raise UnavailableError(f"The request was NOT sent, so Forven goes on as it was. {error}") from error

    def _confirm_positions(self) -> None:
        """That a halt would close no more than the operator was told. Fewer must not hold it back."""
        for _ in range(2):  # A trade may open between the two reads.
            served = as_int((self._api.find("/api/trades/stats") or {}).get("open_count"))
            here = unless_unreadable(self.positions)
            if served is None or here is None or served <= len(here):
                return
        raise self._api.other_home("number of open positions")

    def _state_after(self) -> RiskState:
        try:
            return self.state()
        except StoreError as error:
            raise OutcomeUnknownError(f"The request was sent, but what came of it cannot be read. {error}") from error


@contextmanager
def _unless_of_other_home() -> Iterator[None]:
    """Passes over any other failure."""
    try:
        yield
    except LabError as error:
        if isinstance(error, ApiUnusableError) and error.state.word is ApiWord.OTHER_HOME:
            raise


def _cause(attempt: Attempt) -> list[str]:
    if isinstance(attempt.error, OutcomeUnknownError):
        return [f"{attempt.error} Forven may still be closing positions."]
    return [f"{attempt.error}."] if attempt.error else []
