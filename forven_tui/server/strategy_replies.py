"""Strategies as agents are told of them, over HTTP and MCP alike."""

from typing import Any

from forven_tui.lab.lab import Lab
from forven_tui.strategies.records import Strategy


def registered(lab: Lab, strategy: Strategy) -> dict[str, Any]:
    return strategy.as_json() | {"warnings": lab.strategies.warnings(strategy)}


def standing_of(lab: Lab, reference: str) -> dict[str, Any]:
    """Where it is, what holds it there, and what waits for the operator."""
    detail = lab.strategies.detail(reference)
    waiting = (each for each in lab.approvals.about("strategy", detail.strategy.id) if each.is_open)
    keys = ("id", "approval_type", "requested_status", "status", "expires_at")
    return detail.as_json() | {"open_approvals": [{key: getattr(each, key) for key in keys} for each in waiting]}
