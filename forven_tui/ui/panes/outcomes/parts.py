"""An outcome in words and figures, as both views show it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from forven_tui.domain.outcomes import NEGATIVE, POSITIVE, Outcome
from forven_tui.domain.times import age_text
from forven_tui.ui.commands import Jump
from forven_tui.ui.text import Block, Line, Table, Text, number, signed

_STYLES = {POSITIVE: "gain", NEGATIVE: "loss"}


def result(outcome: Outcome) -> Text:
    return (outcome.outcome, _STYLES.get(outcome.outcome, "muted"))


def movement(outcome: Outcome) -> Line:
    return Line(number(outcome.confidence_before, style="muted"), (" → ", "muted"), number(outcome.confidence_after))


def to_skill(name: str) -> Jump:
    return Jump("skills", key=name, section="Outcomes", label=name)


def outcome_table(outcomes: Sequence[Outcome], now: datetime, current: int | None = None) -> Iterator[Block]:
    """One skill's outcomes, with the `current` one in bold."""
    rows: list[Sequence[Text]] = [
        [
            Line(cell, style="bold" * (each.id == current))
            for cell in (
                (age_text(each.created_at, now), "muted"),
                signed(each.confidence_delta),
                movement(each),
                each.story,
            )
        ]
        for each in outcomes
    ]
    yield Table((">", ">", ">", ""), rows)
