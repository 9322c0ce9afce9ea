"""The risk state with each change to it, and the reasons for which it refuses an entry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.core.text import listed, name_key, percent_beside
from forven_tui.core.times import age_text
from forven_tui.core.values import fields_of

if TYPE_CHECKING:
    from forven_tui.risk.settings import RiskSettings

DOWNTREND = "TREND_DOWN"
SIDES = ("long", "short")
DEFAULT_ACCOUNT = "default"
FLATTEN_STARTED = "started; no result yet"
FLATTEN_DONE = "done"
#: Where Forven has a rule against longs, which it enforces only if it is set to.
AGAINST_LONGS_IN_FORVEN = (DOWNTREND, "HIGH_VOL")
DISARMED = (
    "Forven's kill switch is DISARMED, so no drawdown will trip it. Arm it by the menu, or with forven-tui risk arm."
)

_TRIPPED = "The kill switch is tripped. Only the operator can reset it."
_PAUSED = "Trading is paused. The operator resumes it in the dashboard, or with forven-tui risk resume."
_LARGEST_AMOUNT = 1e15
_LONGEST_NAME = 64
_MOST_UNRECORDED = 1000
_CLOCK_TOLERANCE = timedelta(minutes=5)


class RiskEvent(NamedTuple):
    at: datetime
    actor: str
    #: equity, trip, flatten, regime, pause, resume, retire, reset or reset_peak.
    action: str
    detail: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    name: str = DEFAULT_ACCOUNT
    #: The last equity reported, and the highest since the last reset.
    equity: float | None = None
    peak: float | None = None
    reported_at: datetime | None = None
    reported_by: str | None = None

    @property
    def drawdown(self) -> float | None:
        if self.equity is None or self.peak is None or self.peak <= 0:
            return None
        return max(0.0, 1 - self.equity / self.peak)

    def has_fallen(self, limit: float) -> bool:
        return round(self.drawdown or 0.0, 12) >= limit

    def fall(self, limit: float | None = None) -> str:
        how_far = "was" if limit is None else f"is {percent_beside(self.drawdown or 0, limit, places=1)}"
        return f"Equity {self.equity:,.2f}{self.suffix} {how_far} below its peak of {self.peak:,.2f}"

    @property
    def suffix(self) -> str:
        return "" if self.name == DEFAULT_ACCOUNT else f" of account {self.name}"

    def as_json(self) -> dict[str, Any]:
        return fields_of(self, "drawdown")


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskState:
    kill_switch_active: bool = False
    triggered_at: datetime | None = None
    paused: bool = False
    #: The one that has just reported comes first, or else the one furthest below its peak.
    accounts: tuple[Account, ...] = ()
    regime: str | None = None
    regime_set_by: str | None = None
    #: How the last flatten since the last reset went.
    flatten_result: str = ""
    #: Why this state may not be the latest, in a sentence.
    doubt: str | None = None
    #: Forven's second brake, which a standalone lab does not have. It holds for one day.
    daily_loss_halt: bool = False
    #: The database that this state belongs with.
    database_id: str | None = None
    #: How many events there have been, and the latest of them, which the database may lack.
    revision: int = 0
    unrecorded: tuple[RiskEvent, ...] = ()
    #: Only Forven's can be disarmed. None if that cannot be read.
    kill_switch_enabled: bool | None = True
    #: Whether Forven enforces its rule against longs. None in a standalone lab, or if that cannot be read.
    regime_enforced: bool | None = None
    #: Forven's fresh readings, by asset.
    asset_regimes: Mapping[str, str] = field(default_factory=dict)

    @property
    def account(self) -> Account:
        return self.accounts[0] if self.accounts else Account()

    @property
    def flatten_failed(self) -> bool:
        return self.flatten_result.startswith("failed")

    @property
    def word(self) -> str:
        if self.kill_switch_enabled is False:
            return "TRIPPED, and DISARMED" if self.kill_switch_active else "DISARMED"
        if self.kill_switch_active:
            return "TRIPPED"
        return "IN DOUBT" if self.doubt or not self.kill_switch_enabled else "off"

    @property
    def arming_trouble(self) -> str | None:
        """It refuses no entry."""
        unknown = (
            "Whether Forven's kill switch is armed cannot be read. Arm it by the menu, or with forven-tui risk arm."
        )
        return {True: None, False: DISARMED, None: unknown}[self.kill_switch_enabled]

    @property
    def needs_reset(self) -> bool:
        return bool(self.kill_switch_active or self.daily_loss_halt or self.alarms)

    def require_as_seen(self, seen: RiskState | None) -> None:
        """Before a brake is lifted. The equity that Forven measures all the time is left out."""

        def facts(state: RiskState) -> object:
            reports = sorted((each.name, each.equity) for each in state.accounts if each.reported_at)
            brakes = state.paused, state.kill_switch_active, state.daily_loss_halt, state.kill_switch_enabled
            return brakes, state.triggered_at, state.alarms, reports

        if seen is not None and facts(self) != facts(seen):
            raise ConflictError("The risk state changed after you read it, so nothing was done. Look again.")

    @property
    def alarms(self) -> list[str]:
        """What the operator must see to. Each goes on standing until then."""
        failure = (
            "Positions may still be open: flatten by the menu, or run forven-tui risk flatten. "
            f"The flatten command {self.flatten_result.rstrip('.')}."
        )
        return [text for text in (self.flatten_failed and failure, self.doubt) if text]

    def after(self, event: RiskEvent, **changes: Any) -> RiskState:
        unrecorded = (*self.unrecorded, event)[-_MOST_UNRECORDED:]
        return replace(self, revision=self.revision + 1, unrecorded=unrecorded, **changes)

    def with_equity(
        self, equity: float, now: datetime, limit: float, actor: Actor, name: str = DEFAULT_ACCOUNT
    ) -> RiskState:
        """The state after a report. A recovery never releases the switch: only a reset does."""
        if not abs(equity) <= _LARGEST_AMOUNT:  # also true of NaN
            raise InvalidInputError(f"Equity must be an amount of money, such as 10250.50: not {equity}.")
        if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
            raise InvalidInputError(f"An account's name must be 1 to {_LONGEST_NAME} printable characters.")
        old = self._find(name) or Account(name=name.strip())
        new = replace(old, equity=equity, peak=max(equity, old.peak or 0.0), reported_at=now, reported_by=actor)
        accounts = (new, *(each for each in self.accounts if each is not old))
        state = self.after(RiskEvent(now, actor, "equity", f"Equity {equity:,.2f}{new.suffix}"), accounts=accounts)
        if self.kill_switch_active or not new.has_fallen(limit):
            return state
        return state.after(RiskEvent(now, actor, "trip", new.fall(limit)), kill_switch_active=True, triggered_at=now)

    def with_flatten(self, result: str, now: datetime, actor: Actor) -> RiskState:
        return self.after(RiskEvent(now, actor, "flatten", result), flatten_result=result)

    def without_account(self, name: str, now: datetime, actor: Actor) -> RiskState:
        gone = self._get(name)
        event = RiskEvent(now, actor, "retire", f"Account {gone.name}, with a peak of {gone.peak or 0:,.2f}")
        return self.after(event, accounts=tuple(each for each in self.accounts if each is not gone))

    def after_reset(self, now: datetime, actor: Actor, name: str | None = None) -> RiskState:
        """Released, with the current equity as the peak of every account, or of the one named."""
        chosen = self.accounts if name is None else (self._get(name),)
        if self.kill_switch_active:
            action, detail = "reset", f"The kill switch was tripped, with equity at {self.account.equity or 0:,.2f}"
        elif fallen := [each.fall() for each in chosen if each.drawdown]:
            action, detail = "reset_peak", ". ".join(fallen)
        elif self.alarms:
            action, detail = "reset", " ".join(self.alarms)
        else:
            return self
        return self.after(
            RiskEvent(now, actor, action, detail),
            kill_switch_active=False,
            triggered_at=None,
            accounts=tuple(replace(each, peak=each.equity) if each in chosen else each for each in self.accounts),
            flatten_result=FLATTEN_STARTED if self.flatten_result == FLATTEN_STARTED else "",
            doubt=None,
            database_id=None,
        )

    def as_json(self) -> dict[str, Any]:
        figures = {name: getattr(self.account, name) for name in ("equity", "peak", "drawdown", "reported_at")}
        shown = fields_of(self, "flatten_failed") | figures
        return {name: value for name, value in shown.items() if name not in ("database_id", "revision", "unrecorded")}

    def _find(self, name: str) -> Account | None:
        return next((each for each in self.accounts if name_key(each.name) == name_key(name)), None)

    def _get(self, name: str) -> Account:
        if (found := self._find(name)) is None:
            known = listed(each.name for each in self.accounts) or "none"
            raise NotFoundError(f"There is no account {name[:_LONGEST_NAME]!r}. Accounts that have reported: {known}.")
        return found


@dataclass(frozen=True, slots=True)
class RiskVerdict:
    allowed: bool
    reason: str


def check_question(side: str, strategy: str | None, notional: float | None) -> None:
    if side not in SIDES:
        raise InvalidInputError(f"{side!r} is not a side. Use long or short.")
    if notional is not None and strategy is None:
        raise InvalidInputError("An amount is checked against a strategy's ceiling, so name the strategy too.")
    if notional is not None and not 0 < notional <= _LARGEST_AMOUNT:
        raise InvalidInputError(f"The notional must be an amount in USD above 0, for a short too: not {notional}.")


def forven_refusal(state: RiskState, side: str, asset: str) -> str | None:
    """Forven's own rule, in its order. Its recovery of the exchange's state, which comes second, cannot be read."""
    if state.paused:
        return _PAUSED
    if state.kill_switch_active:
        return _TRIPPED
    if state.daily_loss_halt:
        return "Forven has halted trading for today, after its daily loss limit."
    if state.doubt:
        return state.doubt
    # Whether Forven goes by the market's regime or by the asset's own is not known, so either refuses.
    for whose, regime in (("the regime", state.regime), (f"{asset}'s regime", state.asset_regimes.get(asset))):
        if side == "long" and regime in AGAINST_LONGS_IN_FORVEN and state.regime_enforced is not False:
            if state.regime_enforced:
                return f"Forven refuses longs while {whose} is {regime}."
            return f"The regime is {regime}, and Forven's settings are damaged, so it may refuse longs."
    return None


def forven_cautions(state: RiskState, side: str, asset: str) -> list[str]:
    """What somebody who is allowed an entry should still know."""
    against = [f"{each} ({name})" for each, name in state.asset_regimes.items() if name in AGAINST_LONGS_IN_FORVEN]
    by_asset = side == "long" and state.regime_enforced and not asset and against
    cautions = (state.arming_trouble, by_asset and f"Forven may refuse a long in {listed(against)}.")
    return [text for text in cautions if text]


def state_refusal(state: RiskState, side: str, rules: RiskSettings) -> str | None:
    """Of a standalone lab."""
    if state.kill_switch_active:
        return _TRIPPED
    if state.doubt:
        return state.doubt
    if state.paused:
        return _PAUSED
    if state.flatten_result == FLATTEN_STARTED:
        return "The flatten command is running."
    if state.flatten_failed:
        return state.alarms[0]
    if side == "long" and state.regime == DOWNTREND and not rules.allow_longs_in_downtrend:
        return f"Longs are refused while the regime is {DOWNTREND}."
    return None


def account_refusal(account: Account, now: datetime, rules: RiskSettings) -> str | None:
    """Why the kill switch cannot vouch for an account."""
    report = f"The last equity report{account.suffix}"
    if account.drawdown is None:
        return (
            f"The peak{account.suffix} is {account.peak or 0:,.2f}, so no drawdown can be measured. "
            "Report an equity above 0."
        )
    if account.has_fallen(rules.kill_switch_drawdown):
        return f"{account.fall(rules.kill_switch_drawdown)}."
    if account.reported_at and account.reported_at > now + _CLOCK_TOLERANCE:
        return (
            f"{report} is dated in the future ({age_text(account.reported_at, now)}). Set the clock and report again."
        )
    if not account.reported_at or (now - account.reported_at).total_seconds() > rules.stale_after_hours * 3600:
        return (
            f"{report} is stale: it came {age_text(account.reported_at, now)}, and risk.stale_after_hours is "
            f"{rules.stale_after_hours:g}. Report again, or if {account.name} is closed, "
            "retire it by the menu or with forven-tui risk retire."
        )
    return None
