"""The state of the kill switch and of each account, as the Brain view and the dialogs tell it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.text import percent_beside
from forven_tui.core.times import age_text
from forven_tui.ui.layout import Block, labelled

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.risk.rules import RiskState


def risk_lines(risk: RiskState, lab: Lab) -> list[Block]:
    now, limit = lab.clock(), lab.settings.risk.kill_switch_drawdown
    facts: list[tuple[str, object]] = [
        ("Tripped", risk.kill_switch_active and age_text(risk.triggered_at, now)),
        ("In doubt", risk.doubt),
        ("Disarmed", risk.kill_switch_enabled is False and "No drawdown will trip it. The menu arms it."),
        ("In doubt", risk.kill_switch_enabled is None and risk.arming_trouble),
    ]
    for each in risk.accounts:
        fall = f", {percent_beside(each.drawdown, limit, places=1)} below the peak" if each.drawdown else ""
        equity = f"{money(each.equity)}{fall}" + (
            f", reported {age_text(each.reported_at, now)}" if each.reported_at else ""
        )
        facts += [
            ("Account", bool(each.suffix or risk.accounts[1:]) and each.name),
            ("Equity", each.equity is not None and equity),
            ("Peak", each.peak is not None and money(each.peak)),
        ]
    facts += [
        ("Flatten", risk.flatten_result),
        ("Paused", risk.paused and "until you resume"),
        ("Today", risk.daily_loss_halt and "halted after Forven's daily loss limit"),
    ]
    return [labelled(label, text) for label, text in facts if isinstance(text, str) and text]


def money(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:,.2f}"
