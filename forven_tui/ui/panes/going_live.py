"""The one question that lets a strategy trade real money, whether by approval or by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from forven_tui.approvals.rules import GO_LIVE_PHRASE, parse_ceiling
from forven_tui.ui.dialogs import Field, Form
from forven_tui.ui.dialogs.dialog import Staleness
from forven_tui.ui.layout import Block


def go_live_form(
    title: str, body: Iterable[Block], stale: Staleness, save: Callable[[dict[str, str]], object] | None = None
) -> Form:
    """Its fields are "phrase" and "ceiling"."""
    ceiling = Field("ceiling", "Ceiling in USD: the most that it may hold", check=parse_ceiling)
    return Form(title, [ceiling], body, submit="go live", phrase=GO_LIVE_PHRASE, save=save, stale=stale)
