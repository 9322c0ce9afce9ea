"""What the question before a move by hand says will follow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.stages import Stage
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.layout import Block, alert, labelled
from forven_tui.ui.panes.strategy_blocks import gate_tally

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.strategies.records import Strategy


def move_body(lab: Lab, seen: Strategy, stage: Stage) -> list[Block]:
    """Reads."""
    move = assemble((seen.title, "bold"), "  ", (f"{seen.stage_text} → {stage.label}", "$secondary"))
    return [move, *(_in_forven(lab, seen) if lab.attached else _in_own_lab(lab, seen, stage))]


def _in_forven(lab: Lab, seen: Strategy) -> list[Block]:
    stops = {Stage.LIVE: f"This takes {seen.id} out of live trading.", Stage.PAPER: "This ends its paper trading."}
    return [
        (stops[seen.stage], "bold $warning") if seen.stage.is_trading else None,
        "Forven archives it, whatever its gates say, and no skill's confidence changes. Only Forven can revive it, "
        "and it then starts again without its figures.",
        *map(alert, lab.strategies.left_open(seen)),
    ]


def _in_own_lab(lab: Lab, seen: Strategy, stage: Stage) -> list[Block]:
    body: list[Block] = []
    if stage is Stage.LIVE:
        body.append((f"This lets {seen.id} trade real money, whatever its gates say.", "bold $warning"))
    elif seen.stage is Stage.LIVE:
        body.append((f"This takes {seen.id} out of live trading. It closes no position.", "bold $warning"))
    if stage.is_active and not seen.stage.is_active and seen.blocking_gate:
        body.append("Its death's penalty and lesson are taken back once the evidence behind it is withdrawn.")
    else:
        body.append("A move by hand changes no skill's confidence, and withdraws any open request about it.")
    if stage.is_beyond(seen.stage) and seen.stage.is_active:
        gates = lab.strategies.detail(seen.id).gates
        body += [BLANK, gate_tally(gates), labelled("Held by", seen.blocker) if seen.blocker else None]
    return body
