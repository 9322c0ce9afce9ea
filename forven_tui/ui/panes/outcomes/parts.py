"""An outcome in words and figures, as both views show it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from textual.content import Content

from forven_tui.core.times import age_text
from forven_tui.skills.outcomes import NEGATIVE, POSITIVE, Outcome
from forven_tui.ui.commands import Jump
from forven_tui.ui.content import Part, assemble
from forven_tui.ui.figures import movement, signed
from forven_tui.ui.layout import Layout, table

_STYLES = {POSITIVE: "$gain", NEGATIVE: "$loss"}


def result(outcome: Outcome) -> Part:
    if outcome.taken_back:
        return ("undone", "$muted")
    return (outcome.outcome, _STYLES.get(outcome.outcome, "$muted"))


def before_and_after(outcome: Outcome) -> Content:
    return movement(outcome.confidence_before, outcome.confidence_after)


def to_skill(name: str) -> Jump:
    return Jump("skills", key=name, section="Outcomes", label=name)


def outcome_table(outcomes: Sequence[Outcome], now: datetime, current: int | None = None) -> Layout:
    """One skill's outcomes, with the `current` one in bold."""
    rows: list[Sequence[Part]] = [
        [
            assemble(cell).stylize_before("bold" * (each.id == current))
            for cell in (
                (age_text(each.created_at, now), "$muted"),
                signed(each.confidence_delta),
                before_and_after(each),
                each.story,
            )
        ]
        for each in outcomes
    ]
    return table((">", ">", ">", ""), rows)
