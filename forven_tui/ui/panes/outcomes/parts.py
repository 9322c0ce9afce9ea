"""An outcome in words and figures, as both views show it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from forven_tui.core.times import age_text
from forven_tui.skills.outcomes import NEGATIVE, POSITIVE, Outcome
from forven_tui.ui.commands import Jump
from forven_tui.ui.text import Line, Table, Text, movement, signed

_STYLES = {POSITIVE: "gain", NEGATIVE: "loss"}


def result(outcome: Outcome) -> Text:
    if outcome.taken_back:
        return ("undone", "muted")
    return (outcome.outcome, _STYLES.get(outcome.outcome, "muted"))


def before_and_after(outcome: Outcome) -> Line:
    return movement(outcome.confidence_before, outcome.confidence_after)


def to_skill(name: str) -> Jump:
    return Jump("skills", key=name, section="Outcomes", label=name)


def outcome_table(outcomes: Sequence[Outcome], now: datetime, current: int | None = None) -> Table:
    """One skill's outcomes, with the `current` one in bold."""
    rows: list[Sequence[Text]] = [
        [
            Line(cell, style="bold" * (each.id == current))
            for cell in (
                (age_text(each.created_at, now), "muted"),
                signed(each.confidence_delta),
                before_and_after(each),
                each.story,
            )
        ]
        for each in outcomes
    ]
    return Table((">", ">", ">", ""), rows)
