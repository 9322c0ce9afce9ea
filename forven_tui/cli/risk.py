"""`forven-tui risk`."""

from __future__ import annotations

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, group, lab_command
from forven_tui.domain.actions import Actor
from forven_tui.domain.pipeline.risk import SIDES, RiskState
from forven_tui.domain.text import percent_beside
from forven_tui.domain.times import age_text


@group("risk")
def risk() -> None:
    """The kill switch and the rule against longs in a downtrend."""


@risk.command()
@lab_command
def status(invocation: Invocation) -> None:
    """Show the kill switch, equity against its peak, and the regime."""
    _show(invocation, invocation.lab.risk.state())


@risk.command()
@click.option("--side", type=click.Choice(SIDES, case_sensitive=False), required=True, help="The entry's side.")
@lab_command
def check(invocation: Invocation, side: str) -> None:
    """Ask whether an entry is allowed. The exit status is 1 if not."""
    verdict = invocation.lab.risk.check(side)
    invocation.show(verdict, f"{'Allowed' if verdict.allowed else 'Refused'}. {verdict.reason}")
    if not verdict.allowed:
        raise click.exceptions.Exit(1)


# An account can be below zero, and "-50" would be read as an option.
@risk.command(context_settings={"ignore_unknown_options": True})
@click.argument("amount", type=float)
@lab_command
def equity(invocation: Invocation, amount: float) -> None:
    """Report the account's equity. Far enough below its peak, this trips the kill switch."""
    state = invocation.lab.risk.report_equity(amount, Actor.USER)
    if state.flatten_result.startswith("failed"):
        output.warn(f"The flatten command {state.flatten_result}. Positions may still be open.")
    _show(invocation, state)


@risk.command()
@click.argument("name", metavar="R")
@lab_command
def regime(invocation: Invocation, name: str) -> None:
    """Set the regime: TREND_UP, TREND_DOWN, RANGE_BOUND, HIGH_VOL or none."""
    _show(invocation, invocation.lab.risk.set_regime(name, Actor.USER))


@risk.command()
@lab_command
def reset(invocation: Invocation) -> None:
    """Release the kill switch, and make the current equity the peak."""
    _show(invocation, invocation.lab.risk.reset(Actor.USER))


def _show(invocation: Invocation, state: RiskState) -> None:
    now, limit = invocation.clock(), invocation.lab.settings.risk.kill_switch_drawdown
    tripped = output.Styled(f"TRIPPED {age_text(state.triggered_at, now)}".removesuffix(" -"), output.LOSS)
    facts = {
        "Kill switch": tripped if state.kill_switch_active else "not tripped",
        "Flatten": state.flatten_result or None,
        "Daily halt": "on" if state.daily_loss_halt else None,
        "Equity": None if state.equity is None else f"{state.equity:,.2f}, {age_text(state.reported_at, now)}",
        "Peak": None if state.peak is None else f"{state.peak:,.2f}",
        "Drawdown": None if state.drawdown is None else percent_beside(state.drawdown, limit, places=2),
        "Regime": state.regime or "none",
    }
    invocation.show(state, lambda: output.facts(pair for pair in facts.items() if pair[1] is not None))
