"""`forven-tui risk`."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, group, lab_command
from forven_tui.core.errors import LabError, UnavailableError
from forven_tui.core.permissions import Action, Actor, actor_text
from forven_tui.core.places import SETTINGS_FILE, find_home
from forven_tui.core.text import percent_beside
from forven_tui.core.times import age_text, iso
from forven_tui.lab.settings_file import read_settings
from forven_tui.risk.check import Entry, Standing, check_entry, is_ready
from forven_tui.risk.rules import DEFAULT_ACCOUNT, SIDES, RiskState, RiskVerdict
from forven_tui.risk.state_file import holds_our_lab

if TYPE_CHECKING:
    from forven_tui.risk.kill_switch import KillSwitch
    from forven_tui.risk.records import Halt, Position
    from forven_tui.risk.service import Risk


@group("risk")
def risk() -> None:
    """The kill switch, and what else stands against an entry."""


@risk.command()
@lab_command
def status(invocation: Invocation) -> None:
    """Show the kill switch, each account's equity against its peak, and the regime."""
    _show_with_verdict(invocation, invocation.lab.risk.state())


@risk.command()
@lab_command
def positions(invocation: Invocation) -> None:
    """List Forven's open positions, with the live and the paper exposure at entry prices."""
    from forven_tui.risk.records import exposure

    found = invocation.lab.risk.positions()
    totals = exposure(found)

    def for_people() -> None:
        _print_positions(invocation, found)
        output.say()
        output.facts((kind.capitalize(), total) for kind, total in totals.items())

    invocation.show({"positions": found, "exposure": totals}, for_people)


@risk.command()
@click.option("--side", type=click.Choice(SIDES, case_sensitive=False), required=True, help="The entry's side.")
@click.option("--strategy", metavar="ID", help="Refuse unless this strategy is live.")
@click.option(
    "--notional", type=float, metavar="USD", help="All that the strategy would then hold, against its ceiling."
)
@lab_command
def check(invocation: Invocation, side: str, strategy: str | None, notional: float | None) -> None:
    """Ask whether an entry is allowed. The exit status is 1 if not, or if that cannot be told."""
    home, entry = _home(invocation), Entry(side, strategy, notional)
    try:
        if not is_ready(home, invocation.environ):
            from forven_tui.lab.opening import require_database

            require_database(home)
            invocation.open_lab().close()
        rules = read_settings(home / SETTINGS_FILE).risk
        find_in_forven = None if holds_our_lab(home) else partial(_find_in_forven, invocation)
        verdict = check_entry(home, entry, rules, invocation.clock(), find_in_forven)
    except (LabError, OSError) as error:
        verdict = RiskVerdict(False, str(error))
    invocation.show(verdict, f"{'Allowed' if verdict.allowed else 'Refused'}. {verdict.reason}")
    if not verdict.allowed:
        raise click.exceptions.Exit(1)


# An account can be below zero, and "-50" would be read as an option.
@risk.command(context_settings={"ignore_unknown_options": True})
@click.argument("amount", type=float)
@click.option("--account", metavar="NAME", help=f"Each account has its own peak. Default: {DEFAULT_ACCOUNT}.")
@lab_command
def equity(invocation: Invocation, amount: float, account: str | None) -> None:
    """Report an account's equity. Far enough below its peak, this trips the kill switch and flattens.

    The exit status is 1 while a flatten stands failed.
    """
    _see_through(invocation, lambda switch: switch.report_equity(amount, Actor.USER, account))


@risk.command()
@lab_command
def flatten(invocation: Invocation) -> None:
    """Run the flatten command now. The exit status is 1 if it fails."""
    if not holds_our_lab(_home(invocation)) and invocation.lab.attached:
        raise UnavailableError("This is a Forven home. To close every position, use forven-tui risk halt.")
    _see_through(invocation, lambda switch: switch.flatten(Actor.USER))


@risk.command()
@click.argument("name", metavar="R")
@lab_command
def regime(invocation: Invocation, name: str) -> None:
    """Set the regime: TREND_UP, TREND_DOWN, RANGE_BOUND, HIGH_VOL or none."""
    _show(invocation, invocation.lab.risk.set_regime(name, Actor.USER))


@risk.command()
@lab_command
def pause(invocation: Invocation) -> None:
    """Refuse every entry until `risk resume`. It closes no position."""
    from forven_tui.lab.opening import refuse_shared_home

    refuse_shared_home(_home(invocation))
    if switch := _switch(invocation):
        _show(invocation, switch.set_paused(True, Actor.USER), switch)
    else:
        _show(invocation, _risk_for_stopping(invocation).set_paused(True, Actor.USER))


@risk.command()
@click.option("--confirm", metavar="PHRASE", help='"HALT". Without it, this only says what a halt would close.')
@lab_command
def halt(invocation: Invocation, confirm: str | None) -> None:
    """Pause, and close every position: through Forven, or by a standalone lab's flatten command.

    The exit status is 1 if a strategy's position is still open, or may be.
    """
    from forven_tui.lab.opening import refuse_shared_home
    from forven_tui.risk.records import check_halt_phrase, flatten_plan

    refuse_shared_home(_home(invocation))
    if switch := _switch(invocation):
        plan, act = flatten_plan(switch.rules.flatten_command), switch.halt
    else:
        controls = _risk_for_stopping(invocation)
        plan, act = controls.halt_plan(), controls.halt
    check_halt_phrase(confirm, plan)
    with suppress(OSError):  # A full disk under the log must not stop it.
        output.warn(plan)
    with _signals_held():
        done = act(Actor.USER)
    invocation.show(done, lambda: _print_halt(invocation, done))
    if not done.complete:
        raise click.exceptions.Exit(1)


@risk.command()
@lab_command
def resume(invocation: Invocation) -> None:
    """End a pause. It does not release the kill switch."""
    state = invocation.lab.risk.set_paused(False, Actor.USER)
    if not invocation.json:
        output.say("Trading is not paused.")
    _show_with_verdict(invocation, state)


@risk.command()
@click.option("--account", metavar="NAME", help="Move this account's peak only.")
@lab_command
def reset(invocation: Invocation, account: str | None) -> None:
    """Release the kill switch, and make the current equity the peak. In Forven, it also clears the daily halt."""
    lab = invocation.lab
    seen = lab.risk.state() if lab.attached else None
    state = lab.risk.reset(Actor.USER, account, seen)
    if seen and not invocation.json:
        done = "The kill switch is reset, and the daily halt is cleared."
        output.say(done if seen.needs_reset else "Neither the kill switch nor the daily halt is on. Nothing was sent.")
    _show_with_verdict(invocation, state)


@risk.command()
@lab_command
def arm(invocation: Invocation) -> None:
    """Arm Forven's kill switch, if it was disarmed."""
    _show(invocation, invocation.lab.risk.arm(Actor.USER))


@risk.command()
@click.argument("account")
@lab_command
def retire(invocation: Invocation, account: str) -> None:
    """Forget an account that reports no more, so that its silence refuses no entry."""
    _show(invocation, invocation.lab.risk.retire(account, Actor.USER))


@risk.command()
@click.option("--limit", type=click.IntRange(0, 10**9), default=50, metavar="N", help="At most this many. Default: 50.")
@lab_command
def history(invocation: Invocation, limit: int) -> None:
    """List reports, trips and other changes with who made them, newest first."""
    events = invocation.lab.risk.history(limit)
    rows = ((iso(each.at), actor_text(each.actor), each.action, each.detail) for each in events)
    empty = "Forven keeps this history itself." if invocation.lab.attached else "Nothing to show."
    invocation.show(events, lambda: output.table(("when", "who", "what", "detail"), rows, empty=empty))


def _home(invocation: Invocation) -> Path:
    return find_home(invocation.home, invocation.environ)


def _find_in_forven(invocation: Invocation, reference: str) -> Standing | None:
    return invocation.lab.risk.standing(reference)


def _switch(invocation: Invocation) -> KillSwitch | None:
    from forven_tui.lab.opening import kill_switch_at

    return kill_switch_at(_home(invocation), invocation.clock, invocation.environ)


def _risk_for_stopping(invocation: Invocation) -> Risk:
    """A fault in our settings or our own data does not keep Forven trading."""
    from forven_tui.core.status import Mode
    from forven_tui.lab.lab import Lab
    from forven_tui.lab.opening import bare_forven_store, mode_of
    from forven_tui.lab.settings import Settings

    try:
        return invocation.lab.risk
    except LabError as error:
        if mode_of(home := _home(invocation)) is not Mode.ATTACHED:
            raise
        with suppress(OSError):
            output.warn(f"{error} Stopping needs none of that, so it goes on with the defaults.")
        store = bare_forven_store(home, invocation.clock, invocation.environ)
        invocation.lab = invocation.closing(Lab(store, Settings(), invocation.environ))
        return invocation.lab.risk


def _see_through(invocation: Invocation, act: Callable[[KillSwitch], RiskState]) -> None:
    if (switch := _switch(invocation)) is None:
        invocation.lab.permissions.require(Action.CHANGE)
        switch = invocation.lab.risk.switch
    with _signals_held():
        state = act(switch)
    _show(invocation, state, switch)
    if state.flatten_failed:
        raise click.exceptions.Exit(1)


@contextmanager
def _signals_held() -> Iterator[None]:
    """The flatten would outlive this process, but not a container that ends with it."""
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield


def _print_positions(invocation: Invocation, found: Sequence[Position]) -> None:
    def cells(each: Position) -> Sequence[object]:
        figures = (output.number(figure, ",.10g") for figure in (each.size, each.entry_price))
        usd, opened = output.number(each.exposure_usd, ",.2f"), age_text(each.opened_at, invocation.clock())
        return each.id, each.kind, each.strategy_id, each.asset, each.direction, *figures, usd, opened

    headings = ("id", "kind", "strategy", "asset", "side", ">size", ">entry", ">usd", ">opened")
    output.table(headings, map(cells, found), empty="Forven has no open position.")


def _print_halt(invocation: Invocation, done: Halt) -> None:
    output.paragraph(done.summary)
    for title, found in (("Closed", done.closed), ("Still open", done.still_open)):
        if found:
            output.heading(f"\n{title}")
            _print_positions(invocation, found)


def _show_with_verdict(invocation: Invocation, state: RiskState) -> None:
    _show(invocation, state)
    if invocation.json or state.alarms:
        return
    if not (verdict := invocation.lab.risk.check("short")).allowed:
        output.paragraph(f"Entries are refused. {verdict.reason}")
    elif not (verdict := invocation.lab.risk.check("long")).allowed:
        output.paragraph(verdict.reason)


def _show(invocation: Invocation, state: RiskState, switch: KillSwitch | None = None) -> None:
    """Nothing is said before the deed, since a full disk under the log would stop it."""
    now, rules = invocation.clock(), switch.rules if switch else invocation.lab.settings.risk
    if switch and switch.settings_fault:
        output.warn(f"{switch.settings_fault} It went on with the [risk] settings that can be read, and defaults.")
    tripped = state.word.replace("TRIPPED", f"TRIPPED {age_text(state.triggered_at, now)}".removesuffix(" -"))
    facts = [
        ("Kill switch", tripped if state.kill_switch_active else state.word.replace("off", "not tripped")),
        ("Paused", "yes" if state.paused else None),
        ("Flatten", state.flatten_result or None),
        ("Daily halt", "on" if state.daily_loss_halt else None),
    ]
    for each in state.accounts:
        drawdown, age = each.drawdown, f", {age_text(each.reported_at, now)}" if each.reported_at else ""
        facts += [
            ("Account", each.name if each.suffix or state.accounts[1:] else None),
            ("Equity", None if each.equity is None else f"{each.equity:,.2f}{age}"),
            ("Peak", None if each.peak is None else f"{each.peak:,.2f}"),
            ("Drawdown", None if drawdown is None else percent_beside(drawdown, rules.kill_switch_drawdown, places=2)),
        ]
    facts.append(("Regime", state.regime or "none"))
    invocation.show(state, lambda: output.facts(pair for pair in facts if pair[1] is not None))
    for alarm in filter(None, (*state.alarms, state.arming_trouble)):
        output.warn(alarm)
